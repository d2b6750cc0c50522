"""Keeps every reading of a device until it is collected, where its bank keeps only the newest."""

import numpy as np

from cyclorama_core.pose.kernels import kernel
from cyclorama_proto.sensors import COLUMNS, HEARD, ROW, Reading

_MOST_ROWS = 1 << 18


@kernel("i8(f8[:, ::1], i8, f8[:, ::1], f8[:, ::1], i8)", allocates=False)
def _append(samples: Reading, count: int, readings: Reading, kept: Reading, filled: int) -> int:
    for index in range(count):
        if 0 <= samples[index, ROW] < len(readings):
            row = int(samples[index, ROW])
            if readings[row, HEARD] == samples[index, HEARD]:  # or else the bank did not take it
                for column in range(COLUMNS):
                    kept[filled, column] = readings[row, column]
                filled += 1
    return filled


class Journal:
    def __init__(self) -> None:
        self._kept, self._filled, self._before = np.empty((1024, COLUMNS)), 0, 0

    def note(self, samples: Reading, count: int, readings: Reading) -> None:
        """Call once the readings have taken these samples in."""
        if self._filled + count > len(self._kept):
            if self._filled > _MOST_ROWS:
                self.collect()
            self._kept = np.resize(self._kept, (2 * (self._filled + count), COLUMNS))
        self._filled = _append(samples, count, readings, self._kept, self._filled)

    def collect(self) -> tuple[int, bytes]:
        """How many readings came before these, and these."""
        before, filled = self._before, self._filled
        self._before, self._filled = before + filled, 0
        return before, self._kept[:filled].tobytes()
