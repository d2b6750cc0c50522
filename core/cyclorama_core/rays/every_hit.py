"""Casts many rays at once, and finds all that each passes through."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from cyclorama_core.pose.algebra import (
    add,
    conjugate,
    dot,
    facing,
    length,
    read_placement,
    read_vector,
    rotate,
    scale,
    subtract,
)
from cyclorama_core.pose.kernels import kernel
from cyclorama_core.rays import bvh
from cyclorama_core.rays.bvh import Floats, Integers
from cyclorama_core.rays.still import Still
from cyclorama_core.rays.trees import TREE, arrays_of
from cyclorama_core.scene.solids import FIXED, STAYS_UPRIGHT
from cyclorama_proto.errors import Refusal
from cyclorama_proto.motion import Poses
from cyclorama_proto.queries import HIT, MOST_HITS

_Doubles = NDArray[np.float64]
_FEW_RAYS = 16
"""These try every thing sooner than a tree over the things is built."""
_SAME_PLACE, _TIE = 1e-4, 1e-6
"""Metres."""


@kernel("void(tree[::1], f4[:, ::1], f4[:, ::1], u1[::1], f4[:, ::1])", in_threads=True, tree=TREE)
def _bound(trees: Any, poses: Poses, sizes: Floats, turning: NDArray[np.uint8], bounds: Floats) -> None:
    for thing in range(len(trees)):
        boxes, placement = arrays_of(trees[thing])[0], read_placement(poses, thing)
        size = scale(read_vector(sizes, thing, 0), placement[7])
        low, high = bvh.stretch(read_vector(boxes, 0, 0), size), bvh.stretch(read_vector(boxes, 0, 3), size)
        middle, half = scale(add(low, high), 0.5), scale(subtract(high, low), 0.5)
        for axis in range(3):
            x, y, z = rotate(
                conjugate(placement[3:7]), (1.0 * (axis == 0), 1.0 * (axis == 1), 1.0 * (axis == 2))
            )
            centre, reach = dot(middle, (x, y, z)), dot(half, (abs(x), abs(y), abs(z)))
            if turning[thing] != FIXED:
                centre, reach = 0.0, length(middle) + length(half)
            centre += poses[thing, axis]
            reach += 1e-6 * (1 + reach + abs(centre))  # more than rounding takes away
            bounds[thing, axis], bounds[thing, 3 + axis] = centre - reach, centre + reach


def bounds_of(still: Still) -> Floats:
    """Each thing's lowest and highest corner in the world."""
    bounds = np.empty((len(still.trees), 6), np.float32)
    _bound(still.trees, still.poses, still.sizes, still.turning, bounds)
    return bounds


@kernel(
    "i8(f4[:, ::1], i4[:, ::1], f4[:, ::1], tree[::1], f4[:, ::1], f4[:, ::1], u1[::1], f8[:, ::1], f8, "
    "i4[:, ::1], f8[:, ::1])",
    in_threads=True,
    tree=TREE,
)
def _cross(
    top_boxes: Floats,
    top_links: Integers,
    things: Floats,
    trees: Any,
    poses: Poses,
    sizes: Floats,
    turning: NDArray[np.uint8],
    rays: _Doubles,
    limit: float,
    stacks: Integers,
    found: _Doubles,
) -> int:
    """Writes rows of a ray, a thing, a distance and the front's normal, until `found` is full."""
    count, outer, inner = 0, stacks[0], stacks[1]
    for number in range(len(rays)):
        origin, direction = read_vector(rays, number, 0), read_vector(rays, number, 3)
        ray, outer[0], waiting = bvh.make_ray(origin, direction), 0, 1
        while waiting:
            waiting, first, last = bvh.next_leaf(top_boxes, top_links, outer, waiting, ray, limit)
            for row in range(first, last):
                if not bvh.enters(things, row, ray, limit):
                    continue
                thing = int(things[row, 9])
                placement, (boxes, links, triangles) = read_placement(poses, thing), arrays_of(trees[thing])
                offset, rotation = subtract(origin, placement[:3]), placement[3:7]
                if turning[thing] != FIXED:
                    rotation = facing(offset, turning[thing] == STAYS_UPRIGHT)
                size = scale(read_vector(sizes, thing, 0), placement[7])
                own, inner[0], left = bvh.ray_within(offset, direction, rotation, size), 0, 1
                while left:
                    left, start, end = bvh.next_leaf(boxes, links, inner, left, own, limit)
                    for index in range(start, end):
                        distance, face = bvh.crossing(triangles, index, own)
                        if distance < limit:
                            if count == len(found):
                                return count
                            x, y, z = rotate(rotation, bvh.shrink(face, size))
                            found[count, 0], found[count, 1], found[count, 2] = number, thing, distance
                            found[count, 3], found[count, 4], found[count, 5] = x, y, z
                            count += 1
    return count


def _crossings(still: Still, rays: _Doubles, limit: float) -> _Doubles:
    bounds = bounds_of(still)
    if not len(bounds):
        return np.zeros((0, 6))
    # Each thing goes into a tree as a flat triangle that spans its box, with its number after that.
    things = np.column_stack(
        [bounds, bounds[:, :3] / 2 + bounds[:, 3:] / 2, np.arange(len(bounds), dtype="f4")]
    )
    top = bvh.build(things) if len(rays) > _FEW_RAYS else bvh.build(things, len(things))
    found, stacks = np.empty((MOST_HITS + 1, 6)), np.empty((2, bvh.STACK), np.int32)
    count = _cross(*top, still.trees, still.poses, still.sizes, still.turning, rays, limit, stacks, found)
    if count > MOST_HITS:
        raise Refusal(f"these rays have over {MOST_HITS:,} hits; cast fewer, or give a range", "too_large")
    return found[:count]


def every_hit(still: Still, rays: _Doubles, limit: float) -> NDArray[Any]:
    """Each ray is an origin and a unit direction. The `HIT`s are by ray and then by distance, with slots."""
    found = _crossings(still, rays, limit)
    ray, thing, distance, front = (
        found[:, 0].astype(np.intp),
        found[:, 1].astype(np.intp),
        found[:, 2],
        found[:, 3:],
    )
    leaving = np.einsum("ij,ij->i", front, rays[ray, 3:]) > 0

    surface = (ray * len(still.trees) + thing) * 2 + leaving
    order = np.lexsort((distance, surface))
    repeated = (np.diff(surface[order], prepend=-1) == 0) & (
        np.diff(distance[order], prepend=0) < _SAME_PLACE
    )
    order = order[~repeated]  # triangles that share an edge or a corner
    order = order[np.lexsort((distance[order] + leaving[order] * _TIE, ray[order]))]

    ray, distance, front, leaving = ray[order], distance[order], front[order], leaving[order]
    hits = np.empty(len(order), HIT)
    hits["ray"], hits["entity"], hits["entering"] = ray, still.owners[thing[order]], ~leaving
    hits["distance"], hits["point"] = distance, rays[ray, :3] + rays[ray, 3:] * distance[:, None]
    hits["normal"] = front * (np.where(leaving, -1, 1) / np.linalg.norm(front, axis=1))[:, None] + 0.0
    return hits
