"""Bodies that may meet form an island, which takes its substeps together and sleeps together."""

import math

from cyclorama_core.pose.kernels import inside_kernels, kernel
from cyclorama_physics.soft.contacts import collide
from cyclorama_physics.soft.movers import advance_movers, start_mover
from cyclorama_physics.soft.pairing import find_pairs
from cyclorama_physics.soft.quads import greater, lesser
from cyclorama_physics.soft.records import (
    Record,
    address_of,
    body_at,
    body_in,
    collider_at,
    mover_in,
    space_at,
)
from cyclorama_physics.soft.springs import begin_step, move, pull
from cyclorama_physics.soft.trees import overlap

ASLEEP = 0.5
"""After so many seconds of calm."""
_FIRST_ROUNDS = 6
"""Over the contacts, when they have no last impulses to start from."""
_CELL = 4.0
"""Origins lie on a grid this wide."""


@inside_kernels
def _leader(address: int) -> int:
    while body_at(address).island != address:
        address = body_at(address).island
    return address


@inside_kernels
def _unite(first: int, second: int) -> None:
    first, second = _leader(first), _leader(second)
    body_at(max(first, second)).island = min(first, second)


@inside_kernels
def _look_around(space: Record, body: Record) -> None:
    """Find how far it could be knocked, and wake it if the colliders beside it have changed."""
    reach, surroundings = 0.0, 0
    for number in range(space.mover_count):
        mover = mover_in(space.movers, number)
        if overlap(body.low, body.high, mover.low, mover.high):
            collider = collider_at(mover.collider)
            mark = collider.id
            for value in collider.after:
                mark = mark * 1000003 + int(value * 1e5)
            reach, surroundings = max(reach, 2 * mover.travel * mover.is_moving), surroundings + mark
            if collider.inverse_mass:
                _unite(address_of(body), mover.owner or address_of(body))
                mover.owner = address_of(body)
    if surroundings != body.surroundings:
        body.surroundings, body.calm = surroundings, 0.0
    body.reach = reach + 1.5 * body.swing


@kernel("void(int64)", allocates=False)
def find_islands(address: int) -> None:
    """Each becomes a chain from its first body."""
    space = space_at(address)
    for number in range(space.body_count):
        body = body_in(space.bodies, number)
        body.island, body.next, body.has_moved = address_of(body), 0, 0
        if body.slot:
            _look_around(space, body)
            for earlier in range(number):
                other = body_in(space.bodies, earlier)
                reach = body.reach + other.reach
                if other.slot and overlap(body.low - reach, body.high + reach, other.low, other.high):
                    _unite(address_of(body), address_of(other))
    for number in range(space.body_count - 1, -1, -1):
        body = body_in(space.bodies, number)
        leader = body_at(_leader(address_of(body)))
        if address_of(leader) != address_of(body):
            body.next, leader.next = leader.next, address_of(body)


@inside_kernels
def _begin(space: Record, leader: Record) -> tuple[int, float]:
    """Returns the chain of movers that are near an island, and its substeps a second: none if it sleeps."""
    low, high, calm, rate, at = leader.low, leader.high, math.inf, 0.0, address_of(leader)
    while at:
        body = body_at(at)
        low, high = lesser(low, body.low - body.reach), greater(high, body.high + body.reach)
        calm, rate, at = min(calm, body.calm), max(rate, body.rate), body.next
    if calm >= ASLEEP:
        return 0, 0.0
    x, y, z = leader.pose[:3]
    x, y, z = round(x / _CELL) * _CELL, round(y / _CELL) * _CELL, round(z / _CELL) * _CELL
    movers, at = 0, address_of(leader)
    while at:
        begin_step(address_of(space), at, x, y, z)
        body = body_at(at)
        body.has_moved, body.has_strayed, at = 1, 1, body.next
    for number in range(space.mover_count):
        mover = mover_in(space.movers, number)
        if overlap(low, high, mover.low, mover.high) and (
            not mover.owner or _leader(mover.owner) == leader.island
        ):
            start_mover(address_of(mover), space.seconds, x, y, z)
            mover.next, movers = movers, address_of(mover)
    return movers, rate


@kernel("void(int64)", allocates=False)
def simulate(address: int) -> None:
    space = space_at(address)
    for number in range(space.body_count):
        leader = body_in(space.bodies, number)
        if not leader.slot or leader.island != address_of(leader):
            continue
        movers, rate = _begin(space, leader)
        count, has_strayed = math.ceil(rate * space.seconds - 1e-6), True
        space.pair_count = space.active = 0
        substep = space.seconds / count
        for done in range(count):
            if has_strayed and (movers or leader.next):
                find_pairs(address, leader.island, movers, (count - done) * substep)
            at = leader.island
            while at:
                pull(at, substep)
                at = body_at(at).next
            collide(address, substep, _FIRST_ROUNDS if has_strayed else 1)
            at, has_strayed = leader.island, False
            while at:
                move(address, at, substep, (count - done - 1) * substep)
                at, has_strayed = body_at(at).next, has_strayed or body_at(at).has_strayed != 0
            advance_movers(movers, substep, (done + 1) / count)
    space.time += space.seconds
