"""The emotion motor: postures of the upper body, added to whatever the body does."""

import math

import numpy as np
from numpy.typing import NDArray

from cyclorama_core.bodies import skeleton as s
from cyclorama_core.bodies.figure import (
    FIGURE,
    angles_of,
    bend,
    from_angles,
    own_rotation,
    place_joints,
    position_of,
    put,
    reach_for,
    rest_of,
    rotation_of,
    turn,
)
from cyclorama_core.bodies.motors.shared import copy_figure, follow, seconds_since
from cyclorama_core.bodies.skeleton import POSED, Figure
from cyclorama_core.pose.algebra import (
    add,
    between,
    conjugate,
    length,
    multiply,
    read_vector,
    scale,
    subtract,
)
from cyclorama_core.pose.kernels import inside_kernels, kernel
from cyclorama_proto.skeleton import JOINTS
from cyclorama_proto.values import ORIGIN, Vec3

# Degrees that are added to each joint's angles, as on the right side.
_POSTURES: dict[str, dict[str, Vec3]] = {
    "neutral": {},
    "attentive": {
        "spine": (-12, 0, 0), "chest": (1, 0, 0), "upper_chest": (3, 0, 0),
        "neck": (-9, 0, 3), "head": (16, 0, 8),
        "shoulder": (0, -5, 2), "upper_arm": (-36, 8, 3), "lower_arm": (25, 56, 0),
    },
    "tired": {
        "spine": (-4, 0, 0), "chest": (-10, 0, 0), "upper_chest": (-12, 0, 0),
        "neck": (-14, 0, -2), "head": (-3, 0, -5), "jaw": (-4, 0, 0),
        "shoulder": (0, 15, -10), "upper_arm": (-14, 2, -1), "lower_arm": (-20, -5, 0), "hand": (0, 0, -10),
    },
    "surprised": {
        "spine": (7, 0, 0), "chest": (6, 0, 0), "upper_chest": (2, 0, 0),
        "neck": (4, 0, 0), "head": (-12, 0, 0), "jaw": (-20, 0, 0),
        "shoulder": (0, -6, 15), "upper_arm": (36, 34, 10), "lower_arm": (-70, 108, 0), "hand": (0, 0, 25),
    },
}  # fmt: skip
EMOTIONS = {name: index for index, name in enumerate(_POSTURES)}
_RATES = np.array([5.0, 7.0, 3.0, 16.0])
"""How quickly each sets in. It takes about 5 / rate seconds."""
_COUNT = len(EMOTIONS)
_bones = [joint.removeprefix("left_").removeprefix("right_") for joint in JOINTS]
_OFFSETS = np.radians([[posture.get(bone, ORIGIN) for bone in _bones] for posture in _POSTURES.values()])
_OFFSETS[:, :, 1:] *= s.OUTWARD[:, None]
_IS_AFFECTED = np.abs(_OFFSETS).sum(axis=(0, 2)) > 0

Memory = NDArray[np.float64]
"""The time, how far the trunk may bend, then each emotion's weight, then each one's speed."""
_ALLOWED, _WEIGHTS, _SPEEDS = 1, 2, 2 + _COUNT


def new_memory() -> Memory:
    return np.array([math.nan, 1.0] + [0.0] * 2 * _COUNT)


@inside_kernels
def _stopped(joint: int, axis: int, angle: float, wanted: float) -> float:
    """An angle stops at the joint's limit or, if it was past that already, where it was."""
    low, high = min(angle, s.LIMITS[joint, axis, 0]), max(angle, s.LIMITS[joint, axis, 1])
    return float(min(high, max(low, wanted)))


