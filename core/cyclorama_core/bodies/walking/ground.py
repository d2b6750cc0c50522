"""The ground, which passes under the body's entity as `place` moves."""

import math

from cyclorama_core.bodies.walking.state import (
    Feet,
    Walker,
    fading,
    in_space,
    norm,
    on_floor,
    ramp,
    spin,
    within,
    yaw_of,
)
from cyclorama_core.pose.algebra import carry, nest, unnest
from cyclorama_core.pose.kernels import inside_kernels
from cyclorama_proto.values import Placement

_LEAP, _SUDDEN = 0.25, 12.0
"""A jump is more than the first in one frame, and more than the second in a second: metres, or radians."""
_FASTEST_RUN, _FASTEST_CLIMB = 7.5, 2.5
"""Metres a second, for a leg of one metre."""
_STEEPEST, _TAKE_OFF_S = 0.8, 0.25


@inside_kernels
def _is_jump(moved: float, rate_before: float, seconds: float) -> bool:
    return moved > max(_LEAP, seconds * max(_SUDDEN, 3 * rate_before))


@inside_kernels
def pass_ground(walker: Walker, feet: Feet, before: Placement, place: Placement, seconds: float) -> float:
    """Leave the feet and the centre where they were on the ground. Returns how far the entity has turned."""
    change = nest(unnest(place), before)
    now_at = carry(change, in_space(walker.centre, 0.0))
    shift, rise, yaw, zoom = on_floor(now_at) - walker.centre, -now_at[1], yaw_of(change[3:7]), change[7]
    moved = math.sqrt(norm(shift) ** 2 + rise**2)
    has_jumped = _is_jump(moved, walker.carried_at, seconds) or _is_jump(abs(yaw), walker.turned_at, seconds)
    walker.carried_at, walker.turned_at = moved / seconds, abs(yaw) / seconds
    if has_jumped or not 0.8 < zoom < 1.25:
        return 0.0

    # In flight the feet lose their grip, and to the gait it is as if the body had stopped.
    limit = math.sqrt(walker.leg) * (0.85 if walker.is_flying else 1.0)
    walker.climb += (rise / seconds - walker.climb) * fading(seconds, 0.25)
    walker.is_flying = walker.carried_at > _FASTEST_RUN * limit or abs(walker.climb) > _FASTEST_CLIMB * limit
    walker.hang = min(1.0, max(0.0, walker.hang + (seconds if walker.is_flying else -seconds) / _TAKE_OFF_S))
    grip = 0.0 if walker.is_flying else 1.0

    # Only travel makes a slope. In a lift, the floor comes along.
    rise = within(rise, _STEEPEST * max(norm(shift), walker.speed * seconds)) * grip
    yaw, pivot = yaw * grip, walker.centre
    turn = spin(yaw) * zoom**grip
    walker.centre += shift * grip
    walker.neck += shift * grip
    for side in range(2):
        foot = feet[side]
        foot.at = walker.centre + (foot.at - pivot) * turn
        foot.left_at = walker.centre + (foot.left_at - pivot) * turn
        foot.height, foot.left_height = foot.height - rise, foot.left_height - rise
        foot.yaw, foot.left_yaw = foot.yaw + yaw, foot.left_yaw + yaw
    return -yaw


@inside_kernels
def on_foot(walker: Walker) -> float:
    """From 1 for a person whose steps are their own, to 0 for a body that is carried along."""
    return ramp(walker.carried_at, 0.6, 0.2) if walker.has_head else 0.0


@inside_kernels
def slope_of(walker: Walker) -> float:
    """Along the way that the body goes."""
    return float(within(walker.climb / max(walker.speed, 0.2), _STEEPEST) * (1 - walker.hang))
