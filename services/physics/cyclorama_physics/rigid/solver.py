"""The rigid solver, as the service sees it."""

import heapq
import math
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cyclorama_core.physics.checking import check_rigid
from cyclorama_core.physics.forms import Form
from cyclorama_core.pose.algebra import compose, conjugate, cross, invert, rotate, subtract
from cyclorama_physics.rigid.arms import Aim, drive
from cyclorama_physics.rigid.bodies import Body, contacts_of, describe_bodies, entity_pose
from cyclorama_physics.rigid.engine import Engine
from cyclorama_physics.rigid.joints import join, numbers
from cyclorama_physics.rigid.motion import begin_step, end_step
from cyclorama_physics.rigid.pairs import wake_around
from cyclorama_physics.rigid.scenery import Scenery, empty_table, lay_ground
from cyclorama_physics.rigid.shapes import embody, solid_of
from cyclorama_physics.rigid.stepping import Stepper
from cyclorama_physics.rigid.things import (
    ASLEEP,
    FASTEST,
    FASTEST_SPIN,
    FIRST_BODY,
    FIRST_COLLIDER,
    FLOOR,
    FREE,
    LOOSE,
    MOST_BODIES,
    THING,
    WORLD,
)
from cyclorama_physics.solver import COLLIDER, Colliders, Contact, Drift, Meshes
from cyclorama_proto.errors import Refusal
from cyclorama_proto.motion import Slots
from cyclorama_proto.physics import MOST_JOINTS, Nature
from cyclorama_proto.rigid import Link, Rigid
from cyclorama_proto.values import ORIGIN, Pose, Vec3

_BLANK = np.zeros(1, THING)[0]


def _limited(vector: Any, most: float) -> Any:
    size = math.hypot(*vector)
    return np.multiply(vector, most / max(size, most)) if math.isfinite(size) else ORIGIN


