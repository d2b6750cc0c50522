"""Getting changes made although some are refused, or the one who makes them is away."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TypeVar

from cyclorama_proto.errors import Refusal

T = TypeVar("T")
_AGAIN_S = 0.5


async def sift(
    parts: list[T], attempt: Callable[[list[T]], Awaitable[None]], on_refused: Callable[[T, Refusal], None]
) -> None:
    """Attempt all together and, if that is refused, each half in turn. So only those at fault are lost."""
    try:
        await attempt(parts)
    except Refusal as refusal:
        await asyncio.sleep(0)  # a refusal need not have waited, and there may be thousands
        if len(parts) == 1:
            on_refused(parts[0], refusal)
            return
        for half in filter(None, (parts[: len(parts) // 2], parts[len(parts) // 2 :])):
            await sift(half, attempt, on_refused)


async def persist(attempt: Callable[[], Awaitable[None]]) -> None:
    """Attempt it again for as long as it is refused as unavailable."""
    while True:
        try:
            return await attempt()
        except Refusal as refusal:
            if refusal.reason != "unavailable":
                raise
        await asyncio.sleep(_AGAIN_S)
