"""Recent durations, for the status, and when between frames to make it."""

from collections import deque

from cyclorama_core.clock import NS
from cyclorama_proto.control import Spread

_WINDOW = 1024
_MOST_DEFERRED_S = 0.04


class Durations(deque[int]):
    """Append nanoseconds."""

    def __init__(self) -> None:
        super().__init__(maxlen=_WINDOW)

    def spread(self) -> Spread:
        if not self:
            return Spread()
        ordered = sorted(self)
        p50, p99 = (round(ordered[int(share * len(ordered))] / 1e6, 4) for share in (0.5, 0.99))
        return Spread(p50, p99, len(ordered))


def lull_after(seconds: float, swaps: deque[int], now: int) -> float:
    """Seconds, at least so many, until a little after a swap, when every screen has had its own."""
    if len(swaps) < 2:
        return seconds
    period = max(1, (swaps[-1] - swaps[0]) / (len(swaps) - 1))
    wait = (swaps[-1] + period / 5 - now - seconds * NS) % period
    return seconds + min(wait / NS, _MOST_DEFERRED_S)
