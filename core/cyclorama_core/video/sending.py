"""Sends one live source's pictures, while anybody wants them. A picture that has to wait is dropped."""

import asyncio
import math
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from cyclorama_core.bus.connection import Bus
from cyclorama_core.clock import NS, SiteClock
from cyclorama_proto import subjects
from cyclorama_proto.errors import Refusal
from cyclorama_proto.site import Site
from cyclorama_proto.video import TEST_CARD, VideoPicture, VideosWanted

REPEAT_S, WANTED_S = 0.5, 5.0
_BACKLOG_BYTES = 2_000_000
_RATE_OVER_S, _MOST_NAMES = 2, 1000


def check_feedable(source: str, site: Site) -> None:
    if source == TEST_CARD or source in site.videos:
        raise Refusal(f"the site has a video {source!r} of its own; choose another name", "conflict")


class Demand:
    """Which sources have been asked for of late."""

    def __init__(self, clock: SiteClock) -> None:
        self.on_new: list[Callable[[], None]] = []
        self._clock, self._asked = clock, dict[str, int]()

    async def listen(self, bus: Bus) -> None:
        await bus.listen(subjects.VIDEOS_WANTED, self._hear)

    def _hear(self, wanted: VideosWanted) -> None:
        kept = {source: self._asked[source] for source in self.sources()}
        self._asked = kept | dict.fromkeys(wanted.sources[:_MOST_NAMES], self._clock.local())
        for listener in self.on_new if len(self._asked) > len(kept) else ():
            listener()

    def __contains__(self, source: str) -> bool:
        return self._clock.local() - self._asked.get(source, -math.inf) < WANTED_S * NS

    def sources(self) -> list[str]:
        return [source for source in self._asked if source in self]


class Sender:
    def __init__(self, source: str, demand: Demand, clock: SiteClock) -> None:
        self.last: VideoPicture | None = None
        self._source, self._demand, self._clock = source, demand, clock
        self._offered: Callable[[], VideoPicture] | None = None
        self._news, self._count, self._sent = asyncio.Event(), 0, deque[int](maxlen=1000)
        self._withdrawals = 0

    def offer(self, encode: Callable[[], VideoPicture]) -> None:
        """`encode` is called in a thread, unless a newer picture comes first, or nobody wants it."""
        self._offered = encode
        self._news.set()

    def withdraw(self) -> None:
        """Stop repeating the last picture. The screens then go to the placeholder."""
        self.last = self._offered = None
        self._withdrawals += 1

    async def run(self, bus: Bus) -> None:
        self._demand.on_new.append(self._news.set)
        try:
            while True:
                self._news.clear()
                if self._source in self._demand and bus.client.pending_data_size < _BACKLOG_BYTES:
                    await self._send(bus)
                with suppress(TimeoutError):
                    async with asyncio.timeout(REPEAT_S):
                        await self._news.wait()
        finally:
            self._demand.on_new.remove(self._news.set)

    async def _send(self, bus: Bus) -> None:
        if encode := self._offered:
            self._offered, withdrawals = None, self._withdrawals
            picture = await asyncio.to_thread(encode)
            if withdrawals != self._withdrawals:
                return
            self.last, self._count = picture, self._count + 1
            picture.count = self._count
            self._sent.append(self._clock.local())
        if self.last:
            bus.post(subjects.VIDEO, self.last, self._source)

    def status(self) -> dict[str, Any]:
        since = self._clock.local() - _RATE_OVER_S * NS
        size = [self.last.width, self.last.height] if self.last else None
        return {"rate": sum(sent > since for sent in self._sent) / _RATE_OVER_S, "resolution": size}
