"""A step of the rigid solver, beside `mj_step` on the like model, and the longest step while adding."""

import statistics
from time import thread_time

import mujoco
import numpy as np

from bench.rows import Row
from cyclorama_core.physics.forms import shape_form
from cyclorama_physics.rigid.solver import RigidSolver
from cyclorama_physics.solver import COLLIDER
from cyclorama_proto.physics import Nature
from cyclorama_proto.rigid import Rigid
from cyclorama_proto.values import UNROTATED

COUNT, SIZE, FRAME, SUBSTEPS, FRAMES = 200, 0.2, 1 / 60, 4, 240
LIMB = (0.05, 0.15, 0.05)
SPOTS = [(0.3 * (i % 20) - 2.85, 0.15 + 0.002 * i, 0.3 * (i // 20) - 1.35) for i in range(COUNT)]


def limbs_at(frame):
    """Two avatars of twenty boxes each wade through the bodies."""
    index, time = np.arange(40), frame * FRAME
    x = np.where(index < 20, 1, -1) * (3.2 - time) + 0.1 * np.sin(5 * time + index)
    return np.stack([x, 0.17 + 0.32 * (index % 5), 0.15 * (index // 5) - 0.6], axis=1)


def timed(function, *arguments):
    start = thread_time()
    function(*arguments)
    return (thread_time() - start) * 1e3


class Ours:
    def __init__(self, shape):
        self.solver, self.nature, self.colliders = RigidSolver(), Nature(), np.zeros(40, COLLIDER)
        for slot, spot in enumerate(SPOTS, 1):
            self.add(slot, shape_form(shape), Rigid(), spot)
        self.colliders["id"], self.colliders["slot"] = range(1, 41), np.repeat([1001, 1002], 20)
        self.colliders["half"], self.colliders["friction"], self.colliders["bounce"] = LIMB, 0.6, 1
        self.colliders["after"][:, :3], self.colliders["after"][:, 6] = limbs_at(0), 1

    def add(self, slot, form, rigid, spot):
        self.solver.add(slot, form._replace(size=(SIZE,) * 3), rigid, spot + UNROTATED)

    def prepare(self, frame):
        self.colliders["before"] = self.colliders["after"]
        self.colliders["after"][:, :3] = limbs_at(frame)
        for slot in range(1 + frame % 10, COUNT + 1, 10):  # which keeps them awake
            self.solver.launch(slot, None, None)

    def step(self):
        self.solver.step(FRAME, self.nature, self.colliders, {})


class Plain:
    def __init__(self, shape):
        geom = f'<geom type="{shape}" size="{f"{SIZE / 2} " * 3}"/>'
        bodies = "".join(f'<body pos="{x} {y} {z}"><freejoint/>{geom}</body>' for x, y, z in SPOTS)
        limb = '<body mocap="true"><geom type="box" size="{} {} {}"/></body>'.format(*LIMB)
        self.model = mujoco.MjModel.from_xml_string(
            f'<mujoco><option timestep="{FRAME / SUBSTEPS}" gravity="0 -9.81 0"/><size memory="128M"/>'
            '<default><geom density="600" friction="0.6"/></default><worldbody>'
            f'<geom type="plane" size="0 0 1" zaxis="0 1 0"/>{bodies}{limb * 40}</worldbody></mujoco>'
        )
        self.data = mujoco.MjData(self.model)

    def prepare(self, frame):
        self.data.mocap_pos = limbs_at(frame)

    def step(self):
        mujoco.mj_step(self.model, self.data, SUBSTEPS)


def steps(world):
    for frame in range(FRAMES):
        world.prepare(frame)
        yield timed(world.step)


def adding():
    """Each frame adds a primitive, a new hull of 20,000 triangles, or a body on a joint."""
    world, random = Ours("sphere"), np.random.default_rng(0)

    def add_and_step(frame, form, rigid):
        world.add(COUNT + 1 + frame, form, rigid, (0.5 * frame - 15, 2.0, 4.0))
        world.step()

    for frame in range(60):
        form = shape_form("box")
        if frame % 3 == 1:
            form = form._replace(
                shape=None, triangles=random.normal(0, 0.2, (20_000, 3, 3)).astype(np.float32)
            )
        world.prepare(frame)
        yield timed(add_and_step, frame, form, Rigid(joint={"at": (0, 1, 0)} if frame % 3 == 2 else None))


def rows():
    for name, shape in (("spheres", "sphere"), ("boxes", "box")):
        ours, plain = (statistics.mean(steps(kind(shape))) for kind in (Ours, Plain))
        yield Row(f"rigid_{name}_{COUNT}", "ms", ours, plain, "a step, all awake, with two avatars")
    yield Row("rigid_adding", "ms", max(adding()), note=f"the longest step, beside {COUNT} awake spheres")
