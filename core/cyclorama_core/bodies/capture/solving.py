"""A whole body from the few joints that sensors are worn on.

`worn` is a figure that holds their poses, in which they alone are `POSED`.
"""

import math

import numpy as np
from numpy.typing import NDArray

from cyclorama_core.bodies import skeleton as s
from cyclorama_core.bodies.capture.bridging import Links, bridge
from cyclorama_core.bodies.capture.feet import Feet, plant_feet
from cyclorama_core.bodies.figure import (
    FIGURE,
    angles_of,
    bend,
    from_angles,
    own_rotation,
    place_joints,
    position_of,
    put,
    rest_of,
    rotation_of,
    turn,
    within_limits,
)
from cyclorama_core.bodies.motors.elbow import natural_side, unit
from cyclorama_core.bodies.motors.shared import mirror, mirror_turn, seconds_since
from cyclorama_core.bodies.retarget.retargeting import ball_of, ease, heel_of, reach_gently
from cyclorama_core.bodies.skeleton import POSED, Figure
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
    read_pose,
    rotate,
    scale,
    subtract,
    to_turn,
    write_pose,
)
from cyclorama_core.pose.kernels import inside_kernels, kernel
from cyclorama_proto.sensors import Reading
from cyclorama_proto.values import Quat, Vec3

_SHARES = np.array([0.0, 0.14, 0.24, 0.34, 0.65, 1.0])
"""How much of the turn from hips to head has been made at each joint of the trunk."""
_DOWN = (0.0, -1.0, 0.0)


@inside_kernels
def _step(figure: Figure, joint: int) -> Vec3:
    """Along a limb's bone, at rest."""
    return subtract(rest_of(figure, joint + 1), rest_of(figure, joint))


@inside_kernels
def _turn_within_limits(figure: Figure, joint: int, rotation: Quat) -> None:
    own = multiply(conjugate(rotation_of(figure, s.PARENTS[joint])), rotation)
    bend(figure, joint, from_angles(joint, within_limits(joint, angles_of(joint, own))))


@inside_kernels
def _pose_trunk(worn: Figure, figure: Figure) -> None:
    write_pose(figure, s.HIPS, read_pose(worn, s.HIPS))
    below = s.HIPS
    for above in range(s.SPINE, s.HEAD + 1):
        if not worn[above, POSED]:
            continue
        start = rotation_of(worn, below)
        whole = to_turn(multiply(rotation_of(worn, above), conjugate(start)))
        for joint in range(below + 1, above):
            share = (_SHARES[joint] - _SHARES[below]) / (_SHARES[above] - _SHARES[below])
            _turn_within_limits(figure, joint, multiply(from_turn(scale(whole, share)), start))
        turn(figure, above, rotation_of(worn, above))
        below = above
    place_joints(figure, s.SPINE, s.HEAD + 1)
    # A head's rotation says little of the back's. Its place says more.
    root = position_of(figure, s.SPINE)
    lean = between(
        unit(subtract(position_of(figure, s.HEAD), root)), unit(subtract(position_of(worn, s.HEAD), root))
    )
    for joint in range(s.SPINE, s.HEAD):
        if not worn[joint, POSED]:
            _turn_within_limits(figure, joint, multiply(lean, rotation_of(figure, joint)))
    place_joints(figure, s.SPINE, s.HEAD + 1)


@inside_kernels
def _hinged(rotation: Quat, figure: Figure, upper: int, along: Vec3, normal: Vec3, firmness: float) -> Quat:
    """Swing an upper bone to lie `along`, and twist it to bring its hinge towards the `normal` of a bend."""
    rotation = multiply(between(rotate(rotation, unit(_step(figure, upper))), along), rotation)
    hinge = rotate(rotation, (0.0, s.OUTWARD[upper], 0.0) if s.BONE_AXES[upper] == 0 else (-1.0, 0.0, 0.0))
    twist = math.atan2(dot(along, cross(hinge, normal)), dot(hinge, normal) + firmness)
    return multiply(from_turn(scale(along, twist)), rotation)


@inside_kernels
def _fold(figure: Figure, upper: int, lower: Quat) -> None:
    _turn_within_limits(figure, upper + 1, lower)
    place_joints(figure, upper + 1, upper + 3)


@inside_kernels
def _pose_from_lower(worn: Figure, figure: Figure, upper: int) -> None:
    """A forearm or a shin is measured, and with it the place of its elbow or knee."""
    lower = rotation_of(worn, upper + 1)
    if worn[upper, POSED]:
        turn(figure, upper, rotation_of(worn, upper))
    else:
        along = unit(subtract(position_of(worn, upper + 1), position_of(figure, upper)))
        normal = cross(along, rotate(lower, unit(_step(figure, upper + 1))))
        firmness = 0.4 if s.BONE_AXES[upper] == 0 else 1.5  # a forearm twists, and a shin hardly does
        turn(figure, upper, _hinged(lower, figure, upper, along, normal, firmness))
    _fold(figure, upper, lower)


