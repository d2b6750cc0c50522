"""The corners of the patch where two faces meet. One point would let a box rock."""

import math
from typing import Any

from cyclorama_core.pose.algebra import add, cross, dot, flatten, length, read_vector, rotate, scale, subtract
from cyclorama_core.pose.kernels import inside_kernels, kernel
from cyclorama_physics.rigid.convex import VEC, farthest, unit
from cyclorama_physics.rigid.things import (
    BALL,
    CONE,
    CYLINDER,
    ELLIPSOID,
    HALF_SPACE,
    RECORDS,
    Floats,
    along,
    pose_in,
)
from cyclorama_proto.values import Vec3

ROOM = (3, 32, 4)
"""The shape of the array that `find_patch` works in."""
_FLAT, _NEARLY_FLAT = 0.04, 0.25
_AROUND = tuple((math.cos(angle), math.sin(angle)) for angle in (0.3 + math.pi * i / 4 for i in range(8)))


@inside_kernels
def tangent_to(normal: Vec3) -> Vec3:
    return unit(cross(normal, (1.0, 0.0, 0.0) if abs(normal[0]) < 0.6 else (0.0, 0.0, 1.0)))


@inside_kernels
def _write(points: Floats, index: int, point: Vec3) -> None:
    points[index, 0], points[index, 1], points[index, 2] = point


@kernel(f"i8(thing, {VEC}, f8, f8[:, ::1])", allocates=False, **RECORDS)
def _outline(thing: Any, facing: Vec3, tilt: float, points: Floats) -> int:
    """The face, edge or corner that faces a way within a tilt, anticlockwise. Returns its points' count."""
    pose, count = pose_in(thing.pose), 0
    axis = rotate(pose[3:], (0.0, 1.0, 0.0))
    upright = abs(dot(axis, facing)) if thing.kind == CYLINDER else -dot(axis, facing)
    is_on_side = thing.kind in (CYLINDER, CONE) and upright < 0.97
    across = unit(flatten(axis, facing)) if is_on_side else tangent_to(facing)
    for index in range(2 if is_on_side else 8):
        x, y = (1.0 - 2 * index, 0.0) if is_on_side else _AROUND[index]
        point = farthest(thing, pose, along(along(facing, across, x * tilt), cross(facing, across), y * tilt))
        if count == 0 or (point != read_vector(points, count - 1, 0) and point != read_vector(points, 0, 0)):
            _write(points, count, point)
            count += 1
    return count


@kernel(f"i8(f8[:, ::1], i8, {VEC}, {VEC}, f8[:, ::1])", allocates=False, **RECORDS)
def _clip(points: Floats, count: int, on_edge: Vec3, inward: Vec3, spare: Floats) -> int:
    kept = 0
    for index in range(count):
        here, then = read_vector(points, index, 0), read_vector(points, (index + 1) % count, 0)
        inside, next_inside = (
            dot(subtract(here, on_edge), inward) + 1e-4,
            dot(subtract(then, on_edge), inward) + 1e-4,
        )
        if inside >= 0:
            _write(spare, kept, here)
            kept += 1
        if inside * next_inside < 0 and (count > 2 or index == 0):
            _write(spare, kept, along(here, subtract(then, here), inside / (inside - next_inside)))
            kept += 1
    for index in range(kept):
        _write(points, index, read_vector(spare, index, 0))
    return kept


@kernel(f"i8(thing, thing, f8, {VEC}, {VEC}, f8[:, :, ::1])", allocates=False, **RECORDS)
def find_patch(a: Any, b: Any, gap: float, normal: Vec3, nearest: Vec3, room: Floats) -> int:
    """Leaves points on `a` in `room[0]`, each followed by its gap. Returns their count."""
    points, face, count, least = room[0], room[1], 0, math.inf
    if a.kind not in (BALL, ELLIPSOID) and b.kind not in (BALL, ELLIPSOID):
        # One's face is the window, through which the other's is cut.
        outward, on_face, is_of_a = normal, along(nearest, normal, -gap), False
        sides = 0 if b.kind == HALF_SPACE else _outline(b, normal, _FLAT, face)
        if 0 < sides < 3:
            outward, on_face, is_of_a = scale(normal, -1.0), nearest, True
            sides = _outline(a, outward, _FLAT, face)
        count = _outline(b if is_of_a else a, scale(outward, -1.0), _NEARLY_FLAT, points)
        plane = outward if sides < 3 else (0.0, 0.0, 0.0)
        for index in range(sides):
            here, then = read_vector(face, index, 0), read_vector(face, (index + 1) % sides, 0)
            edge = unit(subtract(then, here))
            plane = add(plane, cross(subtract(here, on_face), subtract(then, on_face)))
            count = _clip(points, count, here, edge if sides == 2 else cross(outward, edge), room[2])
        if 0 < sides < 3:  # two edges share a line only if they lie side by side
            span = subtract(read_vector(points, 1, 0), read_vector(points, 0, 0))
            edge = unit(subtract(read_vector(face, 1, 0), read_vector(face, 0, 0)))
            if not (sides == count == 2 and length(cross(span, edge)) < _FLAT * length(span)):
                count = 0
        if not dot(plane, outward) > 0.9 * length(plane):
            plane = outward
        for index in range(count):
            point = read_vector(points, index, 0)
            height = max(gap, dot(subtract(point, on_face), plane) / dot(outward, plane))
            _write(points, index, along(point, normal, height) if is_of_a else point)
            points[index, 3], least = height, min(least, height)
    if least > gap + 1e-4:
        _write(points, count, nearest)
        points[count, 3] = gap
        count += 1
    return count
