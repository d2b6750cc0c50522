"""Closed bodies that were put in each other slide apart, level, without touching or gaining any speed."""

import math

from cyclorama_core.pose import algebra
from cyclorama_core.pose.kernels import inside_kernels, kernel
from cyclorama_physics.soft.movers import GENTLE, as_quad, as_vector
from cyclorama_physics.soft.quads import Quad, cross, dot, point
from cyclorama_physics.soft.records import Record, body_in, face_in, mass_at, mass_in, space_at
from cyclorama_physics.soft.trees import overlap

_SAMPLES = 40


@inside_kernels
def _encloses(body: Record, place: Quad) -> bool:
    """Whether a ray from there crosses its skin an odd number of times."""
    ray, is_inside = point(0.31, 0.87, 0.38), False
    for number in range(body.face_count):
        i, j, k, _ = face_in(body.faces, number).corners
        a, b = mass_at(body.masses + i).position - place, mass_at(body.masses + j).position - place
        c = mass_at(body.masses + k).position - place
        side = dot(cross(a, b), c)
        edges = dot(cross(a, b), ray) * side, dot(cross(b, c), ray) * side, dot(cross(c, a), ray) * side
        is_inside ^= min(edges) > 0
    return is_inside


@inside_kernels
def _enters(body: Record, other: Record) -> bool:
    origin, shift = as_quad(body.origin), as_quad(algebra.subtract(body.origin, other.origin))
    for number in range(0, body.mass_count, body.mass_count // _SAMPLES | 1):
        mass = mass_in(body.masses, number)
        place = mass.position - mass.normal * (0.1 * body.thickness)
        if overlap(origin + place, origin + place, other.low, other.high) and _encloses(other, place + shift):
            return True
    return False


@kernel("void(int64)", allocates=False)
def untangle(address: int) -> None:
    """A body is looked at once it has been placed, and for as long as it is in another."""
    space = space_at(address)
    for number in range(space.body_count):
        body = body_in(space.bodies, number)
        body.may_be_tangled, body.is_tangled = body.is_tangled and body.slot and body.is_closed, 0
    for number in range(space.body_count):
        body = body_in(space.bodies, number)
        for row in range(space.body_count if body.may_be_tangled else 0):
            other = body_in(space.bodies, row)
            if (other.may_be_tangled and row >= number) or not (other.slot and other.is_closed):
                continue
            if overlap(body.low, body.high, other.low, other.high) and (
                _enters(body, other) or _enters(other, body)
            ):
                apart = as_quad(algebra.subtract(body.pose[:3], other.pose[:3])) * point(1, 0, 1)
                apart += point(math.cos(2.4 * number), 0, math.sin(2.4 * number)) * 1e-3
                apart *= 0.5 * GENTLE * space.seconds / math.sqrt(dot(apart, apart) + 1e-20)
                for each, shift in ((body, apart), (other, apart * -1.0)):
                    each.is_tangled, each.calm = 1, 0.0
                    each.origin = algebra.add(each.origin, as_vector(shift * (not each.grip_count)))
