"""When each foot lifts, and where it lands.

The timing is that of Boulic, Magnenat-Thalmann and Thalmann's walking model (1990): in lengths of the leg,
a stride is 1.346 times the root of the speed.
"""

import math

from cyclorama_core.bodies.walking.ground import on_foot, slope_of
from cyclorama_core.bodies.walking.state import (
    Feet,
    Foot,
    Walker,
    capped,
    fading,
    norm,
    ramp,
    settling,
    spin,
    within,
    wrapped,
)
from cyclorama_core.pose.kernels import inside_kernels

_QUICKEST_S, _SLOWEST_S = 0.28, 0.7
"""For one step."""
_WALKING_BOUNCE = 0.25
"""The mean metres a second at which a briskly walking head rises and falls."""
_TOE_OUT, _FURTHEST_TWIST = math.radians(7), math.radians(55)
_HEEL_STRIKE, _TOE_OFF = math.radians(20), math.radians(62)
# In legs:
_STANCE, _TRACK, _NARROWEST = 0.11, 0.07, 0.1
"""From the middle to each foot, standing and walking; and the least from one foot to the other."""
_TOE_TIP = 0.03
"""How far the ball of a foot has risen when its tip leaves the ground."""
_IN_PLACE, _NEAR_ENOUGH, _OUT_OF_PLACE = 0.03, 0.08, 0.16
"""Feet step until they are so near to their places: an actor's, and a person's, which start at the third."""


@inside_kernels
def set_pace(walker: Walker, seconds: float) -> None:
    """Suit the gait to the speed."""
    leg, way = walker.leg, walker.velocity * spin(-walker.heading)
    # Steps that do not go straight ahead are shorter, and so are those of bent legs.
    awkward = 2 * abs(way.real) + 0.5 * max(0.0, -way.imag) + 0.7 * abs(walker.turning)
    haste = walker.speed + awkward * (1 - 0.8 * ramp(walker.vigour, 0.1, 0.6))
    haste *= 1 + 1.5 * walker.crouch**2
    if walker.has_head:  # a head that is carried along does not dip, which a long step needs
        haste *= 1 + 0.7 * ramp(walker.carried_at, 0.0, 1.0) * (1 - walker.run)
    step_s = 1.346 / 2 * math.sqrt(leg / max(haste, 1e-3))
    step_s = min(step_s, _SLOWEST_S * math.sqrt(leg / 0.925)) * math.exp(-walker.urge)
    step_s = min(step_s, 1.15 * _SLOWEST_S, leg * (1.25 + 2 * walker.run) / max(walker.speed, 1e-3))
    walker.step_s = max(step_s, _QUICKEST_S * math.sqrt(leg))
    share = settling(walker, seconds, 0.1)
    # A jog can be as slow as a walk, but it bounces more.
    pace = walker.speed / math.sqrt(leg) + 2.5 * (walker.bounce - _WALKING_BOUNCE) * on_foot(walker)
    walker.run += (ramp(pace, 2.0, 2.7) - walker.run) * share
    walking = 0.56 + 0.143 / max(walker.step_s, 0.4)
    running = 2 - min(0.76, 0.95 * leg / max(1e-3, walker.speed * walker.step_s))
    walker.swing = walking + (running - walking) * walker.run
    vigour = within(way.imag / (1.4 * math.sqrt(leg)), 1.15)
    walker.vigour += (vigour - walker.vigour) * share


@inside_kernels
def angle_of(walker: Walker) -> float:
    """The phase in radians, from when the body passes over the left foot."""
    return float(math.pi * (walker.phase - 1 - walker.swing / 2))


@inside_kernels
def _stance_s(walker: Walker) -> float:
    return float((2 - walker.swing) * walker.step_s)


@inside_kernels
def _lead(walker: Walker) -> float:
    """The share of its time on the ground for which a foot is ahead of the body."""
    striding = ramp(walker.vigour, 0.0, 0.7)
    actors, persons = 0.5 - 0.12 * striding, 0.33 + 0.13 * striding  # one who shuffles soon stops
    return actors + (persons - actors) * on_foot(walker)


