"""Limits in time: how many messages may pass, and which have only just passed."""

import math
import time
from collections import OrderedDict
from collections.abc import Callable, Hashable

_REMEMBERED_S = 5.0


class Allowance:
    """So many a second, of which a second's worth may come at once."""

    def __init__(self, rate: float, now: Callable[[], float] = time.monotonic) -> None:
        self.refused = 0
        self._rate, self._now = rate, now
        self._left, self._counted, self._ran_out = rate, now(), -math.inf

    def take(self) -> bool:
        now = self._now()
        self._left, self._counted = min(self._rate, self._left + (now - self._counted) * self._rate), now
        if self._left < 1:
            self.refused, self._ran_out = self.refused + 1, now
            return False
        self._left -= 1
        return True

    def faults(self, table: str) -> list[str]:
        if self._now() - self._ran_out > _REMEMBERED_S:
            return []
        return [f"[{table}] has over {self._rate:g} messages a second, and drops some; see its `rate`"]


class Recent:
    """A set whose members lapse."""

    def __init__(self, seconds: float, now: Callable[[], float] = time.monotonic) -> None:
        self._seconds, self._now = seconds, now
        self._ends: OrderedDict[Hashable, float] = OrderedDict()

    def add(self, key: Hashable) -> None:
        now, ends = self._now(), self._ends
        ends[key] = now + self._seconds
        ends.move_to_end(key)
        while ends and next(iter(ends.values())) <= now:
            ends.popitem(last=False)

    def __contains__(self, key: Hashable) -> bool:
        return self._now() < self._ends.get(key, -math.inf)
