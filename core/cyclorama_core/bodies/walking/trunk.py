"""Poses the pelvis, the spine and the head."""

import math

from cyclorama_core.bodies import skeleton as s
from cyclorama_core.bodies.figure import (
    angles_of,
    bend,
    from_angles,
    own_rotation,
    place_joints,
    position_of,
    put,
    rotation_of,
    turn,
    within_limits,
)
from cyclorama_core.bodies.skeleton import REST, Figure
from cyclorama_core.bodies.walking.state import (
    Walker,
    about_x,
    about_y,
    fading,
    in_space,
    ramp,
    spin,
    within,
)
from cyclorama_core.pose.algebra import add, conjugate, from_turn, multiply, rotate, scale, subtract
from cyclorama_core.pose.kernels import inside_kernels
from cyclorama_proto.values import Pose, Quat, Vec3

_PELVIS_TURN, _PELVIS_LIST, _CHEST_TURN = math.radians(6), math.radians(3.5), math.radians(4)
_SPINE = ((s.SPINE, 0.3, 0.2), (s.CHEST, 0.17, 0.4), (s.UPPER_CHEST, 0.08, 0.4))
"""Each joint's share of a lean and of a twist."""
_FURTHEST_GAZE, _STEEPEST_GAZE = math.radians(125), math.radians(75)
_CRANE = math.radians(14)
"""People carry their heads ahead of their shoulders, unless they bow."""
_DEEPEST_CROUCH = 0.55
"""In legs."""


@inside_kernels
def bend_within(figure: Figure, joint: int, angles: Vec3) -> None:
    bend(figure, joint, from_angles(joint, within_limits(joint, angles)))


@inside_kernels
def keep_within(figure: Figure, joint: int) -> bool:
    """Returns whether the joint was past its limits."""
    angles = angles_of(joint, own_rotation(figure, joint))
    is_past = within_limits(joint, angles) != angles
    if is_past:
        bend_within(figure, joint, angles)
    return is_past


@inside_kernels
def eyes_of(figure: Figure) -> Vec3:
    return scale(add(position_of(figure, s.EYE), position_of(figure, s.EYE + s.RIGHT)), 0.5)


@inside_kernels
def look(walker: Walker, towards: Vec3, is_looking: bool, seconds: float) -> None:
    """The eyes go first, and the head follows. What is right behind is let go, or they would swing about."""
    wanted = 0j
    if is_looking:
        x, y, z = towards
        yaw, pitch = math.atan2(-x, -z), math.atan2(y, math.hypot(x, z))
        wanted = complex(within(yaw, _FURTHEST_GAZE), within(pitch, _STEEPEST_GAZE)) * ramp(
            abs(yaw), 3.0, 2.3
        )
    walker.glance += (wanted - walker.glance) * fading(seconds, 0.07)
    walker.gaze += (walker.glance - walker.gaze) * fading(seconds, 0.2)


@inside_kernels
def _turn_trunk(walker: Walker, figure: Figure, head: Quat, twist: float) -> bool:
    """Returns whether the neck is too stiff to give the head this rotation."""
    lean, stride = walker.lean, walker.stride * (1 + 0.5 * walker.run)
    pelvis, roll, breath = (
        -_PELVIS_TURN * stride,
        -_PELVIS_LIST * walker.sway,
        0.008 * math.sin(walker.breath),
    )
    tilt = from_turn((-0.6 * lean.imag, 0.0, roll - 0.4 * lean.real))
    turn(figure, s.HIPS, multiply(about_y(walker.heading), multiply(tilt, about_y(pelvis))))
    twist += _CHEST_TURN * stride * (1 + walker.run) - pelvis
    for joint, leaning, twisting in _SPINE:
        pitch = breath * (joint - s.SPINE) - leaning * lean.imag
        bend_within(figure, joint, (pitch, twisting * twist, -leaning * (1.4 * lean.real + 1.9 * roll)))
    whole = angles_of(s.NECK, multiply(conjugate(rotation_of(figure, s.UPPER_CHEST)), head))
    crane = _CRANE * ramp(walker.bow, 1.2, 0.4) * walker.has_head
    bend_within(figure, s.NECK, (0.5 * whole[0] - crane, 0.47 * whole[1], 0.58 * whole[2]))
    turn(figure, s.HEAD, head)
    return keep_within(figure, s.HEAD)


@inside_kernels
def _turn_eyes(figure: Figure, yaw: float, pitch: float) -> None:
    for eye in (s.EYE, s.EYE + s.RIGHT):
        bend_within(figure, eye, (pitch, yaw, 0.0))


@inside_kernels
def _place_trunk(figure: Figure) -> None:
    place_joints(figure, s.SPINE, s.EYE + 1)
    place_joints(figure, s.EYE + s.RIGHT, s.EYE + s.RIGHT + 1)


@inside_kernels
def hang_from_head(walker: Walker, figure: Figure, head: Pose) -> None:
    """Put the eyes exactly at the head's pose. What the neck cannot do, the whole trunk does."""
    if _turn_trunk(walker, figure, head[3:], walker.twist):
        rest = multiply(head[3:], conjugate(rotation_of(figure, s.HEAD)))
        for joint in range(s.HEAD + 1):
            turn(figure, joint, multiply(rest, rotation_of(figure, joint)))
    _turn_eyes(figure, walker.glance.real, walker.glance.imag)
    _place_trunk(figure)
    put(figure, s.HIPS, add(position_of(figure, s.HIPS), subtract(head[:3], eyes_of(figure))))


@inside_kernels
def carry_head(walker: Walker, figure: Figure) -> None:
    """An actor's trunk, as high as it would like to be. Only the hips are in place."""
    yaw, pitch = 0.85 * walker.gaze.real, 0.75 * walker.gaze.imag
    head = multiply(about_y(yaw), about_x(pitch - 0.25 * walker.lean.imag))
    _turn_trunk(walker, figure, head, walker.twist + 0.4 * yaw * ramp(abs(yaw), 0.0, 1.0))
    aim = multiply(about_y(walker.glance.real), about_x(walker.glance.imag))
    x, y, z = rotate(multiply(conjugate(rotation_of(figure, s.HEAD)), aim), (0.0, 0.0, -1.0))
    across = max(1e-9, math.hypot(x, y))
    away = math.atan2(across, -z) / across
    _turn_eyes(figure, -x * away, y * away)

    effort, run = min(1.0, walker.vigour**2), walker.run
    walking, running = effort * (0.027 - 0.022 * walker.bob), 0.045 + 0.035 * walker.bob
    sunk = 0.002 + walking + (running - walking) * run + _DEEPEST_CROUCH * walker.crouch
    shift = complex(-0.03 * walker.sway * (1 - 0.4 * effort), -0.16 * walker.crouch) * walker.leg
    height = figure[s.HIPS, REST + 1] - sunk * walker.leg
    put(figure, s.HIPS, in_space(walker.centre + shift * spin(walker.heading), height))
