"""The broad phase. It runs once a step, and again for a body whose masses stray from their expected paths."""

import math

from cyclorama_core.pose.kernels import inside_kernels, kernel
from cyclorama_physics.soft.movers import as_quad, inward, outward
from cyclorama_physics.soft.nearest import farthest, from_piece, mix, nearest_weights
from cyclorama_physics.soft.quads import Quad, absolute, cross, dot, greater, lesser, point
from cyclorama_physics.soft.records import (
    Record,
    address_of,
    body_at,
    box_in,
    face_in,
    found_in,
    mass_at,
    mass_in,
    mover_at,
    pair_in,
    space_at,
    triangle_in,
)
from cyclorama_physics.soft.trees import overlap, refit, search
from cyclorama_physics.solver import SPHERE


@inside_kernels
def clearance(mover: Record, pair: Record, seconds: float) -> float:
    """At the least, between a pair's masses and its piece along its normal, after so long."""
    normal = pair.normal
    local = inward(mover, normal)
    extent = dot(farthest(mover, pair.piece, local, mover.core * -1.0, mover.core), local)
    turned, least = normal + cross(mover.spin, normal) * seconds, math.inf
    for address in (pair.a, pair.b, pair.c):
        mass = mass_at(address)
        shift = (mass.velocity - mover.velocity) * seconds
        least = min(least, dot(mass.position - mover.position + shift, turned))
    return least - extent - mover.rounding  # type: ignore[no-any-return]


@inside_kernels
def _draft(space: Record, body: Record, a: int, b: int, c: int, other: int, piece: int) -> Record:
    """The pair after the last. It counts once it is kept."""
    if space.pair_count == space.most_pairs:
        space.pair_count, space.is_crowded = space.pair_count - 1, 1
    pair = pair_in(space.pairs, space.pair_count)
    pair.body, pair.a, pair.b, pair.c, pair.other, pair.piece = address_of(body), a, b, c, other, piece
    pair.side, pair.is_active, pair.weights = 0.0, False, point(0, 0, 0)
    return pair


@kernel("void(int64, int64, int64, int64, int64, int64, float64)", allocates=False)
def _pair_with_mover(at: int, body_address: int, address: int, a: int, b: int, c: int, left: float) -> None:
    space, body, mover = space_at(at), body_at(body_address), mover_at(address)
    margin, first, second, third = body.slack + body.thickness, mass_at(a), mass_at(b), mass_at(c)
    count, middle = (
        1,
        inward(mover, (first.position + second.position + third.position) / 3.0 - mover.position),
    )
    if mover.tree:
        low = high = middle
        for mass in (first, second, third):
            offset = mass.position - mover.position
            shift = (mass.velocity - mover.velocity - cross(mover.spin, offset)) * left
            now, then = inward(mover, offset), inward(mover, offset + shift)
            low, high = lesser(low, lesser(now, then)), greater(high, greater(now, then))
        count = search(mover.tree, mover.leaves, low - margin, high + margin, space.found)
    for each in range(count):
        piece = (
            address_of(triangle_in(mover.triangles, found_in(space.found, each).number)) if mover.tree else 0
        )
        pair = _draft(space, body, a, b, c, address, piece)
        pair.normal = outward(mover, from_piece(mover, piece, middle)[0])
        for seconds in (left, 0.0):
            if clearance(mover, pair, seconds) < margin:
                space.pair_count += 1
                break


@kernel("void(int64, int64, int64, float64)", allocates=False)
def _pair_with_body(address: int, body_address: int, other_address: int, left: float) -> None:
    """The faces of one, with the masses of the other."""
    space, body, other = space_at(address), body_at(body_address), body_at(other_address)
    if body.is_tangled and other.is_tangled:
        return
    root, margin = box_in(body.tree, 0), other.slack + other.thickness
    reach = margin + body.slack + body.thickness
    for number in range(other.mass_count):
        mass = mass_in(other.masses, number)
        low, high = lesser(mass.position, mass.aim) - margin, greater(mass.position, mass.aim) + margin
        if not overlap(low, high, root.low, root.high):
            continue
        for each in range(search(body.tree, body.leaves, low, high, space.found)):
            i, j, k, _ = face_in(body.faces, found_in(space.found, each).number).corners
            first, second, third = (
                mass_at(body.masses + i),
                mass_at(body.masses + j),
                mass_at(body.masses + k),
            )
            a, b, c = (
                mass.position - first.position,
                mass.position - second.position,
                mass.position - third.position,
            )
            facing = cross(b - a, c - a)
            if body.is_closed and other.is_closed and dot(facing, mass.normal) > 0:
                continue
            away = mix(a, b, c, nearest_weights(a, b, c))
            distance = math.sqrt(dot(away, away)) + 1e-12
            later = min(dot(mass.aim - first.aim, away), dot(mass.aim - second.aim, away))
            if min(distance, later / distance, dot(mass.aim - third.aim, away) / distance) < reach:
                pair = _draft(
                    space, body, body.masses + i, body.masses + j, body.masses + k, other_address, 0
                )
                pair.piece, pair.normal = address_of(mass), point(0, 0, 0)
                pair.side = 1.0 if body.is_closed or dot(away, facing) >= 0 else -1.0
                space.pair_count += 1


