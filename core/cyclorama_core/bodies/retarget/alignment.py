"""Finds the T pose that is hidden in a skeleton's own rest pose, whatever its bones' axes and its units.

A joint's *stance* is the rotation that takes its bone from the T pose to where the rest pose has it.
"""

import math

import numpy as np
from numpy.typing import NDArray

from cyclorama_core.bodies import skeleton as s
from cyclorama_core.bodies.skeleton import Figure
from cyclorama_core.pose.algebra import (
    add,
    between,
    conjugate,
    cross,
    dot,
    flatten,
    from_turn,
    length,
    multiply,
    normalise,
    rotate,
    scale,
    subtract,
)
from cyclorama_proto.errors import Refusal
from cyclorama_proto.skeleton import JOINTS
from cyclorama_proto.values import UNROTATED, Quat, Vec3

_SIDES = (0, s.RIGHT)
_LIMBS = (s.UPPER_LEG, s.LOWER_LEG, s.FOOT, s.UPPER_ARM, s.LOWER_ARM, s.HAND)
REQUIRED = np.array([s.HIPS, s.HEAD, *(joint + side for side in _SIDES for joint in _LIMBS)])
"""The rows without which it is no humanoid."""
_NAMES = list(JOINTS)
_PARENTS: list[int] = s.PARENTS.tolist()
_STEPS: list[Vec3] = [(x, y, z) for x, y, z in s.STEPS.tolist()]
_UP, _DOWN, _AHEAD = (0.0, 1.0, 0.0), (0.0, -1.0, 0.0), (0.0, 0.0, -1.0)
_LEG = -_STEPS[s.LOWER_LEG][1] - _STEPS[s.FOOT][1]
_ARM = -_STEPS[s.LOWER_ARM][0] - _STEPS[s.HAND][0]
_TRUNK: list[float] = np.cumsum(s.STEPS[: s.HEAD + 1, 1]).tolist()
_SHOULDER_HEIGHT = (
    s.ANKLE_HEIGHT + _LEG - _STEPS[s.UPPER_LEG][1] + _TRUNK[s.UPPER_CHEST] + _STEPS[s.SHOULDER][1]
)
_TOE_HEIGHT = s.ANKLE_HEIGHT + _STEPS[s.TOES][1]
_SKULL = _STEPS[s.EYE][1] + s.HEIGHT - s.EYE_HEIGHT
_Places = dict[int, Vec3]
_Stances = dict[int, Quat]


def align(
    poses: NDArray[np.float64], known: NDArray[np.bool_], floor: float | None = None, top: float | None = None
) -> tuple[NDArray[np.float64], Figure]:
    """From an upright rest pose: each joint's correction, and the T pose, in which the known are `POSED`.

    A bone's rotation times its correction is its joint's rotation in a figure. The figure has the units of
    `poses`, and stands on y = 0. `floor` and `top` are the heights of the soles and the crown in `poses`.
    Without them, the floor is y = 0 if the feet are on that, and what is left is taken from proportions.
    """
    if lacking := [_NAMES[joint] for joint in REQUIRED if not known[joint]]:
        raise Refusal(f"the skeleton lacks {', '.join(lacking)}")
    if not np.isfinite(poses[known]).all():
        raise Refusal("the rest pose has a value that is not a number")
    rows = poses.tolist()
    at: _Places = {joint: tuple(rows[joint][:3]) for joint in range(s.COUNT) if known[joint]}
    heading = _heading(at)
    at = {joint: rotate(conjugate(heading), place) for joint, place in at.items()}
    leg = _check_upright(at)
    if floor is None and _is_on_floor(at, leg):
        floor = 0.0
    stances: _Stances = {}
    for side in _SIDES:
        _straighten_leg(at, side, stances, floor is not None)
        _straighten_arm(at, side, stances)
    rest = _unfold(at, stances)
    _stand_on_floor(rest, leg, None if floor is None else min(at[s.FOOT + x][1] for x in _SIDES) - floor)
    _fill_in(rest, leg, None if top is None else top - at[s.HEAD][1])

    corrections, figure = np.tile(UNROTATED, (s.COUNT, 1)), np.zeros((s.COUNT, s.FIGURE_COLUMNS))
    corrections[known] = [
        multiply(conjugate(normalise(rows[joint][3:7])), multiply(heading, stances[joint])) for joint in at
    ]
    figure[:, :3] = figure[:, s.REST : s.POSED] = [rest[joint] for joint in range(s.COUNT)]
    figure[:, s.ROTATION : s.REST], figure[:, s.POSED] = UNROTATED, known
    return corrections, figure


