"""What a head and two hands tell of the rest of a body."""

import math

from cyclorama_core.bodies import skeleton as s
from cyclorama_core.bodies.figure import rest_of
from cyclorama_core.bodies.skeleton import REST, Figure
from cyclorama_core.bodies.walking.ground import on_foot
from cyclorama_core.bodies.walking.state import (
    SETTLING_S,
    Feet,
    Walker,
    capped,
    fading,
    norm,
    on_floor,
    ramp,
    settling,
    spin,
    within,
    wrapped,
    yaw_of,
)
from cyclorama_core.pose.algebra import add, rotate, scale, subtract
from cyclorama_core.pose.kernels import inside_kernels
from cyclorama_proto.values import Pose, Vec3

Arms = tuple[complex, complex, bool, bool]
"""Where the left and the right forearm are over the floor, and whether each is tracked."""

_FOREARM = (0.04, 0.06, 0.25)
"""Its upper end, in the axes of a right hand's wand. It tells more of the trunk than the fist does."""
_FURTHEST_LOOK = math.radians(70)
"""The head turns no further than this on the hips."""
_IDLE_LOOK = math.radians(25)
"""One who stands makes a smaller turn with the head alone."""
_LOWEST_HIPS = 0.42
"""In legs. Below it, the trunk has to bow."""
_HEELS_BACK = 0.15
"""In trunks. The weight is over the middle of the feet, so the ankles are behind the neck."""
_GRAVITY = 9.81
_MEAN_S = 1.2
"""About a stride."""


@inside_kernels
def neck_under(head: Pose, figure: Figure) -> Vec3:
    """The base of the neck, which takes about half of the head's tilt."""
    _, up, back = subtract(rest_of(figure, s.EYE), rest_of(figure, s.HEAD))
    half = (figure[s.HEAD, REST + 1] - figure[s.NECK, REST + 1]) / 2
    return subtract(head[:3], add(rotate(head[3:], (0.0, up + half, back)), scale((0.0, 1.0, 0.0), half)))


@inside_kernels
def forearm_of(walker: Walker, wand: Pose, outward: float) -> complex:
    """Over the floor. A wand that is exactly unturned is one of which only the position is known."""
    back = rotate(wand[3:], (outward * _FOREARM[0], _FOREARM[1], _FOREARM[2]))
    return on_floor(add(wand[:3], scale(back, walker.size * (abs(wand[6]) != 1))))


@inside_kernels
def _told_by_travel(walker: Walker, yaw: float) -> float:
    """The turn from `yaw` that lines the hips up with the way, forwards or backwards."""
    if walker.speed < 0.2:
        return 0.0
    way = wrapped(math.atan2(-walker.velocity.real, walker.velocity.imag) - yaw)
    # A slow side step is made square on, but nobody runs sideways.
    slowly, quickly = math.sin(2 * way) / 2, way - math.copysign(math.pi, way) * ramp(abs(way), 1.8, 2.5)
    pull = slowly + (quickly - slowly) * ramp(walker.speed, 0.9, 1.6)
    return within(pull, _FURTHEST_LOOK) * ramp(walker.speed, 0.2, 0.7)


@inside_kernels
def _told_by_arms(walker: Walker, neck: complex, arms: Arms) -> tuple[float, float]:
    """A turn from the heading, and how much it counts. Arms are mostly ahead, each on its own side."""
    left, right, has_left, has_right = arms
    ahead = (left - neck) * has_left + (right - neck) * has_right
    across = (right - left) * (has_left and has_right)
    facing = (across - 0.3j * ahead * ramp(norm(ahead), 0.2, 0.6)) * spin(-walker.heading)
    return math.atan2(facing.imag, facing.real), norm(facing) / walker.leg


@inside_kernels
def steer(walker: Walker, head: Pose, neck: complex, arms: Arms, seconds: float) -> None:
    """Turn the hips and the chest. An actor's head and hands have no say."""
    yaw = yaw_of(head[3:]) if walker.has_head else 0.0
    look = wrapped(yaw - walker.heading)
    wanted, twist = look + _told_by_travel(walker, yaw), 0.0
    if walker.has_head:
        if not walker.is_stepping:
            wanted -= within(wanted, _IDLE_LOOK) * 0.9
        by_arms, weight = _told_by_arms(walker, neck, arms)
        weight *= 4 * ramp(abs(wrapped(by_arms - look)), 2.2, 1.4)  # crossed arms say nothing
        twist = (0.3 * look + 0.6 * weight * by_arms) / (1 + weight)
        weight *= ramp(walker.vigour, 0.75, 0.1)  # swinging ones say more of the step than of the way
        weight *= walker.age_s > 2 * SETTLING_S  # until then, they may be swinging
        wanted = (wanted + weight * by_arms) / (1 + weight)
    else:
        twist = 0.4 * look
    turn = wanted * (settling(walker, seconds, 0.12) if walker.vigour > 0.3 else fading(seconds, 0.12))
    walker.heading = wrapped(walker.heading + look - within(look - turn, _FURTHEST_LOOK))
    walker.twist += (twist - walker.twist) * settling(walker, seconds, 0.05)


