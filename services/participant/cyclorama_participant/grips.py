"""How a grabbed thing follows a hand, for each mode of `grab`."""

import math
from dataclasses import dataclass
from typing import Any

from cyclorama_core.pose.algebra import (
    add,
    carry,
    cross,
    dot,
    flatten,
    from_turn,
    length,
    multiply,
    nest,
    scale,
    subtract,
    unnest,
)
from cyclorama_proto.values import UNROTATED, Placement, Vec3

_TOOL_POSITION = (0.0, 0.0, -0.15)
_GRAZING = 0.05
"""A ray this close to parallel would throw the thing far away, so the hand's own motion is used instead."""


@dataclass
class Grip:
    """All is in the frame of the thing's parent."""

    settings: dict[str, Any]
    start: Placement
    hand: Placement
    point: Vec3
    """Where it was taken hold of."""
    by_ray: bool

    def follow(self, hand: Placement) -> Placement:
        mode, start, axis = self.settings["mode"], self.start, tuple(self.settings["axis"])
        if mode == "tool":
            return nest(hand, _TOOL_POSITION + UNROTATED + (1.0,))[:7] + start[7:]
        moved = nest(hand, unnest(self.hand))
        if mode == "free":
            return nest(moved, start)
        point = carry(moved, self.point)
        if mode == "line":
            place = self._limited(dot(start[:3], axis) + self._along_line(hand[:3], point, axis))
            return add(flatten(start[:3], axis), scale(axis, place)) + start[3:]
        if mode == "scale":
            ratio = length(subtract(point, start[:3])) / max(length(subtract(self.point, start[:3])), 1e-6)
            return start[:7] + (min(1e6, max(1e-3, self._limited(start[7] * ratio))),)
        point = self._on_plane(hand[:3], point, axis)
        if mode == "plane":
            return add(start[:3], subtract(point, self.point)) + start[3:]
        before, after = (flatten(subtract(each, start[:3]), axis) for each in (self.point, point))
        angle = math.atan2(dot(cross(before, after), axis), dot(before, after))
        return start[:3] + multiply(from_turn(scale(axis, angle)), start[3:7]) + start[7:]

    def _limited(self, value: float) -> float:
        low, high = self.settings["limits"] or (-math.inf, math.inf)
        return float(min(high, max(low, value)))

    def _along_line(self, hand: Vec3, point: Vec3, axis: Vec3) -> float:
        """How far along the line the place is that comes closest to the ray."""
        ray = subtract(point, hand)
        sideways = flatten(ray, axis)
        if self.by_ray and length(sideways) > _GRAZING * length(ray):
            point = add(hand, scale(ray, dot(subtract(self.point, hand), sideways) / dot(sideways, sideways)))
        return dot(subtract(point, self.point), axis)

    def _on_plane(self, hand: Vec3, point: Vec3, normal: Vec3) -> Vec3:
        ray, height = subtract(point, hand), dot(subtract(self.point, hand), normal)
        if self.by_ray and abs(dot(ray, normal)) > _GRAZING * length(ray) and height * dot(ray, normal) > 0:
            return add(hand, scale(ray, height / dot(ray, normal)))
        return add(self.point, flatten(subtract(point, self.point), normal))
