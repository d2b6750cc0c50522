"""Keeps a planted foot still, however its sensors creep and shake.

The foot is on a short leash. So one that really slides, or is wrongly thought planted, is only that far off.
"""

import math

import numpy as np
from numpy.typing import NDArray

from cyclorama_core.bodies import skeleton as s
from cyclorama_core.bodies.figure import place_joints, position_of, put, rest_of, rotation_of, turn
from cyclorama_core.bodies.retarget.retargeting import ball_of, heel_of, reach_gently
from cyclorama_core.bodies.skeleton import Figure
from cyclorama_core.pose.algebra import (
    add,
    conjugate,
    from_turn,
    length,
    multiply,
    normalise,
    read_vector,
    scale,
    subtract,
    to_turn,
)
from cyclorama_core.pose.kernels import inside_kernels
from cyclorama_proto.values import Vec3

LEASH, _HEIGHT_LEASH, _TURN_LEASH = 0.03, 0.003, math.radians(1.5)
_LANDS_BELOW, _LEAVES_ABOVE = 0.06, 0.09
_LANDS_SLOWER, _LEAVES_FASTER = 0.3, 0.6
"""Metres a second."""
_SPEED_S, _RELEASE_S = 0.025, 0.08
_ROLL = 0.01
"""The foot's other end becomes its pivot when it is so much lower."""

Feet = NDArray[np.float64]
"""For each foot, these rows: its heel and ball as last measured, and their speeds; how far it is held from
where it is measured; where its pivot is held; its rotation as shown; and its state."""
_POINTS, _SPEEDS, _OFFSET, _ANCHOR, _TURN, _STATE = 0, 2, 4, 5, 6, 7
_HAS_BEGUN, _IS_PLANTED, _IS_ON_BALL = range(3)


def new_feet() -> Feet:
    return np.zeros((2, _STATE + 1, 4))


@inside_kernels
def _note(memory: Feet, row: int, v: Vec3) -> None:
    memory[row, 0], memory[row, 1], memory[row, 2] = v


@inside_kernels
def _within(v: Vec3, most: float) -> Vec3:
    return scale(v, min(1.0, most / max(length(v), 1e-12)))


@inside_kernels
def _speed(memory: Feet, end: int, point: Vec3, seconds: float) -> float:
    velocity = read_vector(memory, _SPEEDS + end, 0)
    if seconds > 0:
        step = scale(subtract(point, read_vector(memory, _POINTS + end, 0)), 1 / seconds)
        velocity = add(step, scale(subtract(velocity, step), math.exp(-seconds / _SPEED_S)))
        _note(memory, _SPEEDS + end, velocity)
    _note(memory, _POINTS + end, point)
    return length(velocity)


@inside_kernels
def _is_planted(figure: Figure, foot: int, memory: Feet, seconds: float) -> bool:
    heel, ball = heel_of(figure, foot), ball_of(figure, foot)
    speed = min(_speed(memory, 0, heel, seconds), _speed(memory, 1, ball, seconds))
    if memory[_STATE, _IS_PLANTED]:
        return min(heel[1], ball[1]) < _LEAVES_ABOVE and speed < _LEAVES_FASTER
    return min(heel[1], ball[1]) < _LANDS_BELOW and speed < _LANDS_SLOWER


@inside_kernels
def _steady(figure: Figure, foot: int, memory: Feet, is_planted: bool) -> None:
    rotation = rotation_of(figure, foot)
    if is_planted:
        shown = memory[_TURN, 0], memory[_TURN, 1], memory[_TURN, 2], memory[_TURN, 3]
        held = _within(to_turn(multiply(shown, conjugate(rotation))), _TURN_LEASH)
        rotation = normalise(multiply(from_turn(held), rotation))
        turn(figure, foot, rotation)
    memory[_TURN, 0], memory[_TURN, 1], memory[_TURN, 2], memory[_TURN, 3] = rotation


@inside_kernels
def _hold(figure: Figure, foot: int, memory: Feet, seconds: float) -> Vec3:
    """Returns where the ankle belongs."""
    state = memory[_STATE]
    was_planted, was_on_ball = state[_IS_PLANTED] != 0, state[_IS_ON_BALL] != 0
    is_planted = _is_planted(figure, foot, memory, seconds * state[_HAS_BEGUN])
    _steady(figure, foot, memory, is_planted and was_planted)
    heel, ball, offset = heel_of(figure, foot), ball_of(figure, foot), read_vector(memory, _OFFSET, 0)
    if not is_planted:
        offset = scale(offset, math.exp(-seconds / _RELEASE_S))
    elif was_planted:
        x, y, z = subtract(read_vector(memory, _ANCHOR, 0), ball if was_on_ball else heel)
        offset = add(_within((x, 0.0, z), LEASH), _within((0.0, y, 0.0), _HEIGHT_LEASH))
    is_on_ball = ball[1] - heel[1] < (2 * _ROLL if was_on_ball else _ROLL)  # a flat foot turns on its ball
    _note(memory, _ANCHOR, add(ball if is_on_ball else heel, offset))
    _note(memory, _OFFSET, offset)
    state[_HAS_BEGUN], state[_IS_PLANTED], state[_IS_ON_BALL] = 1.0, is_planted, is_on_ball
    return add(position_of(figure, foot), offset)


@inside_kernels
def _shortfall(figure: Figure, foot: int, goal: Vec3) -> float:
    """How far the hips must sink, for the leg to reach the goal without straining."""
    hip = position_of(figure, foot - 2)
    full = length(subtract(rest_of(figure, foot), rest_of(figure, foot - 2)))
    easy = max(length(subtract(position_of(figure, foot), hip)), 0.97 * full)
    return max(0.0, length(subtract(goal, hip)) - easy)


@inside_kernels
def plant_feet(figure: Figure, feet: Feet, seconds: float) -> None:
    """`figure` is freshly posed, and `seconds` have passed since the last."""
    left, right = _hold(figure, s.FOOT, feet[0], seconds), _hold(figure, s.FOOT + s.RIGHT, feet[1], seconds)
    sink = 1.1 * max(_shortfall(figure, s.FOOT, left), _shortfall(figure, s.FOOT + s.RIGHT, right))
    for joint in range(s.COUNT):
        put(figure, joint, subtract(position_of(figure, joint), (0.0, sink, 0.0)))
    for side in (0, s.RIGHT):
        reach_gently(figure, s.UPPER_LEG + side, right if side else left)
        place_joints(figure, s.TOES + side, s.TOES + side + 1)