def _unit(v: Vec3) -> Vec3:
    return scale(v, 1 / max(length(v), 1e-12))


def _towards(at: _Places, start: int, end: int) -> Vec3:
    return _unit(subtract(at[end], at[start]))


def _limb_length(at: _Places, upper: int) -> float:
    return math.dist(at[upper], at[upper + 1]) + math.dist(at[upper + 1], at[upper + 2])


def _aim(stance: Quat, bone: Vec3, direction: Vec3) -> Quat:
    return multiply(between(rotate(stance, bone), direction), stance)


def _angle_about(axis: Vec3, start: Vec3, end: Vec3) -> float:
    return math.atan2(dot(axis, cross(start, end)), dot(flatten(start, axis), end))


def _twist(stance: Quat, axis: Vec3, angle: float) -> Quat:
    return multiply(from_turn(scale(axis, angle)), stance)


def _heading(at: _Places) -> Quat:
    x, _, z = add(*(subtract(at[joint + s.RIGHT], at[joint]) for joint in (s.UPPER_LEG, s.UPPER_ARM)))
    return from_turn((0.0, math.atan2(-z, x), 0.0))


def _check_upright(at: _Places) -> float:
    """Returns the length of a leg."""
    leg = sum(_limb_length(at, s.UPPER_LEG + side) for side in _SIDES) / 2
    pelvis = scale(add(at[s.UPPER_LEG], at[s.UPPER_LEG + s.RIGHT]), 0.5)
    if _unit(subtract(at[s.HEAD], pelvis))[1] < 0.8:
        raise Refusal("the rest pose is not upright: the head is not above the hips")
    for side in _SIDES:
        for joint in (s.UPPER_LEG + side, s.LOWER_LEG + side, s.UPPER_ARM + side, s.LOWER_ARM + side):
            if math.dist(at[joint], at[joint + 1]) <= 0.02 * leg:
                raise Refusal(f"{_NAMES[joint]} and {_NAMES[joint + 1]} are at one place")
        for joint in (s.UPPER_LEG + side, s.LOWER_LEG + side):
            if _towards(at, joint, joint + 1)[1] > -0.7:
                raise Refusal(f"the rest pose does not stand: {_NAMES[joint]} does not point down")
    if at[s.UPPER_ARM + s.RIGHT][0] - at[s.UPPER_ARM][0] < 0.02 * leg:
        raise Refusal("in the rest pose, the arms do not start on either side of the chest")
    if all(s.TOES + x in at and at[s.TOES + x][2] - at[s.FOOT + x][2] > 0.05 * leg for x in _SIDES):
        raise Refusal("the toes point backwards: the skeleton is mirrored, or left and right are swapped")
    return leg


def _is_on_floor(at: _Places, leg: float) -> bool:
    toes = at[s.TOES][1] if s.TOES in at else 0.0
    return 0.02 * leg < at[s.FOOT][1] < 0.45 * leg and -0.03 * leg < toes < 0.2 * leg


def _straighten_limb(at: _Places, upper: int, bone: Vec3, hinge: Vec3, stances: _Stances) -> float:
    """Returns how far, from 0 to 1, a bend showed where the hinge is."""
    first, second = _towards(at, upper, upper + 1), _towards(at, upper + 1, upper + 2)
    stance, normal = between(bone, first), cross(first, second)
    twist = _angle_about(first, rotate(stance, hinge), normal)
    # A slight bend, or one the wrong way, is the limb's shape: knock knees, or the elbow's carrying angle.
    trust = min(1.0, max(0.0, (length(normal) - 0.2) / 0.2)) * (abs(twist) < (0.7 if bone == _DOWN else 1.8))
    stances[upper] = _twist(stance, first, twist * trust)
    stances[upper + 1] = _aim(stances[upper], bone, second)
    return trust


def _straighten_leg(at: _Places, side: int, stances: _Stances, is_on_floor: bool) -> None:
    hip, foot, toes = s.UPPER_LEG + side, s.FOOT + side, s.TOES + side
    _straighten_limb(at, hip, _DOWN, (-1.0, 0.0, 0.0), stances)
    # Whoever stands has flat feet. Legs as wide as CMU's were swung out whole, with the feet on them.
    stance = stances[foot - 1] if abs(_towards(at, hip, foot)[0]) > 0.26 else UNROTATED
    if toes in at and math.dist(at[toes], at[foot]) > 0.02 * _limb_length(at, hip):
        x, y, z = rotate(conjugate(stance), _towards(at, foot, toes))
        if y < -0.9 and not is_on_floor:  # it hangs in line with the shin
            stance = multiply(stance, between(_unit(_STEPS[toes]), (x, y, z)))
        elif z < -0.3:
            stance = multiply(stance, from_turn((0.0, math.atan2(-x, -z), 0.0)))
    stances[foot] = stance


