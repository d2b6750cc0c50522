"""A rectangle of the floor. On a map, X runs to the right and Z down."""

from typing import NamedTuple

import numpy as np

from cyclorama_recorder.review.spans import Flags, Floats


class Extent(NamedTuple):
    left: float
    back: float
    right: float
    front: float

    @classmethod
    def around(cls, points: Floats) -> "Extent":
        rows = points.reshape(-1, 2)
        return cls(*rows.min(axis=0).tolist(), *rows.max(axis=0).tolist())

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def depth(self) -> float:
        return self.front - self.back

    @property
    def longest(self) -> float:
        return max(self.width, self.depth)

    @property
    def centre(self) -> tuple[float, float]:
        return (self.left + self.right) / 2, (self.back + self.front) / 2

    def grown(self, by: float) -> "Extent":
        return Extent(self.left - by, self.back - by, self.right + by, self.front + by)

    def at_least(self, width: float, depth: float) -> "Extent":
        (x, z), across, along = self.centre, max(width, self.width) / 2, max(depth, self.depth) / 2
        return Extent(x - across, z - along, x + across, z + along)

    def within(self, other: "Extent") -> "Extent":
        return Extent(*np.clip(self, other[:2] * 2, other[2:] * 2).tolist())

    def holds(self, x: float, z: float) -> bool:
        return self.left <= x <= self.right and self.back <= z <= self.front

    def meets(self, shapes: Floats) -> Flags:
        """For each row of corners, whether the rectangle around them overlaps this."""
        return np.asarray(((shapes.max(axis=1) >= self[:2]) & (shapes.min(axis=1) <= self[2:])).all(axis=1))
