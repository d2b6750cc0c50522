"""The impulse between a pair that touches, with Coulomb's friction."""

import math

from cyclorama_core.pose import algebra
from cyclorama_core.pose.kernels import inside_kernels
from cyclorama_physics.soft.movers import GENTLE, as_vector, inward, outward
from cyclorama_physics.soft.nearest import mix
from cyclorama_physics.soft.quads import Quad, cross, dot, largest, part, point
from cyclorama_physics.soft.records import (
    MOST_TOUCHES,
    Record,
    body_at,
    collider_at,
    mass_at,
    mover_at,
    touch_in,
)


@inside_kernels
def parting(gap: float, substep: float) -> float:
    """The least speed at which two things must part."""
    return min(-gap / substep * (1.0 if gap > 0 else 0.2), GENTLE)


@inside_kernels
def rebuff(lacking: float, velocity: Quad, normal: Quad, friction: float) -> Quad:
    """The change in their relative velocity, which lacks so much along the normal."""
    sliding = velocity - normal * dot(velocity, normal)
    speed, grip = math.sqrt(dot(sliding, sliding)), friction * lacking
    return normal * lacking - (sliding if speed <= grip else sliding * (grip / speed))


@inside_kernels
def _recoil(mover: Record, impulse: Quad, lever: Quad) -> None:
    mover.velocity -= impulse * mover.inverse_mass
    mover.gained -= impulse * mover.inverse_mass
    mover.spin += outward(mover, inward(mover, cross(impulse, lever)) * mover.inverse_inertia)


@inside_kernels
def give(pair: Record, impulse: Quad) -> None:
    """To its face, and the opposite to the other."""
    a, b, c, weights = mass_at(pair.a), mass_at(pair.b), mass_at(pair.c), pair.weights
    a.velocity += impulse * a.inverse_mass * part(weights, 0)
    if pair.a != pair.b:
        b.velocity += impulse * b.inverse_mass * part(weights, 1)
        c.velocity += impulse * c.inverse_mass * part(weights, 2)
    if pair.side:
        mass = mass_at(pair.piece)
        mass.velocity -= impulse * mass.inverse_mass
    elif mover_at(pair.other).inverse_mass:
        _recoil(mover_at(pair.other), impulse, pair.lever)


@inside_kernels
def solve(pair: Record) -> None:
    """Find and give its impulse, when it has none."""
    a, b, c, weights = mass_at(pair.a), mass_at(pair.b), mass_at(pair.c), pair.weights
    velocity, mover = mix(a.velocity, b.velocity, c.velocity, weights), mover_at(pair.other)
    velocity -= mass_at(pair.piece).velocity if pair.side else mover.velocity + cross(mover.spin, pair.lever)
    lacking, pair.impulse = pair.parting - dot(velocity, pair.normal), point(0, 0, 0)
    if lacking <= 0:
        return
    change = rebuff(lacking, velocity, pair.normal, pair.friction)
    shares = weights * point(a.inverse_mass, b.inverse_mass, c.inverse_mass)
    # Beside a pin, a face is a lever that would fling its free corners.
    inverse = max(dot(shares, weights), 0.25 * largest(shares))
    if pair.side:
        inverse += mass_at(pair.piece).inverse_mass
    elif mover.inverse_mass:
        arm = inward(mover, cross(pair.lever, change))
        inverse += mover.inverse_mass + dot(arm * mover.inverse_inertia, arm) / (dot(change, change) + 1e-30)
    if inverse > 1e-9:
        pair.impulse = change / inverse
        give(pair, pair.impulse)


@inside_kernels
def note(
    body: Record, slot: int, collider: int, bounce: float, impulse: Quad, place: Quad, velocity: Quad
) -> None:
    """Add to a body's touch with another, whose velocity is given. `bounce` is -1 if that gives way."""
    free = -1
    for number in range(MOST_TOUCHES + 1):
        if number == MOST_TOUCHES:
            if free < 0:
                return
            touch = touch_in(body.touches, free)
            touch.slot, touch.collider, touch.bounce = slot, collider, bounce
            touch.age, touch.speed, touch.last, touch.idle = math.inf, 0.0, 0.0, 0.0
            break
        touch = touch_in(body.touches, number)
        if touch.slot == slot and touch.collider == collider:
            break
        if touch.slot < 0 and free < 0:
            free = number
    weight = math.sqrt(dot(impulse, impulse))
    touch.impulse, touch.weight = touch.impulse + impulse, touch.weight + weight
    touch.point, touch.velocity = touch.point + place * weight, touch.velocity + velocity * weight


@inside_kernels
def report(pair: Record) -> None:
    body, impulse = body_at(pair.body), pair.impulse
    if pair.side:
        other, place = body_at(pair.other), mass_at(pair.piece).position
        note(
            body,
            other.slot,
            0,
            -1.0,
            impulse,
            place,
            other.velocity + cross(other.spin, place - other.centre),
        )
        note(
            other,
            body.slot,
            0,
            -1.0,
            impulse * -1.0,
            place,
            body.velocity + cross(body.spin, place - body.centre),
        )
        return
    mover = mover_at(pair.other)
    collider, carried = (
        collider_at(mover.collider),
        mover.velocity - mover.gained + cross(mover.spin, pair.lever),
    )
    bounce = -1.0 if mover.inverse_mass else collider.bounce
    note(body, collider.slot, collider.id, bounce, impulse, mover.position + pair.lever, carried)
    if mover.inverse_mass and body.grip_count:
        # Pins take up what a sheet does not give back, as it springs up under a rigid body.
        leaving = min(max(dot(mover.velocity - body.velocity, pair.normal) / -GENTLE, 0.0), 1.0)
        lost = impulse * (leaving * (1 - (body.bounce * collider.bounce) ** 2))
        _recoil(mover, lost * -1.0, pair.lever)
        impulse -= lost
    collider.impulse = algebra.subtract(collider.impulse, as_vector(impulse))
    collider.twist = algebra.add(collider.twist, as_vector(cross(impulse, pair.lever)))
