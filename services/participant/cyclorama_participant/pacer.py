"""Decides when each frame starts: as late as recent frames allow, so that its head pose is fresh."""

from collections import deque
from typing import NamedTuple

from cyclorama_core.clock import NS

_MS = 1_000_000
_RECENT = 60
_LONGEST_WORK_NS = 2 * NS
"""What seems longer was a freeze or a step of the clock, and the next frames must not make room for it."""


class Schedule(NamedTuple):
    prepare_at: int
    latch_at: int
    display_time: int


class Pacer:
    """With `follows_refresh`, swaps wait for the vertical blank, and the schedule locks on to it.

    If it `is_led`, a swap returns when the next frame should start, and that one waits only to read
    the network.
    """

    def __init__(self, frame_rate: float, follows_refresh: bool, is_led: bool = False) -> None:
        self.period = round(NS / frame_rate)
        self.dropped = 0
        self._follows_refresh, self._is_led = follows_refresh, is_led
        self._due = 0
        self._preparing = self._drawing = 0
        self._recent_drawing: deque[int] = deque([0], maxlen=_RECENT)
        self.swaps: deque[int] = deque(maxlen=_RECENT)

    def next_frame(self, now: int) -> Schedule:
        if self._is_led:
            return Schedule(now + _MS, now + _MS, now + self.period)
        lead = self._drawing
        if self._follows_refresh:  # being late costs a whole refresh, so plan for the worst
            lead = max(lead, min(max(self._recent_drawing) + 2 * _MS, self.period))
        # Walls take in the bulk between the two, so that none of it is left to do after the latch.
        head_start = self._preparing + min(self._preparing + 2 * _MS, self.period // 4)
        # A screen too slow for the frame rate must still leave time to read the network.
        busy = self._preparing + self._drawing
        earliest = now + (busy // 16 if busy > self.period else 0)
        self._due = max(self._due + self.period, earliest + self._preparing + lead)
        return Schedule(max(earliest, self._due - lead - head_start), self._due - lead, self._due)

    def record(self, preparing: int, drawing: int, swapped: int) -> None:
        """`drawing` runs from the latch until the frame could be shown, and `swapped` is when it was."""
        preparing, drawing = min(preparing, _LONGEST_WORK_NS), min(drawing, _LONGEST_WORK_NS)
        self._preparing += (preparing - self._preparing) // 8
        self._drawing += (drawing - self._drawing) // 8
        self._recent_drawing.append(drawing)
        if self.swaps:
            self.dropped += max(0, round((swapped - self.swaps[-1]) / self.period) - 1)
        self.swaps.append(swapped)
        if self._follows_refresh:  # the slack lets it follow a display that runs a little fast
            self._due = max(self._due - self.period // 100, swapped)

    def frame_rate(self) -> float:
        span = self.swaps[-1] - self.swaps[0] if self.swaps else 0
        return round((len(self.swaps) - 1) * NS / span, 1) if span else 0.0
