"""A recording that a script makes."""

import asyncio
import logging
from collections.abc import Generator
from typing import Any, Self

from cyclorama._recorder_link import Order, RecorderLink
from cyclorama._session import Pending, Session
from cyclorama_proto.errors import Refusal

log = logging.getLogger("cyclorama")


class Recording:
    """Use it in `async with`; or await it, which waits for its first frame, and `stop` it later."""

    def __init__(self, session: Session, link: RecorderLink, order: Order, required: bool) -> None:
        self.name: str | None = None
        """What the recorder calls it, once it has begun. If the name was taken, it has a number added."""
        self.fault: Refusal | None = None
        """Why it did not begin."""
        self._session, self._link, self._order, self._required = session, link, order, required
        self._begun, self._ended = asyncio.Event(), asyncio.Event()
        link.later(self._begin)

    def __repr__(self) -> str:
        return f"<Recording {self.name or self._order['name']!r}>"

    def __await__(self) -> Generator[Any, None, Self]:
        return Pending(self._session, self._until_begun).__await__()

    def wait(self) -> Self:
        """Like awaiting it, at a plain prompt."""
        return Pending(self._session, self._until_begun).wait()

    async def __aenter__(self) -> Self:
        try:
            return await self
        except asyncio.CancelledError:
            self.stop()
            raise

    async def __aexit__(self, *_: object) -> None:
        stopped = self.stop()
        if self._session.lab:
            await stopped

    def stop(self) -> Pending[None]:
        """Every marker so far goes in first. Await this to wait until the file is finished."""

        async def until_ended() -> None:
            await self._ended.wait()

        self._link.later(self._end)
        return Pending(self._session, until_ended)

    async def _until_begun(self) -> Self:
        await self._begun.wait()
        if self.fault and self._required:
            raise self.fault
        return self

    async def _begin(self) -> None:
        try:
            self.name = await self._link.start(self._order)
        except Refusal as refusal:
            self.fault = refusal
            log.warning("%s has not begun: %s", self._order["name"] or "a recording", refusal)
        self._begun.set()

    async def _end(self) -> None:
        try:
            await self._link.stop(self._order)
        except Refusal as refusal:
            log.warning("cannot stop the recording %s: %s", self.name, refusal)
        self._ended.set()
