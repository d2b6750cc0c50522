"""An event loop whose clock jumps to the next timer instead of waiting for it."""

import asyncio
import selectors
from collections.abc import Callable
from typing import Any


class _Impatient(selectors.SelectSelector):
    seconds = 1000.0

    def select(self, timeout: float | None = None) -> list[Any]:
        if timeout is None:
            raise RuntimeError("the simulation is waiting for something that can never happen")
        self.seconds += timeout
        return []


class VirtualLoop(asyncio.SelectorEventLoop):
    def __init__(self) -> None:
        self._virtual = _Impatient()
        super().__init__(self._virtual)

    def time(self) -> float:
        return self._virtual.seconds

    def nanoseconds(self) -> int:
        return round(self._virtual.seconds * 1e9)

    def run_in_executor(self, executor: Any, func: Callable[..., Any], *args: Any) -> asyncio.Future[Any]:  # type: ignore[override]
        """At once, since a thread would take an unknown amount of virtual time."""
        result = self.create_future()
        try:
            result.set_result(func(*args))
        except Exception as error:
            result.set_exception(error)
        return result