@inside_kernels
def _place_for(walker: Walker, side: int, ahead_s: float) -> tuple[complex, float]:
    """Where a foot belongs, and its yaw, when the body has gone on for so long."""
    turned = within(walker.turning * ahead_s, 0.9) * (1 - 0.5 * on_foot(walker))  # a person's turns are brief
    outward, heading = 2 * side - 1, walker.heading + turned
    right = spin(heading)
    width = walker.leg * (_STANCE + (_TRACK - _STANCE) * ramp(walker.vigour, 0.0, 0.7) + 0.04 * walker.crouch)
    drift = (walker.velocity * spin(-walker.heading)).real
    # A walking person's head sways, which is not where they are going.
    swayed = 0.65 * drift * ramp(walker.vigour, 0.1, 0.4) * on_foot(walker)
    width = min(width + 0.4 * abs(drift - swayed) * walker.step_s, 0.3 * walker.leg)
    at = walker.centre + walker.velocity * ahead_s + right * (outward * width - swayed * ahead_s)
    return at, heading - outward * _TOE_OUT


@inside_kernels
def _misplacement(walker: Walker, feet: Feet, side: int) -> float:
    """In legs, a moment from now."""
    at, yaw = _place_for(walker, side, 0.2)
    return float(norm(at - feet[side].at) / walker.leg + 0.22 * abs(wrapped(yaw - feet[side].yaw)))


@inside_kernels
def stand(walker: Walker, feet: Feet) -> None:
    """Put both feet in their places at once."""
    walker.is_stepping, walker.velocity, walker.speed, walker.turning = False, 0j, 0.0, 0.0
    for side in range(2):
        foot = feet[side]
        foot.at, foot.yaw = _place_for(walker, side, 0.0)
        foot.height, foot.progress, foot.pitch, foot.lift = 0.0, 2.0, 0.0, 0.0


@inside_kernels
def _lift(foot: Foot, progress: float) -> None:
    foot.left_at, foot.left_height, foot.left_yaw = foot.at, foot.height, foot.yaw
    foot.progress, foot.left_pitch, foot.left_lift = progress, foot.pitch, foot.lift


@inside_kernels
def _start(walker: Walker, feet: Feet) -> None:
    """The first step is with the foot on the side that the body goes to, or with the one left behind."""
    left, right = _misplacement(walker, feet, 0), _misplacement(walker, feet, 1)
    if max(left, right) > (_OUT_OF_PLACE if walker.has_head else _IN_PLACE):
        sideways = (walker.velocity * spin(-walker.heading)).real
        side = int(right - left + 0.5 * sideways - 0.1 * walker.turning - 0.85 * walker.reaching > 0)
        walker.is_stepping, walker.phase = True, float(side)
        _lift(feet[side], 0.0)
        feet[1 - side].progress = max(1.0, 2 - 1 / (2 - walker.swing))


@inside_kernels
def _hurry(walker: Walker, feet: Feet, seconds: float) -> float:
    """The steps a second that lift the next foot before the body has left it too far behind."""
    foot = feet[1 - int(walker.phase)]
    if foot.progress < 1 or walker.speed < 0.1:
        return 0.0
    behind = ((walker.centre - foot.at) * walker.velocity.conjugate()).real / walker.speed
    furthest = walker.speed * _stance_s(walker) * (1 - _lead(walker)) + 0.02 * walker.leg
    if walker.has_head:  # the person's own timing matters more
        furthest = max(furthest, 0.75 * walker.leg)
    left_s = (furthest - behind) / walker.speed + seconds
    return float(min((1 - walker.phase % 1) / max(left_s, 1e-3), 2 / walker.step_s))


@inside_kernels
def _detour(walker: Walker, from_other: complex, outward: int) -> complex:
    """What takes a swinging foot round the other leg, and not through it."""
    right = spin(walker.heading)
    beside = from_other * right.conjugate() / walker.leg
    short = min(max(0.0, _NARROWEST - outward * beside.real), 0.2) * ramp(abs(beside.imag), 0.4, 0.1)
    return complex(right * outward * walker.leg * short)


@inside_kernels
def _fly(walker: Walker, feet: Feet, side: int) -> None:
    foot, other, outward = feet[side], feet[1 - side], 2 * side - 1
    progress = min(1.0, foot.progress)
    ahead_s = (1 - progress) * walker.swing * walker.step_s + _lead(walker) * _stance_s(walker)
    at, yaw = _place_for(walker, side, ahead_s)
    right = spin(yaw + wrapped(other.yaw - yaw) / 2) * outward
    crossed = _NARROWEST * walker.leg - ((at - other.at) * right.conjugate()).real
    at += right * min(max(0.0, crossed), 0.25 * walker.leg)
    along = ramp(progress, 0.0, 1.0)
    thrown = 0.15 * max(0.0, walker.vigour) * progress * (1 - progress) ** 3
    foot.at = foot.left_at + (at - foot.left_at) * (along + thrown)
    foot.at += _detour(walker, foot.at - other.at, outward) * min(1.0, 6 * progress * (1 - progress))
    foot.yaw = foot.left_yaw + wrapped(yaw - foot.left_yaw) * along
    foot.height = foot.left_height + (slope_of(walker) * walker.speed * ahead_s - foot.left_height) * along

    clearance = 0.015 + 0.015 * ramp(norm(at - foot.left_at), 0.0, 0.3)
    kick = walker.run * min(0.55, 0.11 * walker.speed) * max(0.0, walker.vigour) * (1 - progress) ** 1.2
    foot.lift = walker.leg * (clearance + kick) * math.sin(math.pi * progress)
    foot.lift += foot.left_lift * (1 + 4 * progress) * ramp(progress, 0.55, 0.0)
    trailing = foot.left_pitch * (1 + 1.5 * progress + 2.5 * progress * walker.run)
    foot.pitch = trailing + (_landing_pitch(walker) - trailing) * ramp(
        progress, 0.05, 0.95 - 0.25 * walker.run
    )


