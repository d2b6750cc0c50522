"""Arms and legs, from whichever of their joints are `POSED` in `worn`. One with none moves as in `guess`."""

import math

from cyclorama_core.bodies import skeleton as s
from cyclorama_core.bodies.figure import (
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
from cyclorama_core.bodies.motors.elbow import natural_side, unit
from cyclorama_core.bodies.motors.shared import mirror, mirror_turn
from cyclorama_core.bodies.retarget.retargeting import ball_of, ease, heel_of, reach_gently
from cyclorama_core.bodies.skeleton import POSED, Figure
from cyclorama_core.pose.algebra import (
    add,
    between,
    conjugate,
    cross,
    dot,
    from_turn,
    length,
    multiply,
    rotate,
    scale,
    subtract,
    to_turn,
)
from cyclorama_core.pose.kernels import inside_kernels
from cyclorama_proto.values import Quat, Vec3

_DOWN = (0.0, -1.0, 0.0)


@inside_kernels
def _step(figure: Figure, joint: int) -> Vec3:
    """Along a limb's bone, at rest."""
    return subtract(rest_of(figure, joint + 1), rest_of(figure, joint))


@inside_kernels
def turn_within_limits(figure: Figure, joint: int, rotation: Quat) -> None:
    own = multiply(conjugate(rotation_of(figure, s.PARENTS[joint])), rotation)
    bend(figure, joint, from_angles(joint, within_limits(joint, angles_of(joint, own))))


@inside_kernels
def _hinged(rotation: Quat, figure: Figure, upper: int, along: Vec3, normal: Vec3, firmness: float) -> Quat:
    """Swing an upper bone to lie `along`, and twist it to bring its hinge towards the `normal` of a bend."""
    rotation = multiply(between(rotate(rotation, unit(_step(figure, upper))), along), rotation)
    hinge = rotate(rotation, (0.0, s.OUTWARD[upper], 0.0) if s.BONE_AXES[upper] == 0 else (-1.0, 0.0, 0.0))
    twist = math.atan2(dot(along, cross(hinge, normal)), dot(hinge, normal) + firmness)
    return multiply(from_turn(scale(along, twist)), rotation)


@inside_kernels
def _fold(figure: Figure, upper: int, lower: Quat) -> None:
    turn_within_limits(figure, upper + 1, lower)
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
def pose_arm(worn: Figure, guess: Figure, figure: Figure, side: int) -> None:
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
def pose_leg(worn: Figure, guess: Figure, figure: Figure, side: int) -> None:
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
        reach_gently(figure, upper, ankle_goal(end, foot))
        return
    shin = rotation_of(figure, upper + 1)
    flat = between(rotate(shin, _DOWN), _DOWN)
    grounded = 1 - ease(figure[foot, 1] - figure[foot, s.REST + 1], 0.02, 0.12)
    turn_within_limits(figure, foot, multiply(from_turn(scale(to_turn(flat), grounded)), shin))


@inside_kernels
def ankle_goal(end: Figure, foot: int) -> Vec3:
    """Where this figure has it, but not under the floor."""
    return add(
        position_of(end, foot), (0.0, max(0.0, -min(heel_of(end, foot)[1], ball_of(end, foot)[1])), 0.0)
    )


@inside_kernels
def pose_toes(worn: Figure, figure: Figure, toes: int) -> None:
    """They stay flat on the floor while the heel rises."""
    foot = rotation_of(figure, toes - 1)
    pitch = max(0.0, -rotate(foot, (0.0, 0.0, -1.0))[1]) * (
        1 - ease(ball_of(figure, toes - 1)[1], 0.02, 0.08)
    )
    bend(figure, toes, from_turn((pitch, 0.0, 0.0)))
    if worn[toes, POSED]:
        turn(figure, toes, rotation_of(worn, toes))