@inside_kernels
def _pose_from_end(figure: Figure, upper: int, start: Quat, goal: Vec3, side: Vec3) -> None:
    """A straight limb towards the goal, whose elbow or knee will go to this side."""
    along = unit(subtract(goal, position_of(figure, upper)))
    turn(figure, upper, _hinged(start, figure, upper, along, cross(side, along), 0.0))
    _fold(figure, upper, rotation_of(figure, upper))


@inside_kernels
def _shrug(worn: Figure, figure: Figure, shoulder: int) -> None:
    """The collar bone follows a limb that is raised, or brought forward."""
    outward, chest = s.OUTWARD[shoulder], rotation_of(figure, s.UPPER_CHEST)
    turn(figure, shoulder, rotation_of(worn, shoulder) if worn[shoulder, POSED] else chest)
    place_joints(figure, shoulder, shoulder + 2)
    if worn[shoulder, POSED]:
        return
    along = _DOWN
    for joint in range(shoulder + 3, shoulder + 1, -1):
        if worn[joint, POSED]:
            along = unit(subtract(position_of(worn, joint), position_of(figure, shoulder + 1)))
    if worn[shoulder + 1, POSED]:
        along = rotate(rotation_of(worn, shoulder + 1), (outward, 0.0, 0.0))
    _, y, z = rotate(conjugate(chest), along)
    bend(figure, shoulder, from_turn((0.0, -0.15 * z * outward, 0.45 * ease(y, -0.2, 1.0) * outward)))
    place_joints(figure, shoulder + 1, shoulder + 2)


@inside_kernels
def _pose_arm(worn: Figure, guess: Figure, figure: Figure, side: int) -> None:
    upper, hand, outward = s.UPPER_ARM + side, s.HAND + side, s.OUTWARD[s.HAND + side]
    _shrug(worn, figure, upper - 1)
    chest, wrist = rotation_of(figure, s.UPPER_CHEST), position_of(worn, hand)
    if worn[upper + 1, POSED]:
        _pose_from_lower(worn, figure, upper)
    elif worn[upper, POSED]:
        above = rotation_of(worn, upper)
        lower = multiply(above, own_rotation(guess, upper + 1))
        if worn[hand, POSED]:
            along = rotate(above, (outward, 0.0, 0.0))
            forearm = unit(subtract(wrist, position_of(worn, upper)))
            above = _hinged(above, figure, upper, along, scale(cross(along, forearm), 2.0), 0.4)
            lower = above
        turn(figure, upper, above)
        _fold(figure, upper, lower)
    elif worn[hand, POSED]:
        back, span = conjugate(chest), length(subtract(rest_of(figure, hand), rest_of(figure, upper)))
        reach = mirror(rotate(back, scale(subtract(wrist, position_of(figure, upper)), 1 / span)), outward)
        elbow = natural_side(reach, mirror_turn(multiply(back, rotation_of(worn, hand)), outward), 1.0)
        _pose_from_end(figure, upper, chest, wrist, rotate(chest, mirror(elbow, outward)))
    else:
        bend(figure, upper, own_rotation(guess, upper))
        _fold(figure, upper, multiply(rotation_of(figure, upper), own_rotation(guess, upper + 1)))
    if worn[hand, POSED]:
        reach_gently(figure, upper, wrist)
        if not worn[upper + 1, POSED]:  # most of a hand's twist is its forearm's
            lower = rotation_of(figure, upper + 1)
            own = multiply(conjugate(lower), rotation_of(worn, hand))
            twist = within_limits(upper + 1, (0.8 * angles_of(hand, own)[0], 0.0, 0.0))[0]
            turn(
                figure,
                upper + 1,
                multiply(lower, from_turn((twist * ease(abs(own[3]), 0.0, 0.35), 0.0, 0.0))),
            )
    turn(figure, hand, rotation_of(worn, hand) if worn[hand, POSED] else rotation_of(figure, upper + 1))