class RigidSolver:
    def __init__(self) -> None:
        self._things, self._scenery, self._stepper = empty_table(), Scenery(), Stepper()
        self._bodies: dict[int, Body] = {}
        self._vacant, self._ids = list(range(FIRST_BODY, FIRST_COLLIDER)), count(-1, -1)
        self._links: dict[int, Link] = {}
        self._aims: dict[int, Aim] = {}
        self._rows = self._order = np.zeros(0, np.int64)
        self._colliders: Colliders | None = None
        self._nature: Nature | None = None
        self._is_stale = False
        self._as_colliders: tuple[Colliders, Meshes] = np.zeros(0, COLLIDER), {}
        self._moved = np.zeros(0, np.uint32), np.zeros((0, 7))

    def add(self, slot: int, form: Form, settings: Rigid, pose: Pose, joined_to: int | None = None) -> None:
        """`joined_to` is the slot behind `joint.to`: a body, or a fixed entity among the colliders."""
        check_rigid(form, settings)
        if slot not in self._bodies and not self._vacant:
            raise Refusal(f"a world has at most {MOST_BODIES} rigid bodies that move")
        if settings.joint:
            self._check_joint(slot, joined_to)
        solid = solid_of(form)
        self.remove(slot)
        row = heapq.heappop(self._vacant)
        self._bodies[slot] = Body(
            row, next(self._ids), solid, settings, joined_to if settings.joint else None
        )
        self._things[row] = _BLANK
        embody(thing := self._things[row], solid, settings)
        thing["slot"], thing["state"], thing["group"] = slot, LOOSE, row
        thing["pose"] = thing["start"] = compose(pose, solid.frame)
        self._is_stale = True

    def _check_joint(self, slot: int, above: int | None) -> None:
        if sum(bool(body.settings.joint) for key, body in self._bodies.items() if key != slot) >= MOST_JOINTS:
            raise Refusal(f"a world has at most {MOST_JOINTS} joints")
        while above != slot and above in self._bodies:
            above = self._bodies[above].joined_to
        if above == slot:
            raise Refusal("its joint would close a loop; joints make chains and trees")

    def remove(self, slot: int) -> None:
        if body := self._bodies.pop(slot, None):
            wake_around(self._things, self._rows, self._things[body.row])
            self._things["calm"][self._things["parent"][body.row]] = 0
            heapq.heappush(self._vacant, body.row)
            self._aims.pop(slot, None)
            self._is_stale = True

    def _stirred(self, slot: int) -> Any:
        thing = self._things[self._bodies[slot].row]
        thing["calm"] = 0
        return thing

    def place(self, slot: int, pose: Pose) -> None:
        wake_around(self._things, self._rows, thing := self._stirred(slot))
        thing["pose"], thing["was_placed"] = compose(pose, self._bodies[slot].solid.frame), True
        thing["velocity"] = thing["spin"] = thing["is_supported"] = thing["was_put_back"] = 0
        thing["was_launched"] = True

    def hold(self, slot: int, pose: Pose, grip: Vec3) -> None:
        thing = self._stirred(slot)
        thing["goal"], thing["grip"], thing["is_held"] = (
            compose(pose, self._bodies[slot].solid.frame),
            grip,
            True,
        )

    def launch(self, slot: int, velocity: Vec3 | None, spin: Vec3 | None) -> None:
        """Of the centre of mass. A jointed body takes what its joint allows, and a loose tree goes as one."""
        thing = root = self._stirred(slot)
        while root["joint"] != FREE and FIRST_BODY <= root["parent"] < FIRST_COLLIDER:
            root = self._things[root["parent"]]
        moved = root if root["joint"] == FREE else thing
        faster = ORIGIN if velocity is None else _limited(velocity, FASTEST) - thing["velocity"]
        turn: Any = ORIGIN if spin is None else _limited(spin, FASTEST_SPIN) - thing["spin"]
        faster = np.add(faster, cross(turn, moved["pose"][:3] - thing["pose"][:3]))
        moved["velocity"] += faster
        moved["spin"] += turn
        moved["was_launched"], moved["is_supported"] = True, False

    def push(self, slot: int, impulse: Vec3, point: Vec3 | None) -> None:
        thing = self._stirred(slot)
        impulse, pose = _limited(impulse, thing["mass"] * FASTEST), numbers(thing["pose"])
        twist = ORIGIN if point is None else cross(subtract(point, pose[:3]), impulse)
        if thing["is_linked"] or self._bodies[slot].settings.joint:  # the engine knows what else must give
            thing["impulse"] += impulse
            thing["twist"] += _limited(twist, thing["inertia"].max() * FASTEST_SPIN)
        else:
            turn = rotate(pose[3:], rotate(conjugate(pose[3:]), twist) / thing["inertia"])
            self.launch(slot, thing["velocity"] + np.divide(impulse, thing["mass"]), thing["spin"] + turn)

    def aim(self, slot: int, point: Vec3) -> None:
        """Where its tip should go in the next step. Without such a call, its motors are slack."""
        aim = self._aims.setdefault(slot, Aim(self._bodies[slot].settings.tip))
        if aim.before is None or math.dist(aim.before, point) > 1e-6:
            self._stirred(slot)
        aim.target = point

    def step(self, seconds: float, nature: Nature, colliders: Colliders, meshes: Meshes) -> list[Contact]:
        if not self._bodies and not self._is_stale:
            return []
        if nature != self._nature:
            lay_ground(self._things, nature)
            self._is_stale |= not self._nature or nature.ground != self._nature.ground
            self._nature, self._things["calm"] = nature, 0
        if colliders is not self._colliders:
            self._things = self._scenery.renew(self._things, self._rows, colliders, meshes)
            self._colliders, self._is_stale = colliders, True
        if self._is_stale:
            self._arrange(nature)
        for slot in [slot for slot, aim in self._aims.items() if aim.target is None]:
            del self._aims[slot]
            self._stirred(slot)
        things, rows = self._things, self._rows
        begin_step(things, rows, colliders, seconds)
        impacts = self._stepper.step(
            things, self._order, rows, seconds, nature, lambda e: self._steer(e, seconds)
        )
        for aim in self._aims.values():
            aim.before, aim.target = aim.target, None
        slots, poses = np.empty(len(rows), np.uint32), np.empty((len(rows), 7))
        moved = end_step(things, rows, self._as_colliders[0], slots, poses)
        self._moved = slots[:moved], poses[:moved]
        return contacts_of(things, impacts) if len(impacts) else []

    def _steer(self, engine: Engine, seconds: float) -> None:
        self._stepper.linkage.hold(self._things, engine)
        engine.model.dof_frictionloss[:] = 0
        for slot, aim in self._aims.items():
            drive(self._things, engine, self._bodies[slot].row, aim, self._links, seconds)

    def _parent_of(self, body: Body) -> int | None:
        if body.joined_to is None:
            return None if body.settings.joint and body.settings.joint.to else WORLD
        if body.joined_to in self._bodies:
            return self._bodies[body.joined_to].row
        fixed = np.flatnonzero(self._things["slot"][FIRST_COLLIDER:] == body.joined_to)
        return FIRST_COLLIDER + int(fixed[0]) if len(fixed) else None

    def _arrange(self, nature: Nature) -> None:
        """After bodies or colliders have come or gone."""
        things, self._links, self._is_stale = self._things, {}, False
        things["joint"], things["is_linked"], things["ignores"], things["group"] = (
            FREE,
            0,
            0,
            range(len(things)),
        )
        for body in self._bodies.values():
            if not (link := body.settings.joint) or body.is_cut:
                continue
            if (parent := self._parent_of(body)) is None:
                body.is_cut = bool(things["parent"][body.row])  # its parent's slot may go to another
                things["calm"][body.row] = 0
                continue
            body.rest = body.rest or compose(
                invert(entity_pose(things[parent])), entity_pose(things[body.row])
            )
            join(things, body.row, parent, link, body.rest)
            self._links[body.row] = link
        self._stepper.linkage.rebuild(things, self._links)
        by_row = {body.row: body for body in self._bodies.values()}
        linked = [row for row in self._stepper.linkage.rows.tolist() if row in by_row]
        self._rows = np.array([*dict.fromkeys([*linked, *by_row])], np.int64)
        order = np.concatenate([[FLOOR][: nature.ground], self._rows, range(FIRST_COLLIDER, len(things))])
        self._order = order.astype(np.int64)[np.argsort(things["low"][order.astype(int), 0], kind="stable")]
        self._as_colliders = describe_bodies(things, [by_row[row] for row in self._rows.tolist()])

    def poses(self) -> tuple[Slots, NDArray[np.float64]]:
        return self._moved

    def as_colliders(self) -> tuple[Colliders, Meshes]:
        """The bodies as of the last step. Both stay the same objects while they hold the same things."""
        return self._as_colliders

    def drift(self, slot: int) -> Drift:
        thing = self._things[self._bodies[slot].row]
        resting = bool(thing["state"] == ASLEEP and thing["calm"] > 0)
        return Drift(numbers(thing["velocity"]), numbers(thing["spin"]), float(thing["mass"]), resting)

    def save(self, slot: int) -> bytes:
        body = self._bodies[slot]
        thing = self._things[body.row]
        joint = (thing["angle"], *body.rest) if body.rest else ()
        return np.array([*thing["velocity"], *thing["spin"], *joint], "<f8").tobytes()

    def restore(self, slot: int, saved: bytes) -> None:
        if len(saved) not in (48, 112) or not np.abs(values := np.frombuffer(saved, "<f8")).max() < 1e9:
            return
        self.launch(slot, numbers(values[:3]), numbers(values[3:6]))
        if len(values) > 6 and self._bodies[slot].settings.joint and abs(math.hypot(*values[10:]) - 1) < 1e-6:
            self._stirred(slot)["angle"], self._bodies[slot].rest = values[6], numbers(values[7:])

    def faults(self) -> dict[int, str]:
        failed = self._things["slot"][self._rows[self._things["was_put_back"][self._rows] != 0]].tolist()
        return dict.fromkeys(failed, "its motion went beyond all bounds, so it was put back and stopped")
