"""Joins each spot to its neighbours, and finds how much room there is around it."""

import math
from typing import Any

import numpy as np

from cyclorama_core.pose.kernels import inside_kernels, kernel
from cyclorama_core.rays.bvh import Integers
from cyclorama_physics.queries.sampling import NOWHERE, SPOT, Spots, is_buried

SIDES = ((1, 0), (0, 1), (-1, 0), (0, -1))


@inside_kernels
def room_at(spot: Any, x: float, z: float) -> float:
    """From a point in a spot's cell to the spot's `edge`."""
    across, along = max(abs(x - spot.edge[0] - 0.5) - 0.5, 0.0), max(abs(z - spot.edge[1] - 0.5) - 0.5, 0.0)
    return math.sqrt(across * across + along * along)


@inside_kernels
def _link(cells: Integers, spots: Spots, spot: Any, step: float) -> None:
    for side in range(4):
        x, z = spot.x + SIDES[side][0], spot.z + SIDES[side][1]
        index, is_obstacle = cells[z, x], False
        while index != NOWHERE:
            other = spots[index]
            if max(other.low - spot.high, spot.low - other.high) <= step + 1e-3:
                if other.blocked:
                    is_obstacle = True
                else:
                    spot.links[side] = index
            index = other.next
        if spot.links[side] == NOWHERE and spot.room > 0:
            # An obstacle is somewhere in the next cell, but a floor ends somewhere in this one.
            spot.edge[0], spot.edge[1] = (x, z) if is_obstacle else (spot.x + 0, spot.z + 0)
            spot.room = 0.5 * is_obstacle


@kernel("void(i4[:, ::1], spot[::1], f8, f8)", in_threads=True, spot=SPOT)
def link(cells: Integers, spots: Spots, step: float, most_room: float) -> None:
    """The grid's outermost cells must be empty."""
    spots[NOWHERE].blocked = True
    for spot in spots:
        spot.blocked |= is_buried(spot)
        spot.room, spot.edge[0], spot.edge[1] = 0.0 if spot.blocked else math.inf, -(1 << 30), 0
    waiting, is_waiting, taken, put = np.empty(len(spots), np.int32), np.zeros(len(spots), np.bool_), 0, 0
    for index in range(len(spots)):
        if not spots[index].blocked:
            _link(cells, spots, spots[index], step)
            if spots[index].room < math.inf:
                waiting[put], is_waiting[index] = index, True
                put += 1
    while taken < put:  # each spot offers its edge to its neighbours, so that storeys stay apart
        index = waiting[taken % len(spots)]
        spot, is_waiting[index] = spots[index], False
        taken += 1
        for side in range(4):
            index = spot.links[side]
            other = spots[index]
            room = np.float32(room_at(spot, other.x + 0.5, other.z + 0.5))
            if room < other.room and room <= most_room:
                other.room, other.edge[0], other.edge[1] = room, spot.edge[0], spot.edge[1]
                if not is_waiting[index]:
                    waiting[put % len(spots)], is_waiting[index] = index, True
                    put += 1
