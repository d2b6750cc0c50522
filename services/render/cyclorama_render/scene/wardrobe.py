"""Makes each guise that is in use into rows of items, once all that it needs has been loaded."""

import time
from collections import defaultdict, deque
from collections.abc import Hashable
from typing import Protocol

import numpy as np

from cyclorama_core.models.model import P
from cyclorama_core.scene.interned import Interned
from cyclorama_proto.screens import Quality
from cyclorama_render.scene.guises import Casting, Guise, Picture, Source
from cyclorama_render.scene.shelf import Shelf
from cyclorama_render.scene.styles import Body, Call, calls_for
from cyclorama_render.scene.tables import BLENDED, CENTRED, UNMOVED, Tables
from cyclorama_render.scene.wearers import Costume

PROGRAMS = object()
"""What a guise waits for while its shaders are compiled."""
_UNMOVED = np.eye(4)[:3].ravel()
_BUDGET_S = 0.004
"""Of each frame, for making guises."""


class Calls(Protocol):
    def acquire(self, call: Call) -> int: ...
    def release(self, number: int) -> None: ...
    def is_compiled(self, number: int) -> bool: ...


class Wardrobe:
    def __init__(
        self,
        tables: Tables,
        bodies: Shelf[Source, Body | None],
        pictures: Shelf[Picture, int],
        costumes: Shelf[Casting, Costume | None],
        calls: Calls,
        quality: Quality,
    ) -> None:
        self.guises, self.pictures = Interned[Guise](), pictures
        self.ready, self._costumes = {0}, costumes
        self._tables, self._bodies, self._calls, self._quality = tables, bodies, calls, quality
        self._calls_of: dict[int, list[int]] = {}
        self._unmade: set[int] = set()
        self._due: deque[int] = deque()
        self._blocked: defaultdict[Hashable, set[int]] = defaultdict(set)
        bodies.on_arrival = pictures.on_arrival = costumes.on_arrival = self.unblock

    def acquire(self, guise: Guise | None) -> int:
        if guise is None:
            return 0
        number = self.guises.acquire(guise)
        if number not in self.ready and number not in self._unmade:
            self._unmade.add(number)
            self._due.append(number)
            self._bodies.hold(guise.source)
            if guise.picture:
                self.pictures.hold(guise.picture)
            if guise.casting:
                self._costumes.hold(guise.casting)
        return number

    def release(self, number: int) -> None:
        if (guise := self.guises.release(number)) is None:
            return
        first, count, _ = self._tables.outfits[number].item()
        self._tables.items.remove(first, count)
        self._tables.outfits[number] = 0
        self.ready.discard(number)
        self._unmade.discard(number)
        for call in self._calls_of.pop(number, ()):
            self._calls.release(call)
        self._bodies.let_go(guise.source)
        if guise.picture:
            self.pictures.let_go(guise.picture)
        if guise.casting:
            self._costumes.let_go(guise.casting)

    def body_of(self, number: int) -> Body | None:
        return self._bodies.ready[self.guises.keys[number].source] if number else None

    def costume_of(self, number: int) -> Costume | None:
        casting = self.guises.keys[number].casting if number else None
        return self._costumes.ready[casting] if casting and self.body_of(number) else None

    def unblock(self, arrived: Hashable) -> None:
        self._due += self._blocked.pop(arrived, ())

    @property
    def loading(self) -> int:
        return len(self._unmade)

    def work(self) -> list[int]:
        """Returns the guises that have become ready."""
        done, deadline = [], time.perf_counter() + _BUDGET_S
        while self._due and time.perf_counter() < deadline:
            if (number := self._due.popleft()) not in self._unmade:
                continue
            if lacking := self._advance(number, self.guises.keys[number]):
                self._blocked[lacking].add(number)
            else:
                self._unmade.remove(number)
                self.ready.add(number)
                done.append(number)
        return done

    def _advance(self, number: int, guise: Guise) -> Hashable:
        """Returns what it must wait for, if anything."""
        if guise.source not in self._bodies.ready:
            return guise.source
        if guise.picture and guise.picture not in self.pictures.ready:
            return guise.picture
        if guise.casting and guise.casting not in self._costumes.ready:
            return guise.casting
        if number not in self._calls_of:
            body = self._bodies.ready[guise.source]
            self._calls_of[number] = self._make(number, guise, body) if body else []
        return None if all(map(self._calls.is_compiled, self._calls_of[number])) else PROGRAMS

    def _make(self, number: int, guise: Guise, body: Body) -> list[int]:
        picture, model = self.pictures.ready[guise.picture] if guise.picture else 0, body.rig.model
        columns = np.zeros((len(body.styles), 3), np.int32)
        for row, style in zip(columns, body.styles, strict=True):
            call, shadow, flags = calls_for(style, guise, body.buffer, picture, self._quality)
            row[:] = self._calls.acquire(call), self._calls.acquire(shadow) if shadow else 0, flags
        parts = model.parts_under(guise.parts)
        items = body.items.take(parts)
        items["call"], items["shadow_call"], items["flags"] = columns[body.style_of[parts]].T
        rest = body.rig.rest[parts]
        items["reach"] = rest["radius"] + np.linalg.norm(rest["centre"], axis=1)
        items["flags"] |= CENTRED * (
            (items["reach"] < 1.3 * rest["radius"]) & (items["flags"] & BLENDED == 0)
        )
        items["flags"] |= UNMOVED * (rest["matrix"] == _UNMOVED).all(axis=1)
        if len(items) > 1:
            alike = model.parts[parts, P.GEOMETRY].astype(np.int64) << 32 | items["call"]
            _, firsts, groups = np.unique(alike, return_index=True, return_inverse=True)
            items["lead"] = np.arange(len(items)) - firsts[groups]
        self._tables.outfits[number] = (self._tables.items.add(items), len(items), body.pose_at[0])
        return [call for call in columns[:, :2].ravel().tolist() if call]
