"""Makes each guise that is in use into rows of items, once all that it needs has been loaded."""

import time
from collections import defaultdict, deque
from collections.abc import Hashable
from typing import Protocol

import numpy as np

from cyclorama_core.models.model import P
from cyclorama_core.scene.interned import Interned
from cyclorama_proto.screens import Quality
from cyclorama_render.mixed.faces import face_frames
from cyclorama_render.scene.guises import Casting, Guise, Picture, Source
from cyclorama_render.scene.shelf import Shelf
from cyclorama_render.scene.styles import Body, Call, Style, calls_for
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
            for picture in guise.pictures:
                self.pictures.hold(picture)
            for casting in guise.castings:
                self._costumes.hold(casting)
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
        for picture in guise.pictures:
            self.pictures.let_go(picture)
        for casting in guise.castings:
            self._costumes.let_go(casting)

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
        lacking: list[Hashable] = [each for each in guise.pictures if each not in self.pictures.ready]
        if lacking := lacking + [each for each in guise.castings if each not in self._costumes.ready]:
            return lacking[0]
        if number not in self._calls_of:
            body = self._bodies.ready[guise.source]
            self._calls_of[number] = (
                self._make(number, guise, body) if body and not guise.mixing.overlay else []
            )
        return None if all(map(self._calls.is_compiled, self._calls_of[number])) else PROGRAMS

    def _kinds_of_part(
        self, guise: Guise, body: Body
    ) -> tuple[list[tuple[Style, np.ndarray | None]], np.ndarray]:
        """The body's styles, and one more for each part that shows some of a face; and each part's."""
        kinds: list[tuple[Style, np.ndarray | None]] = [(style, None) for style in body.styles]
        if not (guise.face_of and guise.mixing.face and (costume := self._costumes.ready[guise.face_of])):
            return kinds, body.style_of
        kind_of = body.style_of.copy()
        for part, to_face in face_frames(costume.avatar, costume.rig.model, guise.mixing.face).items():
            kind_of[part] = len(kinds)
            kinds.append((body.styles[body.style_of[part]], to_face))
        return kinds, kind_of

    def _make(self, number: int, guise: Guise, body: Body) -> list[int]:
        model, (kinds, kind_of) = body.rig.model, self._kinds_of_part(guise, body)
        columns = np.zeros((len(kinds), 3), np.int32)
        for row, (style, to_face) in zip(columns, kinds, strict=True):
            call, shadow, flags = calls_for(
                style, guise, body.buffer, self.pictures.ready, self._quality, to_face
            )
            row[:] = self._calls.acquire(call), self._calls.acquire(shadow) if shadow else 0, flags
        parts = model.parts_under(guise.parts)
        items = body.items.take(parts)
        items["call"], items["shadow_call"], items["flags"] = columns[kind_of[parts]].T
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
