"""Keeps one of the site's sources open while it is wanted, and opens it again when it is lost."""

import asyncio
import threading
from concurrent.futures import Future
from contextlib import closing, suppress
from functools import partial
from typing import Any

from av import VideoFrame

from cyclorama_core.bus.connection import Bus
from cyclorama_core.clock import NS
from cyclorama_core.service.lifecycle import Lab, first_of
from cyclorama_core.video.coding import Encoder
from cyclorama_core.video.sending import Demand, Sender
from cyclorama_proto import subjects
from cyclorama_proto.errors import Refusal
from cyclorama_proto.video import VideoAddress
from cyclorama_video.inputs import pictures_of

_LOOK_S, _FIRST_PAUSE_S, _LONGEST_PAUSE_S = 0.1, 0.5, 4.0
_LARGEST = (1920, 1920)
_STALLED_S = 12


def size_within(width: float, height: float, bounds: tuple[int, int]) -> tuple[int, int]:
    scale = min(1.0, bounds[0] / width, bounds[1] / height)
    return max(1, round(width * scale)), max(1, round(height * scale))


class Reader:
    def __init__(self, name: str, lab: Lab, house: Bus, demand: Demand) -> None:
        """`house` is in the default scope, where the site file's keeper answers."""
        self._house = house
        self._told: str | None = None
        self.name, self._lab, self._demand, self._source = name, lab, demand, lab.site.videos[name]
        self._sender, self._encoder = Sender(name, demand, lab.clock), Encoder()
        self._state, self._trouble, self._heard = "idle", "", 0

    async def run(self, bus: Bus) -> None:
        await first_of(self._sender.run(bus), self._keep_open())

    async def _keep_open(self) -> None:
        pause = _FIRST_PAUSE_S
        while True:
            while self.name not in self._demand:
                self._state = "idle"
                await asyncio.sleep(_LOOK_S)
            self._state = "starting" if self._state == "idle" else self._state
            try:
                await self._read()
            except Refusal as refusal:
                pause = _FIRST_PAUSE_S if self._state == "running" else min(2 * pause, _LONGEST_PAUSE_S)
                self._lose(str(refusal))
                await asyncio.sleep(pause)
            self._sender.withdraw()

    def _lose(self, why: str) -> None:
        self._state, self._trouble = "lost", why
        self._sender.withdraw()

    async def _address(self) -> str | None:
        if not self._source.stream:
            return None
        with suppress(Refusal):  # while the world service is away, it stays as it was
            self._told = (await self._house.ask(subjects.VIDEO_ADDRESS, VideoAddress(self.name))).text
        if self._told is None:
            raise Refusal("the world service, which knows its address, does not answer")
        return self._told

    async def _read(self) -> None:
        """Returns when nobody wants it, and the device has been let go."""
        address, stop, ended = await self._address(), threading.Event(), Future[None]()
        loop = asyncio.get_running_loop()
        # A daemon, and not the loop's executor: a driver that hangs must not keep the process from ending.
        threading.Thread(target=self._work, args=(address, loop, stop, ended), daemon=True).start()
        self._heard = self._lab.clock.local()
        try:
            while not ended.done():
                if self.name not in self._demand:
                    stop.set()
                if self._lab.clock.local() - self._heard > _STALLED_S * NS:
                    self._lose("it gives no pictures")
                await asyncio.sleep(_LOOK_S)
        finally:
            stop.set()
        ended.result()

    def _work(
        self, address: str | None, loop: asyncio.AbstractEventLoop, stop: threading.Event, ended: Future[None]
    ) -> None:
        try:
            with closing(pictures_of(self._source, address)) as pictures:
                for frame, pixel_aspect in pictures:
                    if stop.is_set():
                        break
                    with suppress(RuntimeError):  # the loop has ended
                        loop.call_soon_threadsafe(self._take, frame, pixel_aspect, self._lab.clock.now())
            ended.set_result(None)
        except Refusal as refusal:
            ended.set_exception(refusal)
        except Exception as error:  # its words might hold the address
            ended.set_exception(Refusal(f"reading it has failed with {type(error).__name__}"))

    def _take(self, frame: VideoFrame, pixel_aspect: float, arrived: int) -> None:
        self._state, self._heard = "running", self._lab.clock.local()
        size = size_within(frame.width * pixel_aspect, frame.height, self._source.resolution or _LARGEST)
        captured = max(0, arrived - round(self._source.latency * NS))
        self._sender.offer(partial(self._encoder.encode, frame, captured, size))

    def status(self) -> dict[str, Any]:
        trouble = self._trouble if self._state == "lost" else None
        return {"state": self._state, "trouble": trouble, **self._sender.status()}

    def faults(self) -> list[str]:
        where = self._source.camera or self._source.stream  # the setup has no more of it than its host
        fault = f"no picture from {self._source.kind} {self.name} ({where}): {self._trouble}; trying again"
        return [fault] if self._state == "lost" else []
