"""Makes a figure of joints' turns, and of places for hips, hands and feet."""

import math

import numpy as np

from cyclorama_core.bodies import skeleton as s
from cyclorama_core.bodies.figure import (
    FIGURE,
    bend,
    from_angles,
    new_figure,
    place_joints,
    put,
    reach_for,
    turn,
)
from cyclorama_core.bodies.skeleton import Figure
from cyclorama_core.pose.algebra import normalise, read_vector
from cyclorama_core.pose.kernels import inside_kernels, kernel
from cyclorama_proto.values import Quat

_AT_REST = new_figure()
_HANGING = np.zeros((s.COUNT, 3))
for _side, _outward in ((0, -1), (s.RIGHT, 1)):
    _HANGING[_side + s.UPPER_ARM], _HANGING[_side + s.LOWER_ARM] = (
        (0, 0, -1.4 * _outward),
        (0, 0.2 * _outward, 0),
    )


@inside_kernels
def _given(turns: np.ndarray, joint: int) -> Quat:
    return turns[joint, 0], turns[joint, 1], turns[joint, 2], turns[joint, 3]


@inside_kernels
def _turn_all(figure: Figure, turns: np.ndarray, first: int, end: int) -> None:
    for joint in range(first, end):
        if _given(turns, joint) != (0.0, 0.0, 0.0, 0.0):
            bend(figure, joint, _given(turns, joint))
        elif _HANGING[joint, 1] or _HANGING[joint, 2]:
            bend(figure, joint, from_angles(joint, read_vector(_HANGING, joint, 0)))
        place_joints(figure, joint, joint + 1)


@kernel(f"void({FIGURE}, f8[:, ::1], f8[:, ::1])", allocates=False)
def _compose(figure: Figure, turns: np.ndarray, places: np.ndarray) -> None:
    turn(figure, s.HIPS, normalise(_given(turns, s.HIPS)))
    if not math.isnan(places[s.HIPS, 0]):
        put(figure, s.HIPS, read_vector(places, s.HIPS, 0))
    _turn_all(figure, turns, 1, s.COUNT)
    for side in (0, s.RIGHT):
        foot, hand = side + s.FOOT, side + s.HAND
        if not math.isnan(places[foot, 0]):
            sole = normalise(_given(turns, foot))
            facing = normalise((0.0, sole[1], 0.0, sole[3]))
            if _given(turns, foot - 2) == (0.0, 0.0, 0.0, 0.0):  # the knee goes the way that the foot points
                turn(figure, foot - 2, facing)
                turn(figure, foot - 1, facing)
            reach_for(figure, foot - 2, read_vector(places, foot, 0))
            turn(figure, foot, sole)
            _turn_all(figure, turns, foot + 1, foot + 2)
        if not math.isnan(places[hand, 0]):
            reach_for(figure, hand - 2, read_vector(places, hand, 0))
            _turn_all(figure, turns, hand, hand + 1 + s.FINGER_ROWS)


def compose_figure(turns: np.ndarray, places: np.ndarray) -> Figure:
    """By joint. A turn of zeros, or a place of NaN, is not given."""
    _compose(figure := _AT_REST.copy(), turns, places)
    return figure


def standing() -> Figure:
    """With its arms down."""
    return compose_figure(np.zeros((s.COUNT, 4)), np.full((s.COUNT, 3), np.nan))