def _straighten_arm(at: _Places, side: int, stances: _Stances) -> None:
    upper, lower, hand = s.UPPER_ARM + side, s.LOWER_ARM + side, s.HAND + side
    out = 1.0 if side else -1.0
    bone, least = (out, 0.0, 0.0), 0.01 * _limb_length(at, upper)
    trust = _straighten_limb(at, upper, bone, (0.0, out, 0.0), stances)
    knuckles = [at[joint] for joint in range(hand + 4, hand + s.FINGER_ROWS, 3) if joint in at]
    if len(knuckles) > 1 and math.dist(knuckles[0], knuckles[-1]) > least:
        along = _unit(subtract(scale(add(knuckles[0], knuckles[-1]), 0.5), at[hand]))
        ahead = rotate(_aim(stances[lower], bone, along), _AHEAD)
        roll = _angle_about(along, ahead, subtract(knuckles[0], knuckles[-1]))
        stances[upper] = _twist(stances[upper], _towards(at, upper, lower), roll * (1 - trust) / 2)
        stances[lower] = _twist(stances[lower], _towards(at, lower, hand), roll)
        stances[hand] = _aim(stances[lower], bone, along)
    for first in range(hand + 1, hand + s.FINGER_ROWS, 3):
        stance = stances.get(hand, stances[lower])
        for joint in (first, first + 1):
            if joint in at and joint + 1 in at and math.dist(at[joint], at[joint + 1]) > least:
                stance = stances[joint] = _aim(
                    stance, _unit(_STEPS[joint + 1]), _towards(at, joint, joint + 1)
                )


def _unfold(at: _Places, stances: _Stances) -> _Places:
    """The known joints in the T pose. Those without a stance are given their parent's."""
    rest: _Places = {s.HIPS: (0.0, 0.0, 0.0)}
    stances[s.HIPS] = UNROTATED
    for joint in list(at)[1:]:
        parent = _PARENTS[joint]
        while parent not in at:
            parent = _PARENTS[parent]
        stances.setdefault(joint, stances[parent])
        rest[joint] = add(rest[parent], rotate(conjugate(stances[parent]), subtract(at[joint], at[parent])))
    return rest


def _stand_on_floor(rest: _Places, leg: float, ankle: float | None) -> None:
    size = leg / _LEG
    if ankle is None:
        drop = rest[s.FOOT][1] - rest[s.TOES][1] if s.TOES in rest else -_STEPS[s.TOES][1] * size
        ankle = max(drop + _TOE_HEIGHT * size, s.ANKLE_HEIGHT * size / 2)
    lift = ankle - min(rest[s.FOOT + side][1] for side in _SIDES)
    for joint, (x, y, z) in rest.items():
        rest[joint] = x, y + lift, z


def _fill_in(rest: _Places, leg: float, skull: float | None) -> None:
    """`skull` is from the head's joint to the crown."""
    for joint in range(s.SPINE, s.HEAD):
        if joint not in rest:
            below, above = joint - 1, next(each for each in range(joint, s.HEAD + 1) if each in rest)
            share = (_TRUNK[joint] - _TRUNK[below]) / (_TRUNK[above] - _TRUNK[below])
            rest[joint] = add(rest[below], scale(subtract(rest[above], rest[below]), share))
    if skull is None:
        size = rest[s.UPPER_ARM][1] / _SHOULDER_HEIGHT
        skull = min(max(s.HEIGHT * size - rest[s.HEAD][1], 0.7 * _SKULL * size), 1.8 * _SKULL * size)
    hand = _limb_length(rest, s.UPPER_ARM) / _ARM
    for side in _SIDES:
        (x, y, z), middle = rest[s.UPPER_ARM + side], rest[s.UPPER_CHEST][0]
        rest.setdefault(s.SHOULDER + side, (middle + (x - middle) / 7, y, z))
        x, y, z = rest[s.FOOT + side]
        if math.dist(rest.get(s.TOES + side, (x, y, z)), (x, y, z)) <= 0.02 * leg:
            rest[s.TOES + side] = x, y * _TOE_HEIGHT / s.ANKLE_HEIGHT, z + _STEPS[s.TOES][2] * leg / _LEG
    for joint in range(s.COUNT):
        if joint not in rest:
            size = skull / _SKULL if _PARENTS[joint] == s.HEAD else hand
            rest[joint] = add(rest[_PARENTS[joint]], scale(_STEPS[joint], size))
