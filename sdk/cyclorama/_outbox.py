"""Changes on their way to the world. Until they are confirmed, reads find them here."""

import asyncio
import logging
import secrets
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from itertools import groupby
from typing import Any

from cyclorama_core.assets.store import digest_of
from cyclorama_core.attempts import sift
from cyclorama_core.bus.connection import Bus
from cyclorama_core.scene.replica import Replica
from cyclorama_core.scene.writers import PARTS, covered
from cyclorama_proto import subjects
from cyclorama_proto.edits import Attach, Bind, Change, Edit, Put, Update
from cyclorama_proto.errors import Refusal
from cyclorama_proto.scene import SCRIPT, Asset

log = logging.getLogger("cyclorama")
_Batch = list[Change]


class Alone(_Batch):
    """A batch that is an edit of its own, with an id by which the participant knows its commit."""

    def __init__(self, changes: _Batch, edit: str) -> None:
        super().__init__(changes)
        self.edit = edit
        self.refusal: Refusal | None = None


class Outbox:
    """All that waits goes as one edit. If that is refused, only the batches at fault are lost."""

    def __init__(self, replica: Replica) -> None:
        self.values: dict[str, dict[str, Any]] = {}
        self.sources: dict[tuple[str, str], str | None] = {}
        self.rewired: set[str] = set()
        """Entities whose writers are about to change."""
        self.placed: set[str] = set()
        """Those, and the ones whose placements are about to be set."""
        self._replaced: set[str] = set()
        self.afterwards: dict[object, Callable[[], None]] = {}
        """To be done once all that waits now is confirmed. A later entry replaces an earlier."""
        self.digests: dict[Hashable, str] = {}
        """Of the assets that wait, by what each was made from."""
        self.has_work = asyncio.Event()
        self._replica = replica
        self._waiting: list[_Batch] = []
        self._in_flight: list[_Batch] = []
        self._open: dict[int, _Batch] = {}
        self._current: ContextVar[int] = ContextVar("batch", default=0)
        self._assets: dict[str, bytes] = {}
        self._one_at_a_time = asyncio.Lock()
        self._refusal: Refusal | None = None

    @property
    def in_batch(self) -> bool:
        return self._current.get() in self._open

    def add(self, *changes: Change) -> None:
        if self.in_batch:
            self._open[self._current.get()] += changes
        else:
            self._waiting.append(list(changes))
            self.has_work.set()
        for change in changes:
            self._note(change)

    def add_alone(self, batches: list[Alone]) -> None:
        """Of changes that `collecting` has gathered."""
        self._waiting += batches
        self.has_work.set()

    def add_asset(self, content: bytes, origin: Hashable) -> str:
        self.digests[origin] = digest = digest_of(content)
        self._assets[digest] = content
        return digest

    @contextmanager
    def collecting(self) -> Iterator[_Batch]:
        """Gathers what this task changes, without sending it. Other tasks go on as usual."""
        batch: _Batch = []
        self._open[id(batch)], token = batch, self._current.set(id(batch))
        try:
            yield batch
        finally:
            del self._open[id(batch)]
            self._current.reset(token)

    def take_stock(self) -> None:
        self.values, self.sources = {}, {}
        self.rewired, self.placed, self._replaced = set(), set(), set()
        for batch in [*self._in_flight, *self._waiting, *self._open.values()]:
            for change in batch:
                self._note(change)

    def _note(self, change: Change) -> None:
        if isinstance(change, Put):
            self.values[change.name] = dict(change.values)
            self._replaced.add(change.name)
            self.placed.add(change.name)
        elif isinstance(change, Update):
            self.values.setdefault(change.name, {}).update(change.values)
            if not change.values.keys().isdisjoint(PARTS):
                self.placed.add(change.name)
        elif isinstance(change, (Bind, Attach)):
            self.rewired.add(change.entity)
            self.placed.add(change.entity)
            if isinstance(change, Bind):
                self.sources |= {(change.entity, part): change.source for part in covered(change.attribute)}

    def sets(self, name: str, attribute: str) -> bool:
        """Whether it is about to be given what `values` has for it, or else its default."""
        return name in self._replaced or attribute in self.values.get(name, ())

    async def send(self, bus: Bus, declares: bool = False) -> None:
        async with self._one_at_a_time:
            self._in_flight, self._waiting = self._waiting, []
            assets, afterwards, self._assets, self.afterwards = self._assets, self.afterwards, {}, {}
            self.digests = {}
            self.has_work.clear()
            try:
                for content in assets.values():
                    await bus.insist(subjects.PUT_ASSET, Asset(content), timeout_s=3 + len(content) / 5e6)
                if declares:
                    await self._submit(
                        bus, Edit([c for batch in self._in_flight for c in batch], SCRIPT, True)
                    )
                else:
                    await self._send_in_order(bus)
            finally:
                self._in_flight = []
                self.take_stock()
            for action in afterwards.values():
                try:
                    action()
                except Refusal as refusal:
                    self._refused(refusal)

    async def _send_in_order(self, bus: Bus) -> None:
        for _, run in groupby(self._in_flight, lambda batch: getattr(batch, "edit", "")):
            if not isinstance(alone := (batches := list(run))[0], Alone):
                await sift(batches, partial(self._send_together, bus), lambda _, why: self._refused(why))
                continue
            try:
                await self._submit(bus, Edit(list(alone), id=alone.edit))
            except Refusal as refusal:
                alone.refusal = refusal

    async def _send_together(self, bus: Bus, batches: list[_Batch]) -> None:
        await self._submit(bus, Edit([change for batch in batches for change in batch]))

    async def _submit(self, bus: Bus, edit: Edit) -> None:
        edit.id = edit.id or secrets.token_hex(8)
        accepted = await bus.insist(subjects.EDIT, edit, timeout_s=3 + len(edit.changes) / 5000)
        await self._replica.reach(accepted.revision)

    def _refused(self, refusal: Refusal) -> None:
        log.error("the world refused a change: %s", refusal)
        self._refusal = self._refusal or refusal

    def raise_if_refused(self) -> None:
        refusal, self._refusal = self._refusal, None
        if refusal:
            raise refusal
