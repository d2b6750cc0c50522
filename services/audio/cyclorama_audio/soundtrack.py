"""Mixes a recording's sound again, for headphones, at the caller's pace."""

import numpy as np
from numpy.typing import NDArray

from cyclorama_core.recording.reading import Recording
from cyclorama_proto.viewpoint import Viewpoint


class MixedSoundtrack:
    def __init__(self, recording: Recording, viewpoint: Viewpoint | None) -> None:
        self.viewpoint = viewpoint

    def render(self, time: int, count: int, speed: float = 1.0) -> NDArray[np.float32]:
        return np.zeros((count, 2), np.float32)

    def faults(self) -> list[str]:
        return []

    def close(self) -> None:
        pass
