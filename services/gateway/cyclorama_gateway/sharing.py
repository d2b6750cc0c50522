"""Lets many clients share one request to the participant, so that they cannot flood its loop."""

import asyncio
from collections.abc import Awaitable, Callable, Hashable
from typing import Any, TypeVar

T = TypeVar("T")
_GAP_S = 0.01


class SharedRequests:
    """Callers only ever share a request that starts after they called, so no answer is stale."""

    def __init__(self) -> None:
        self._next: dict[Hashable, asyncio.Task[Any]] = {}
        self._turns: dict[Hashable, asyncio.Task[None]] = {}

    async def get(self, key: Hashable, fetch: Callable[[], Awaitable[T]]) -> T:
        if key not in self._next:
            self._next[key] = task = asyncio.create_task(self._fetch(key, fetch, self._turns.get(key)))
            self._turns[key] = asyncio.create_task(self._rest_after(key, task))
        result: T = await asyncio.shield(self._next[key])
        return result

    async def _fetch(
        self, key: Hashable, fetch: Callable[[], Awaitable[T]], before: Awaitable[None] | None
    ) -> T:
        if before:
            await before
        del self._next[key]
        return await fetch()

    async def _rest_after(self, key: Hashable, task: asyncio.Task[Any]) -> None:
        await asyncio.gather(task, return_exceptions=True)
        await asyncio.sleep(_GAP_S)
        if self._turns[key] is asyncio.current_task():
            del self._turns[key]
