"""A broker inside the process, with just the part of a NATS client that `Bus` uses."""

import asyncio
import re
from collections import deque
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache, partial
from itertools import count
from typing import Any, NamedTuple

from cyclorama_core.bus.broker import Broker


class _Message(NamedTuple):
    subject: str
    data: bytes
    reply: str
    headers: dict[str, str] | None


@dataclass(frozen=True)
class MemoryBroker(Broker):
    address: str = "memory"
    secret: str = ""
    loses: Callable[[str], bool] = lambda subject: False
    """Asked for each delivery."""
    clients: list["_Client"] = field(default_factory=list)
    numbers: "count[int]" = field(default_factory=count)
    delay: float = 0.0
    on_the_way: deque[Callable[[], None]] = field(default_factory=deque)
    links: "MemoryBroker | None" = None
    """What carries the links between sites, at both ends."""

    def border(self, host: str | None = None) -> Broker:
        assert self.links is not None
        return self.links

    def carry(self, loop: asyncio.AbstractEventLoop, delivery: Callable[[], None]) -> None:
        if self.delay:  # timers for one moment have no order, so each takes whatever is first
            self.on_the_way.append(delivery)
            loop.call_later(self.delay, lambda: self.on_the_way.popleft()())
        else:
            loop.call_soon(delivery)

    async def connect(self, name: str, on_reconnect: Callable[[], Awaitable[None]] | None = None) -> Any:
        self.clients.append(client := _Client(self))
        return client


@dataclass(eq=False)
class _Subscription:
    pattern: re.Pattern[str]
    handler: Callable[[_Message], Any]
    client: "_Client"

    async def unsubscribe(self) -> None:
        self.client.subscriptions.remove(self)
        self.client.listeners.cache_clear()


class _Client:
    pending_data_size, is_connected, is_closed = 0, True, False

    def __init__(self, broker: MemoryBroker) -> None:
        self._broker, self._loop = broker, asyncio.get_running_loop()
        self.subscriptions: list[_Subscription] = []
        self.listeners = lru_cache(256)(self._listeners)

    def new_inbox(self) -> str:
        return f"_INBOX.{next(self._broker.numbers)}"

    async def subscribe(self, subject: str, cb: Callable[[_Message], Any]) -> _Subscription:
        pattern = re.compile(re.escape(subject).replace(r"\*", "[^.]+"))
        self.subscriptions.append(_Subscription(pattern, cb, self))
        self.listeners.cache_clear()
        return self.subscriptions[-1]

    def _listeners(self, subject: str) -> list[_Subscription]:
        return [each for each in self.subscriptions if each.pattern.fullmatch(subject)]

    async def publish(self, subject: str, data: bytes, reply: str, headers: dict[str, str] | None) -> None:
        others = [client for client in self._broker.clients if client is not self]
        if not sum(client._offer(_Message(subject, data, reply, headers)) for client in others) and reply:
            self._offer(_Message(reply, b"", "", None))

    def _offer(self, message: _Message) -> bool:
        listeners = self.listeners(message.subject)
        for listener in listeners:
            if not self._broker.loses(message.subject):
                self._broker.carry(self._loop, partial(self._deliver, listener.handler, message))
        return bool(listeners)

    def _deliver(self, handler: Callable[[_Message], Any], message: _Message) -> None:
        with suppress(StopIteration):  # the bus's handlers never suspend
            if not self.is_closed:
                handler(message).send(None)

    async def close(self) -> None:
        self.is_connected, self.is_closed = False, True
        self._broker.clients.remove(self)
