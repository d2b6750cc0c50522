"""A bounding volume hierarchy over one mesh's triangles, and the kernels that search it."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cyclorama_core.pose.algebra import (
    add,
    conjugate,
    cross,
    dot,
    length,
    read_vector,
    rotate,
    scale,
    subtract,
)
from cyclorama_core.pose.kernels import inside_kernels, kernel
from cyclorama_proto.values import Quat, Vec3

Floats = NDArray[np.float32]
Integers = NDArray[np.int32]
Ray = tuple[Vec3, Vec3, Vec3]
"""An origin, a direction, and one over each of its parts."""
STACK = 128
_MOST_IN_LEAF, _DEEPEST_UNEVEN = 4, 60
_EDGE = 1e-7
"""Triangles overlap by this share, so that no ray slips between two."""


class Bvh(NamedTuple):
    boxes: Floats
    """Each node's lowest and highest corner."""
    links: Integers
    """A leaf's first triangle and their number; or the first of a branch's two children, and 0."""
    triangles: Floats
    """Three corners a row."""


def build(triangles: Floats, most_in_leaf: int = _MOST_IN_LEAF) -> Bvh:
    """It sorts the triangles, with any further columns, and keeps them."""
    boxes, links = np.zeros((2 * len(triangles), 6), np.float32), np.zeros((2 * len(triangles), 2), np.int32)
    count = _build(triangles, boxes, links, most_in_leaf) if len(triangles) else 0
    return Bvh(boxes[:count].copy(), links[:count].copy(), triangles)


@kernel("i8(f4[:, ::1], f4[:, ::1], i4[:, ::1], i8)", in_threads=True)
def _build(triangles: Floats, boxes: Floats, links: Integers, most_in_leaf: int) -> int:
    """Splits each box across the middle of its longest side, sorting the triangles in place."""
    links[0, 1], count = len(triangles), 1
    depths = np.zeros(len(links), np.int32)
    node = 0
    while node < count:
        first, size = links[node, 0], links[node, 1]
        longest = 0
        for axis in range(3):
            low = high = triangles[first, axis]
            for index in range(first, first + size):
                for corner in range(axis, 9, 3):
                    low, high = min(low, triangles[index, corner]), max(high, triangles[index, corner])
            boxes[node, axis], boxes[node, 3 + axis] = low, high
            if high - low > boxes[node, 3 + longest] - boxes[node, longest]:
                longest = axis
        if size > most_in_leaf:
            middle, split = 1.5 * (boxes[node, longest] + boxes[node, 3 + longest]), first
            for index in range(first, first + size):
                if (
                    triangles[index, longest] + triangles[index, 3 + longest] + triangles[index, 6 + longest]
                    < middle
                ):
                    for column in range(triangles.shape[1]):
                        triangles[index, column], triangles[split, column] = (
                            triangles[split, column],
                            triangles[index, column],
                        )
                    split += 1
            if not first < split < first + size or depths[node] > _DEEPEST_UNEVEN:
                split = first + size // 2
            links[count, 0], links[count, 1] = first, split - first
            links[count + 1, 0], links[count + 1, 1] = split, first + size - split
            depths[count] = depths[count + 1] = depths[node] + 1
            links[node, 0], links[node, 1] = count, 0
            count += 2
        node += 1
    return count


@inside_kernels
def stretch(v: Vec3, size: Vec3) -> Vec3:
    return v[0] * size[0], v[1] * size[1], v[2] * size[2]


@inside_kernels
def shrink(v: Vec3, size: Vec3) -> Vec3:
    return v[0] / size[0], v[1] / size[1], v[2] / size[2]


@inside_kernels
def make_ray(origin: Vec3, direction: Vec3) -> Ray:
    # A ray along a box's face must count as inside it, so it is nudged rather than given a zero.
    inverse = (1 / (direction[0] or 1e-30), 1 / (direction[1] or 1e-30), 1 / (direction[2] or 1e-30))
    return add(origin, (1.1e-9, 1.3e-9, 1.7e-9)), direction, inverse


@inside_kernels
def ray_within(offset: Vec3, direction: Vec3, rotation: Quat, size: Vec3) -> Ray:
    """A ray from `offset` as a turned and stretched mesh sees it. Distances along it stay as they were."""
    back = conjugate(rotation)
    return make_ray(shrink(rotate(back, offset), size), shrink(rotate(back, direction), size))


@inside_kernels
def enters(boxes: Floats, node: int, ray: Ray, limit: float) -> bool:
    origin, _, inverse = ray
    near, far = 0.0, limit
    for axis in range(3):
        a, b = (
            (boxes[node, axis] - origin[axis]) * inverse[axis],
            (boxes[node, 3 + axis] - origin[axis]) * inverse[axis],
        )
        near, far = max(near, min(a, b)), min(far, max(a, b))
    return near <= far * (1 + _EDGE)


