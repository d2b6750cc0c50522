"""How far somebody has gone, in a way to which jitter and sway add nothing."""

import math
from itertools import pairwise

import numpy as np

from cyclorama_recorder.review.spans import Flags, Floats

STRIDE = 0.25
"""Metres. The eyes of somebody who stands and looks about stay within this."""
_SUDDEN = 4
"""How many times faster than the steps on both sides of it a teleport is."""


def distance_along(steps: Floats) -> Floats:
    """The distance gone before the first of these steps, and after each.

    It is the length of a line through waypoints, which are a stride apart and are then moved to the corners.
    """
    points = _without_spikes(np.concatenate([np.zeros((1, 2)), np.cumsum(steps, axis=0)]))
    waypoints, gone = _at_corners(points, _strides(points)), np.zeros(len(points))
    for first, last in pairwise(waypoints):
        away = _apart(points[first : last + 1], points[first])
        gone[first : last + 1] = gone[first] + np.minimum(np.maximum.accumulate(away), away[-1])
    return gone


def teleports(steps: Floats, seconds: Floats) -> Flags:
    """Which steps are jumps, rather than part of a flight. `seconds` is how long each took."""
    lengths = np.hypot(*steps.T)
    speeds = np.pad(lengths / seconds, 1)
    return np.asarray((lengths > STRIDE) & (speeds[1:-1] > _SUDDEN * np.maximum(speeds[:-2], speeds[2:])))


def _apart(points: Floats, point: Floats) -> Floats:
    return np.asarray(np.hypot(*(points - point).T))


def _without_spikes(points: Floats) -> Floats:
    padded = np.pad(points, ((1, 1), (0, 0)), "edge")
    return np.asarray(np.median([padded[:-2], points, padded[2:]], axis=0))


def _strides(points: Floats) -> list[int]:
    rows, found = points.tolist(), [0]
    for index, point in enumerate(rows):
        if math.dist(point, rows[found[-1]]) >= STRIDE:
            found.append(index)
    return [*found, len(rows) - 1] if 0 < found[-1] < len(rows) - 1 else found


def _at_corners(points: Floats, waypoints: list[int]) -> list[int]:
    """Otherwise each turn about would lose up to two strides."""
    moved = list(waypoints)
    for at in range(1, len(moved) - 1):
        before, after = moved[at - 1], moved[at + 1]
        between = points[before + 1 : after]
        detours = _apart(between, points[before]) + _apart(between, points[after])
        moved[at] = before + 1 + int(detours.argmax())
    return moved
