"""One person's figures."""

from dataclasses import dataclass

import numpy as np

from cyclorama_recorder.review.distance import distance_along, teleports
from cyclorama_recorder.review.dwell import Dwell, Region, dwell_in
from cyclorama_recorder.review.spans import Flags, Floats, Span, spans_of
from cyclorama_recorder.review.track import Cause, Track

DIRECTIONS = 16


@dataclass
class Movement:
    track: Track
    counted: Flags
    """For each step, whether it is in the figures."""
    teleported: Flags
    walked_until: Floats
    """At each sample."""
    flown: float
    """By the stick, or on anything that carries the room."""
    dwell: dict[str, Dwell]
    facing: Floats
    """Seconds in each of the directions, going left from -Z."""
    left_out: dict[Cause, list[Span]]

    @property
    def walked(self) -> float:
        return float(self.walked_until[-1])

    @property
    def teleports(self) -> int:
        return int(self.teleported.sum())

    @property
    def teleported_metres(self) -> float:
        return float(np.hypot(*self.track.carried[1:][self.teleported].T).sum())

    @property
    def left_out_seconds(self) -> float:
        return sum(end - start for spans in self.left_out.values() for start, end in spans)

    def walked_between(self, start: float, end: float) -> float:
        return float(np.ptp(np.interp([start, end], self.track.seconds, self.walked_until)))

    def is_known_between(self, start: float, end: float) -> bool:
        first, last = np.searchsorted(self.track.seconds, [start, end], "right")
        return bool(self.counted[max(0, first - 1) : last].all())

    def place_at(self, seconds: float) -> Floats | None:
        """None if that moment is left out."""
        step = min(int(np.searchsorted(self.track.seconds, seconds, "right")), len(self.counted)) - 1
        return self.track.place[step] if step >= 0 and self.counted[step] else None


def measure(track: Track, regions: list[Region]) -> Movement:
    causes, lengths, carried = track.causes(), np.diff(track.seconds), track.carried[1:]
    counted = causes == Cause.NONE
    teleported = counted & teleports(carried, lengths)
    sectors = np.round(track.heading[:-1] / (2 * np.pi) * DIRECTIONS).astype(int) % DIRECTIONS
    return Movement(
        track,
        counted,
        teleported,
        distance_along(np.diff(track.own, axis=0) * counted[:, None]),
        float(distance_along(carried * (counted & ~teleported)[:, None])[-1]),
        {
            region.name: dwell_in(region.depth(track.seconds, track.place), track.seconds, counted)
            for region in regions
        },
        np.bincount(sectors, lengths * counted, DIRECTIONS).astype(np.float64),
        {Cause(each): spans_of(track.seconds, causes == each) for each in np.unique(causes[~counted])},
    )