@inside_kernels
def corners(triangles: Floats, index: int) -> tuple[Vec3, Vec3, Vec3]:
    return (
        read_vector(triangles, index, 0),
        read_vector(triangles, index, 3),
        read_vector(triangles, index, 6),
    )


@inside_kernels
def next_leaf(
    boxes: Floats, links: Integers, stack: Integers, waiting: int, ray: Ray, limit: float
) -> tuple[int, int, int]:
    """Goes on to the next leaf that a ray enters: how many nodes still wait, and the range of its triangles.

    A search starts with one node waiting on the stack, node 0, and ends when none waits.
    """
    while waiting:
        waiting -= 1
        node = stack[waiting]
        if not enters(boxes, node, ray, limit):
            continue
        child, count = links[node, 0] + 0, links[node, 1]
        if count:
            return waiting, child, child + count
        # The nearer is searched first, since a hit there may cut the other short.
        second_is_nearer = (
            dot(subtract(read_vector(boxes, child + 1, 3), read_vector(boxes, child, 3)), ray[1]) < 0
        )
        stack[waiting], stack[waiting + 1] = child + 1 - second_is_nearer, child + second_is_nearer
        waiting += 2
    return 0, 0, 0


@inside_kernels
def crossing(triangles: Floats, index: int, ray: Ray) -> tuple[float, Vec3]:
    """How far along a ray a triangle is, or infinity, and its front's normal at any length."""
    (a, b, c), (origin, direction, _) = corners(triangles, index), ray
    face, offset = cross(subtract(b, a), subtract(c, a)), subtract(origin, a)
    slope, sweep = -dot(direction, face), cross(offset, direction)
    u, v = dot(subtract(c, a), sweep) / slope, -dot(subtract(b, a), sweep) / slope
    distance = dot(offset, face) / slope
    return (
        distance if u >= -_EDGE and v >= -_EDGE and u + v <= 1 + _EDGE and distance >= 0 else math.inf,
        face,
    )


@inside_kernels
def first_hit(
    boxes: Floats, links: Integers, triangles: Floats, stack: Integers, ray: Ray, limit: float
) -> tuple[float, Vec3]:
    """How far along a ray the nearest triangle is, or `limit`, and that triangle's normal at any length."""
    stack[0], waiting, normal = 0, 1, (0.0, 0.0, 0.0)
    while waiting:
        waiting, first, last = next_leaf(boxes, links, stack, waiting, ray, limit)
        for index in range(first, last):
            distance, face = crossing(triangles, index, ray)
            if distance < limit:
                limit, normal = distance, face
    return limit, normal


@inside_kernels
def _nearest_on_edge(point: Vec3, a: Vec3, b: Vec3) -> Vec3:
    edge = subtract(b, a)
    return add(
        a, scale(edge, min(1.0, max(0.0, dot(subtract(point, a), edge) / max(dot(edge, edge), 1e-30))))
    )


@inside_kernels
def _nearest_on_triangle(point: Vec3, a: Vec3, b: Vec3, c: Vec3) -> Vec3:
    face, best, inside = cross(subtract(b, a), subtract(c, a)), a, True
    for start, end in ((a, b), (b, c), (c, a)):
        inside &= dot(cross(subtract(end, start), subtract(point, start)), face) > 0
        candidate = _nearest_on_edge(point, start, end)
        if length(subtract(candidate, point)) < length(subtract(best, point)):
            best = candidate
    return subtract(point, scale(face, dot(subtract(point, a), face) / dot(face, face))) if inside else best


@inside_kernels
def nearest_point(
    boxes: Floats,
    links: Integers,
    triangles: Floats,
    stack: Integers,
    point: Vec3,
    size: Vec3,
    limit: float,
) -> tuple[float, Vec3]:
    """How far from a point the mesh is when stretched to `size`, or `limit`, and where it is nearest."""
    stack[0], waiting, nearest = 0, 1, point
    while waiting:
        waiting -= 1
        node, gap = stack[waiting], 0.0
        for axis in range(3):
            gap += (
                max(
                    boxes[node, axis] * size[axis] - point[axis],
                    point[axis] - boxes[node, 3 + axis] * size[axis],
                    0.0,
                )
                ** 2
            )
        if math.sqrt(gap) >= limit:
            continue
        if links[node, 1] == 0:
            stack[waiting], stack[waiting + 1] = links[node, 0], links[node, 0] + 1
            waiting += 2
        for index in range(links[node, 0], links[node, 0] + links[node, 1]):
            a, b, c = corners(triangles, index)
            candidate = _nearest_on_triangle(point, stretch(a, size), stretch(b, size), stretch(c, size))
            if length(subtract(candidate, point)) < limit:
                limit, nearest = length(subtract(candidate, point)), candidate
    return limit, nearest
