"""Runs an author's handlers. One that raises is reported, and the rest go on."""

import asyncio
import inspect
import logging
import time
from collections import Counter
from collections.abc import Callable
from typing import Any

log = logging.getLogger("cyclorama")


class Tasks:
    def __init__(self) -> None:
        self._running: set[asyncio.Task[None]] = set()
        self._waiting_to_start: list[tuple[Callable[..., object], tuple[Any, ...]]] | None = []
        self._failures: Counter[Callable[..., object]] = Counter()

    def call(self, handler: Callable[..., object], *arguments: object) -> None:
        """Start a handler: now, or as soon as the world runs."""
        if self._waiting_to_start is not None:
            self._waiting_to_start.append((handler, arguments))
            return
        task = asyncio.create_task(self._guarded(handler, *arguments))
        self._running.add(task)
        task.add_done_callback(self._running.discard)

    def repeat(self, interval_s: float, handler: Callable[[float], object]) -> None:
        async def keep_calling() -> None:
            start = due = time.monotonic()
            while True:
                await self._guarded(handler, time.monotonic() - start)
                due = max(due + interval_s, time.monotonic())  # calls that were missed are not made up
                await asyncio.sleep(due - time.monotonic())

        self.call(keep_calling)

    async def _guarded(self, handler: Callable[..., object], *arguments: object) -> None:
        try:
            if inspect.isawaitable(result := handler(*arguments)):
                await result
        except Exception:
            self._failures[handler] += 1
            if self._failures[handler].bit_count() == 1:  # a timer would otherwise flood the log
                name = getattr(handler, "__name__", handler)
                log.exception("the handler %s failed (%d times so far)", name, self._failures[handler])

    async def run(self) -> None:
        waiting, self._waiting_to_start = self._waiting_to_start or [], None
        for handler, arguments in waiting:
            self.call(handler, *arguments)
        try:
            await asyncio.Future()
        finally:
            self._waiting_to_start = []
            for task in self._running:
                task.cancel()
