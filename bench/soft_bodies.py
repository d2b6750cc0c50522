"""The spring-mass solver beside MuJoCo's flex, with the same masses, springs, colliders and substeps."""

import math
import time

import mujoco
import numpy as np

from bench.rows import Row
from cyclorama_core.physics.forms import shape_form
from cyclorama_core.physics.lattices.building import build_lattice
from cyclorama_physics.soft.solver import SoftSolver
from cyclorama_physics.solver import BOX, COLLIDER, SPHERE
from cyclorama_proto.physics import Nature
from cyclorama_proto.soft import Soft

STEP, UPRIGHT = 1 / 60, (0.0, 0.0, 0.0, 1.0)
TORUS = shape_form("torus")._replace(size=(0.8, 0.8, 0.8))
SHEET = shape_form("plane")._replace(size=(2.0, 2.0, 2.0))
# Where each box is, and its size. The forearms are held out, towards -Z.
_MIDDLE = [(0, 1.0, 0, 0.3, 0.2, 0.2), (0, 1.15, 0, 0.28, 0.15, 0.18), (0, 1.35, 0, 0.34, 0.25, 0.2)]
_MIDDLE += [(0, 1.52, 0, 0.1, 0.1, 0.1), (0, 1.66, 0, 0.16, 0.22, 0.2), (0, 1.45, 0, 0.4, 0.08, 0.12)]
_SIDE = [
    (0.1, 0.7, 0, 0.15, 0.42, 0.15),
    (0.1, 0.28, 0, 0.11, 0.42, 0.11),
    (0.1, 0.04, -0.05, 0.1, 0.08, 0.2),
]
_SIDE += [(0.1, 0.02, -0.18, 0.1, 0.04, 0.07), (0.22, 1.28, 0, 0.09, 0.3, 0.09)]
_SIDE += [(0.22, 1.1, -0.15, 0.08, 0.08, 0.27), (0.22, 1.1, -0.37, 0.09, 0.03, 0.18)]
AVATAR = np.array([*_MIDDLE, *_SIDE, *(np.multiply(_SIDE, (-1, 1, 1, 1, 1, 1)))])


class Play:
    """Colliders that sway together, so that nothing on them sleeps."""

    def __init__(self, boxes, kind=BOX, swaying=None, sway=(0.1, 0.05, 0.0)):
        self.colliders = np.zeros(len(boxes), COLLIDER)
        self.colliders["id"] = self.colliders["slot"] = 1000 + np.arange(len(boxes))
        self.colliders["kind"], self.colliders["half"] = kind, boxes[:, 3:] / 2
        self.colliders["friction"], self.colliders["bounce"] = 0.6, 1
        self.colliders["after"][:, :3], self.colliders["after"][:, 6] = boxes[:, :3], 1
        self._places, self._sway = (
            boxes[:, :3],
            np.outer(np.arange(len(boxes)) < (swaying or len(boxes)), sway),
        )

    def advance(self, frame):
        self.colliders["before"] = self.colliders["after"]
        self.colliders["after"][:, :3] = self._places + self._sway * (1 - math.cos(3 * frame * STEP))


def two_avatars(apart):
    away = np.array([0, 0, apart / 2, 0, 0, 0])
    return np.concatenate([AVATAR + away, (AVATAR + away) * (-1, 1, -1, 1, 1, 1)])


class Ours:
    def __init__(self, form, soft, poses, play):
        self.solver, self._nature, self._colliders, self._meshes = SoftSolver(), Nature(), play.colliders, {}
        self._slots = range(1, len(poses) + 1)
        for slot, pose in zip(self._slots, poses, strict=True):
            self.solver.add(slot, form, soft, pose)

    def step(self):
        self.solver.step(STEP, self._nature, self._colliders, self._meshes)

    def height(self):
        slots, poses = self.solver.poses()
        assert len(slots) == len(self._slots), "a body fell asleep"
        assert not self.solver.faults()
        return poses[:, 1].mean()


