"""Real clips as a capture system, or sensors strapped on at random, would report them."""

from functools import cache

import numpy as np
from scipy.spatial.transform import Rotation

from cyclorama_core.bodies import skeleton as s
from cyclorama_core.bodies.figure import bend, settle, turn
from cyclorama_core.bodies.files.reading import read_figures
from cyclorama_core.bodies.retarget.alignment import REQUIRED
from cyclorama_core.bodies.retarget.retargeting import ball_of, heel_of
from cyclorama_core.clock import NS
from cyclorama_core.dataflow.processor import Tick
from cyclorama_core.pose.algebra import from_turn
from cyclorama_proto.sensors import TIMESTAMP, TRACKED, blank_readings
from cyclorama_proto.skeleton import JOINT_ROWS, SIDES

RATE = 60
FEET = [s.FOOT, s.FOOT + s.RIGHT]
MAIN = REQUIRED
"""The joints that errors are taken over: hips, head, and three of each limb."""


@cache
def clip(folder, name, seconds=6):
    """At about `RATE`, without the first frame, which may be a T pose."""
    figures, step = read_figures(folder / f"motion/bvh/{name}.bvh")
    frames = np.arange(2, len(figures), max(1, round(1 / RATE / step)))
    return np.ascontiguousarray(figures[frames][: seconds * RATE])


def tick_at(frame):
    return Tick(now=(time := NS + frame * NS // RATE), display_time=time)


def play(processor, frames, start=0):
    """`frames` are each frame's inputs."""
    return np.array([processor.evaluate(tick_at(n), *each).copy() for n, each in enumerate(frames, start)])


def errors(figures, truth, joints=MAIN):
    return np.linalg.norm(figures[..., joints, :3] - truth[..., joints, :3], axis=-1)


def standing(figure, arms=1.45, heading=0.0, sway=0.0, seed=0):
    """The same skeleton, with its arms lowered by so many radians, and each joint off by about `sway`."""
    figure, random = figure.copy(), np.random.default_rng(seed)
    posed, own = (
        figure[:, s.POSED].copy(),
        random.normal(0, sway, (s.COUNT, 3)) if sway else np.zeros((s.COUNT, 3)),
    )
    for side, outward in ((0, -1), (s.RIGHT, 1)):
        own[s.UPPER_ARM + side, 2] -= arms * outward
        own[s.LOWER_ARM + side, 1] += 0.2 * outward * (arms > 1)
        own[s.UPPER_LEG + side : s.TOES + side + 1] *= 0.4
    figure[s.HIPS, :3] = figure[s.HIPS, s.REST : s.POSED]
    turn(figure, s.HIPS, from_turn((0.0, heading, 0.0)))
    for joint in range(1, s.COUNT):
        bend(figure, joint, from_turn(tuple(own[joint])))
    figure[:, s.POSED] = posed
    settle(figure)
    return figure


def readings_of(figure, axes=None, offsets=0.0, noise=0.0, random=None):
    """A reading for each posed joint. `axes` and `offsets` lead from each joint to its sensor."""
    readings, rotations = blank_readings(s.COUNT), Rotation.from_quat(figure[:, s.ROTATION : s.REST])
    readings[:, :3] = figure[:, :3] + rotations.apply(np.zeros((s.COUNT, 3)) + offsets)
    rotations = rotations if axes is None else rotations * axes
    if noise:
        readings[:, :3] += random.normal(0, noise, (s.COUNT, 3))
        rotations = rotations * Rotation.from_rotvec(random.normal(0, 5 * noise, (s.COUNT, 3)))
    readings[:, 3:7] = rotations.as_quat()
    readings[:, TIMESTAMP] = readings[:, TRACKED] = figure[:, s.POSED]
    return readings


def layout(*parts):
    """Hips, head, and these parts, on both sides if they have two."""
    sided = [[part] if part in JOINT_ROWS else [f"{side}_{part}" for side in SIDES] for part in parts]
    return ["hips", "head", *(joint for joints in sided for joint in joints)]


def straps(figure, seed):
    """Axes and offsets for `readings_of`: any angle, and any side of a limb."""
    random, rest = np.random.default_rng(seed), figure[:, s.REST : s.POSED]
    offsets, size = np.zeros((s.COUNT, 3)), figure[s.UPPER_ARM, s.REST + 1] / 1.43

    def somewhere(middle, spread):
        return (middle + random.uniform(-1, 1, 3) * spread) * size

    offsets[s.HIPS] = somewhere((0, 0.07, random.choice([-0.12, 0.12])), (0.05, 0.04, 0.02))
    offsets[s.HIPS] += (rest[s.UPPER_LEG] + rest[s.UPPER_LEG + s.RIGHT]) / 2 - rest[s.HIPS]
    offsets[s.SPINE : s.NECK] = somewhere((0, 0.06, random.choice([-0.11, 0.11])), (0.04, 0.04, 0.02))
    offsets[s.HEAD] = somewhere((0, 0.045, 0.07), (0.06, 0.04, 0.09)) + rest[s.EYE] - rest[s.HEAD]
    for side, outward in ((0, -1), (s.RIGHT, 1)):
        for joint, radius in (
            (s.UPPER_LEG, 0.08),
            (s.LOWER_LEG, 0.06),
            (s.UPPER_ARM, 0.05),
            (s.LOWER_ARM, 0.04),
        ):
            bone = rest[joint + side + 1] - rest[joint + side]
            across = np.cross(bone, random.normal(size=3))
            offsets[joint + side] = (
                bone * random.uniform(0.35, 0.8) + across / np.linalg.norm(across) * radius
            )
        offsets[s.HAND + side] = somewhere((0.05 * outward, 0.025, 0), (0.02, 0.01, 0.015))
        offsets[s.FOOT + side] = somewhere((0, 0.01, -0.06), (0.02, 0.015, 0.03))
    return Rotation.random(s.COUNT, random_state=seed), offsets


def soles(figures):
    """Frames of the left heel and ball, and the right."""
    return np.array([[end(f, foot) for foot in FEET for end in (heel_of, ball_of)] for f in figures])


def planted(truth):
    """For each step from frame to frame, which of `soles` is the low, still end of its foot."""
    points = soles(truth)
    speeds, heights = np.linalg.norm(np.diff(points, axis=0), axis=2) * RATE, points[1:, :, 1]
    return (speeds < 0.15) & (heights < 0.05) & (heights <= heights[:, [1, 0, 3, 2]])


def slide(figures, contacts):
    """The mean speed over the floor of what should be still, in metres a second."""
    return np.linalg.norm(np.diff(soles(figures)[..., ::2], axis=0), axis=2)[contacts].mean() * RATE
