"""A rigid solver with some scenery, stepped as the service would."""

from itertools import count

import numpy as np

from cyclorama_core.physics.forms import shape_form
from cyclorama_core.pose.algebra import from_turn, multiply
from cyclorama_physics.rigid.solver import RigidSolver
from cyclorama_physics.solver import BOX, COLLIDER, MESH, Shell
from cyclorama_proto.physics import Nature
from cyclorama_proto.rigid import Rigid
from cyclorama_proto.values import UNROTATED, triple


class Yard:
    def __init__(self, rate=60, **nature):
        self.solver, self.nature, self.seconds = RigidSolver(), Nature(**{"air": 0} | nature), 1 / rate
        self.colliders, self.meshes, self.paces = np.zeros(0, COLLIDER), {}, {}
        self.poses, self.contacts, self._slots = {}, [], count(1)

    def add(self, shape, size, position, rotation=UNROTATED, velocity=None, spin=None, to=None, **settings):
        """`shape` is a name, or triangles."""
        slot = next(self._slots)
        form = shape_form(shape) if isinstance(shape, str) else model_of(shape)
        self.poses[slot] = tuple(map(float, (*position, *rotation)))
        self.solver.add(slot, form._replace(size=triple(size)), Rigid(**settings), self.poses[slot], to)
        if velocity is not None or spin is not None:
            self.solver.launch(slot, velocity, spin)
        return slot

    def fix(self, size, position, rotation=UNROTATED, kind=BOX, triangles=None, friction=0.6, bounce=1.0):
        slot, row = next(self._slots), np.zeros(1, COLLIDER)
        row["id"] = row["slot"] = row["mesh"] = slot
        row["kind"], row["half"] = kind if triangles is None else MESH, np.divide(triple(size), 2)
        row["before"] = row["after"] = (*position, *rotation)
        row["friction"], row["bounce"] = friction, bounce
        self.colliders = np.concatenate([self.colliders, row])
        if triangles is not None:
            self.meshes = self.meshes | {slot: Shell(np.asarray(triangles, np.float32))}
        return slot

    def collider(self, slot):
        return self.colliders[np.flatnonzero(self.colliders["slot"] == slot)[0]]

    def move(self, slot, velocity, spin=(0, 0, 0)):
        self.paces[slot] = np.array(velocity, float), np.array(spin, float)

    def run(self, seconds, each=None):
        """Returns what `each` gave after every step."""
        results = []
        for _ in range(max(1, round(seconds / self.seconds))):
            self.colliders["before"] = self.colliders["after"]
            for slot, (velocity, spin) in self.paces.items():
                pose = self.collider(slot)["after"]
                pose[:] = (
                    *(pose[:3] + velocity * self.seconds),
                    *multiply(from_turn(spin * self.seconds), pose[3:]),
                )
            self.contacts += self.solver.step(self.seconds, self.nature, self.colliders, self.meshes)
            slots, poses = self.solver.poses()
            self.poses.update(zip(slots.tolist(), map(tuple, poses.tolist()), strict=True))
            results.append(each() if each else None)
        return np.array(results)

    def position(self, slot):
        return np.array(self.poses[slot][:3])

    def velocity(self, slot):
        return np.array(self.solver.drift(slot).velocity)

    def spin(self, slot):
        return np.array(self.solver.drift(slot).spin)

    def rests(self, slot):
        return self.solver.drift(slot).resting


def model_of(triangles):
    return shape_form("box")._replace(shape=None, triangles=np.asarray(triangles, np.float32))


def terrain(height, reach, cells):
    """Triangles over a square, at `height(x, z)`."""
    x, z = np.meshgrid(*[np.linspace(-reach, reach, cells + 1)] * 2)
    points = np.stack([x, height(x, z), z], axis=-1)
    a, b, c, d = points[:-1, :-1], points[:-1, 1:], points[1:, 1:], points[1:, :-1]
    return np.stack([a, c, b, a, d, c], axis=2).reshape(-1, 3, 3)
