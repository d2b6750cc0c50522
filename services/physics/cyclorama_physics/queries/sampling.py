"""Lays triangles on a grid seen from above. Each cell gets a spot for each floor that passes through it.

Here x and z are in cells from the grid's corner, and y is in metres.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cyclorama_core.pose.algebra import carry, cross, length, read_placement, read_vector, subtract
from cyclorama_core.pose.kernels import inside_kernels, kernel
from cyclorama_core.rays.bvh import Floats, Integers, corners, stretch
from cyclorama_core.rays.trees import TREE, arrays_of
from cyclorama_proto.motion import Poses
from cyclorama_proto.values import Vec3

Doubles = NDArray[np.float64]
Spots = NDArray[Any]
SPOT = np.dtype(
    [
        ("x", "i4"),
        ("z", "i4"),
        ("low", "f4"),  # the floor's heights within the cell
        ("high", "f4"),
        ("next", "i4"),  # another spot in the same cell
        ("blocked", "i4"),
        ("thing", "i4"),  # the last that was found above or below it,
        ("below", "i2"),  # and how often one has gone into that, coming up to the spot and coming down
        ("above", "i2"),
        ("links", "i4", 4),  # the spot that one steps to along +x, +z, -x and -z
        ("edge", "i4", 2),  # the nearest cell that has an obstacle or the floor's end in it
        ("room", "f4"),  # from its middle to that cell
    ]
)
NOWHERE = 0
"""The first spot is not used."""


@inside_kernels
def _clip(polygons: Doubles, source: int, count: int, axis: int, at: float, side: float) -> int:
    """Writes the part of one polygon that lies on one side of a plane into the next. Returns its corners."""
    kept, before = 0, count - 1
    for index in range(count):
        was, now = side * (polygons[source, before, axis] - at), side * (polygons[source, index, axis] - at)
        if (was < 0) != (now < 0):
            for part in range(3):
                start = polygons[source, before, part]
                polygons[source + 1, kept, part] = start + (polygons[source, index, part] - start) * was / (
                    was - now
                )
            kept += 1
        if now >= 0:
            for part in range(3):
                polygons[source + 1, kept, part] = polygons[source, index, part]
            kept += 1
        before = index
    return kept


@inside_kernels
def _extent(polygons: Doubles, source: int, count: int, axis: int) -> tuple[float, float]:
    low, high = math.inf, -math.inf
    for index in range(count):
        low, high = min(low, polygons[source, index, axis]), max(high, polygons[source, index, axis])
    return low, high


@inside_kernels
def _cells_across(polygons: Doubles, source: int, count: int, axis: int, cells: int) -> tuple[int, int]:
    low, high = _extent(polygons, source, count, axis)
    return int(min(max(low, 0.0), cells)), int(min(max(high + 1, 0.0), cells))


@inside_kernels
def _height_at(a: Vec3, b: Vec3, c: Vec3, x: float, z: float) -> float:
    """NaN where the triangle is not."""
    u = (b[0] - x) * (c[2] - z) - (b[2] - z) * (c[0] - x)
    v = (c[0] - x) * (a[2] - z) - (c[2] - z) * (a[0] - x)
    w = (a[0] - x) * (b[2] - z) - (a[2] - z) * (b[0] - x)
    return (u * a[1] + v * b[1] + w * c[1]) / (u + v + w) if u * v > 0 and v * w > 0 else math.nan


@inside_kernels
def _lay(
    cells: Integers, spots: Spots, count: int, x: int, z: int, low: float, high: float, step: float
) -> int:
    """Of floors that are within a step of each other, the upper counts. Returns how many spots there are."""
    index = cells[z, x]
    while index != NOWHERE:
        spot = spots[index]
        if abs(spot.high - high) <= step:
            if high > spot.high:
                spot.low, spot.high = low, high
            return count
        index = spot.next
    if count < len(spots):
        spot = spots[count]
        spot.x, spot.z, spot.low, spot.high, spot.next = x, z, low, high, cells[z, x]
        cells[z, x] = count
    return count + 1


@inside_kernels
def is_buried(spot: Any) -> bool:
    return bool(spot.below > 0 and spot.above > 0)


@inside_kernels
def _note_face(spot: Any, thing: int, is_above: bool, looks_up: bool) -> None:
    """Counts the faces over and under a spot, to tell whether it is inside a closed thing."""
    if spot.thing != thing:
        spot.blocked |= is_buried(spot)
        spot.thing, spot.below, spot.above = thing, 0, 0
    if is_above:
        spot.above += 1 if looks_up else -1
    else:
        spot.below += -1 if looks_up else 1


@kernel(
    "i8(tree[::1], f4[:, ::1], f4[:, ::1], f8[::1], UniTuple(f8, 3), f8, f8, i4[:, ::1], spot[::1], b1)",
    in_threads=True,
    tree=TREE,
    spot=SPOT,
)
def sample(
    trees: Any,
    poses: Poses,
    sizes: Floats,
    least_up: Doubles,
    grid: Vec3,
    height: float,
    step: float,
    cells: Integers,
    spots: Spots,
    laying: bool,
) -> int:
    """Run it to lay the floors, which returns how many spots they need, and again to block those in use.

    `least_up` is, for each thing, the least y of a unit normal that can be walked on.
    `grid` is the corner's x and z, and a cell's width.
    """
    count, polygons = 1, np.empty((5, 12, 3))
    for thing in range(len(trees)):
        if laying and least_up[thing] > 1:
            continue
        triangles, placement = arrays_of(trees[thing])[2], read_placement(poses, thing)
        for triangle in range(len(triangles)):
            for corner, point in enumerate(corners(triangles, triangle)):
                placed = carry(placement, stretch(point, read_vector(sizes, thing, 0)))
                polygons[0, corner, 0] = (placed[0] - grid[0]) / grid[2]
                polygons[0, corner, 1] = placed[1]
                polygons[0, corner, 2] = (placed[2] - grid[1]) / grid[2]
            a = polygons[0, 0, 0], polygons[0, 0, 1], polygons[0, 0, 2]
            b = polygons[0, 1, 0], polygons[0, 1, 1], polygons[0, 1, 2]
            c = polygons[0, 2, 0], polygons[0, 2, 1], polygons[0, 2, 2]
            face = stretch(cross(subtract(b, a), subtract(c, a)), (1.0, grid[2], 1.0))
            is_floor = face[1] > least_up[thing] * length(face)
            if laying and not is_floor:
                continue
            first_row, last_row = _cells_across(polygons, 0, 3, 2, cells.shape[0])
            for z in range(first_row, last_row):
                in_row = _clip(polygons, 1, _clip(polygons, 0, 3, 2, z + 0.0, 1.0), 2, z + 1.0, -1.0)
                low, high = _extent(polygons, 2, in_row, 1)
                is_level = low == high
                first, last = _cells_across(polygons, 2, in_row, 0, cells.shape[1])
                for x in range(first, last):
                    if not is_level:
                        in_cell = _clip(
                            polygons, 3, _clip(polygons, 2, in_row, 0, x + 0.0, 1.0), 0, x + 1.0, -1.0
                        )
                        low, high = _extent(polygons, 4, in_cell, 1)
                        if not in_cell:
                            continue
                    if laying:
                        count = _lay(cells, spots, count, x, z, low, high, step)
                        continue
                    index, level = cells[z, x], _height_at(a, b, c, x + 0.5, z + 0.5)
                    while index != NOWHERE:
                        spot = spots[index]
                        clears = spot.high + (0.0 if is_floor else step) + 1e-3
                        spot.blocked |= high > clears and low < spot.high + height
                        if not math.isnan(level):
                            _note_face(spot, thing, level > spot.high + step, face[1] > 0)
                        index = spot.next
    return count
