"""Nearest points. A piece is the convex core of a mover, or one triangle of its mesh, in its own axes."""

import math

from cyclorama_core.pose.kernels import inside_kernels
from cyclorama_physics.soft.quads import Quad, absolute, dot, greater, largest, lesser, part, point, signed_as
from cyclorama_physics.soft.records import Record, triangle_at
from cyclorama_physics.solver import CYLINDER


@inside_kernels
def mix(a: Quad, b: Quad, c: Quad, weights: Quad) -> Quad:
    return a * part(weights, 0) + b * part(weights, 1) + c * part(weights, 2)


@inside_kernels
def nearest_weights(a: Quad, b: Quad, c: Quad) -> Quad:
    """Of a triangle's point that is nearest to zero. Its corners may coincide."""
    ab, ac = b - a, c - a
    a1, a2, b1, b2, c1, c2 = -dot(ab, a), -dot(ac, a), -dot(ab, b), -dot(ac, b), -dot(ab, c), -dot(ac, c)
    at_a, at_b, at_c = b1 * c2 - c1 * b2, c1 * a2 - a1 * c2, a1 * b2 - b1 * a2
    if a1 <= 0 and a2 <= 0:
        at_a, at_b, at_c = 1.0, 0.0, 0.0
    elif b1 >= 0 and b2 <= b1 and a1 > b1:
        at_a, at_b, at_c = 0.0, 1.0, 0.0
    elif c2 >= 0 and c1 <= c2 and a2 > c2:
        at_a, at_b, at_c = 0.0, 0.0, 1.0
    elif at_c <= 0 and a1 > 0 >= b1:
        at_a, at_b, at_c = -b1, a1, 0.0
    elif at_b <= 0 and a2 > 0 >= c2:
        at_a, at_b, at_c = -c2, 0.0, a2
    elif at_a <= 0 and b2 > b1 and c1 >= c2:
        at_a, at_b, at_c = 0.0, c1 - c2, b2 - b1
    at_a, at_b, at_c = max(at_a, 1e-30), max(at_b, 0.0), max(at_c, 0.0)
    share = 1 / (at_a + at_b + at_c)
    return point(at_a * share, at_b * share, at_c * share)


@inside_kernels
def farthest(mover: Record, piece: int, toward: Quad, low: Quad, high: Quad) -> Quad:
    """The piece's farthest point in a direction. Of a box, only the part within the bounds counts."""
    if piece:
        corners = triangle_at(piece)
        best = corners.a if dot(corners.a - corners.b, toward) > 0 else corners.b
        return best if dot(best - corners.c, toward) > 0 else corners.c
    corner = lesser(greater(signed_as(mover.core, toward), low), high)
    if mover.kind != CYLINDER:
        return corner
    outward = toward * point(1, 0, 1)
    return outward * (part(mover.core, 0) / math.sqrt(dot(outward, outward) + 1e-30)) + corner * point(
        0, 1, 0
    )


@inside_kernels
def from_piece(mover: Record, piece: int, place: Quad) -> tuple[Quad, float]:
    """The way out from a piece to a point, and the distance, which is negative inside."""
    core = mover.core
    if piece:
        corners = triangle_at(piece)
        a, b, c = place - corners.a, place - corners.b, place - corners.c
        away = mix(a, b, c, nearest_weights(a, b, c))
    elif mover.kind == CYLINDER:
        outward, height = place * point(1, 0, 1), part(place, 1)
        radius = math.sqrt(dot(outward, outward))
        outward = outward / radius if radius > 1e-9 else point(1, 0, 0)
        upward = point(0, math.copysign(1.0, height), 0)
        beside, above = radius - part(core, 0), abs(height) - part(core, 1)
        if max(beside, above) < 1e-6:
            return outward if beside > above else upward, max(beside, above)
        away = outward * max(beside, 0.0) + upward * max(above, 0.0)
    else:
        beyond = absolute(place) - core
        least = largest(beyond)
        if least < 1e-6:
            is_y, is_x = part(beyond, 1) == least, part(beyond, 0) == least
            return signed_as(point(0, 1, 0) if is_y else point(is_x, 0, not is_x), place), least
        away = signed_as(greater(beyond, 0.0), place)
    distance = math.sqrt(dot(away, away))
    return away / distance if distance > 1e-9 else point(0, 1, 0), distance


@inside_kernels
def from_piece_to_face(
    mover: Record, piece: int, a: Quad, b: Quad, c: Quad, away: Quad
) -> tuple[Quad, float, Quad]:
    """The way out, the distance and the face's weights, by Gilbert, Johnson and Keerthi's method.

    `away` is a guess. The distance is 0 where the two cross.
    """
    low = lesser(lesser(lesser(a, b), c), mover.core)
    high = greater(greater(greater(a, b), c), mover.core * -1.0)
    p = q = r = of_p = of_q = of_r = weights = away
    squared, clear = math.inf, 0.0
    for turn in range(12):
        along_a, along_b, along_c = dot(a, away), dot(b, away), dot(c, away)
        is_a = along_a <= min(along_b, along_c)
        is_b = not is_a and along_b <= along_c
        of_new = point(is_a, is_b, not (is_a or is_b))
        new = mix(a, b, c, of_new) - farthest(mover, piece, away, low, high)
        clear = dot(new, away)
        if clear > 0.998 * squared:
            break
        if not turn:
            p = q = r = away = new
            of_p = of_q = of_r = weights = of_new
            squared = dot(new, new)
            continue
        before, first, second, of_first, of_second = squared, p, q, of_p, of_q
        for _ in range(3 if turn > 2 else 1):  # until then, only `q` and `r` differ
            p, q, r, of_p, of_q, of_r = q, r, p, of_q, of_r, of_p
            shares = nearest_weights(new, p, q)
            nearest = mix(new, p, q, shares)
            if dot(nearest, nearest) < squared:
                away, squared, weights = nearest, dot(nearest, nearest), mix(of_new, of_p, of_q, shares)
                first, second, of_first, of_second = p, q, of_p, of_q
        if squared >= before:
            break
        p, q, r, of_p, of_q, of_r = first, second, new, of_first, of_second, of_new
    if clear < 0.5 * squared or squared < 1e-10:
        return away, 0.0, weights
    return away / math.sqrt(squared), math.sqrt(squared), weights
