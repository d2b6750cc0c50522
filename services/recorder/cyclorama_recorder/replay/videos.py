"""Sends the room the live pictures that a recording holds, as their sources once did."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from msgspec.structs import replace

from cyclorama_core.bus.connection import Bus
from cyclorama_core.clock import SiteClock
from cyclorama_core.service.lifecycle import first_of
from cyclorama_core.video.recorded import Track
from cyclorama_core.video.sending import Demand, Sender
from cyclorama_proto.errors import Refusal
from cyclorama_proto.video import MOST_CHANNELS
from cyclorama_recorder.replay.session import Session

_TURN_S = 1 / 60


class ReplayedVideos:
    def __init__(self, bus: Bus, clock: SiteClock, session: Callable[[], Session | None]) -> None:
        self._bus, self._clock, self._session, self._demand = bus, clock, session, Demand(clock)

    async def run(self) -> None:
        asked, sending = asyncio.Event(), dict[str, asyncio.Task[None]]()
        self._demand.on_new.append(asked.set)
        await self._demand.listen(self._bus)
        try:
            while await asked.wait():
                asked.clear()
                sending = {source: task for source, task in sending.items() if not task.done()}
                for source in set(self._demand.sources()[:MOST_CHANNELS]) - sending.keys():
                    sender = Sender(source, self._demand, self._clock)
                    work = first_of(sender.run(self._bus), self._feed(source, sender))
                    sending[source] = asyncio.create_task(work)
        finally:
            for task in sending.values():
                task.cancel()

    async def _feed(self, source: str, sender: Sender) -> None:
        opened, track, last = None, None, None
        while source in self._demand:
            if (session := self._session()) is not opened:
                opened, track = session, session and Track(session.recording, source)
            picture = None
            if session and track:
                with suppress(Refusal):  # a damaged part of the file shows as the placeholder
                    picture = await asyncio.to_thread(track.at, session.transport.playback.time)
            if picture is None:
                sender.withdraw()
            elif picture is not last:
                sender.offer(partial(replace, picture, captured=self._clock.now()))
            last = picture
            await asyncio.sleep(_TURN_S if picture else 10 * _TURN_S)
