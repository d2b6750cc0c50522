"""One body's arrays, and what is done to it between steps."""

import numpy as np

from cyclorama_core.physics.lattices.building import Lattice
from cyclorama_core.pose import algebra
from cyclorama_physics.soft.records import (
    FACE,
    GRIP,
    MASS,
    MOST_TOUCHES,
    SPARE_SPRINGS,
    SPRINGS,
    TOUCH,
    table,
)
from cyclorama_physics.soft.settling import survey
from cyclorama_physics.soft.skins import Skin
from cyclorama_physics.soft.trees import empty_tree, near_together
from cyclorama_proto.soft import Soft
from cyclorama_proto.values import Pose, Vec3

FASTEST = 200.0
"""Metres a second, to which a launch or a push is limited."""
_HAND, _TELEPORT = 0.06, 0.75
"""Metres: beyond the nearest mass, that a hand takes hold of; and in one step, that nothing is carried."""


class Body:
    def __init__(self, row: np.ndarray, slot: int, lattice: Lattice, soft: Soft, size: Vec3) -> None:
        """`row` is its part of the table of bodies."""
        net = lattice.net
        self.record, self.address, self.skin = row[0], row.ctypes.data, Skin(net, size)
        self.is_pinned, self._rest = bool(len(lattice.pins)), net.places
        if net.kind in ("cloth", "rope"):  # or it could stand on end for ever
            self._rest = (
                net.places + np.sin(np.arange(net.places.size)).reshape(-1, 3) * lattice.spacing / 500
            )
        self._masses, self._springs = table(MASS, len(net.places)), _springs_of(lattice)
        self._positions, self._velocities = self._masses["position"][:, :3], self._masses["velocity"][:, :3]
        self._shares = lattice.masses / lattice.masses.sum()
        centre = self._shares @ net.places
        self._masses["mass"], self._masses["area"] = lattice.masses, lattice.areas
        self._masses["rest"][:, :3] = net.places - centre
        self._faces, self._touches = table(FACE, len(net.faces)), table(TOUCH, MOST_TOUCHES)
        self._faces["corners"][:, :3] = net.faces[near_together(net.places[net.faces[:, 0]])] * MASS.itemsize
        self._tree, leaves = empty_tree(len(net.faces))
        fields = {
            "slot": slot,
            "masses": self._masses.ctypes.data,
            "mass_count": len(self._masses),
            "springs": self._springs.ctypes.data,
            "spring_count": len(self._springs),
            "faces": self._faces.ctypes.data,
            "face_count": len(self._faces),
            "tree": self._tree.ctypes.data,
            "leaves": leaves,
            "touches": self._touches.ctypes.data,
            "is_skinned": not net.radius,
            "is_closed": net.kind == "solid",
            "is_firm": net.kind in ("solid", "lines"),
            "mass": lattice.masses.sum(),
            "rest_centre": (*centre, 0),
            "slack": min(0.02, lattice.span / 10),
            **{
                name: getattr(lattice, name)
                for name in ("span", "thickness", "spacing", "rate", "dashpot", "damping")
            },
            **{name: getattr(soft, name) for name in ("friction", "bounce", "drag")},
        }
        row.view(np.uint8)[:] = 0
        for name, value in fields.items():
            self.record[name] = value
        self._grip(lattice.pins, net.places[lattice.pins])

    @property
    def pose(self) -> Pose:
        return tuple(self.record["pose"].tolist())

    def place(self, pose: Pose, state: np.ndarray | None = None) -> None:
        """In a state that `state` gave, or still and in its own shape."""
        record, axes = self.record, _axes_of(pose)
        self._target = record["pose"] = record["target"] = pose
        record["origin"], record["substep"] = pose[:3], np.inf  # its springs' last lengths are not known
        for name in ("position", "velocity", "force"):
            self._masses[name] = 0
        self._springs["length"], record["is_tangled"], record["crumpled"] = 0, 1, 0
        self._touches.view(np.uint8)[:] = 0
        self._touches["slot"] = -1
        self._positions[:] = (self._rest if state is None else state[0]) @ axes
        record["centre"][:3] = self._shares @ self._positions
        self._set_velocities(np.zeros_like(self._rest) if state is None else state[1] @ axes)
        survey(self.address)

    def state(self) -> np.ndarray:
        """Its masses' places and velocities, in its own axes."""
        places = self._positions + (self.record["origin"] - self.record["pose"][:3])
        return np.asarray(np.stack([places, self._velocities]) @ _axes_of(self.pose).T, "<f4")

    def restore(self, saved: bytes) -> None:
        if len(saved) == self._rest.size * 8:
            state = np.frombuffer(saved, "<f4").reshape(2, -1, 3)
            if (np.abs(state) <= np.array([10 * self.record["span"], FASTEST])[:, None, None]).all():
                self.place(self.pose, state)

    def hold(self, pose: Pose, grip: Vec3) -> None:
        if not len(self._grips):
            places = self.state()[0]
            distances = np.linalg.norm(places - algebra.apply(algebra.invert(self.pose), grip), axis=1)
            taken = np.flatnonzero(distances <= distances.min() + _HAND)
            self._grip(taken, places[taken])
        if pose == self._target:
            return
        moved = algebra.length(algebra.subtract(pose[:3], self._target[:3]))
        cosine = abs(algebra.multiply(pose[3:], algebra.conjugate(self._target[3:]))[3])
        swung = 2 * max(0.0, 1 - cosine**2) ** 0.5 * self.record["span"] / 2
        if max(moved, swung) > _TELEPORT:
            self.place(pose, self.state() * np.array([1, 0])[:, None, None])
        self._target = self.record["target"] = pose
        self.record["calm"], self.record["swing"] = (
            0,
            max(self.record["swing"], min(moved + swung, _TELEPORT)),
        )

    def release(self) -> None:
        if not self.is_pinned:
            self._grip(np.zeros(0, int), np.zeros((0, 3)))

    def launch(self, velocity: Vec3 | None, spin: Vec3 | None) -> None:
        change = 0 if velocity is None else velocity - self.record["velocity"][:3]
        turn = np.zeros(3) if spin is None else spin - self.record["spin"][:3]
        self._set_velocities(self._velocities + change + np.cross(turn, self._arms()))

    def push(self, impulse: Vec3, point: Vec3 | None) -> None:
        """At a point, it is spread over the masses near that."""
        weights = np.ones(len(self._shares))
        if point is not None:
            distances = np.linalg.norm(self._positions + self.record["origin"] - point, axis=1)
            weights = np.exp(-(((distances - distances.min()) * 4 / self.record["span"]) ** 2))
        self._set_velocities(self._velocities + np.outer(weights / (weights @ self._masses["mass"]), impulse))

    def _arms(self) -> np.ndarray:
        return np.asarray(self._positions - self.record["centre"][:3], float)

    def _set_velocities(self, velocities: np.ndarray) -> None:
        record, arms = self.record, self._arms()
        fastest = float(np.abs(velocities).max())
        self._velocities[:] = velocities = velocities * (FASTEST / max(fastest, FASTEST))
        moments = arms * self._shares[:, None]
        inertia = 1.0001 * (moments * arms).sum() * np.eye(3) - moments.T @ arms + 1e-12 * np.eye(3)
        record["spin"][:3] = np.linalg.solve(inertia, np.cross(moments, velocities).sum(0)) if fastest else 0
        record["velocity"][:3], record["calm"] = self._shares @ velocities, 0
        record["swing"] = min(fastest, FASTEST) / 60

    def _grip(self, taken: np.ndarray, anchors: np.ndarray) -> None:
        self._grips = table(GRIP, len(taken))
        self._grips["mass"], self._grips["anchor"][:, :3] = taken, anchors
        self._masses["inverse_mass"] = 1 / self._masses["mass"]
        self._masses["inverse_mass"][taken] = 0
        self.record["grips"], self.record["grip_count"], self.record["calm"] = (
            self._grips.ctypes.data,
            len(taken),
            0,
        )
        self._target = self.record["target"] = self.pose


def _axes_of(pose: Pose) -> np.ndarray:
    return np.array([algebra.rotate(pose[3:], axis) for axis in ((1, 0, 0), (0, 1, 0), (0, 0, 1))])


def _springs_of(lattice: Lattice) -> np.ndarray:
    """In fours. Those that follow each other are near in memory, but seldom wait to add to the same mass."""
    ends = lattice.net.springs
    order = np.argsort(ends[:, 0], kind="stable")
    first = ends[order, 0]
    rank = np.arange(len(first)) - np.searchsorted(first, first)
    order = order[np.argsort((first >> 7 << 20) + (rank << 2) + (first & 3), kind="stable")]
    columns = {
        "first": ends[:, 0] * MASS.itemsize,
        "second": ends[:, 1] * MASS.itemsize,
        "rest": lattice.lengths,
        "stiffness": lattice.stiffness * lattice.net.shares,
    }
    springs = table(SPRINGS, -(-len(order) // 4) + SPARE_SPRINGS)
    for name, column in columns.items():
        springs[name] = np.pad(column[order], (0, 4 * len(springs) - len(order))).reshape(-1, 4)
    return springs
