"""The geometry of walking: turning on the spot, keeping to a way's corners, and stopping short."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from cyclorama_core.pose.algebra import add, scale, subtract
from cyclorama_proto.errors import Refusal
from cyclorama_proto.values import Quat, Vec3, from_angles

NEAR_ENOUGH = 0.15
_TURNING_RATE = 2.5
"""Radians a second, on the spot."""
_MOST_POINTS = 200
"""That the `path` motor takes."""


def level_distance(a: Sequence[float], b: Sequence[float]) -> float:
    """Across the floor, so that a head is as far away as the feet under it."""
    return math.hypot(a[0] - b[0], a[2] - b[2])


def length_of(corners: Sequence[Vec3]) -> float:
    return sum(math.dist(*pair) for pair in pairwise(corners))


def turn_towards(position: Vec3, rotation: Quat, place: Sequence[float]) -> dict[str, Any]:
    """The settings of a tween."""
    x, _, z = np.subtract(place, position)
    wanted = from_angles(yaw=math.degrees(math.atan2(-x, -z))) if math.hypot(x, z) > 1e-6 else rotation
    angle = 2 * math.acos(min(1.0, abs(float(np.dot(wanted, rotation)))))
    return {"rotation": wanted, "duration": max(0.05, angle / _TURNING_RATE)}


def cut_short(corners: Sequence[Vec3], by: float) -> list[Vec3]:
    """Without so many metres of its end."""
    kept = list(corners)
    while len(kept) > 1 and by > 0:
        last = kept.pop()
        if (span := math.dist(kept[-1], last)) > by:
            kept.append(add(last, scale(subtract(kept[-1], last), by / span)))
        by -= span
    return kept


def hugging(corners: list[Vec3]) -> list[Vec3]:
    """Points whose smooth curve keeps to the lines between corners: dense at each, and sparse between."""
    for nearest in (0.1, 0.2, 0.4, 0.8):
        points = [corners[0]]
        for before, end in pairwise(corners):
            length = math.dist(before, end)
            out = [at for doubling in range(1, 20) if (at := nearest * (2**doubling - 1)) < 0.4 * length]
            middle = [length / 2] if out else []
            shares = np.array([*out, *middle, *(length - at for at in out[::-1]), length])
            if length > 1e-3:
                points += map(tuple, (before + np.outer(shares / length, np.subtract(end, before))).tolist())
        if len(points) <= _MOST_POINTS:
            return points
    raise Refusal(f"a way with {len(corners)} corners is too long for one walk; go in stages", "too_large")
