"""Hears a kind of event on the bus while any client subscribes to it, and keeps each client's backlog."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import msgspec
from nats import errors

from cyclorama_core.service.lifecycle import first_of
from cyclorama_gateway.live.protocol import MOST_BACKLOG_BYTES
from cyclorama_gateway.service import GatewayService, Link
from cyclorama_proto.subjects import Topic

_LOOK_S = 0.1


class Backlog:
    """What one client has not been sent yet. It is never thinned: past its limit it is given up whole."""

    def __init__(self) -> None:
        self.due, self.overflowed = asyncio.Event(), asyncio.Event()
        self._events: list[msgspec.Raw] = []
        self._bytes = 0

    def add(self, event: msgspec.Raw) -> None:
        self._bytes += len(event)
        if self._bytes > MOST_BACKLOG_BYTES:
            self.overflowed.set()
            self.due.clear()
        else:
            self._events.append(event)
            self.due.set()

    async def take(self) -> list[msgspec.Raw]:
        while not self.due.is_set():
            await self.due.wait()
        self.due.clear()
        taken, self._events, self._bytes = self._events, [], 0
        return taken


class Channel:
    def __init__(self, link: Link, topic: Topic[Any]) -> None:
        self._link, self._topic = link, topic
        self._backlogs: set[Backlog] = set()
        self._hearing: asyncio.Task[None] | None = None
        self._listening = False

    @contextmanager
    def subscription(self) -> Iterator[Backlog]:
        """The backlog first falls due, perhaps empty, when events are being heard."""
        backlog = Backlog()
        if self._listening:
            backlog.due.set()
        self._hearing = hearing = self._hearing or asyncio.create_task(self._follow_the_lab())
        self._backlogs.add(backlog)
        try:
            yield backlog
        finally:
            self._backlogs.remove(backlog)
            if not self._backlogs:
                hearing.cancel()
                self._hearing, self._listening = None, False

    def hear(self, event: object) -> None:
        encoded = msgspec.Raw(msgspec.json.encode(event))
        for backlog in self._backlogs:
            backlog.add(encoded)

    async def _follow_the_lab(self) -> None:
        """Another world has another scope, and so another service."""
        while True:
            if service := self._link.service:
                await first_of(self._listen(service), self._until_gone(service))
                self._listening = False
            await asyncio.sleep(_LOOK_S)

    async def _listen(self, service: GatewayService) -> None:
        async with service.lab.second_bus() as bus:
            await bus.listen(self._topic, self.hear)
            with suppress(errors.Error):  # a broker that is away is told of the subscription on its return
                await bus.client.flush()
            self._listening = True
            for backlog in self._backlogs:
                backlog.due.set()
            await asyncio.Future()

    async def _until_gone(self, service: GatewayService) -> None:
        while self._link.service is service:
            await asyncio.sleep(_LOOK_S)
