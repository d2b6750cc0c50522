"""The narrow phase. In each substep, impulses stop each pair from closing by more than its gap."""

import math

from cyclorama_core.pose import algebra
from cyclorama_core.pose.kernels import inside_kernels, kernel
from cyclorama_physics.soft.movers import GENTLE, as_vector, inward, outward
from cyclorama_physics.soft.nearest import from_piece, from_piece_to_face, mix, nearest_weights
from cyclorama_physics.soft.pairing import clearance
from cyclorama_physics.soft.quads import Quad, cross, dot, largest, part, point
from cyclorama_physics.soft.records import (
    MOST_TOUCHES,
    Record,
    body_at,
    collider_at,
    mass_at,
    mover_at,
    pair_in,
    space_at,
    touch_in,
)

_TOLERANCE = 2e-4


@inside_kernels
def shortfall(gap: float, velocity: Quad, normal: Quad, substep: float) -> float:
    """How much faster two things must part."""
    return min(-gap / substep * (1.0 if gap > 0 else 0.2), GENTLE) - dot(velocity, normal)  # type: ignore[no-any-return]


@inside_kernels
def rebuff(lacking: float, velocity: Quad, normal: Quad, friction: float) -> Quad:
    """The change in their relative velocity, with Coulomb's friction."""
    sliding = velocity - normal * dot(velocity, normal)
    speed, grip = math.sqrt(dot(sliding, sliding)), friction * lacking
    return normal * lacking - (sliding if speed <= grip else sliding * (grip / speed))


@inside_kernels
def note(
    body: Record, slot: int, collider: int, bounce: float, impulse: Quad, place: Quad, velocity: Quad
) -> None:
    """Add to a body's touch with another, whose velocity is given. A negative `bounce` is one that gives way."""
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
        if touch.slot < 0:
            free = number
    weight = math.sqrt(dot(impulse, impulse))
    touch.impulse, touch.weight = touch.impulse + impulse, touch.weight + weight
    touch.point, touch.velocity = touch.point + place * weight, touch.velocity + velocity * weight


@inside_kernels
def _give(a: Record, b: Record, c: Record, weights: Quad, change: Quad, other: float) -> Quad:
    """The impulse that makes this change against another inverse mass. The face gets it."""
    shares = weights * point(a.inverse_mass, b.inverse_mass, c.inverse_mass)
    # Beside a pin, a face is a lever that would fling its free corners.
    inverse = max(dot(shares, weights), 0.25 * largest(shares)) + other
    impulse = change / inverse if inverse > 1e-9 else point(0, 0, 0)
    a.velocity += impulse * part(shares, 0)
    b.velocity += impulse * part(shares, 1)
    c.velocity += impulse * part(shares, 2)
    return impulse


@inside_kernels
def _meet_mover(pair: Record, substep: float) -> None:
    body, mover = body_at(pair.body), mover_at(pair.other)
    if clearance(mover, pair, substep) > body.thickness - _TOLERANCE * pair.is_face:
        return
    a, b, c = mass_at(pair.a), mass_at(pair.b), mass_at(pair.c)
    first = inward(mover, a.position - mover.position)
    if pair.is_face:
        second, third = inward(mover, b.position - mover.position), inward(mover, c.position - mover.position)
        guess = inward(mover, pair.normal)
        away, distance, weights = from_piece_to_face(mover, pair.piece, first, second, third, guess)
        if not distance:  # if they crossed in this step, they go back the way they came
            away, weights = guess, pair.weights
            if not largest(weights):
                return
    else:
        (away, distance), weights = from_piece(mover, pair.piece, first), point(1, 0, 0)
    normal, place = outward(mover, away), mix(a.position, b.position, c.position, weights)
    pair.normal, pair.weights = normal, weights
    gap, lever = distance - mover.rounding - body.thickness, place - mover.position
    carried = mover.velocity + cross(mover.spin, lever)
    velocity = mix(a.velocity, b.velocity, c.velocity, weights) - carried
    lacking = shortfall(gap, velocity, normal, substep)
    # What has got inside a closed skin may leave.
    if lacking <= 0 or (body.is_closed and dot(mix(a.normal, b.normal, c.normal, weights), normal) > 0.3):
        return
    collider = collider_at(mover.collider)
    change, yielding = rebuff(lacking, velocity, normal, min(body.friction, collider.friction)), 0.0
    if mover.inverse_mass:
        arm = inward(mover, cross(lever, change))
        yielding = mover.inverse_mass + dot(arm * mover.inverse_inertia, arm) / dot(change, change)
    impulse = _give(a, b, c, weights, change, yielding)
    bounce = -1.0 if yielding else collider.bounce
    note(body, collider.slot, collider.id, bounce, impulse, place, carried - mover.gained)
    twist = cross(impulse, lever)
    collider.impulse = algebra.subtract(collider.impulse, as_vector(impulse))
    collider.twist = algebra.add(collider.twist, as_vector(twist))
    if yielding:
        mover.velocity -= impulse * mover.inverse_mass
        mover.gained -= impulse * mover.inverse_mass
        mover.spin += outward(mover, inward(mover, twist) * mover.inverse_inertia)


@inside_kernels
def _meet_body(pair: Record, substep: float) -> None:
    body, other, mass = body_at(pair.body), body_at(pair.other), mass_at(pair.piece)
    a, b, c, thickness = mass_at(pair.a), mass_at(pair.b), mass_at(pair.c), body.thickness + other.thickness
    to_a, to_b, to_c = a.position - mass.position, b.position - mass.position, c.position - mass.position
    normal = pair.normal
    least = min(
        dot(to_a + (a.velocity - mass.velocity) * substep, normal),
        dot(to_b + (b.velocity - mass.velocity) * substep, normal),
        dot(to_c + (c.velocity - mass.velocity) * substep, normal),
    )
    if least > thickness:
        return
    weights = nearest_weights(to_a, to_b, to_c)
    toward = mix(to_a, to_b, to_c, weights)
    distance = math.sqrt(dot(toward, toward))
    if distance < 1e-7:
        return
    normal = pair.normal = toward / distance
    if (
        pair.b != pair.c and dot(cross(to_b - to_a, to_c - to_a), normal) * pair.side > 0
    ):  # it is behind the face
        if largest(weights * -1.0) > -1e-6:
            return
        normal, distance, pair.normal = normal * -1.0, -distance, point(0, 0, 0)
    velocity = mix(a.velocity, b.velocity, c.velocity, weights) - mass.velocity
    lacking = shortfall(distance - thickness, velocity, normal, substep)
    if lacking > 0:
        change = rebuff(lacking, velocity, normal, min(body.friction, other.friction))
        impulse = _give(a, b, c, weights, change, mass.inverse_mass * 1.0)
        mass.velocity -= impulse * mass.inverse_mass
        if other.slot < body.slot:
            body, other, impulse = other, body, impulse * -1.0
        note(body, other.slot, 0, -1.0, impulse, mass.position, other.velocity)


@kernel("void(int64, float64)", allocates=False)
def collide(address: int, substep: float) -> None:
    space = space_at(address)
    for number in range(space.pair_count):
        pair = pair_in(space.pairs, number)
        if pair.side:
            _meet_body(pair, substep)
        else:
            _meet_mover(pair, substep)