@inside_kernels
def _tilt_by_arms(walker: Walker, neck: complex, arms: Arms) -> complex:
    """The hips lie between the arms, so a neck that is off the middle of them leans."""
    left, right, has_left, has_right = arms
    off = capped((neck - (left + right) / 2) * spin(-walker.heading) / walker.leg, 0.3)
    return complex(0.8 * off.real, 0.5 * off.imag) if has_left and has_right else 0j


@inside_kernels
def balance(
    walker: Walker, feet: Feet, head: Pose, neck: Vec3, arms: Arms, figure: Figure, share: float
) -> complex:
    """Lean the trunk, by this share of the change, and return the point that the feet belong under.

    A head that sinks while it looks down is bowing, and one that stays level is crouching.
    """
    trunk, right = figure[s.NECK, REST + 1] - walker.leg, spin(walker.heading)
    drop = max(0.0, figure[s.NECK, REST + 1] - neck[1] - 0.07 * walker.leg)
    crown = on_floor(rotate(head[3:], (0.0, 1.0, 0.0))) * right.conjugate()
    bowed = drop * (0.1 + 0.75 * ramp(crown.imag, 0.2, 0.95)) * ramp(drop, 0.0, 0.15)
    bowed = min(max(bowed, trunk + _LOWEST_HIPS * walker.leg - neck[1]), 1.1 * trunk)
    walker.bow += (math.acos(1 - bowed / trunk) - walker.bow) * share

    tilt = complex(0.2 * crown.real, 0.06 * crown.imag + 0.03 * walker.vigour + 0.1 * walker.run)
    tilt += _tilt_by_arms(walker, on_floor(neck), arms)
    # Whoever goes round a bend leans into it, and the legs more than the trunk.
    bank = -within(walker.turning * walker.speed / _GRAVITY, 0.5) * ramp(walker.vigour, 0.4, 1.0)
    bank *= on_foot(walker)
    # Bowing sends the hips back, and keeps the weight over the feet. Near the floor there is no room.
    low = ramp(neck[1] / walker.leg, 0.95, 0.65)
    back = _HEELS_BACK * (1 - low) + (0.6 + 0.5 * low) * math.sin(walker.bow)
    centre = on_floor(neck) - right * trunk * (tilt + 0.7 * bank + 1j * back)
    # One who stands leaves the hips over the feet, in part.
    over = capped(centre - (feet[0].at + feet[1].at) / 2, 0.25 * walker.leg) * right.conjugate()
    lean = tilt + 0.35 * bank + 1j * walker.bow + over * (0.4 / trunk * ramp(walker.speed, 0.6, 0.2))
    walker.lean += (lean - walker.lean) * share
    return complex(centre)


@inside_kernels
def keep_time(walker: Walker, angle: float, neck: Vec3, arms: Arms, seconds: float) -> float:
    """Quicken or slow the gait, whose phase is `angle`. Returns the radians that it is behind the person.

    An arm swings with the other side's leg, and the head rises over each foot and sways towards it.
    """
    left, right, has_left, has_right = arms
    back, rate, here = spin(-walker.heading), math.pi / walker.step_s, on_floor(neck)
    swing = (((right - here) * has_right - (left - here) * has_left) * back).imag
    # Each cue's value, the swing that counts as one, its beats in a stride, and the angle of its peak.
    cues = (
        (swing, 0.07, 1.0, -2.35 - 0.7 * walker.run),
        (neck[1] * (1 - 2 * walker.run), 0.07, 2.0, 0.0),
        (-(walker.velocity * back).real, 0.15, 1.0, -2.4),
    )
    error, weight = 0.0, 0.4
    for index, (value, telling, beats, peak) in enumerate(cues):
        # Two arms swing about zero. The other cues count only as their means become known.
        known = 1.0 if index == 0 and has_left and has_right else min(1.0, walker.age_s / _MEAN_S)
        if seconds == 0:
            walker.cues[index], walker.rhythms[index] = value * (1 - known), value * known
            continue
        walker.cues[index] += (value - walker.cues[index]) * fading(seconds, _MEAN_S * known)
        rhythm = value - walker.cues[index]
        slope = (rhythm - walker.rhythms[index]) / (seconds * rate * beats)
        walker.rhythms[index] = rhythm
        if index == 0:
            walker.reaching = slope - 0.65 * rhythm
        ahead = complex(rhythm, -slope) * spin(peak - beats * angle)
        strength = known * norm(ahead) / (telling * walker.leg)
        error, weight = error + math.atan2(ahead.imag, ahead.real) / beats * strength, weight + strength
    error *= on_foot(walker) / weight  # steps that navigation makes are not the person's
    heeded = error * ramp(walker.vigour, 0.05, 0.3) * (walker.age_s >= SETTLING_S)
    walker.habit = within(walker.habit + (0.35 * heeded - 0.25 * walker.habit) * seconds, 0.4)
    urge = within(0.48 * heeded + walker.habit, 0.7)
    walker.urge += (urge - walker.urge) * fading(seconds, 0.06)
    return float(error)