@inside_kernels
def _aim(body: Record, left: float) -> tuple[Quad, Quad]:
    """Note where its masses are heading, and return a box around their paths."""
    low = high = mass_at(body.masses).position
    masses, margin = body.masses, body.slack + body.thickness
    for number in range(body.mass_count):
        mass = mass_in(masses, number)
        mass.pace, mass.aim = mass.velocity, mass.position + mass.velocity * left
        low, high = (
            lesser(low, lesser(mass.position, mass.aim)),
            greater(high, greater(mass.position, mass.aim)),
        )
    return low - margin, high + margin


@kernel("void(int64)", allocates=False)
def _fit_tree(address: int) -> None:
    """Once after each aim, if it is needed at all."""
    body = body_at(address)
    if body.is_paired:
        return
    masses, faces, tree, leaves, margin = (
        body.masses,
        body.faces,
        body.tree,
        body.leaves,
        body.slack + body.thickness,
    )
    for number in range(body.face_count):
        i, j, k, _ = face_in(faces, number).corners
        a, b, c, box = (
            mass_at(masses + i),
            mass_at(masses + j),
            mass_at(masses + k),
            box_in(tree, leaves + number),
        )
        low = lesser(lesser(lesser(a.position, a.aim), lesser(b.position, b.aim)), lesser(c.position, c.aim))
        high = greater(
            greater(greater(a.position, a.aim), greater(b.position, b.aim)), greater(c.position, c.aim)
        )
        box.low, box.high = low - margin, high + margin
    refit(tree, leaves, body.face_count)
    body.is_paired = 1


@inside_kernels
def _pair_with_movers(space: Record, body: Record, address: int, left: float) -> None:
    root, margin, origin = box_in(body.tree, 0), body.slack + body.thickness, as_quad(body.origin)
    at, own, masses = address_of(space), address_of(body), body.masses
    while address:
        mover = mover_at(address)
        pushed = absolute(mover.gained) * space.seconds
        low, high = mover.low - origin - pushed, mover.high - origin + pushed
        if overlap(low, high, root.low, root.high):
            for number in range(body.mass_count):
                mass = mass_in(masses, number)
                start, end = mass.position, mass.aim
                if overlap(low, high, lesser(start, end) - margin, greater(start, end) + margin):
                    _pair_with_mover(
                        at, own, address, address_of(mass), address_of(mass), address_of(mass), left
                    )
            # Nothing gets far in between masses that are this close together.
            ball = math.sqrt(8 * mover.rounding * body.thickness) if mover.kind == SPHERE else 0.0
            if body.spacing > max(3 * body.thickness, ball):
                _fit_tree(own)
                for number in range(body.face_count):
                    box = box_in(body.tree, body.leaves + number)
                    if overlap(low, high, box.low, box.high):
                        i, j, k, _ = face_in(body.faces, number).corners
                        _pair_with_mover(at, own, address, masses + i, masses + j, masses + k, left)
        address = mover.next


@kernel("void(int64, int64, int64, float64)", allocates=False)
def find_pairs(address: int, island: int, movers: int, left: float) -> None:
    """For the bodies of an island that have strayed, over the seconds that are left of the step."""
    space, kept = space_at(address), 0
    for number in range(space.pair_count):
        pair = pair_in(space.pairs, number)
        if not (body_at(pair.body).has_strayed or (pair.side and body_at(pair.other).has_strayed)):
            to = pair_in(space.pairs, kept)
            to.body, to.a, to.b, to.c, to.other = pair.body, pair.a, pair.b, pair.c, pair.other
            to.piece, to.is_active, to.side = pair.piece, False, pair.side
            to.normal, to.weights, kept = pair.normal, pair.weights, kept + 1
    space.pair_count, space.active, at = kept, 0, island
    while at:
        body = body_at(at)
        root = box_in(body.tree, 0)
        if body.has_strayed:
            (root.low, root.high), body.is_paired = _aim(body, left), 0
        earlier = island
        while earlier != at:
            other = body_at(earlier)
            bounds = box_in(other.tree, 0)
            if (body.has_strayed or other.has_strayed) and overlap(
                root.low, root.high, bounds.low, bounds.high
            ):
                for first, second in ((at, earlier), (earlier, at)):
                    _fit_tree(first)
                    _pair_with_body(address, first, second, left)
            earlier = other.next
        if body.has_strayed:
            _pair_with_movers(space, body, movers, left)
        at = body.next