class Flex:
    """Its quickest settings: explicit springs, which need no constraint solver, and no self-collision."""

    def __init__(self, form, soft, position, play, solver):
        lattice, self._colliders = build_lattice(form, soft), play.colliders
        net, self._substeps = lattice.net, math.ceil(lattice.rate * STEP)
        joints = "".join(f'<joint type="slide" axis="{axis}"/>' for axis in ("1 0 0", "0 1 0", "0 0 1"))
        bodies = "".join(
            f'<body name="m{at}" pos="{_text(place + position)}">{joints}'
            f'<inertial pos="0 0 0" mass="{mass}" diaginertia="1e-9 1e-9 1e-9"/></body>'
            for at, (place, mass) in enumerate(zip(net.places, lattice.masses, strict=True))
        )
        bodies += "".join(
            f'<body mocap="true" pos="{_text(each["after"][:3])}"><geom size="{_text(each["half"])}" '
            f'type="{"box" if each["kind"] == BOX else "sphere"}" contype="0"/></body>'
            for each in play.colliders
        )
        flexes = _flex("skin", net.faces, lattice.thickness, '<contact selfcollide="none" conaffinity="0"/>')
        for share in np.unique(net.shares):
            stiffness = lattice.stiffness * share
            edge = f'<edge stiffness="{stiffness}" damping="{stiffness * lattice.dashpot}"/>'
            inert = '<contact contype="0" conaffinity="0" selfcollide="none"/>'
            flexes += _flex(f"springs{share}", net.springs[net.shares == share], 0.001, edge + inert)
        warn = mujoco.get_mju_user_warning()
        mujoco.set_mju_user_warning(lambda _: None)  # that the skin has no springs: they are the other flexes
        self._model = mujoco.MjModel.from_xml_string(
            f'<mujoco><size memory="1G"/><option timestep="{STEP / self._substeps}" gravity="0 -9.81 0" '
            f'solver="{solver}" tolerance="1e-4" iterations="10" jacobian="sparse">'
            '<flag eulerdamp="disable"/></option><default><geom friction="0.6"/></default><worldbody>'
            f'<geom type="plane" size="0 0 1" zaxis="0 1 0" contype="0"/>{bodies}</worldbody>'
            f"<deformable>{flexes}</deformable></mujoco>"
        )
        mujoco.set_mju_user_warning(warn)
        self._data = mujoco.MjData(self._model)

    def step(self):
        self._data.mocap_pos[:] = self._colliders["after"][:, :3]
        mujoco.mj_step(self._model, self._data, self._substeps)

    def height(self):
        assert not any(warning.number for warning in self._data.warning)
        return self._data.flexvert_xpos[:, 1].mean()


def _text(numbers):
    return " ".join(map(str, np.ravel(numbers).tolist()))


def _flex(name, elements, radius, content):
    used, numbers = np.unique(elements, return_inverse=True)
    bodies = " ".join(f"m{at}" for at in used)
    return (
        f'<flex name="{name}" dim="{elements.shape[1] - 1}" radius="{radius}" element="{_text(numbers)}" '
        f'body="{bodies}" vertex="{_text(np.zeros((len(used), 3)))}">{content}</flex>'
    )


def timed(play, engines, settling, frames):
    """Each engine's milliseconds in each frame. They take turns, so that a busy machine slows all alike."""
    times = np.zeros((len(engines), settling + frames))
    for frame in range(settling + frames):
        play.advance(frame)
        for row, engine in enumerate(engines):
            start = time.thread_time()
            engine.step()
            times[row, frame] = 1000 * (time.thread_time() - start)
    return times[:, settling:]


def beside_flex(name, form, soft, position, play, settling, frames, lowest):
    solvers = ("CG", "Newton") if form is TORUS else ("CG",)  # Newton takes seconds over cloth
    engines = [Ours(form, soft, [(*position, *UPRIGHT)], play)]
    engines += [Flex(form, soft, position, play, solver) for solver in solvers]
    ours, *peers = np.median(timed(play, engines, settling, frames), axis=1)
    heights = [engine.height() for engine in engines]
    assert min(heights) > lowest, f"a body fell off: the heights are {heights}"
    substeps = math.ceil(build_lattice(form, soft).rate * STEP)
    return Row(name, "ms", float(ours), float(min(peers)), f"MuJoCo's flex; {substeps} substeps")


def torus():
    """It lies on the four hands of two avatars."""
    play = Play(two_avatars(1.1), sway=(0.03, 0.05, 0))
    return beside_flex("torus", TORUS, Soft(), (0, 1.27, 0), play, 30, 120, lowest=1.1)


def cloth():
    """It drapes itself over a ball."""
    play = Play(np.array([(0, 1, 0, 1, 1, 1.0)]), SPHERE, sway=(0, 0.02, 0))
    return beside_flex("cloth", SHEET, Soft(resolution=100), (0, 1.52, 0), play, 15, 15, lowest=0.8)


def pile():
    """They fill a pen, in which two avatars wade."""
    walls = [(x, 2, 0, 0.2, 4, 3.2) for x in (-1.6, 1.6)] + [(0, 2, z, 3.2, 4, 0.2) for z in (-1.6, 1.6)]
    play = Play(np.concatenate([two_avatars(1.5), walls]), swaying=40, sway=(0.25, 0, 0))
    places = np.array([(n % 3 - 1, 2.1 + n // 9 * 0.3, n // 3 % 3 - 1) for n in range(50)])
    places += np.random.default_rng(0).uniform(-0.08, 0.08, places.shape) * (1, 0, 1)
    return play, Ours(TORUS, Soft(), [(*place, *UPRIGHT) for place in places.tolist()], play)


def tori_50():
    play, ours = pile()
    (times,) = timed(play, [ours], 120, 240)
    assert 0.2 < ours.height() < 2
    return Row("tori_50", "ms", float(np.median(times)), note=f"at most {times.max():.1f}; target 16.7")


def rows():
    yield torus()
    yield cloth()
    yield tori_50()
