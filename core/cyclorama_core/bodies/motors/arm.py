"""The arm motor. A left arm is mirrored, solved as a right one in the chest's axes, and mirrored back."""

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
    rest_of,
    rotation_of,
    turn,
    within_limits,
)
from cyclorama_core.bodies.motors.elbow import natural_side, relieved, smooth, unit
from cyclorama_core.bodies.motors.shared import copy_figure, mirror, mirror_turn, seconds_since
from cyclorama_core.bodies.skeleton import POSED, Figure
from cyclorama_core.pose.algebra import (
    add,
    between,
    conjugate,
    cross,
    dot,
    from_axes,
    from_turn,
    length,
    multiply,
    read_vector,
    rotate,
    scale,
    subtract,
)
from cyclorama_core.pose.kernels import inside_kernels, kernel
from cyclorama_proto.sensors import TIMESTAMP, TRACKED, Reading
from cyclorama_proto.values import Pose, Quat, Vec3

_SHOULDER, _UPPER, _LOWER, _HAND = (row + s.RIGHT for row in range(s.SHOULDER, s.THUMB))
_WAND: Quat = from_axes((0.0, 1.0, 0.0), (0.0, 0.0, -1.0), (-1.0, 0.0, 0.0))
"""In a right hand's axes."""
_FIST = (0.85, -0.3, 0.0)
"""From the wrist, in lengths of the palm."""
_AT_EASE = -0.6
"""The forearm's twist, when nothing says how the hand is turned."""
_EASE_S, _GRACE_S = 0.35, 0.2

Memory = NDArray[np.float64]
# For each arm: the angles of its four joints as solved, as shown, and as they were when a change began.
_SOLVED, _SHOWN, _FROM, _CLOCKS = 0, 4, 8, 12
_TIME, _UNSEEN_S, _EASING_S = range(3)


def new_memory() -> Memory:
    memory = np.zeros((2, _CLOCKS + 1, 3))
    memory[:, _CLOCKS] = math.nan, _GRACE_S, _EASE_S
    return memory


@inside_kernels
def _step(figure: Figure, joint: int, start: int) -> Vec3:
    return mirror(subtract(rest_of(figure, joint), rest_of(figure, start)), s.OUTWARD[joint])


@inside_kernels
def _fist(figure: Figure, side: int) -> Vec3:
    return scale(_FIST, length(_step(figure, s.THUMB + 6 + side, s.HAND + side)))


@inside_kernels
def wand_pose(figure: Figure, side: int) -> Pose:
    """The pose of a wand that is held in a hand. `side` is 0 or `RIGHT`."""
    hand, outward = rotation_of(figure, s.HAND + side), s.OUTWARD[s.HAND + side]
    fist = add(position_of(figure, s.HAND + side), rotate(hand, mirror(_fist(figure, side), outward)))
    return fist + multiply(hand, mirror_turn(_WAND, outward))


@inside_kernels
def _angles(figure: Figure, joint: int) -> Vec3:
    """As they would be on the right."""
    return angles_of(_UPPER, mirror_turn(own_rotation(figure, joint), s.OUTWARD[joint]))


@inside_kernels
def _shrug(reach: Vec3) -> Vec3:
    """How the girdle follows a hand that is so many arm's lengths from the shoulder."""
    far = smooth((length(reach) - 0.65) / 0.55)
    x, y, z = scale(reach, 1 / max(1.0, length(reach)))
    forward = -z * (0.08 + 0.3 * far) + 0.5 * min(0.0, x) * z / math.hypot(z, 0.2)
    return 0.0, forward, 0.55 * smooth((y + 0.15) / 1.25) + 0.08 * far * y


@inside_kernels
def _wrist(own: Quat) -> tuple[float, Vec3]:
    """Share a hand's rotation on an untwisted forearm: that one's twist, and the wrist's own angles."""
    # Half a turn could be made either way round. Giving up as that nears keeps the hand from flipping.
    effort = smooth(abs(own[3]) / 0.35)
    whole = angles_of(_HAND, own)
    twist = within_limits(_LOWER, (0.82 * whole[0], 0.0, 0.0))[0]
    rest = rotate(from_turn((-twist, 0.0, 0.0)), (whole[0] - twist, whole[1], whole[2]))
    return twist * effort, scale(within_limits(_HAND, rest), effort)


@inside_kernels
def _flexion(first: Vec3, second: Vec3, distance: float) -> float:
    """The turn about Y, between two bones, that brings their ends so far apart."""
    cosine, sine = first[0] * second[0] + first[2] * second[2], cross(first, second)[1]
    needed = (distance * distance - dot(first, first) - dot(second, second)) / 2 - first[1] * second[1]
    flexed = math.acos(min(1.0, max(-1.0, needed / max(1e-12, math.hypot(cosine, sine)))))
    return within_limits(_LOWER, (0.0, flexed - math.atan2(sine, cosine), 0.0))[1]


@inside_kernels
def _aimed(upper: Quat, first: Vec3, second: Vec3, goal: Vec3) -> tuple[Quat, float]:
    """Flex the elbow and swing the arm the shortest way, to bring the end of `second` to the goal."""
    flexion = _flexion(first, second, length(goal))
    end = rotate(upper, add(first, rotate(from_turn((0.0, flexion, 0.0)), second)))
    return multiply(between(unit(end), unit(goal)), upper), flexion


@inside_kernels
def _note(memory: Memory, row: int, angles: Vec3) -> None:
    memory[row, 0], memory[row, 1], memory[row, 2] = angles


