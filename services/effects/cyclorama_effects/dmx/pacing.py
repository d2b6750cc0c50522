"""When a universe is sent: at once on a change, within DMX's rate, and again for receivers that missed it."""

import math

PERIOD_S = 1 / 44
_REFRESH_S, _REPEATS = 0.8, 2


def _towards_the_common_beat(time: float) -> float:
    """Busy universes fall into step within ten frames, so that one wake of the service sends them all."""
    return min(math.ceil(time / PERIOD_S - 1e-3) * PERIOD_S, time + PERIOD_S / 10)


class Pace:
    def __init__(self) -> None:
        self.due = self._earliest = -math.inf
        self._sent, self._repeats = b"", 0

    def admits(self, levels: bytes, now: float) -> bool:
        """Whether to send these now. If not, ask again by `due`."""
        is_new = levels != self._sent
        if is_new:
            self.due = self._earliest
        if now < self.due:
            return False
        is_on_the_beat = now - self._earliest < PERIOD_S / 2  # a late timer must not slow the rate
        self._earliest = _towards_the_common_beat((self._earliest if is_on_the_beat else now) + PERIOD_S)
        self._sent, self._repeats = levels, _REPEATS if is_new else max(0, self._repeats - 1)
        self.due = self._earliest if self._repeats else now + _REFRESH_S
        return True
