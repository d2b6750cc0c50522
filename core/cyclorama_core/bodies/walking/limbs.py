"""Poses the legs on the feet's places, and lets the arms hang and swing."""

import math

from cyclorama_core.bodies import skeleton as s
from cyclorama_core.bodies.figure import (
    bend,
    place_joints,
    position_of,
    put,
    reach_for,
    rest_of,
    rotation_of,
    turn,
)
from cyclorama_core.bodies.skeleton import REST, Figure
from cyclorama_core.bodies.walking.state import (
    Feet,
    Foot,
    Walker,
    about_x,
    about_y,
    capped,
    in_space,
    norm,
    on_floor,
    ramp,
    spin,
    within,
    wrapped,
)
from cyclorama_core.bodies.walking.trunk import bend_within, keep_within
from cyclorama_core.pose.algebra import add, multiply, rotate, scale, subtract
from cyclorama_core.pose.kernels import inside_kernels
from cyclorama_proto.values import Vec3

_HEEL = 0.4
"""How far it is behind the ankle, for each length that the toes are ahead."""
_TIPTOE = math.radians(55)


@inside_kernels
def _span(figure: Figure) -> float:
    """From hip to ankle, with the knee not quite locked."""
    return float(0.9995 * (figure[s.UPPER_LEG, REST + 1] - figure[s.FOOT, REST + 1]))


@inside_kernels
def _ankle(figure: Figure, foot: Foot, pitch: float) -> Vec3:
    """Of a foot that is tilted on its heel, or on the joint of its toes."""
    _, toes_up, toes_back = rest_of(figure, s.TOES)
    pivot = complex(_HEEL * toes_back, 0.0) if pitch > 0 else complex(-toes_back, toes_up)
    ankle = pivot + (1j * figure[s.FOOT, REST + 1] - pivot) * spin(pitch)  # ahead, and up
    return in_space(foot.at + 1j * spin(foot.yaw) * ankle.real, foot.height + foot.lift + ankle.imag)


@inside_kernels
def _heel_rise(figure: Figure, foot: Foot, hip: Vec3) -> float:
    """The radians that bring the ankle within reach. A foot that is well ahead stays down."""
    _, toes_up, toes_back = rest_of(figure, s.TOES)
    over = (on_floor(hip) - foot.at) * spin(-foot.yaw)
    to_hip = complex(-toes_back - over.imag, hip[1] - foot.height - foot.lift - toes_up)  # back, and up
    arch = complex(-toes_back, figure[s.FOOT, REST + 1] - toes_up)
    far, short = norm(to_hip), norm(arch)
    cosine = (far**2 + over.real**2 + short**2 - _span(figure) ** 2) / max(1e-9, 2 * far * short)
    opening = to_hip * arch.conjugate()
    rise = math.atan2(opening.imag, opening.real) - math.acos(min(1.0, max(-1.0, cosine)))
    return min(max(0.0, rise), _TIPTOE * ramp(over.imag / short, -1.0, 0.0))


@inside_kernels
def sink_to_feet(walker: Walker, feet: Feet, figure: Figure) -> None:
    """Lower an actor's hips until its legs reach. One that pushes off, or runs, leaves the ground instead."""
    excess = 0.0
    for side in range(2):
        joint = s.UPPER_LEG + side * s.RIGHT
        place_joints(figure, joint, joint + 1)
        x, y, z = subtract(position_of(figure, joint), _ankle(figure, feet[side], feet[side].pitch))
        short = y - math.sqrt(max(0.0, _span(figure) ** 2 - x * x - z * z))
        excess = max(excess, short * ramp(feet[side].pitch, -0.9, -0.2))
    most = walker.leg * (0.04 + min(0.12, 0.2 * abs(walker.climb))) * (1 - walker.run) * (1 - walker.hang)
    if most > 0:
        x, y, z = position_of(figure, s.HIPS)
        put(figure, s.HIPS, (x, y - most * math.tanh(excess / most), z))


@inside_kernels
def _reachable(walker: Walker, wanted: float, lowest: float) -> float:
    """The greater height, with the corner rounded off in motion, or the knee would snap straight."""
    soft = walker.leg * 0.03 * min(1.0, walker.speed) + 1e-9
    return float(max(wanted, lowest) + max(0.0, soft - abs(wanted - lowest)) ** 2 / (4 * soft))


