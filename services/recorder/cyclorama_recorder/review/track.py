"""Where one person was, and which parts of that can be trusted."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from cyclorama_recorder.review.distance import STRIDE
from cyclorama_recorder.review.spans import Floats, Span, covered_until

FASTEST = 10.0
"""Metres a second. A head that moves faster has been mistaken by its tracker."""


class Cause(IntEnum):
    """Why a step is left out. Of several, the greatest is named."""

    NONE, JUMP, LOST, ABSENT, GAP, PAUSE = range(6)


@dataclass
class Track:
    """The arrays have a row for each sample. A step leads from one sample to the next."""

    name: str
    simulated: bool
    source: str
    """What moved the head, in words."""
    seconds: Floats
    own: Floats
    """The head's X and Z in the physical room, or in the world for somebody who is in none."""
    place: Floats
    """The head's X, Y and Z in the world."""
    heading: Floats
    """Radians to the left of -Z, in the world."""
    carried: Floats
    """X and Z by which the room's own motion has moved the head, since the sample before."""
    floor: float
    """How high the ground is in the world, most of the time."""
    scale: float
    doubts: dict[Cause, list[Span]]
    fastest: float = FASTEST

    def causes(self) -> NDArray[np.uint8]:
        """For each step."""
        lengths = np.hypot(*np.diff(self.own, axis=0).T)
        is_jump = lengths > np.maximum(STRIDE, self.fastest * np.diff(self.seconds))
        causes = np.where(is_jump, Cause.JUMP, Cause.NONE).astype(np.uint8)
        for cause, spans in sorted(self.doubts.items()):
            causes[np.diff(covered_until(spans, self.seconds)) > 1e-9] = cause
        return causes
