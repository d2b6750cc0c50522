"""Timers and timelines. They run on world time, so they stop while it is paused."""

import asyncio
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from cyclorama._session import Pending
from cyclorama._signals import H
from cyclorama._tasks import Handler
from cyclorama_proto.errors import Refusal

if TYPE_CHECKING:
    from cyclorama._world import World


class Timer:
    """Calling it calls its function."""

    def __init__(self, world: "World", seconds: float, handler: Handler, repeats: bool) -> None:
        if not seconds > 0:
            raise Refusal(f"the time must be above zero, not {seconds}")
        self._world, self._seconds, self._handler, self._repeats = world, seconds, handler, repeats
        self._cancelled = False
        world._session.run(lambda: world._tasks.start(self._run))

    def __call__(self, *arguments: Any) -> object:
        return self._handler(*arguments)

    def cancel(self) -> None:
        self._cancelled = True

    async def _run(self) -> None:
        session = self._world._session
        due = session.seconds() + self._seconds
        while True:
            await session.sleep(min(due - session.seconds(), self._seconds))
            if self._cancelled:
                return
            await self._world._tasks.guarded(self._handler, session.seconds())
            if not self._repeats:
                return
            due = max(due + self._seconds, session.seconds())  # calls that were missed are not made up


class Timeline:
    """Things to do and cues to give, at set times after it is played."""

    def __init__(self, world: "World") -> None:
        self._world = world
        self._entries: list[tuple[float, Handler]] = []
        self._playing: asyncio.Future[None] | None = None

    def at(self, seconds: float) -> Callable[[H], H]:
        def attach(handler: H) -> H:
            self._entries.append((seconds, handler))
            return handler

        return attach

    def cue(self, seconds: float, name: str) -> None:
        self.at(seconds)(lambda: self._world.cue(name))

    def play(self, start: float = 0.0) -> Pending[None]:
        """From `start`, passing over what is before it. Awaiting waits until it has ended or been stopped."""
        session, ended = self._world._session, asyncio.Event()

        async def perform() -> None:
            self.stop()
            self._playing = playing = asyncio.ensure_future(self._perform(start))
            try:
                await asyncio.wait([playing])
            finally:
                playing.cancel()
                ended.set()

        async def until_ended() -> None:
            await ended.wait()

        session.run(lambda: self._world._tasks.start(perform))
        return Pending(session, until_ended)

    def stop(self) -> None:
        self._world._session.run(lambda: self._playing and self._playing.cancel())

    async def _perform(self, start: float) -> None:
        session = self._world._session
        zero = session.seconds() - start
        for seconds, handler in sorted(self._entries, key=lambda entry: entry[0]):
            if seconds >= start:
                await session.sleep(min(zero + seconds - session.seconds(), seconds - start))
                self._world._tasks.call(handler)
