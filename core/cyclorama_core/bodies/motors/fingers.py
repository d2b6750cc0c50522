"""The grasp motor: each finger goes from open, through a grip on a handle, to a fist."""

import math

import numpy as np
from numpy.typing import NDArray

from cyclorama_core.bodies import skeleton as s
from cyclorama_core.bodies.figure import FIGURE, bend, from_angles, place_joints
from cyclorama_core.bodies.motors.shared import copy_figure, follow, mirror_turn, seconds_since
from cyclorama_core.bodies.skeleton import Figure
from cyclorama_core.pose.algebra import add, read_vector, scale
from cyclorama_core.pose.kernels import inside_kernels, kernel
from cyclorama_proto.sensors import AXES, AXIS_COUNT, HEARD, Reading

_Shape = list[tuple[float, float, float]]


def _fingers(spread: float, *curls: float) -> _Shape:
    fan = [(0, spread * way, -curls[0]) for way in (1, 0.2, -0.5, -1.3)]
    return [angles for knuckle in fan for angles in (knuckle, (0, 0, -curls[1]), (0, 0, -curls[2]))]


# The right hand's joints, thumb first. The thumb meets the index finger's tip, and then lies across it.
_OPEN: _Shape = [(0, 0, -4), (0, -4, 0), (0, -4, 0), *_fingers(7, 3, 6, 4)]
_GRIP: _Shape = [(-32, -8, -28), (-10, -36, -6), (0, -26, 0), *_fingers(1, 46, 62, 36)]
_FIST: _Shape = [(-25, -10, -26), (-10, -49, -7), (-15, -52, -8), *_fingers(0, 86, 102, 62)]
_SHAPES = np.radians(np.array(_OPEN + _GRIP + _FIST))
_GRIP_AT, _AT_EASE = 0.6, 0.18
_RATE, _GLOVE_RATE = 24.0, 70.0
"""A button closes the hand in a fifth of a second. A glove is smooth already."""
_SILENCE_NS = 1e9

Memory = NDArray[np.float64]
"""For each hand: the time, then each finger's bend, then each one's speed."""
_BENDS, _SPEEDS = 1, 6


def new_memory() -> Memory:
    memory = np.zeros((2, _SPEEDS + 5))
    memory[:, 0] = math.nan
    return memory


@inside_kernels
def _wanted(grip: float, glove: Reading, finger: int, now: float) -> float:
    if glove[AXIS_COUNT] >= 1 and glove[HEARD] and now - glove[HEARD] < _SILENCE_NS:
        grip = glove[AXES + int(min(finger, glove[AXIS_COUNT] - 1))]  # fingers that it lacks follow its last
    return _AT_EASE if math.isnan(grip) else min(1.0, max(0.0, grip))


@inside_kernels
def _curl(figure: Figure, side: int, finger: int, amount: float) -> None:
    stage = int(amount > _GRIP_AT)
    share = (amount - _GRIP_AT) / (1 - _GRIP_AT) if stage else amount / _GRIP_AT
    for bone in range(3 * finger, 3 * finger + 3):
        joint, row = s.THUMB + side + bone, stage * s.FINGER_ROWS + bone
        before, after = read_vector(_SHAPES, row, 0), read_vector(_SHAPES, row + s.FINGER_ROWS, 0)
        angles = add(scale(before, 1 - share), scale(after, share))
        bend(figure, joint, mirror_turn(from_angles(joint, angles), s.OUTWARD[joint]))


@kernel(
    f"void({FIGURE}, UniTuple(f8, 2), f8[::1], f8[::1], UniTuple(b1, 2), f8, f8[:, ::1], {FIGURE})",
    allocates=False,
)
def grasp(
    body: Figure,
    grips: tuple[float, float],
    left: Reading,
    right: Reading,
    is_driven: tuple[bool, bool],
    now: float,
    memory: Memory,
    result: Figure,
) -> None:
    """Each hand follows its glove if that is heard, or else its grip. If that is NaN, it relaxes."""
    copy_figure(body, result)
    for hand in range(2):
        if not is_driven[hand]:
            continue
        state, glove, side = memory[hand], right if hand else left, hand * s.RIGHT
        is_first, rate = math.isnan(state[0]), _GLOVE_RATE if glove[AXIS_COUNT] else _RATE
        seconds = seconds_since(state, now)
        for finger in range(5):
            wanted, at, speed = _wanted(grips[hand], glove, finger, now), _BENDS + finger, _SPEEDS + finger
            state[at], state[speed] = follow(
                wanted if is_first else state[at], state[speed], wanted, rate, seconds
            )
            _curl(result, side, finger, min(1.0, max(0.0, state[at])))
        place_joints(result, s.THUMB + side, s.THUMB + side + s.FINGER_ROWS)
