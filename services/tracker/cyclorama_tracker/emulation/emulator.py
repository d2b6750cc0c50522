"""The interface of an emulator, and the faults that all of them can add."""

import asyncio
import socket
import time
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from ipaddress import IPv4Address
from itertools import count
from random import Random
from typing import Annotated, Any, ClassVar, Self

import tomli_w
from pydantic import Field

from cyclorama_proto.errors import SetupError
from cyclorama_proto.values import Number, Settings
from cyclorama_tracker.emulation.performer import Moment, Performer

LOOPBACK = "127.0.0.1"
_Share = Annotated[Number, Field(ge=0, le=1)]


async def beats(rate: float) -> AsyncIterator[tuple[int, float]]:
    """Each frame's number and seconds from the start, when it is due. Late frames are not made up for."""
    start = due = time.monotonic()
    for number in count():
        yield number, time.monotonic() - start
        due = max(due + 1 / rate, time.monotonic())
        await asyncio.sleep(due - time.monotonic())


class EmulatorOptions(Settings):
    """A subclass can add keys, which are given as `--set key=value`."""

    host: str = LOOPBACK
    """Where a sender sends to, or a server listens."""
    port: Annotated[int, Field(ge=0, le=65535)] | None = None
    """The default is the device's usual port. With 0, a server takes any free one."""
    rate: Annotated[Number, Field(ge=1, le=2000)] | None = None
    bodies: Annotated[int, Field(ge=2, le=256)] = 2
    noise: Annotated[Number, Field(ge=0, le=1)] = 0.0
    """The standard deviation of each coordinate, in metres. Rotations shake to match."""
    loss: _Share = 0.0
    garbage: _Share = 0.0
    controls: bool = False
    """Work the buttons and the stick."""
    askew: bool = False
    """The tracker is not aligned to the room, and the wand's sensor is behind its tip."""
    seed: int = 0


class Emulator(ABC):
    """Registered under the entry point group `cyclorama.emulators`, by the name of its driver."""

    options_type: ClassVar[type[EmulatorOptions]] = EmulatorOptions
    usual_port: ClassVar[int] = 0
    usual_rate: ClassVar[float] = 120.0
    has_skeleton: ClassVar[bool] = False
    wears: ClassVar[dict[str, str]] = {}
    """The sensors that a participant would wear, such as `{"head": "body0"}`."""

    def __init__(self, options: Any) -> None:
        self.options = options
        self.port: int = self.usual_port if options.port is None else options.port
        self.rate: float = options.rate or self.usual_rate
        self.performer = Performer(
            options.bodies, self.has_skeleton, options.noise, options.seed, options.askew
        )
        self._random, self._frames = Random(options.seed), 0

    @abstractmethod
    async def open(self, stack: AsyncExitStack) -> None:
        """Open sockets and start answering, leaving on `stack` whatever closes them."""

    @abstractmethod
    def emit(self, moment: Moment) -> None:
        """Send one frame, passing its bytes through `damaged`."""

    @abstractmethod
    def device_settings(self) -> dict[str, Any]:
        """The keys of a `[devices...]` table that reads this emulator, apart from `driver`."""

    def introduction(self, driver: str) -> str:
        """The lines of a site file that read it, once it is open."""
        device = {"driver": driver, **self.device_settings()}
        if device.get("host") == "0.0.0.0":  # an address to listen on, but not to call
            device["host"] = LOOPBACK
        site: dict[str, Any] = {"devices": {driver: device}}
        if self.wears:
            site["participants"] = {"main": {part: f"{driver}.{name}" for part, name in self.wears.items()}}
        lines = [f"# Emulating {driver} at {self.rate:g} Hz, until Ctrl-C."]
        if own := [key for key in self.options_type.model_fields if key not in EmulatorOptions.model_fields]:
            lines.append(f"# Its own options, for --set KEY=VALUE: {', '.join(own)}.")
        return "\n".join([*lines, "# In the site file:", tomli_w.dumps(site)])

    def damaged(self, message: bytes) -> list[bytes]:
        """What to send in place of a message: itself, nothing, or itself after some garbage."""
        random = self._random
        sent = [] if random.random() < self.options.loss else [message]
        if message and random.random() < self.options.garbage:
            cut_off = message[: random.randrange(len(message))]
            sent.insert(0, random.choice([cut_off, random.randbytes(random.randint(1, 64))]))
        return sent

    @asynccontextmanager
    async def opened(self) -> AsyncIterator[Self]:
        async with AsyncExitStack() as stack:
            try:
                await self.open(stack)
            except OSError as error:
                where = f"{self.options.host}:{self.port}"
                raise SetupError(f"cannot emulate at {where}: {error.strerror or error}") from None
            yield self

    def step(self, seconds: float | None = None) -> Moment:
        """Send the next frame, and return what was in it."""
        seconds = self._frames / self.rate if seconds is None else seconds
        if self.options.controls:
            self.performer.work_the_controls(seconds)
        self.emit(moment := self.performer.at(self._frames, seconds))
        self._frames += 1
        return moment

    async def perform(self) -> None:
        """Send frames until cancelled."""
        async for _, seconds in beats(self.rate):
            self.step(seconds)


class UdpEmulator(Emulator):
    """A device that sends datagrams to `host` and `port` without being asked."""

    async def open(self, stack: AsyncExitStack) -> None:
        self.address = (socket.gethostbyname(self.options.host), self.port)
        self.socket = stack.enter_context(socket.socket(socket.AF_INET, socket.SOCK_DGRAM))
        self.socket.setblocking(False)

    def send(self, datagram: bytes) -> None:
        for each in self.damaged(datagram):
            try:
                with suppress(BlockingIOError, ConnectionError):
                    self.socket.sendto(each, self.address)
            except OSError as error:
                raise SetupError(
                    f"cannot send to {self.options.host}:{self.port}: {error.strerror}"
                ) from None

    def device_settings(self) -> dict[str, Any]:
        host = self.address[0]
        return {"port": self.port} | ({"multicast": host} if IPv4Address(host).is_multicast else {})
