"""Cuts a microphone's sound into utterances, by where it stands out from the room's noise."""

from collections import deque
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

Samples = NDArray[np.float32]
_FRAME_S, _LEAD_S, _MEMORY_S = 0.02, 0.3, 3.0
_SHORTEST_S, LONGEST_S = 0.12, 6.0
_ABOVE_NOISE = 10 ** (10 / 10)
"""In power."""


def _frames(seconds: float) -> int:
    return round(seconds / _FRAME_S)


class Utterances:
    """It holds one utterance at most. Talk that goes on for longer than a command is dropped whole."""

    def __init__(self, sample_rate: int, threshold_db: float, pause: float) -> None:
        self.sample_rate = sample_rate
        self._size, self._pause = round(sample_rate * _FRAME_S), _frames(pause)
        self._threshold = 10 ** (threshold_db / 10)
        self._rest: Samples = np.zeros(0, np.float32)
        self._powers: deque[float] = deque(maxlen=_frames(_MEMORY_S))
        self._kept: deque[Samples] = deque(maxlen=_frames(_LEAD_S + LONGEST_S) + self._pause)
        self._length = self._loud = self._quiet = 0

    def hear(self, samples: Samples) -> list[Samples]:
        joined = np.concatenate([self._rest, samples])
        whole = len(joined) - len(joined) % self._size
        self._rest = joined[whole:]
        return [found for frame in joined[:whole].reshape(-1, self._size) for found in self._take(frame)]

    def _take(self, frame: Samples) -> Iterator[Samples]:
        self._powers.append(power := float(frame.var()))
        self._kept.append(frame)
        if power > max(self._threshold, _ABOVE_NOISE * min(self._powers)):
            self._length, self._loud, self._quiet = self._length + self._quiet + 1, self._loud + 1, 0
        elif not self._length:
            while len(self._kept) > _frames(_LEAD_S):
                self._kept.popleft()
        elif (quiet := self._quiet + 1) < self._pause:
            self._quiet = quiet
        else:
            if self._loud >= _frames(_SHORTEST_S) and self._length <= _frames(LONGEST_S):
                yield np.concatenate(self._kept)
            self._length = self._loud = self._quiet = 0
