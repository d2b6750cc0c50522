"""Silences all outputs, and lets them sound again, without a click."""

import numpy as np
from numpy.typing import NDArray

_RAMP_S = 0.02


class Gate:
    """Any thread may set `is_shut`. If it is shut before the first block, no sample gets through."""

    def __init__(self, sample_rate: int, block: int) -> None:
        self.is_shut = False
        self._steps = np.arange(1, block + 1, dtype=np.float32) / (_RAMP_S * sample_rate)
        self._opening: float | None = None

    def run(self, channels: NDArray[np.float32]) -> None:
        wanted = float(not self.is_shut)
        if self._opening in (None, wanted):
            self._opening = wanted
            if not wanted:
                channels.fill(0)
        else:
            openings = np.clip(self._opening + self._steps * (2 * wanted - 1), 0, 1)
            channels *= openings * openings * (3 - 2 * openings)
            self._opening = float(openings[-1])
