"""Commits what agents ask for, and stores their state."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice

from cyclorama_core.attempts import persist, sift
from cyclorama_core.service.cancelling import heed_cancellation
from cyclorama_core.stories.agent import Agent
from cyclorama_core.stories.outbox import Outbox, Wish
from cyclorama_core.stories.stage import Stage
from cyclorama_proto.edits import Change, Edit
from cyclorama_proto.errors import Refusal

Commit = Callable[[Callable[[], Edit | None]], Awaitable[None]]
"""It asks for its edit only when nothing else can come between."""
_STORE_S, _STORED_AT_ONCE = 0.05, 50
"""Every replica applies what is stored, so agents that only think take turns."""
_SETTLE_S = 1.0


class StoryKeeper:
    def __init__(self, stage: Stage, commit: Commit) -> None:
        self._stage, self._commit, self._touched = stage, commit, stage.mail.touched
        self._work = asyncio.Event()

    def wake(self) -> None:
        if self._touched:
            self._work.set()

    async def run(self) -> None:
        """Beside the stage, which so waits for the log only when it has asked for an edit."""
        while True:
            heed_cancellation()
            await self._work.wait()
            self._work.clear()
            try:
                await self._store(others=_STORED_AT_ONCE)
            except Refusal:
                await self._store_singly(list(islice(self._touched, _STORED_AT_ONCE)))
            await asyncio.sleep(_STORE_S)
            self.wake()

    async def settle(self) -> None:
        """Store every agent now, if the log can take it."""
        if agents := [each for each in self._touched if each not in self._stage.outbox.authors]:
            with suppress(Refusal, TimeoutError):
                await asyncio.wait_for(self._store(first=agents), _SETTLE_S + len(agents) / 2000)

    async def do(self, chores: Iterable[Change]) -> None:
        for chore in chores:
            with suppress(Refusal):  # its entity has gone meanwhile
                await persist(partial(self._commit, partial(Edit, [chore])))

    async def grant(self, outbox: Outbox) -> None:
        """As one edit, with its authors' state. If that is refused, only the wishes at fault are lost."""
        others = _STORED_AT_ONCE if len(self._touched) <= _STORED_AT_ONCE else 0
        try:
            await self._store(outbox.wishes, list(outbox.authors), others)
        except Refusal:
            await sift(outbox.wishes, self._store, self._blame)
            await self._store_singly(list(outbox.authors))

    def _blame(self, wish: Wish, refusal: Refusal) -> None:
        self._stage.mail.blame(wish.agent, wish.place, refusal)

    async def _store_singly(self, agents: list[Agent]) -> None:
        for agent in agents:
            try:
                await self._store(first=[agent])
            except Refusal as refusal:
                self._touched.pop(agent, None)
                why = Refusal(f"its state cannot be stored: {refusal}")
                self._stage.mail.blame(agent, agent.kind.place, why)

    async def _store(self, wishes: Sequence[Wish] = (), first: Sequence[Agent] = (), others: int = 0) -> None:
        stored: list[Agent] = []

        def take_back() -> None:
            self._touched.update(dict.fromkeys(each for each in stored if not each.has_left))

        def gather() -> Edit | None:
            take_back()
            updates = self._stage.to_store(first, others)
            stored[:] = [agent for agent, _ in updates]
            changes: list[Change] = [update for _, update in updates]
            changes += [wish.change for wish in wishes if not wish.agent.has_left]
            return Edit(changes) if changes else None

        try:
            await persist(partial(self._commit, gather))
        except BaseException:
            take_back()
            raise
