"""Cuts a flat polygon into triangles, concave ones too."""

from itertools import pairwise

from cyclorama_core.pose.algebra import cross, dot, subtract
from cyclorama_proto.values import Vec3

_MOST_CORNERS = 1000


def triangulate(points: list[Vec3]) -> list[int]:
    """Indices into `points`, three a triangle, by clipping ears."""
    if len(points) == 3:
        return [0, 1, 2]
    if len(points) > _MOST_CORNERS:
        raise ValueError(f"a face has {len(points)} corners; the limit is {_MOST_CORNERS}")
    fan = [_area(points[0], b, c) for b, c in pairwise(points[1:])]
    x, y, z = map(sum, zip(*fan, strict=True))
    facing = (x, y, z)
    remaining, triangles = list(range(len(points))), []

    def turn(a: int, b: int, c: int) -> float:
        return dot(_area(points[a], points[b], points[c]), facing)

    def is_ear(a: int, b: int, c: int) -> bool:
        corners = (points[a], points[b], points[c])
        return turn(a, b, c) > 0 and not any(
            points[p] not in corners and turn(a, b, p) >= 0 and turn(b, c, p) >= 0 and turn(c, a, p) >= 0
            for p in remaining
        )

    if any(dot(area, facing) < 0 for area in fan):  # otherwise the fan below covers it exactly
        misses = 0
        while len(remaining) > 3 and misses < len(remaining):
            if is_ear(*remaining[:3]):
                triangles += remaining[:3]
                del remaining[1]
                misses = 0
            else:
                remaining.append(remaining.pop(0))
                misses += 1
    for b, c in pairwise(remaining[1:]):
        triangles += (remaining[0], b, c)
    return triangles


def _area(a: Vec3, b: Vec3, c: Vec3) -> Vec3:
    return cross(subtract(b, a), subtract(c, a))