@inside_kernels
def _kneel(figure: Figure, knee: int, height: float) -> None:
    """Under a hip that can flex no further, fold the shin back to keep the ankle at its height."""
    place_joints(figure, knee, knee + 1)
    shin = figure[knee, REST + 1] - figure[knee + 1, REST + 1]
    x, y, z = rotate(rotation_of(figure, knee - 1), (0.0, 1.0, 0.0))
    thigh_ahead = math.atan2(math.hypot(x, z), y)
    shin_back = math.acos(within((figure[knee, 1] - height) / shin, 1.0))
    bend(figure, knee, about_x(-min(thigh_ahead + shin_back, 2.75)))


@inside_kernels
def pose_leg(walker: Walker, foot: Foot, side: int, figure: Figure) -> None:
    """A foot that is out of reach rises, on its toes and then off the ground, and so does not slide."""
    upper, span = s.UPPER_LEG + side, _span(figure)
    place_joints(figure, upper, upper + 1)
    hip = position_of(figure, upper)
    squat = 0.6 * ramp(hip[1] / walker.leg, 0.75, 0.35)
    pitch = foot.pitch - max(0.0, max(squat, _heel_rise(figure, foot, hip)) - max(0.0, -foot.pitch))
    ankle = _ankle(figure, foot, pitch)
    out = capped(on_floor(ankle) - on_floor(hip), 0.85 * span)
    if squat:  # a foot far behind low hips would put the knee through the floor
        ahead = 1j * spin(walker.heading)
        out += ahead * max(0.0, -(out * ahead.conjugate()).real - 2.4 * max(0.0, hip[1] - 0.26 * walker.leg))
    ankle = in_space(
        on_floor(hip) + out, _reachable(walker, ankle[1], hip[1] - math.sqrt(span**2 - norm(out) ** 2))
    )

    hang = ramp(walker.hang, 0.0, 1.0)
    if hang:
        loose = rotate(rotation_of(figure, s.HIPS), (0.0, -0.96, 0.12 if side else 0.2))
        ankle = add(scale(ankle, 1 - hang), scale(add(hip, scale(loose, span)), hang))
        pitch += (-0.9 - pitch) * hang

    knee = about_y(walker.heading + 0.7 * wrapped(foot.yaw - walker.heading))
    turn(figure, upper, knee)
    turn(figure, upper + 1, knee)
    reach_for(figure, upper, ankle)
    turn(figure, upper + 2, multiply(about_y(foot.yaw), about_x(pitch)))
    if keep_within(figure, upper) and squat:
        _kneel(figure, upper + 1, ankle[1])
    keep_within(figure, upper + 1)
    keep_within(figure, upper + 2)
    pressed = ramp(ankle[1] - foot.height, 0.3 * walker.leg, 0.2 * walker.leg) * (1 - hang)
    bend(figure, upper + 3, about_x(min(max(0.0, -pitch), 1.2) * pressed))


@inside_kernels
def pose_arm(walker: Walker, side: int, figure: Figure) -> None:
    """It swings with the other side's leg, and hangs straight down from a trunk that leans."""
    outward, run = s.OUTWARD[s.HAND + side], walker.run
    swing = outward * walker.stride
    ahead = (0.3 + 0.3 * run) * swing - 0.07 * abs(walker.vigour) - 0.4 * run + 0.9 * walker.lean.imag
    down = outward * (1.39 - 0.1 * run - 0.2 * walker.hang)
    elbow = 0.22 + 0.15 * abs(walker.vigour) + 0.17 * swing + 1.15 * run + 0.6 * walker.crouch
    elbow += 1.0 * ramp(figure[s.HIPS, 1] / walker.leg, 0.5, 0.35)  # clear of the floor
    shrug = 0.008 * math.sin(walker.breath) - 0.06
    bend_within(figure, s.SHOULDER + side, (0.0, outward * 0.04 * swing, outward * shrug))
    bend_within(figure, s.UPPER_ARM + side, (ahead, down * math.sin(ahead), -down * math.cos(ahead)))
    bend_within(figure, s.LOWER_ARM + side, (-0.2, outward * elbow, 0.0))
    bend_within(figure, s.HAND + side, (0.0, 0.0, -outward * 0.1))
