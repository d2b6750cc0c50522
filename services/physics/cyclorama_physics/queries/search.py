"""Finds a way from spot to spot, and pulls it tight. Lengths are in cells.

A trail has a row for each point: its x, its z, and its spot.
"""

import heapq
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cyclorama_core.pose.kernels import inside_kernels, kernel
from cyclorama_physics.queries.linking import room_at
from cyclorama_physics.queries.sampling import NOWHERE, SPOT, Doubles, Spots
from cyclorama_proto.values import Vec3

_ABOVE = 3.0
"""How much farther a floor seems for being overhead, so that a head is taken to the floor under it."""
_DIAGONAL = math.sqrt(2)


@inside_kernels
def _fits(spot: Any, radius: float) -> bool:
    return bool(spot.room > 0 and spot.room >= radius)


@kernel("i8(spot[::1], UniTuple(f8, 3), f8, f8)", in_threads=True, spot=SPOT)
def nearest(spots: Spots, place: Vec3, width: float, radius: float) -> int:
    """The nearest spot that has room. `place` has its y in metres, and `width` is a cell's."""
    best, least = NOWHERE, math.inf
    for index in range(len(spots)):
        spot = spots[index]
        rise = max(_ABOVE * (spot.low - place[1]), place[1] - spot.high, 0.0) / width
        distance = (spot.x + 0.5 - place[0]) ** 2 + (spot.z + 0.5 - place[2]) ** 2 + rise**2
        if distance < least and _fits(spot, radius):
            best, least = index, distance
    return best


@kernel("i4[::1](spot[::1], i8, i8, f8, f8)", in_threads=True, spot=SPOT)
def search(spots: Spots, start: int, goal: int, width: float, radius: float) -> NDArray[np.int32]:
    """A*, with eight neighbours: the spots to the goal or, if there is no way, to the nearest place to it."""
    costs, before = np.full(len(spots), np.inf), np.zeros(len(spots), np.int32)
    done, end = np.zeros(len(spots), np.bool_), spots[goal]
    waiting, costs[start], last, least = [(0.0, start)], 0.0, start, math.inf
    while waiting and last != goal:
        here = heapq.heappop(waiting)[1]
        if done[here]:
            continue
        spot, done[here] = spots[here], True
        left = (spot.x - end.x) ** 2 + (spot.z - end.z) ** 2 + ((spot.high - end.high) / width) ** 2
        if left < least or here == goal:
            last, least = here, left
        for move in range(8):
            side, turned = move % 4, (move + 1) % 4
            there = spot.links[side] + 0
            if move >= 4:
                there = spots[there].links[turned] + 0
                if there != spots[spot.links[turned]].links[side]:
                    continue
            other = spots[there]
            if done[there] or not _fits(other, radius):
                continue
            rise = (other.high - spot.high) / width
            cost = costs[here] + math.sqrt(1 + (move >= 4) + min(rise * rise, 1.0))
            if cost < costs[there]:
                costs[there], before[there] = cost, here
                across, along = abs(other.x - end.x), abs(other.z - end.z)
                guess = max(across, along) + (_DIAGONAL - 1) * min(across, along)
                heapq.heappush(waiting, (cost + 1.001 * guess, there))  # of equal ways, finish one
    count, way = 0, np.empty(len(spots), np.int32)
    while last != NOWHERE:
        way[count], last = last, before[last] + 0
        count += 1
    return way[:count][::-1].copy()


@kernel("i8(spot[::1], f8[::1], f8[::1], f8, f8[:, ::1])", in_threads=True, spot=SPOT)
def trace(spots: Spots, start: Doubles, end: Doubles, radius: float, trail: Doubles) -> int:
    """Walks straight between two points of a trail, and writes a point for each cell between theirs.

    Returns how many, or -1 if something is in the way or it arrives on another storey.
    """
    here, goal, count = int(start[2]), int(end[2]), 0
    dx, dz, entered = end[0] - start[0], end[1] - start[1], 0.0
    while True:
        spot = spots[here]
        to_x = (spot.x + (dx > 0) - start[0]) / dx if spot.x != spots[goal].x else math.inf
        to_z = (spot.z + (dz > 0) - start[1]) / dz if spot.z != spots[goal].z else math.inf
        leaves = min(to_x, to_z)
        if leaves == math.inf:
            return count if here == goal else -1
        if here != int(start[2]):
            x, z = start[0] + dx * (entered + leaves) / 2, start[1] + dz * (entered + leaves) / 2
            if spot.room == 0 or room_at(spot, x, z) < radius - 1e-6:
                return -1
            trail[count, 0], trail[count, 1], trail[count, 2] = x, z, here
            count += 1
        side = (0 if dx > 0 else 2) if to_x < to_z else (1 if dz > 0 else 3)
        here, entered = spot.links[side] + 0, leaves
        if here == NOWHERE:
            return -1


def pull(spots: Spots, trail: Doubles, radius: float, scratch: Doubles) -> tuple[Doubles, list[int]]:
    """A trail that goes straight for as long as it can each time, and which of its rows are corners."""
    pieces, corners, anchor = [trail[:1]], [0], 0
    while anchor < len(trail) - 1:
        seen, hidden, reach = anchor + 1, len(trail), len(trail) - 1
        while hidden - seen > 1:
            if trace(spots, trail[anchor], trail[reach], radius, scratch) >= 0:
                seen = reach
            else:
                hidden = reach
            reach = (seen + hidden) // 2
        between = max(trace(spots, trail[anchor], trail[seen], radius, scratch), 0)
        pieces += [scratch[:between].copy(), trail[seen : seen + 1]]
        corners.append(corners[-1] + between + 1)
        anchor = seen
    return np.concatenate(pieces), corners