@inside_kernels
def _pose_leg(worn: Figure, guess: Figure, figure: Figure, side: int) -> bool:
    """Returns whether the ankle has a goal. It is not brought there yet."""
    upper, foot, hips = s.UPPER_LEG + side, s.FOOT + side, rotation_of(figure, s.HIPS)
    place_joints(figure, upper, upper + 1)
    has_bone = worn[upper, POSED] != 0 or worn[upper + 1, POSED] != 0
    end = worn if worn[foot, POSED] else guess
    if worn[upper + 1, POSED]:
        _pose_from_lower(worn, figure, upper)
    elif has_bone:
        thigh = rotation_of(worn, upper)
        turn(figure, upper, thigh)
        _, y, z = rotate(conjugate(thigh), _DOWN)  # with nothing to say otherwise, a shin hangs
        _fold(figure, upper, multiply(thigh, from_turn((-0.25 - max(0.0, math.atan2(z, -y)), 0.0, 0.0))))
    else:
        across = add(rotate(hips, (1.0, 0.0, 0.0)), rotate(rotation_of(end, foot), (2.0, 0.0, 0.0)))
        knee = cross(across, subtract(position_of(end, foot), position_of(figure, upper)))
        _pose_from_end(figure, upper, hips, position_of(end, foot), knee)
    if worn[foot, POSED] or not has_bone:
        turn(figure, foot, rotation_of(end, foot))
        return True
    shin = rotation_of(figure, upper + 1)
    flat = between(rotate(shin, _DOWN), _DOWN)
    grounded = 1 - ease(figure[foot, 1] - figure[foot, s.REST + 1], 0.02, 0.12)
    _turn_within_limits(figure, foot, multiply(from_turn(scale(to_turn(flat), grounded)), shin))
    return False


@inside_kernels
def _ankle_goal(worn: Figure, guess: Figure, figure: Figure, foot: int) -> Vec3:
    """Not under the floor."""
    end = worn if worn[foot, POSED] else guess
    return add(
        position_of(end, foot), (0.0, max(0.0, -min(heel_of(end, foot)[1], ball_of(end, foot)[1])), 0.0)
    )


@inside_kernels
def _pose_toes(worn: Figure, figure: Figure, toes: int) -> None:
    """They stay flat on the floor while the heel rises."""
    foot = rotation_of(figure, toes - 1)
    pitch = max(0.0, -rotate(foot, (0.0, 0.0, -1.0))[1]) * (
        1 - ease(ball_of(figure, toes - 1)[1], 0.02, 0.08)
    )
    bend(figure, toes, from_turn((pitch, 0.0, 0.0)))
    if worn[toes, POSED]:
        turn(figure, toes, rotation_of(worn, toes))


@kernel(f"f8(f8[:, ::1], f8, f8[::1], f8[:, ::1], {FIGURE}, f8[::1])", allocates=False)
def gather(
    readings: Reading, now: float, clock: NDArray[np.float64], links: Links, worn: Figure, upright: Reading
) -> float:
    """Fill in `worn`, and return the seconds that passed. `upright` gets eyes that are straight over the hips."""
    seconds = seconds_since(clock, now)
    bridge(readings, links, seconds, worn)
    x, _, z = rotate(rotation_of(worn, s.HIPS), (1.0, 0.0, 0.0))
    heading = from_turn((0.0, math.atan2(-z, x), 0.0))
    eyes = flatten(subtract(rest_of(worn, s.EYE), rest_of(worn, s.HIPS)), (1.0, 0.0, 0.0))
    upright[0], upright[1], upright[2] = add(position_of(worn, s.HIPS), rotate(heading, eyes))
    upright[3], upright[4], upright[5], upright[6] = heading
    return seconds


@kernel(f"void({FIGURE}, {FIGURE}, f8[:, :, ::1], b1, f8, {FIGURE})", allocates=False)
def solve(worn: Figure, guess: Figure, feet: Feet, plants_feet: bool, seconds: float, figure: Figure) -> None:
    """A limb that has no sensor moves as in `guess`."""
    _pose_trunk(worn, figure)
    sink = 0.0
    for side in (0, s.RIGHT):
        if worn[s.FOOT + side, POSED]:
            place_joints(figure, s.UPPER_LEG + side, s.LOWER_LEG + side)
            leg = subtract(
                _ankle_goal(worn, guess, figure, s.FOOT + side), position_of(figure, s.UPPER_LEG + side)
            )
            full = figure[s.UPPER_LEG, s.REST + 1] - figure[s.FOOT, s.REST + 1]
            sink = max(sink, min(0.08, length(leg) - 0.985 * full) * max(0.0, -unit(leg)[1]))
    put(figure, s.HIPS, add(position_of(figure, s.HIPS), (0.0, -sink, 0.0)))
    place_joints(figure, s.SPINE, s.HEAD + 1)
    for side in (0, s.RIGHT):
        _pose_arm(worn, guess, figure, side)
        if _pose_leg(worn, guess, figure, side):
            reach_gently(figure, s.UPPER_LEG + side, _ankle_goal(worn, guess, figure, s.FOOT + side))
        _pose_toes(worn, figure, s.TOES + side)
    place_joints(figure, 1, s.COUNT)
    if plants_feet:
        plant_feet(figure, feet, seconds)
