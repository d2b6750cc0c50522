"""Other simulators' entities, and the edits that keep the scene up with them. It has no I/O."""

import math
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from cyclorama_core.dis import DIS
from cyclorama_core.scene.store import Scene
from cyclorama_effects.dis.geodesy import Anchor
from cyclorama_effects.dis.pdu import DEACTIVATED, HOUR, EntityState
from cyclorama_effects.dis.reckoning import Course
from cyclorama_proto.dis import FORCES, Dis, Look, type_numbers
from cyclorama_proto.edits import Change, Delete, Put, Send, Update

ROOT = "dis"
_COLORS = {"other": "khaki", "friendly": "royalblue", "opposing": "firebrick", "neutral": "seagreen"}
_OVERTAKEN = 2 * HOUR // 3600
"""A PDU that is older than the last by more than this is from a simulator that has restarted."""
_PLAIN = Look()


class Remote(NamedTuple):
    state: EntityState
    course: Course
    heard: float


def _force(number: int) -> str:
    """After the first four come further friendly, opposing and neutral forces, in turn."""
    return FORCES[(number - 1) % 3 + 1] if 0 < number <= 30 else FORCES[0]


class Remotes:
    def __init__(self, settings: Dis, anchor: Anchor) -> None:
        self.by_name: dict[str, Remote] = {}
        self.counts = Counter[str](taken=0, ignored=0, out_of_range=0, over_limit=0)
        self._settings, self._anchor = settings, anchor
        self._looks = {type_numbers(kind): look for kind, look in settings.looks.items()}
        self._shown: dict[str, tuple[object, ...]] = {}
        """What each entity's look was last worked out from."""

    def take(self, state: EntityState | None, now: float) -> None:
        self.counts[self._take(state, now) if state else "ignored"] += 1

    def _take(self, state: EntityState, now: float) -> str:
        settings, name = self._settings, ".".join(map(str, (ROOT, *state.id)))
        if state.exercise != settings.exercise or state.id[:2] == (settings.site, settings.application):
            return "ignored"
        known = self.by_name.get(name)
        if known and 0 < (known.state.timestamp - state.timestamp) % HOUR < _OVERTAKEN:
            return "ignored"
        if state.appearance & DEACTIVATED:
            self.by_name.pop(name, None)
            return "taken"
        if not known and len(self.by_name) >= settings.limit:
            return "over_limit"
        course = Course.of(state, self._anchor)
        if not math.hypot(*course.position) <= settings.range:
            self.by_name.pop(name, None)
            return "out_of_range"
        self.by_name[name] = Remote(state, course, now)
        return "taken"

    def expire(self, now: float) -> None:
        timeout = self._settings.timeout
        self.by_name = {name: each for name, each in self.by_name.items() if now - each.heard <= timeout}

    def changes(self, scene: Scene) -> Iterator[Change]:
        """It goes by what the scene holds, so it also clears away what an earlier run has left."""
        root = scene.by_name.get(ROOT)
        if root is None:
            yield Put(ROOT, {})
        for slot in scene.children.get(root.slot, ()) if root else ():
            entity = scene.by_slot[slot]
            if DIS.of(entity.values) and entity.name not in self.by_name:
                yield from (Send(ROOT, "leave", entity.name), Delete(entity.name))
        shown, self._shown = self._shown, {}
        for name, (state, course, _) in self.by_name.items():
            look = self._look(state.type)
            shows = look.shows if look.shows in scene.by_name else None
            self._shown[name] = (state.type, state.force, state.marking, shows)
            if name not in scene.by_name:
                place = {"parent": ROOT, "position": course.position, "rotation": course.rotation}
                yield from (Put(name, place | _values(state, look, shows)), Send(ROOT, "arrive", name))
            elif shown.get(name) != self._shown[name]:
                yield Update(name, _values(state, look, shows))

    def forget_looks(self) -> None:
        """For when the changes were refused."""
        self._shown = {}

    def _look(self, kind: tuple[int, ...]) -> Look:
        starts = (kind[:count] for count in range(len(kind), 0, -1))
        return next((self._looks[start] for start in starts if start in self._looks), _PLAIN)


def _values(state: EntityState, look: Look, shows: str | None) -> dict[str, Any]:
    force = _force(state.force)
    identity = {"type": ".".join(map(str, state.type)), "force": force, "marking": state.marking}
    solid = {"shape": look.shape, "size": look.size, "color": look.color or _COLORS[force]}
    return {DIS.name: identity, "shows": shows, **(dict.fromkeys(solid) if shows else solid)}
