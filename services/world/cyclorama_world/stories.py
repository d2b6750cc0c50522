"""Runs the stage in slices between the world's other work, and gives it signals and buttons."""

import asyncio
import math
from collections.abc import Callable
from contextlib import suppress

from msgspec.structs import replace

from cyclorama_core.scene.store import SceneChange
from cyclorama_core.service.cancelling import heed_cancellation
from cyclorama_core.service.lifecycle import first_of
from cyclorama_core.stories.behaviours import CROSSINGS
from cyclorama_core.stories.describing import describe
from cyclorama_core.stories.outbox import Outbox
from cyclorama_core.stories.stage import Stage
from cyclorama_proto.agents import AgentOrder, Agents
from cyclorama_proto.scene import Signal, WorldTime
from cyclorama_proto.sensors import ButtonEvent
from cyclorama_proto.site import Site
from cyclorama_world.buttons import signals_of
from cyclorama_world.story_keeper import Commit, StoryKeeper
from cyclorama_world.surroundings import WorldSurroundings

_LOOK_S = 1 / 30


class Stories:
    def __init__(
        self,
        site: Site,
        world: WorldSurroundings,
        now: Callable[[], WorldTime],
        commit: Commit,
        announce: Callable[[Signal], None],
    ) -> None:
        self.stage = Stage(world)
        self._site, self._world, self._now, self._announce = site, world, now, announce
        self._work, self._keeper = asyncio.Event(), StoryKeeper(self.stage, commit)

    def changed(self, change: SceneChange) -> None:
        self.stage.company.changed(change)
        self._wake()

    def _wake(self) -> None:
        if self.stage.agents or self.stage.company.chores:
            self._work.set()

    def hear(self, signal: Signal) -> None:
        is_crossing = signal.name in CROSSINGS and isinstance(signal.value, str)
        self.stage.hear(
            signal.entity, signal.name, signal.value, signal.value if is_crossing else signal.participant
        )
        self._wake()

    def press(self, event: ButtonEvent) -> None:
        if self.stage.agents:
            for signal in signals_of(event, self._site, self.stage.scene.flow):
                self.hear(signal)

    async def run(self) -> None:
        await first_of(self._perform(), self._keeper.run())

    async def _perform(self) -> None:
        stage, loop, look_at = self.stage, asyncio.get_running_loop(), 0.0
        while True:
            heed_cancellation()
            self._work.clear()
            self._now()
            self._world.look_again()
            if loop.time() >= look_at:
                look_at = loop.time() + _LOOK_S
                stage.look_around()
            stage.perform()
            await self._hand_in()
            self._keeper.wake()
            rate, free = self._now().rate, stage.seconds_free()
            if stage.mail.waiting or stage.company.chores:
                await asyncio.sleep(0)
                continue
            waits = [free / rate if rate else math.inf]
            waits += [look_at - loop.time()] if stage.company.watchful else []
            with suppress(TimeoutError):
                async with asyncio.timeout(max(0.001, min(waits)) if min(waits) < math.inf else None):
                    await self._work.wait()

    async def _hand_in(self) -> None:
        stage, outbox = self.stage, self.stage.outbox
        chores, stage.company.chores = stage.company.chores, {}
        await self._keeper.do(chores.values())
        if not len(outbox):
            return
        await self._keeper.grant(outbox)
        stage.outbox = Outbox(stage.scene)
        for signal in outbox.signals:
            self._announce(replace(signal, revision=stage.scene.revision))
        for name, signals in outbox.coming.items():
            for each in signals:
                stage.hear(name, *each)

    async def settle(self) -> None:
        await self._keeper.settle()

    async def describe(self, order: AgentOrder) -> Agents:
        self._now()
        return describe(self.stage, order)
