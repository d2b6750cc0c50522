"""A screen's connection to the replay, which exists only while the room needs one."""

import asyncio
import logging
from collections.abc import Awaitable, Callable

from cyclorama_core.assets.library import AssetLibrary
from cyclorama_core.bus.connection import Bus
from cyclorama_core.service.lifecycle import Lab
from cyclorama_proto.subjects import REPLAY

log = logging.getLogger(__name__)


class ReplayLink:
    def __init__(self, lab: Lab, assets: AssetLibrary) -> None:
        self._lab, self._assets = lab, assets
        self._task: asyncio.Task[None] | None = None

    def open(self, follow: Callable[[Bus], Awaitable[None]]) -> None:
        """Until `close`, `follow` runs in the replay's scope, and the recording lends its assets."""
        self._assets.lender = self._lab.bus.in_world(REPLAY)
        self._task = asyncio.create_task(self._run(follow))

    def close(self) -> None:
        self._assets.lender = None
        if self._task:
            self._task.cancel()

    async def _run(self, follow: Callable[[Bus], Awaitable[None]]) -> None:
        try:
            async with self._lab.second_bus() as bus:
                await follow(bus.in_world(REPLAY))
        except Exception:  # the live world must outlast whatever a file holds
            log.exception("cannot follow the replay")
