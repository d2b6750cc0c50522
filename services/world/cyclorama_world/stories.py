"""Runs the stage in slices between the world's other work, and commits what its agents ask for."""

import asyncio
import math
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from itertools import islice

from msgspec.structs import replace

from cyclorama_core.scene.store import SceneChange
from cyclorama_core.service.cancelling import heed_cancellation
from cyclorama_core.stories.agent import Agent
from cyclorama_core.stories.behaviours import CROSSINGS
from cyclorama_core.stories.describing import describe
from cyclorama_core.stories.outbox import Outbox, Wish
from cyclorama_core.stories.stage import Stage
from cyclorama_proto.agents import AgentOrder, Agents
from cyclorama_proto.edits import Change, Edit
from cyclorama_proto.errors import Refusal
from cyclorama_proto.scene import Signal, WorldTime
from cyclorama_proto.sensors import ButtonEvent
from cyclorama_proto.site import Site
from cyclorama_world.buttons import signals_of
from cyclorama_world.surroundings import WorldSurroundings

_LOOK_S, _SETTLE_S = 1 / 30, 1.0
_STORE_S, _STORED_AT_ONCE = 0.05, 50
"""Every replica applies what is stored, so agents that only think take turns."""


class Stories:
    def __init__(
        self,
        site: Site,
        world: WorldSurroundings,
        now: Callable[[], WorldTime],
        commit: Callable[[Callable[[], Edit]], Awaitable[None]],
        announce: Callable[[Signal], None],
    ) -> None:
        """`commit` asks for its edit only when nothing else can come between."""
        self.stage = Stage(world)
        self._site, self._world, self._now, self._commit, self._announce = site, world, now, commit, announce
        self._work, self._store_at = asyncio.Event(), 0.0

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
            await self._hand_in(loop.time())
            rate, free = self._now().rate, stage.seconds_free()
            if stage.mail.waiting or stage.company.chores:
                await asyncio.sleep(0)
                continue
            waits = [free / rate if rate else math.inf]
            waits += [look_at - loop.time()] if stage.company.watchful else []
            waits += [self._store_at - loop.time()] if stage.mail.touched else []
            with suppress(TimeoutError):
                async with asyncio.timeout(max(0.001, min(waits)) if min(waits) < math.inf else None):
                    await self._work.wait()

    async def _hand_in(self, now: float) -> None:
        stage, outbox = self.stage, self.stage.outbox
        is_due = bool(stage.mail.touched) and now >= self._store_at
        chores, stage.company.chores = stage.company.chores, {}
        if not (is_due or chores or len(outbox)):
            return
        if is_due:
            self._store_at = now + _STORE_S
        others = _STORED_AT_ONCE if is_due or len(stage.mail.touched) <= _STORED_AT_ONCE else 0
        for chore in chores.values():
            with suppress(Refusal):  # its entity has gone meanwhile
                await self._insist(partial(Edit, [chore]))
        await self._grant(outbox.wishes, list(outbox.authors), others)
        stage.outbox = Outbox(stage.scene)
        for signal in outbox.signals:
            self._announce(replace(signal, revision=stage.scene.revision))
        for name, signals in outbox.coming.items():
            for each in signals:
                stage.hear(name, *each)

    async def _grant(self, wishes: list[Wish], authors: list[Agent], others: int) -> None:
        """As one edit. If that is refused, only the wishes at fault are lost."""
        try:
            await self._store(wishes, authors, others)
        except Refusal as refusal:
            await asyncio.sleep(0)  # a refusal never waits, and there may be thousands
            if len(wishes) > 1:
                await self._grant(wishes[: len(wishes) // 2], [], 0)
                await self._grant(wishes[len(wishes) // 2 :], [], 0)
            elif wishes:
                self.stage.mail.blame(wishes[0].agent, wishes[0].place, refusal)
            for agent in dict.fromkeys([*authors, *islice(self.stage.mail.touched, others)]):
                await self._store_alone(agent)

    async def _store_alone(self, agent: Agent) -> None:
        try:
            await self._store([], [agent], 0)
        except Refusal as refusal:
            self.stage.mail.touched.pop(agent, None)
            self.stage.mail.blame(agent, agent.kind.place, Refusal(f"its state cannot be stored: {refusal}"))

    async def _store(self, wishes: list[Wish], authors: list[Agent], others: int) -> None:
        stored: list[Agent] = []

        def gather() -> Edit:
            self._take_back(stored)
            updates = self.stage.to_store(authors, others)
            stored[:] = [agent for agent, _ in updates]
            changes: list[Change] = [update for _, update in updates]
            return Edit(changes + [wish.change for wish in wishes if not wish.agent.has_left])

        try:
            await self._insist(gather)
        except BaseException:
            self._take_back(stored)
            raise

    def _take_back(self, agents: list[Agent]) -> None:
        self.stage.mail.touched.update(dict.fromkeys(each for each in agents if not each.has_left))

    async def _insist(self, gather: Callable[[], Edit]) -> None:
        while True:
            try:
                return await self._commit(gather)
            except Refusal as refusal:
                if refusal.reason != "unavailable":
                    raise
            await asyncio.sleep(0.5)

    async def settle(self) -> None:
        """Store every agent now, if the log can take it."""
        if agents := list(self.stage.mail.touched):
            with suppress(Refusal, TimeoutError):
                await asyncio.wait_for(self._store([], agents, 0), _SETTLE_S + len(agents) / 2000)

    async def describe(self, order: AgentOrder) -> Agents:
        self._now()
        return describe(self.stage, order)
