"""Time in regions of the floor, and visits to them."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from cyclorama_recorder.review.spans import Flags, Floats, Span, runs, spans_of

MARGIN, SHORTEST_VISIT_S = 0.1, 0.5
"""A visit lasts until the head is so far outside; a shorter one is only passing."""


class Footprint(NamedTuple):
    """Where a region's entity is in the world from a time on. With no width, it is gone."""

    since: float
    x: float = 0.0
    z: float = 0.0
    heading: float = 0.0
    width: float = 0.0
    depth: float = 0.0
    bottom: float = 0.0
    top: float = 0.0
    is_round: bool = False


@dataclass
class Region:
    name: str
    parts: list[list[Footprint]] = field(default_factory=list)
    """The history of each entity that has this name."""

    def depth(self, seconds: Floats, places: Floats) -> Floats:
        """How far inside it each place is. Outside is negative."""
        return np.asarray(np.max([_depth(part, seconds, places) for part in self.parts], axis=0))


class Dwell(NamedTuple):
    seconds: float
    visits: int
    stays: list[Span]


def _depth(history: list[Footprint], seconds: Floats, places: Floats) -> Floats:
    table = np.array([Footprint(-np.inf), *history])
    rows = table[np.searchsorted(table[:, 0], seconds, "right") - 1]
    _, x, z, heading, width, depth, bottom, top, is_round = rows.T
    east, south, cos, sin = places[:, 0] - x, places[:, 2] - z, np.cos(heading), np.sin(heading)
    across, along = east * cos - south * sin, east * sin + south * cos
    with np.errstate(all="ignore"):
        in_ellipse = (0.5 - np.hypot(across / width, along / depth)) * np.minimum(width, depth)
    in_rectangle = np.minimum(width / 2 - abs(across), depth / 2 - abs(along))
    applies = (width * depth > 0) & (bottom <= places[:, 1]) & (places[:, 1] <= top)
    return np.where(applies, np.where(is_round, in_ellipse, in_rectangle), -np.inf)


def dwell_in(depth: Floats, seconds: Floats, counted: Flags) -> Dwell:
    """`counted` is for each step, which goes by the sample at its start.

    What is left out adds no time. It ends no visit either, if the person is next seen in the same region.
    """
    depth, lengths = depth[:-1], np.diff(seconds)
    inside = counted & (depth >= 0)
    spent, is_near = (lengths * inside)[counted], depth[counted] >= -MARGIN
    visits = sum(spent[first:end].sum() >= SHORTEST_VISIT_S - 1e-6 for first, end in runs(is_near))
    return Dwell(float(spent.sum()), int(visits), spans_of(seconds, inside))
