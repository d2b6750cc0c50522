"""What receptors can sample, and when they report it."""

import math
from collections.abc import Mapping
from typing import Any

from cyclorama_core.actors import mind as m
from cyclorama_core.actors.deeds import Target
from cyclorama_core.actors.ways import level_distance
from cyclorama_core.behaviours.behaviour import Surroundings
from cyclorama_core.bodies.attributes import BODY
from cyclorama_core.bodies.skeleton import EYE_HEIGHT, HEIGHT
from cyclorama_core.pose.algebra import carry, dot, length, rotate, scale, subtract
from cyclorama_core.scene.attributes import find_attribute
from cyclorama_core.stories.attributes import STATE
from cyclorama_proto.scene import Entity
from cyclorama_proto.values import LARGEST, Placement, Vec3

_AHEAD = (0.0, 0.0, -1.0)


def differs(before: Any, now: Any, epsilon: float) -> bool:
    """Numbers and vectors must be further apart than `epsilon`."""
    if type(before) in (int, float) and type(now) in (int, float):
        return bool(abs(now - before) > epsilon)
    are_alike = isinstance(before, list) and isinstance(now, list) and len(before) == len(now)
    if are_alike and all(isinstance(each, float) for each in (*before, *now)):
        return math.dist(before, now) > epsilon
    return bool(before != now)


class Senses:
    """One actor's receptors. `readings` has what each last reported."""

    def __init__(self, receptors: Mapping[str, m.Receptor], world: Surroundings, slot: int) -> None:
        self.readings: dict[str, Any] = {}
        self._receptors, self._world, self._scene, self._slot = receptors, world, world.scene, slot
        self._sampled: dict[str, float] = {}
        self._heard: dict[str, float] = {}

    def hear(self, signal: str) -> None:
        for name, receptor in self._receptors.items():
            if isinstance(receptor, m.Heard) and receptor.name == signal:
                self._heard[name] = self._scene.seconds
                self._sampled.pop(name, None)  # or a slow one could miss it

    def look_afresh(self) -> None:
        """Have them all sample next time, and report even the least change."""
        self._sampled.clear()

    def sample(self, rates: Mapping[str, float]) -> bool:
        """Those that are due. `rates` take the place of their own. Returns whether any reported."""
        now, reported = self._scene.seconds, set[str]()
        for name, receptor in self._receptors.items():
            rate, last = rates.get(name, receptor.rate), self._sampled.get(name)
            is_afresh = last is None or not reported.isdisjoint(receptor.follows)
            if last is not None and not is_afresh and 0 <= (now - last) * rate < 1:
                continue
            is_on_time = last is not None and not is_afresh and 1 <= (now - last) * rate < 2
            self._sampled[name] = (last or 0.0) + 1 / rate if is_on_time else now
            value = self._sense(name, receptor)
            if name not in self.readings or differs(
                self.readings[name], value, 0 if is_afresh else receptor.epsilon
            ):
                self.readings[name] = value
                reported.add(name)
        return bool(reported)

    def entity(self, target: Target | None) -> Entity | None:
        """None stands for the actor. Of a receptor's list of names, the first is taken."""
        if target is None:
            return self._scene.by_slot[self._slot]
        name = self.readings.get(target[1:]) if isinstance(target, str) and target[0] == "@" else target
        name = name[0] if isinstance(name, list) and name else name
        return self._scene.by_name.get(name) if isinstance(name, str) else None

    def place(self, target: Target | None) -> Vec3 | None:
        if isinstance(target, tuple):
            return target
        return self._scene.world_placement(entity.slot)[:3] if (entity := self.entity(target)) else None

    def _sense(self, name: str, receptor: m.Receptor) -> Any:
        match receptor:
            case m.Distance():
                here, there = self.place(receptor.of), self.place(receptor.to)
                return level_distance(here, there) if here and there else LARGEST
            case m.Nearest():
                return self._nearest(receptor, self.readings.get(name))
            case m.InSight():
                eyes = self._eyes(self._scene.by_slot[self._slot])
                return [n for n, head in self._heads(eyes[:3]) if self._sees(eyes, head[:3], receptor)]
            case m.Watched():
                if (watched := self.entity(receptor.of)) is None:
                    return []
                spot = self._eyes(watched)[:3]
                return [n for n, head in self._heads(spot) if self._sees(head, spot, receptor, watched)]
            case m.Heard():
                return self._scene.seconds - self._heard.get(name, -math.inf) <= receptor.lasts
            case m.OfAttribute():
                return (
                    self._attribute(entity, receptor.name) if (entity := self.entity(receptor.of)) else None
                )
            case m.OfState():
                entity = self.entity(receptor.of)
                return ((entity and STATE.of(entity.values)) or {}).get(receptor.name, receptor.default)

    def _attribute(self, entity: Entity, name: str) -> Any:
        view = self._scene.view(entity)
        value = getattr(view, name) if name in m.PLACING else find_attribute(name).of(view.values)
        return list(value) if isinstance(value, tuple) else value

    def _heads(self, around: Vec3) -> list[tuple[str, Placement]]:
        """By their entities' names, nearest first."""
        heads = [(f"{person}.head", head) for person, head in self._world.heads().items()]
        return sorted(heads, key=lambda each: level_distance(each[1], around))

    def _nearest(self, receptor: m.Nearest, chosen: str | None) -> str:
        """Between two people it reports nobody, once, so that the actor can tell that one has left."""
        centre = self.place(receptor.of)
        gaps = {name: level_distance(head, centre) for name, head in self._heads(centre)} if centre else {}
        if chosen:
            return chosen if gaps.get(chosen, math.inf) <= (receptor.keep or 1.1 * receptor.within) else ""
        return next((name for name, gap in gaps.items() if gap <= receptor.within), "")

    def _eyes(self, entity: Entity) -> Placement:
        placement = self._scene.world_placement(entity.slot)
        if (body := BODY.of(entity.values)) is None:
            return placement
        return carry(placement, (0.0, body.get("height", HEIGHT) * EYE_HEIGHT / HEIGHT, 0.0)) + placement[3:]

    def _sees(self, eyes: Placement, spot: Vec3, view: m.View, seen: Entity | None = None) -> bool:
        way = subtract(spot, eyes[:3])
        if not 0 < (gap := length(way)) <= view.within:
            return False
        if dot(rotate(eyes[3:7], _AHEAD), way) < gap * math.cos(math.radians(view.angle / 2)) - 1e-9:
            return False
        ignoring = seen.slot if seen else self._slot
        return self._world.rays().cast(eyes[:3], scale(way, 1 / gap), gap, ignoring) is None
