"""What a step's touches come to: blows to report, and a limit to how a body rebounds and rolls."""

import math

from cyclorama_core.pose import algebra
from cyclorama_core.pose.kernels import inside_kernels
from cyclorama_physics.soft.movers import GENTLE, as_vector
from cyclorama_physics.soft.nearest import mix
from cyclorama_physics.soft.quads import Matrix, Quad, cross, dot, part, point
from cyclorama_physics.soft.records import MOST_TOUCHES, Record, event_in, touch_in
from cyclorama_physics.solver import GROUND

_KNOCK = 0.3
"""Metres a second, of the least blow."""
_BLOW, _PARTED = 0.045, 0.2
"""Seconds: over which a blow's impulse is summed, and after which a touch is forgotten."""
_ROLLING = 0.06
"""Resistance to rolling, without which a ball would never sleep."""


@inside_kernels
def _follow_blow(space: Record, body: Record, touch: Record, approach: float) -> None:
    """A soft body takes some steps to stop, so a blow is reported when it ends, or has lasted a while."""
    if touch.age >= _BLOW and approach > _KNOCK and touch.weight > 2 * touch.last:
        touch.age = touch.total = touch.speed = 0.0
        touch.where = algebra.add(body.origin, as_vector(touch.point / touch.weight))
    touch.speed = max(touch.speed, approach)
    if touch.age < _BLOW:
        touch.total += math.sqrt(dot(touch.impulse, touch.impulse))
        touch.age += space.seconds if touch.weight else _BLOW
        is_the_others = not touch.collider and GROUND < touch.slot < body.slot  # both bodies feel it
        if touch.age >= _BLOW and not is_the_others:
            event = event_in(space.events, space.event_count)
            event.slot, event.other, event.collider = body.slot, touch.slot, touch.collider
            event.impulse, event.speed, event.point = touch.total, touch.speed, touch.where
            space.event_count += 1


@inside_kernels
def review_touches(
    space: Record, body: Record, centre: Quad, velocity: Quad, spin: Quad, inverse: Matrix
) -> tuple[Quad, Quad]:
    """Its velocity and spin, less what its touches gave beyond their bounce."""
    (x, y, z), body.is_pressed = inverse, body.grip_count
    lying = body.mass * math.sqrt(dot(space.gravity, space.gravity)) * space.seconds
    for number in range(MOST_TOUCHES):
        touch = touch_in(body.touches, number)
        if touch.slot < 0:
            continue
        body.is_pressed |= touch.weight > 2 * lying
        given, approach = math.sqrt(dot(touch.impulse, touch.impulse)), 0.0
        if given > 0:
            normal, arm, other = (
                touch.impulse / given,
                touch.point / touch.weight - centre,
                touch.velocity / touch.weight,
            )
            if touch.slot == GROUND:
                normal, given = point(0, 1, 0), part(touch.impulse, 1)
            approach = dot(other - body.velocity - cross(body.spin, arm), normal)
            allowed = max(body.bounce * touch.bounce * max(touch.speed, approach), GENTLE)
            excess = dot(velocity + cross(spin, arm) - other, normal) - allowed
            is_free = body.is_firm and not body.grip_count
            if is_free and dot(spin, spin) > 0:
                slowing = _ROLLING * given / body.mass / body.span
                spin *= max(0.0, 1 - slowing / math.sqrt(dot(spin, spin)))
            if is_free and touch.bounce >= 0 and excess > 0:
                turning = mix(x, y, z, cross(arm, normal))
                back = min(excess / (1 / body.mass + dot(turning, cross(arm, normal))), given)
                velocity, spin = velocity - normal * (back / body.mass), spin - turning * back
                touch.impulse -= normal * back
        _follow_blow(space, body, touch, approach)
        touch.last, touch.idle = touch.weight, 0.0 if touch.weight else touch.idle + space.seconds
        touch.impulse = touch.point = touch.velocity = point(0, 0, 0)
        touch.weight, touch.slot = 0.0, touch.slot if touch.idle < _PARTED else -1
    return velocity, spin
