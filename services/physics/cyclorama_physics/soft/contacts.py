"""The narrow phase. In each substep, impulses stop each pair from closing by more than its gap."""

import math

from cyclorama_core.pose.kernels import inside_kernels, kernel
from cyclorama_physics.soft.impulses import give, parting, report, solve
from cyclorama_physics.soft.movers import inward, outward
from cyclorama_physics.soft.nearest import from_piece, from_piece_to_face, mix, nearest_weights
from cyclorama_physics.soft.pairing import clearance
from cyclorama_physics.soft.quads import cross, dot, largest, point
from cyclorama_physics.soft.records import (
    Record,
    address_of,
    body_at,
    collider_at,
    mass_at,
    mover_at,
    pair_at,
    pair_in,
    space_at,
)

_TOLERANCE = 2e-4
"""Metres. A face that lies flat is left to its corners, which spares finding its nearest point."""


@inside_kernels
def _meets_mover(pair: Record, substep: float) -> bool:
    body, mover = body_at(pair.body), mover_at(pair.other)
    tolerance = _TOLERANCE if pair.a != pair.b and not pair.is_active else -_TOLERANCE
    if clearance(mover, pair, substep) > body.thickness - tolerance:
        return False
    a, b, c = mass_at(pair.a), mass_at(pair.b), mass_at(pair.c)
    first = inward(mover, a.position - mover.position)
    if pair.a != pair.b:
        second, third = inward(mover, b.position - mover.position), inward(mover, c.position - mover.position)
        guess = inward(mover, pair.normal)
        away, distance, weights = from_piece_to_face(mover, pair.piece, first, second, third, guess)
        if not distance:  # if they crossed in this step, they go back the way they came
            away, weights = guess, pair.weights
    else:
        (away, distance), weights = from_piece(mover, pair.piece, first), point(1, 0, 0)
    pair.normal, pair.weights = outward(mover, away), weights
    pair.lever = mix(a.position, b.position, c.position, weights) - mover.position
    pair.parting = parting(distance - mover.rounding - body.thickness, substep)
    pair.friction = min(body.friction, collider_at(mover.collider).friction)
    # What has got inside a closed skin may leave.
    is_within = body.is_closed and dot(mix(a.normal, b.normal, c.normal, weights), pair.normal) > 0.3
    return not is_within and largest(weights) > 0


@inside_kernels
def _meets_body(pair: Record, substep: float) -> bool:
    body, other, mass = body_at(pair.body), body_at(pair.other), mass_at(pair.piece)
    a, b, c, thickness = mass_at(pair.a), mass_at(pair.b), mass_at(pair.c), body.thickness + other.thickness
    to_a, to_b, to_c = a.position - mass.position, b.position - mass.position, c.position - mass.position
    normal = pair.normal
    least = min(
        dot(to_a + (a.velocity - mass.velocity) * substep, normal),
        dot(to_b + (b.velocity - mass.velocity) * substep, normal),
        dot(to_c + (c.velocity - mass.velocity) * substep, normal),
    )
    if least > thickness + _TOLERANCE:
        return False
    weights = nearest_weights(to_a, to_b, to_c)
    toward = mix(to_a, to_b, to_c, weights)
    distance = math.sqrt(dot(toward, toward))
    if distance < 1e-7:
        return False
    pair.normal, pair.weights = toward / distance, weights
    if pair.b != pair.c and dot(cross(to_b - to_a, to_c - to_a), toward) * pair.side > 0:  # it is behind
        if largest(weights * -1.0) > -1e-6:
            return False
        pair.normal, distance = toward / -distance, -distance
    pair.parting, pair.friction = parting(distance - thickness, substep), min(body.friction, other.friction)
    return True


@kernel("void(int64, float64, int64)", allocates=False)
def collide(address: int, substep: float, rounds: int) -> None:
    """Pairs start from their last impulses. In turn, each takes its own back and finds it anew."""
    space = space_at(address)
    at, active, is_coupled = space.active, 0, False
    while at:
        give(pair_at(at), pair_at(at).impulse)
        at = pair_at(at).next
    for number in range(space.pair_count):
        pair = pair_in(space.pairs, number)
        if pair.is_active:
            give(pair, pair.impulse * -1.0)
        pair.is_active = _meets_body(pair, substep) if pair.side else _meets_mover(pair, substep)
        if pair.is_active:
            solve(pair)
            pair.next, active = active, address_of(pair)
            is_coupled = is_coupled or pair.a != pair.b or mover_at(pair.other).inverse_mass > 0
    for _ in range(rounds * is_coupled):
        at = active
        while at:
            pair = pair_at(at)
            give(pair, pair.impulse * -1.0)
            solve(pair)
            at = pair.next
    space.active = at = active
    while at:
        pair = pair_at(at)
        if dot(pair.impulse, pair.impulse):
            report(pair)
        at = pair.next
