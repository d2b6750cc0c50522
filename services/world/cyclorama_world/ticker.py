"""Gives the behaviours their signals and their ticks, and commits what they ask for."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable
from contextlib import suppress

from cyclorama_core.attempts import persist, sift
from cyclorama_core.service.cancelling import heed_cancellation
from cyclorama_proto.edits import Edit
from cyclorama_proto.scene import Signal
from cyclorama_world.authority import Authority
from cyclorama_world.engine import Engine, Request

_TICK_S, _SIGNALS_AT_ONCE = 1 / 30, 200


class Ticker:
    """It sleeps while no behaviour needs it."""

    def __init__(
        self, engine: Engine, authority: Authority, commit: Callable[[Edit], Awaitable[None]]
    ) -> None:
        self._engine, self._authority, self._commit = engine, authority, commit
        self._signals: deque[Signal] = deque()
        self._work = asyncio.Event()

    def hear(self, signal: Signal) -> None:
        self._signals.append(signal)
        self._work.set()

    def wake(self) -> None:
        self._work.set()

    async def run(self) -> None:
        engine, loop = self._engine, asyncio.get_running_loop()
        due = loop.time()
        while True:
            heed_cancellation()
            self._work.clear()
            self._authority.now()
            for _ in range(min(len(self._signals), _SIGNALS_AT_ONCE)):
                engine.hear(self._signals.popleft())
                if engine.requests:  # the next signal must find these made
                    break
            if loop.time() >= due:
                due = max(due + _TICK_S, loop.time() + _TICK_S / 2)
                engine.finish_motors()
                engine.tick()
            while engine.requests:
                requests, engine.requests = engine.requests, []
                await sift(requests, self._grant, engine.refused)
            if self._signals:
                await asyncio.sleep(0)
                continue
            with suppress(TimeoutError):
                async with asyncio.timeout(None if engine.is_idle else max(0.001, due - loop.time())):
                    await self._work.wait()

    async def _grant(self, requests: list[Request]) -> None:
        """As one edit, so that a hundred doors open in the same frame."""
        edit = Edit([change for request in requests for change in request.changes])
        await persist(lambda: self._commit(edit))
