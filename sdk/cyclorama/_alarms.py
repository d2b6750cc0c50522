"""Wakes whoever sleeps on world time. However many they are, one timer of the loop looks at the time."""

import asyncio
import heapq
from collections.abc import Callable
from itertools import count

_CLOSE_ENOUGH_S, _LONGEST_NAP_S, _SLACK = 0.001, 0.1, 1024


class Alarms:
    """It counts the time that passes, so loading a world from an earlier time stalls nobody."""

    def __init__(self, seconds: Callable[[], float], rate: Callable[[], float]) -> None:
        self._seconds, self._rate = seconds, rate
        self._passed = self._last = 0.0
        self._heap: list[tuple[float, int, asyncio.Future[None]]] = []
        self._order, self._tidy_at = count(), _SLACK
        self._timer: asyncio.TimerHandle | None = None

    async def sleep(self, seconds: float) -> None:
        self._ring()
        woken = asyncio.get_running_loop().create_future()
        heapq.heappush(self._heap, (self._passed + max(0, seconds), next(self._order), woken))
        if len(self._heap) > self._tidy_at:
            self._heap = sorted(each for each in self._heap if not each[2].cancelled())
            self._tidy_at = 2 * len(self._heap) + _SLACK
        self._wind()
        await woken

    def _ring(self) -> None:
        now, heap = self._seconds(), self._heap
        self._passed, self._last = self._passed + max(0.0, now - self._last) if heap else 0.0, now
        while heap and (
            heap[0][2].cancelled() or (self._rate() and heap[0][0] < self._passed + _CLOSE_ENOUGH_S)
        ):
            if not (woken := heapq.heappop(heap)[2]).cancelled():
                woken.set_result(None)

    def _wind(self) -> None:
        """World time may jump or change its rate meanwhile, so no nap is long."""
        if self._timer:
            self._timer.cancel()
        if self._heap:
            rate, left = self._rate(), self._heap[0][0] - self._passed
            nap = min(left / rate, _LONGEST_NAP_S) if rate else _LONGEST_NAP_S / 4
            self._timer = asyncio.get_running_loop().call_later(nap, self._look)

    def _look(self) -> None:
        self._ring()
        self._wind()
