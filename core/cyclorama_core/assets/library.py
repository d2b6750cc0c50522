"""Gets assets: from the cache, once over the bus, or from a recording. Never in the frame loop."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import Any, Protocol, TypeVar

from cyclorama_core.assets.store import AssetStore, digest_of
from cyclorama_core.bus.connection import Bus
from cyclorama_core.files import cache_folder
from cyclorama_proto import subjects
from cyclorama_proto.errors import Refusal
from cyclorama_proto.scene import ASSET_PART_BYTES, Asset, AssetPart

log = logging.getLogger(__name__)
T = TypeVar("T")
Fetch = Callable[[str, Callable[[bytes], Any], Callable[[Any], None], Callable[[str], None]], None]
"""As `AssetLibrary.request`."""
_CACHE_BYTES = 2_000_000_000
_TRIM_AFTER_BYTES = _CACHE_BYTES // 20
"""Trimming looks at every file in the cache, so it follows only the first asset, and then so many bytes."""
MOST_FETCHED_AT_ONCE = 8
"""Or commits would queue behind a part of every asset, and the parts would be asked for again meanwhile."""


async def fetch_asset(digest: str, ask: Callable[[AssetPart], Awaitable[Asset]]) -> bytes:
    parts: list[bytes] = []
    while not parts or len(parts[-1]) == ASSET_PART_BYTES:
        parts.append((await ask(AssetPart(digest, len(parts) * ASSET_PART_BYTES))).content)
    content = await asyncio.to_thread(b"".join, parts)
    if await asyncio.to_thread(digest_of, content) != digest:
        raise Refusal("the world's data folder holds a damaged copy of it", "unknown")
    return content


class Archive(Protocol):
    """A file that carries its own assets, as a `Recording` does."""

    def asset(self, digest: str) -> bytes:
        """Raises `Refusal` unless it holds content with this very hash."""


class AssetLibrary:
    """An archive may come from anywhere, so it neither fills this machine's cache nor draws on it."""

    def __init__(self, source: Bus | Archive) -> None:
        self.loading: set[asyncio.Task[None]] = set()
        self.lender: Bus | None = None
        """It is asked before the bus is. A replay lends what the live world lacks."""
        self._source = source
        self._cache = AssetStore(cache_folder("assets"))
        self._fetching: dict[str, asyncio.Task[bytes]] = {}
        self._own: dict[str, bytes] = {}
        self._turn, self._untrimmed = asyncio.Semaphore(MOST_FETCHED_AT_ONCE), _TRIM_AFTER_BYTES

    def add(self, content: bytes) -> str:
        """An asset that only this process knows. Returns its id."""
        self._own[digest := digest_of(content)] = content
        return digest

    def request(
        self,
        digest: str,
        decode: Callable[[bytes], T],
        deliver: Callable[[T], None],
        if_refused: Callable[[str], None],
    ) -> None:
        """Calls `decode` in a thread, and then `deliver` from the event loop."""
        if digest not in self._fetching:
            self._fetching[digest] = asyncio.create_task(self._content(digest))
            self._fetching[digest].add_done_callback(lambda _: self._fetching.pop(digest))
        content = self._fetching[digest]

        async def load() -> None:
            try:
                deliver(await asyncio.to_thread(decode, await content))
            except (Refusal, OSError) as error:
                log.warning("asset %s cannot be used: %s", digest[:12], error)
                if_refused(str(error))
            finally:
                self.loading.discard(task)

        self.loading.add(task := asyncio.create_task(load()))

    async def settle(self) -> None:
        """Returns when nothing is on its way, including what deliveries have asked for."""
        while self.loading:
            await asyncio.wait(self.loading)

    def close(self) -> None:
        for task in self.loading:
            task.cancel()

    async def _content(self, digest: str) -> bytes:
        if digest in self._own:
            return self._own[digest]
        if not isinstance(self._source, Bus):
            return await asyncio.to_thread(self._source.asset, digest)
        content = await asyncio.to_thread(self._cache.get, digest)
        if content is None:
            async with self._turn:
                content = await self._fetch(digest, self._source)
            self._untrimmed += len(content)
            if is_due := self._untrimmed >= _TRIM_AFTER_BYTES:
                self._untrimmed = 0
            await asyncio.to_thread(self._keep, content, is_due)
        return content

    async def _fetch(self, digest: str, bus: Bus) -> bytes:
        if self.lender:
            with suppress(Refusal):
                return await fetch_asset(digest, partial(self.lender.ask, subjects.GET_ASSET))
        return await fetch_asset(digest, partial(bus.insist, subjects.GET_ASSET))

    def _keep(self, content: bytes, and_trim: bool) -> None:
        try:
            self._cache.put(content)
            if and_trim:
                self._cache.trim(_CACHE_BYTES)
        except OSError as error:
            log.warning("cannot cache an asset: %s", error)
