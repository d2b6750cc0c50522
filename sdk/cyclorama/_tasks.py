"""Runs an author's handlers. One that raises is reported, and the rest go on."""

import asyncio
import inspect
import logging
from collections import Counter
from collections.abc import Callable, Coroutine
from functools import lru_cache
from types import FunctionType
from typing import Any

log = logging.getLogger("cyclorama")
Handler = Callable[..., object]


def _wants_an_argument(handler: Handler) -> bool:
    if type(handler) is FunctionType and not vars(handler):  # the usual one, without the slow `signature`
        return bool(handler.__code__.co_argcount or handler.__code__.co_flags & inspect.CO_VARARGS)
    return _takes_by_signature(handler)


@lru_cache(maxsize=1024)
def _takes_by_signature(handler: Handler) -> bool:
    """In a handle's own method, such as `chime.play`, a parameter with a default means something else."""
    try:
        first = next(iter(inspect.signature(handler).parameters.values()), None)
    except ValueError:
        return True
    if first is None or first.kind in (first.KEYWORD_ONLY, first.VAR_KEYWORD):
        return False
    is_ours = inspect.ismethod(handler) and handler.__module__.startswith("cyclorama.")
    return first.default is first.empty or not is_ours


class Tasks:
    def __init__(self) -> None:
        self.on_error: Callable[[Exception], None] = lambda _: None
        self._running: set[asyncio.Task[None]] = set()
        self._waiting_to_start: list[Callable[[], Coroutine[Any, Any, None]]] | None = []
        self._failures: Counter[Handler] = Counter()

    def start(self, work: Callable[[], Coroutine[Any, Any, None]]) -> None:
        """Now, or as soon as the world runs."""
        if self._waiting_to_start is not None:
            self._waiting_to_start.append(work)
            return
        task = self._loop.create_task(work())
        self._running.add(task)
        task.add_done_callback(self._running.discard)

    def call(self, handler: Handler, *argument: object) -> None:
        self.start(lambda: self.guarded(handler, *argument))

    async def guarded(self, handler: Handler, *argument: object) -> None:
        """A handler may be plain or async, and need not take the argument."""
        try:
            if inspect.isawaitable(
                result := handler(*argument) if _wants_an_argument(handler) else handler()
            ):
                await result
        except Exception as error:
            self._failures[handler] += 1
            self.on_error(error)
            if self._failures[handler].bit_count() == 1:  # a timer would otherwise flood the log
                name = getattr(handler, "__name__", handler)
                log.exception("the handler %s failed (%d times so far)", name, self._failures[handler])

    async def run(self) -> None:
        self._loop = asyncio.get_running_loop()  # a test starts things between its steps
        waiting, self._waiting_to_start = self._waiting_to_start or [], None
        for work in waiting:
            self.start(work)
        try:
            await asyncio.Future()
        finally:
            self._waiting_to_start = []
            for task in self._running:
                task.cancel()
