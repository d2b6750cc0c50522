"""A soft solver with colliders to move by hand."""

import numpy as np
from scipy.spatial.transform import Rotation

from cyclorama_core.models.mesh import LAYOUTS
from cyclorama_core.physics.forms import Form, shape_form
from cyclorama_physics.soft.solver import SoftSolver
from cyclorama_physics.solver import BOX, COLLIDER, MESH, Shell
from cyclorama_proto.physics import Nature
from cyclorama_proto.soft import Soft

UPRIGHT = (0.0, 0.0, 0.0, 1.0)
ON_EDGE = (0.5**0.5, 0.0, 0.0, 0.5**0.5)
VACUUM = {"air": 0}
SPACE = {"air": 0, "gravity": (0, 0, 0), "ground": False}


def form(shape, size):
    return shape_form(shape)._replace(size=size if isinstance(size, tuple) else (size,) * 3)


def model(triangles=(), lines=()):
    return Form(None, (1, 1, 1), np.float32(triangles).reshape(-1, 3, 3), np.float32(lines).reshape(-1, 2, 3))


class Stage:
    def __init__(self, rate=60, **nature):
        self.solver, self.nature, self.seconds = SoftSolver(), Nature(**nature), 1 / rate
        self.colliders, self.meshes = np.zeros(0, COLLIDER), {}
        self.poses, self.sizes, self.contacts, self.pinned = {}, {}, [], set()

    def add(self, made, at, rotation=UPRIGHT, **soft):
        slot = len(self.poses) + 1
        self.solver.add(slot, made, Soft(**soft), (*at, *rotation))
        self.poses[slot], self.sizes[slot] = (*at, *rotation), made.size
        return slot

    def collider(self, size, at, kind=BOX, rotation=UPRIGHT, mass=None, triangles=None):
        row, number = np.zeros(1, COLLIDER), len(self.colliders)
        row["id"], row["slot"], row["kind"], row["half"] = number + 1, 1000 + number, kind, np.divide(size, 2)
        row["before"] = row["after"] = (*at, *rotation)
        row["friction"], row["bounce"], row["inverse_mass"] = 0.6, 1, 1 / mass if mass else 0
        if triangles is not None:
            row["kind"], row["mesh"], self.meshes = (
                MESH,
                number,
                self.meshes | {number: Shell(np.float32(triangles))},
            )
        self.colliders = np.concatenate([self.colliders, row])
        return number

    def step(self, velocities=None):
        """`velocities` are colliders', by number."""
        self.colliders["before"] = self.colliders["after"]
        for number, velocity in (velocities or {}).items():
            self.colliders["after"][number, :3] += np.multiply(velocity, self.seconds)
        self.contacts += self.solver.step(self.seconds, self.nature, self.colliders, self.meshes)
        slots, poses = self.solver.poses()
        self.poses |= zip(slots.tolist(), map(tuple, poses.tolist()), strict=True)

    def run(self, seconds, velocities=None):
        for _ in range(round(seconds / self.seconds)):
            self.step(velocities)

    def position(self, slot):
        return np.array(self.poses[slot][:3])

    def velocity(self, slot):
        return np.array(self.solver.drift(slot).velocity)

    def skin(self, slot):
        """Its vertices in the world, as they would be drawn, and its triangles."""
        _, vertices, indices, layout = next(each for each in self.solver.skins(every=True) if each[0] == slot)
        places = np.frombuffer(vertices, LAYOUTS[layout])["position"] * self.sizes[slot]
        places = Rotation.from_quat(self.poses[slot][3:]).apply(places) + self.position(slot)
        return places, np.frombuffer(indices, "<u4").reshape(-1, 3)

    def state(self, slot):
        """Its masses' places and velocities, in its own axes."""
        return np.frombuffer(self.solver.save(slot), "<f4").reshape(2, -1, 3).astype(float)
