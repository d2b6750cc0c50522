"""Runs the behaviours of a scene: routes signals, ticks, and notices motors whose time is up. No I/O."""

import heapq
import logging
import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from cyclorama_core.behaviours.behaviour import Behaviour, behaviour_type, check_settings
from cyclorama_core.behaviours.motor import WIDTHS
from cyclorama_core.scene.solids import VISIBLE
from cyclorama_core.scene.store import SceneChange
from cyclorama_proto.edits import Attach, Change, Finish, Send, Start
from cyclorama_proto.errors import Refusal
from cyclorama_proto.scene import BehaviourSpec, Entity, Signal
from cyclorama_world.surroundings import WorldSurroundings

log = logging.getLogger(__name__)
_Key = tuple[int, str]
"""An entity's slot, and a behaviour's name."""
_MOST_FAULTS = 20


@dataclass
class Request:
    """Changes that a behaviour wants made together."""

    changes: list[Change]
    asker: tuple[str, str] | None = None


class Engine:
    def __init__(self, surroundings: WorldSurroundings) -> None:
        self.requests: list[Request] = []
        self.faults: deque[str] = deque(maxlen=_MOST_FAULTS)
        self._world, self._scene = surroundings, surroundings.scene
        self._objects: dict[int, dict[str, tuple[BehaviourSpec, Behaviour | None]]] = {}
        self._started: set[_Key] = set()
        self._ticking: dict[_Key, Behaviour] = {}
        self._waiting_for: dict[str, set[_Key]] = {}
        self._endings: list[tuple[float, str, str]] = []
        self._is_running = False

    @property
    def is_idle(self) -> bool:
        return not (self._ticking or self._endings)

    def start(self) -> None:
        """Call once the log has been replayed, so that no behaviour acts on a scene that is out of date."""
        self._is_running = True
        for entity in self._scene.by_slot.values():
            if entity.behaviours:
                self._match(entity)

    def changed(self, change: SceneChange) -> None:
        self._world.changed(change)
        if not self._is_running:
            return
        for entity in change.removed:
            for name in list(self._objects.get(entity.slot, ())):
                self._drop(entity.slot, name)
        for entity in change.entities:
            if entity.behaviours or entity.slot in self._objects:
                self._match(entity)

    def _match(self, entity: Entity) -> None:
        for name, (spec, _) in list(self._objects.get(entity.slot, {}).items()):
            if entity.behaviours.get(name) != spec:
                self._drop(entity.slot, name)
        for name, spec in entity.behaviours.items():
            if name not in self._objects.get(entity.slot, ()):
                self._objects.setdefault(entity.slot, {})[name] = (spec, None)
                self._guarded(entity, name, partial(self._make, entity, name, spec))

    def _drop(self, slot: int, name: str) -> None:
        spec, _ = self._objects[slot].pop(name)
        if not self._objects[slot]:
            del self._objects[slot]
        self._started.discard((slot, name))
        self._ticking.pop((slot, name), None)
        if spec.on:
            self._waiting_for[spec.on].discard((slot, name))
            if not self._waiting_for[spec.on]:
                del self._waiting_for[spec.on]

    def _make(self, entity: Entity, name: str, spec: BehaviourSpec) -> None:
        if spec.on:
            self._waiting_for.setdefault(spec.on, set()).add((entity.slot, name))
        if spec.run and math.isfinite(spec.run.duration):
            heapq.heappush(self._endings, (spec.run.started + spec.run.duration, entity.name, name))
        try:
            kind = behaviour_type(spec.type)
        except Refusal as refusal:  # it stays attached, for when its package is back
            self.faults.append(f"behaviour {name!r} of {entity.name} is not running: {refusal}")
            return
        if issubclass(kind, Behaviour):
            behaviour = kind(name, check_settings(spec.type, spec.settings), entity.slot, self._world)
            self._objects[entity.slot][name] = (spec, behaviour)
            if kind.casts_rays:
                self._world.rays()  # now, rather than in the middle of its first fall
            if not spec.on:
                self._start(behaviour, None)

    def _start(self, behaviour: Behaviour, signal: Signal | None) -> None:
        self._started.add(key := (behaviour.slot, behaviour.name))
        if type(behaviour).tick is not Behaviour.tick:
            self._ticking[key] = behaviour
        behaviour.start(signal)

    def hear(self, signal: Signal) -> None:
        self._world.look_again()
        entity = self._scene.by_name.get(signal.entity)
        if entity:
            listeners = [(entity.slot, name) for name in entity.behaviours]
        else:
            listeners = [] if signal.entity else sorted(self._waiting_for.get(signal.name, ()))
        for slot, name in listeners:
            (spec, behaviour), owner = self._objects[slot][name], self._scene.by_slot[slot]
            if spec.on == signal.name and behaviour is None:
                self.requests.append(Request([Start(owner.name, name)], (owner.name, name)))
            elif behaviour and spec.on == signal.name:
                self._guarded(owner, name, partial(self._start, behaviour, signal))
            elif behaviour and (slot, name) in self._started:
                self._guarded(owner, name, partial(behaviour.hear, signal))

    def finish_motors(self) -> None:
        finished: list[Change] = []
        while self._endings and self._endings[0][0] <= self._scene.seconds:
            ending, entity, name = heapq.heappop(self._endings)
            spec = owner.behaviours.get(name) if (owner := self._scene.by_name.get(entity)) else None
            if spec and spec.run and spec.run.started + spec.run.duration == ending:  # or it gave way
                finished.append(Finish(entity, name))
        if finished:
            self.requests.append(Request(finished))

    def check_motors(self) -> None:
        """Screens leave out a motor that fails. This finds out, so that it is detached."""
        scene = self._scene
        deque(scene.motors.outputs(scene.seconds, WIDTHS), maxlen=0)
        for (slot, name), why in list(scene.motors.failed.items()):
            if "not among the behaviours" not in why:
                self.fail((scene.by_slot[slot].name, name), why)

    def tick(self) -> None:
        self._world.look_again()
        for (slot, name), behaviour in list(self._ticking.items()):
            entity = self._scene.by_slot[slot]
            if all(VISIBLE.of(each.values) for each in self._scene.lineage(entity)):
                self._guarded(entity, name, behaviour.tick)

    def _guarded(self, entity: Entity, name: str, call: Callable[[], None]) -> None:
        try:
            call()
        except Exception as error:
            log.exception("the behaviour %r of %s failed", name, entity.name)
            self._started.discard((entity.slot, name))
            self._ticking.pop((entity.slot, name), None)
            self.fail((entity.name, name), str(error) if isinstance(error, Refusal) else repr(error))
            return
        behaviour = self._objects[entity.slot][name][1]
        if behaviour and behaviour.changes:
            self.requests.append(Request(behaviour.changes, (entity.name, name)))
            behaviour.changes = []

    def refused(self, request: Request, refusal: Refusal) -> None:
        """Losing a race, as to a hand that got there first, is no fault."""
        if request.asker and refusal.reason in ("invalid", "too_large"):
            self.fail(request.asker, str(refusal))

    def fail(self, behaviour: tuple[str, str], why: str) -> None:
        entity, name = behaviour
        self.faults.append(f"behaviour {name!r} of {entity} failed and was detached: {why}")
        self.requests.append(Request([Attach(entity, name, None), Send(entity, f"{name}.failed", why)]))
