"""How a figure changes from trial to trial."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np


class Trend(NamedTuple):
    first: float
    last: float
    slope: float
    """For each trial, by least squares."""

    @property
    def share(self) -> float | None:
        """The change, as a share of the first value."""
        return (self.last - self.first) / self.first if self.first else None


def trend_of(values: Sequence[float | None]) -> Trend | None:
    """A trial with no value keeps its place in the order. It takes two values to make a trend."""
    places = [place for place, value in enumerate(values) if value is not None]
    known = [value for value in values if value is not None]
    return Trend(known[0], known[-1], float(np.polyfit(places, known, 1)[0])) if len(known) > 1 else None