@inside_kernels
def _landing_pitch(walker: Walker) -> float:
    """The heel lands first or, going backwards, the toes."""
    return float(_HEEL_STRIKE * walker.vigour * (1 - 0.7 * walker.run))


@inside_kernels
def _roll(walker: Walker, foot: Foot, seconds: float) -> None:
    """From heel to toe. A foot that the body has left gives way, by pivoting or by being dragged."""
    stood, push = foot.progress - 1, walker.vigour * (1.0 if walker.vigour > 0 else 0.25)
    leaving = max(0.0, (stood - 0.4) / 0.6) ** 2
    foot.pitch = _landing_pitch(walker) * ramp(stood, 0.2, -0.05) - _TOE_OFF * push * leaving
    foot.lift = _TOE_TIP * walker.leg * max(0.0, push) * leaving**3
    foot.yaw = walker.heading + within(wrapped(foot.yaw - walker.heading), _FURTHEST_TWIST)
    foot.at = walker.centre + capped(foot.at - walker.centre, 1.1 * walker.leg)
    if not walker.is_stepping:
        foot.height -= foot.height * fading(seconds, 0.2)


@inside_kernels
def step(walker: Walker, feet: Feet, seconds: float) -> None:
    """Move the feet on, and what swings with them."""
    if not walker.is_stepping and min(feet[0].progress, feet[1].progress) >= 1:
        _start(walker, feet)
    steps = seconds * max(1 / walker.step_s, _hurry(walker, feet, seconds) if walker.is_stepping else 0.0)
    for side in range(2):
        foot = feet[side]
        was_up, in_air = foot.progress < 1, min(steps, max(0.0, 1 - foot.progress) * walker.swing)
        foot.progress = min(
            2.0, foot.progress + in_air / walker.swing + (steps - in_air) / (2 - walker.swing)
        )
        if was_up and foot.progress >= 1:
            _fly(walker, feet, side)
    if walker.is_stepping:
        before, walker.phase = int(walker.phase), (walker.phase + min(steps, 1.0)) % 2
        side = int(walker.phase)
        if side != before:
            walker.is_stepping = max(_misplacement(walker, feet, 0), _misplacement(walker, feet, 1)) > (
                _NEAR_ENOUGH if walker.has_head else _IN_PLACE
            )
            if walker.is_stepping:
                _roll(walker, feet[side], 0.0)
                _lift(feet[side], walker.phase % 1 / walker.swing)
    for side in range(2):
        if feet[side].progress < 1:
            _fly(walker, feet, side)
        else:
            _roll(walker, feet[side], seconds)

    angle, share = angle_of(walker), fading(seconds, 0.04)
    effort = (0.5 + 0.5 * min(1.0, abs(walker.vigour))) * walker.is_stepping
    walker.stride += (-math.sin(angle + 0.55) * walker.vigour - walker.stride) * share
    walker.sway += (math.cos(angle + 0.2) * effort - walker.sway) * share
    walker.bob += (math.cos(2 * angle + 0.15) * walker.is_stepping - walker.bob) * share


@inside_kernels
def catch_up(walker: Walker, feet: Feet, radians: float) -> None:
    """Put a body in mid stride, so much further on in its phase, by taking its last three steps at once."""
    phase, moment_s = walker.phase + radians / math.pi, walker.step_s / 8
    walker.centre -= walker.velocity * 3 * walker.step_s
    for side in range(2):
        feet[side].at, feet[side].yaw = _place_for(walker, side, 0.0)
        feet[side].progress = 1.0
    for moment in range(-24, 0):
        walker.centre += walker.velocity * moment_s
        walker.is_stepping, walker.phase = True, (phase + moment / 8) % 2
        step(walker, feet, moment_s)
    walker.urge = 0.0
