"""Switches the room between the live world and the replay. Without a replay, it only listens."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import Any

from cyclorama_core.assets.library import AssetLibrary
from cyclorama_core.clock import NS
from cyclorama_core.recording.replay_link import ReplayLink
from cyclorama_core.scene.store import Scene
from cyclorama_core.service.lifecycle import Lab
from cyclorama_core.video.tuning import BusTuner
from cyclorama_participant.replay.showing import Showing
from cyclorama_proto import subjects
from cyclorama_proto.control import Command
from cyclorama_proto.errors import Refusal, checked
from cyclorama_proto.replay import RoomOrder
from cyclorama_proto.viewpoint import Viewpoint

_HEAD_START_NS = NS // 4
"""For the walls to get the replay's scene, so that they all switch in one frame."""
_SILENCE_NS = NS * 35 // 100
_PATIENCE_S = 2.0


class RoomReplay:
    def __init__(self, lab: Lab, live: Scene, assets: AssetLibrary) -> None:
        self.order = RoomOrder()
        self.showing: Showing | None = None
        """It changes only as a frame begins."""
        self.on_switch: list[Callable[[Showing | None], None]] = []
        self._lab, self._live, self._assets, self._link = lab, live, assets, ReplayLink(lab, assets)
        self._wanted: Showing | None = None
        self._is_on, self._heard, self._due = asyncio.Event(), 0, 0

    @property
    def place(self) -> tuple[str, int] | None:
        """For `FramePoses.replay`."""
        if self.showing:
            return self.showing.scene.id, self.showing.scene.revision
        return ("", 0) if self._wanted else None

    def begin_frame(self) -> Showing | None:
        if self._wanted is not self.showing:
            self._switch(self._wanted)
        if self.showing:
            self.showing.site = self._lab.site  # an eye separation changes without a restart
            self.showing.follower.hold()
        return self.showing

    def end_frame(self) -> None:
        if self.showing:
            self.showing.follower.release()

    def _switch(self, wanted: Showing | None) -> None:
        is_ready = wanted and wanted.follower.has_frame and self._lab.clock.now() >= self._due
        if (showing := wanted if is_ready else None) is not self.showing:
            if self.showing:
                self.showing.follower.close()
            self.showing = showing
            for listener in self.on_switch:
                listener(showing)

    async def run(self) -> None:
        await self._lab.bus.listen(subjects.ROOM, self._obey)
        try:
            while await self._is_on.wait():
                await asyncio.sleep(0.05)
                if self._lab.clock.now() - self._heard > _SILENCE_NS:
                    self._obey(self.order if await self._is_still_ordered() else RoomOrder())
        finally:
            self._link.close()

    async def _is_still_ordered(self) -> bool:
        """Silence may mean that the recorder is only busy. Of one that has died, the broker tells at once."""
        status = await self._ask_player(Command("status"))
        return bool(status and status["room"])

    @asynccontextmanager
    async def leaving_on_failure(self) -> AsyncIterator[None]:
        """A file that cannot be drawn must not bring the participant down again each time it restarts."""
        try:
            yield
        except Exception:
            if self.showing:
                await self._ask_player(Command("control", {"controls": {"room": False}}))
            raise

    async def _ask_player(self, order: Command) -> Any:
        with suppress(Refusal):
            return (await self._lab.bus.ask(subjects.RECORDER_COMMAND, order, "player", _PATIENCE_S)).result
        return None

    def _obey(self, order: RoomOrder) -> None:
        if order.viewpoint != self.order.viewpoint:
            checked(Viewpoint.model_validate, order.viewpoint or {})  # here, where a refusal stops no frame
        self.order, self._heard = order, self._lab.clock.now()
        if order.is_on and not self._wanted:
            self._wanted = Showing(self._lab.site, self._live, self._assets)
            self._wanted.sight.stage.videos.tuner = BusTuner(self._lab, is_recorded=True)
            self._due = self._heard + _HEAD_START_NS
            self._link.open(partial(self._wanted.follower.run, frames=subjects.REPLAY_FRAMES))
            self._is_on.set()
        elif self._wanted and not order.is_on:
            self._wanted = None
            self._link.close()
            self._is_on.clear()