@inside_kernels
def _solve(figure: Figure, side: int, target: Reading, heed: float, memory: Memory) -> None:
    shoulder, outward = s.SHOULDER + side, s.OUTWARD[s.HAND + side]
    collar, fist = _step(figure, shoulder + 1, shoulder), _fist(figure, side)
    first, second = _step(figure, shoulder + 2, shoulder + 1), _step(figure, shoulder + 3, shoulder + 2)
    span, breadth = length(first) + length(second), _step(figure, shoulder + 1, s.UPPER_CHEST)[0]

    to_chest = conjugate(rotation_of(figure, s.UPPER_CHEST))
    goal = subtract((target[0], target[1], target[2]), position_of(figure, shoulder))
    goal = mirror(rotate(to_chest, goal), outward)
    wand = mirror_turn(multiply(to_chest, (target[3], target[4], target[5], target[6])), outward)
    hand = multiply(wand, conjugate(_WAND))

    shrug = _shrug(scale(subtract(goal, collar), 1 / (span + fist[0])))
    shrug = within_limits(_SHOULDER, add(_angles(figure, shoulder), shrug))
    girdle = from_angles(_SHOULDER, shrug)
    goal = subtract(goal, rotate(girdle, collar))

    wrist = subtract(goal, rotate(hand, fist)) if heed else scale(goal, span / (span + fist[0]))
    along, elbow = unit(wrist), natural_side(scale(wrist, 1 / span), hand, heed)
    upper, flexion = _aimed(from_axes(along, cross(elbow, along), elbow), first, second, wrist)
    upper = relieved(upper, along, girdle, first, breadth)

    twist, bent = _AT_EASE, (0.0, 0.0, 0.0)
    if heed:
        twist, bent = _wrist(multiply(conjugate(multiply(upper, from_turn((0.0, flexion, 0.0)))), hand))
    # A wrist at its limit leaves the fist off the target, so the rest of the arm makes up for it.
    to_fist = rotate(from_turn((twist, 0.0, 0.0)), add(second, rotate(from_angles(_HAND, bent), fist)))
    upper, flexion = _aimed(upper, first, to_fist, goal)
    upper = relieved(upper, unit(goal), girdle, first, breadth)
    angles = angles_of(_UPPER, multiply(conjugate(girdle), upper))

    _note(memory, _SOLVED, shrug)
    _note(memory, _SOLVED + 1, within_limits(_UPPER, angles))
    _note(memory, _SOLVED + 2, (twist, flexion, 0.0))
    _note(memory, _SOLVED + 3, bent)


@inside_kernels
def _is_usable(target: Reading) -> bool:
    size = target[3] ** 2 + target[4] ** 2 + target[5] ** 2 + target[6] ** 2
    is_sane = abs(target[0]) + abs(target[1]) + abs(target[2]) < 1e12 and abs(size - 1) < 0.01
    return bool(is_sane and target[TRACKED] and target[TIMESTAMP])


@inside_kernels
def _move(
    body: Figure, side: int, target: Reading, heed: float, now: float, memory: Memory, result: Figure
) -> None:
    clocks = memory[_CLOCKS]
    is_first, was_held = math.isnan(clocks[_TIME]), clocks[_UNSEEN_S] < _GRACE_S
    seconds = seconds_since(clocks, now)
    clocks[_UNSEEN_S] += seconds
    if _is_usable(target):
        clocks[_UNSEEN_S] = 0.0
        _solve(body, side, target, heed, memory)
    is_held = clocks[_UNSEEN_S] < _GRACE_S
    if is_held != was_held and not is_first:
        clocks[_EASING_S] = 0.0
        for bone in range(4):
            _note(memory, _FROM + bone, read_vector(memory, _SHOWN + bone, 0))
    clocks[_EASING_S] += seconds
    share, outward = smooth(clocks[_EASING_S] / _EASE_S), s.OUTWARD[s.HAND + side]
    is_free = share == 1 and not is_held
    for bone in range(4):
        joint = s.SHOULDER + side + bone
        wanted = read_vector(memory, _SOLVED + bone, 0) if is_held else _angles(body, joint)
        shown = add(scale(read_vector(memory, _FROM + bone, 0), 1 - share), scale(wanted, share))
        _note(memory, _SHOWN + bone, shown)
        if not is_free:
            bend(result, joint, mirror_turn(from_angles(_UPPER, shown), outward))
    if is_free:
        return
    change = multiply(rotation_of(result, s.HAND + side), conjugate(rotation_of(body, s.HAND + side)))
    for joint in range(s.THUMB + side, s.THUMB + side + s.FINGER_ROWS):
        if body[joint, POSED]:
            turn(result, joint, multiply(change, rotation_of(body, joint)))
    place_joints(result, s.SHOULDER + side, s.THUMB + side + s.FINGER_ROWS)


@kernel(f"void({FIGURE}, f8[::1], f8[::1], b1, b1, f8, f8[:, :, ::1], {FIGURE})", allocates=False)
def reach(
    body: Figure,
    left: Reading,
    right: Reading,
    turn_left: bool,
    turn_right: bool,
    now: float,
    memory: Memory,
    result: Figure,
) -> None:
    """Bring each fist to its target. `now` is in nanoseconds."""
    copy_figure(body, result)
    for arm in range(2):
        heed = 1.0 if (turn_right if arm else turn_left) else 0.0
        _move(body, arm * s.RIGHT, right if arm else left, heed, now, memory[arm], result)