@inside_kernels
def _express(body: Figure, first: int, end: int, share: float, memory: Memory, result: Figure) -> None:
    """Pose these rows as the body has them on their parents, plus a share of the emotions."""
    for joint in range(first, end):
        if _IS_AFFECTED[joint]:
            # An arm goes on hanging as it did, however the trunk leans.
            is_arm = joint == s.UPPER_ARM or joint == s.UPPER_ARM + s.RIGHT
            above = rotation_of(result if is_arm else body, s.PARENTS[joint])
            own = angles_of(joint, own_rotation(body, joint))
            wanted = angles_of(joint, multiply(conjugate(above), rotation_of(body, joint)))
            for index in range(1, _COUNT):
                weight = share * memory[_WEIGHTS + index]
                wanted = add(wanted, scale(read_vector(_OFFSETS[index], joint, 0), weight))
            x, y = _stopped(joint, 0, own[0], wanted[0]), _stopped(joint, 1, own[1], wanted[1])
            bend(result, joint, from_angles(joint, (x, y, _stopped(joint, 2, own[2], wanted[2]))))
        elif body[joint, POSED]:
            bend(result, joint, own_rotation(body, joint))
    place_joints(result, first, end)


@inside_kernels
def _slack(body: Figure) -> float:
    """How much further the straighter leg could stretch."""
    least = math.inf
    for hip in (s.UPPER_LEG, s.UPPER_LEG + s.RIGHT):
        whole = length(subtract(rest_of(body, hip + 2), rest_of(body, hip)))
        least = min(least, whole - length(subtract(position_of(body, hip + 2), position_of(body, hip))))
    return max(0.0, least)


@inside_kernels
def _bend_under_head(body: Figure, seconds: float, memory: Memory, result: Figure) -> None:
    """Bend the trunk between a head and feet that both stay put.

    A bent trunk is shorter, so the hips must rise. It bends only as far as the knees can allow for.
    """
    waist = position_of(body, s.SPINE)
    before = subtract(position_of(body, s.HEAD), waist)
    _express(body, s.SPINE, s.JAW, 1.0, memory, result)
    shortfall, slack = length(before) - length(subtract(position_of(result, s.HEAD), waist)), _slack(body) / 2
    allowed = math.sqrt(slack / (slack + shortfall)) if shortfall > 0 else 1.0
    memory[_ALLOWED] = min(
        allowed, memory[_ALLOWED] + 0.3 * seconds
    )  # slowly, or it would bob with each step
    _express(body, s.SPINE, s.JAW, memory[_ALLOWED], memory, result)

    after = subtract(position_of(result, s.HEAD), waist)
    upright = between(scale(after, 1 / length(after)), scale(before, 1 / length(before)))
    for joint in range(s.SPINE, s.HEAD):
        turn(result, joint, multiply(upright, rotation_of(result, joint)))
    turn(result, s.HEAD, rotation_of(body, s.HEAD))
    put(result, s.HIPS, add(position_of(body, s.HIPS), scale(before, 1 - length(after) / length(before))))
    place_joints(result, s.SPINE, s.JAW)
    for hip in (s.UPPER_LEG, s.UPPER_LEG + s.RIGHT):
        place_joints(result, hip, hip + 1)
        reach_for(result, hip, position_of(body, hip + 2))
        turn(result, hip + 2, rotation_of(body, hip + 2))


@kernel(f"void({FIGURE}, i8, b1, f8, f8[::1], {FIGURE})", allocates=False)
def emote(body: Figure, emotion: int, keep_head: bool, now: float, memory: Memory, result: Figure) -> None:
    """`emotion` is one of `EMOTIONS`, and `now` is in nanoseconds."""
    copy_figure(body, result)
    seconds, total = seconds_since(memory, now), 0.0
    for index in range(1, _COUNT):
        at, speed, wanted = _WEIGHTS + index, _SPEEDS + index, 1.0 if index == emotion else 0.0
        memory[at], memory[speed] = follow(memory[at], memory[speed], wanted, _RATES[emotion], seconds)
        total += abs(memory[at])
    if total == 0:
        return
    if keep_head:
        _bend_under_head(body, seconds, memory, result)
    _express(body, s.JAW if keep_head else s.SPINE, s.EYE + 1, 1.0, memory, result)
    _express(body, s.SHOULDER, s.EYE + s.RIGHT + 1, 1.0, memory, result)
    _express(body, s.SHOULDER + s.RIGHT, s.COUNT, 1.0, memory, result)
