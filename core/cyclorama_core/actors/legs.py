"""The deeds that turn an actor and walk it about. Motors do the moving, so a walk costs a few messages."""

import math
from collections.abc import Generator, Iterator
from typing import Any, Self

from cyclorama_core.actors import ways
from cyclorama_core.actors.deeds import Face, GoTo, Target
from cyclorama_core.actors.senses import Senses
from cyclorama_core.behaviours.behaviour import Behaviour
from cyclorama_core.physics.walkable import WALKABLE
from cyclorama_core.pose.algebra import add, carry, scale, subtract, unnest
from cyclorama_core.scene.writers import objection
from cyclorama_proto.edits import Attach
from cyclorama_proto.errors import Refusal
from cyclorama_proto.queries import Journey
from cyclorama_proto.values import Vec3

_POLITE_M = 1.2
_LOOK_AGAIN_S = 0.7
_ANOTHER_WAY_M = 0.3
"""A way that ends this far from the one being walked, or is this much longer or shorter, replaces it."""
_TURN_IN_STRIDE_S = 0.2
"""A turn that would take less is made without stopping."""


class Failure(Exception):
    """A deed cannot be done. It says why."""

    @classmethod
    def lacking(cls, target: Target | None) -> Self:
        is_sensed = str(target).startswith("@")
        return cls(f"{target} names nothing" if is_sensed else f"there is no entity {target!r}")


class Legs:
    def __init__(self, actor: Behaviour, senses: Senses) -> None:
        self._actor, self._senses, self._scene = actor, senses, actor.world.scene
        self._motor = f"{actor.name}-motion"

    def face(self, deed: Face) -> Iterator[None]:
        here, aim = self._place(None), self._place(deed.to)
        if deed.and_to is not None:
            other = self._place(deed.and_to)
            share = ways.level_distance(here, aim) / max(1e-6, ways.level_distance(here, other))
            aim = add(aim, scale(subtract(other, here), share))
        yield from self._turn(aim)

    def go_to(self, deed: GoTo) -> Iterator[None]:
        """The way is found again as it goes, since the target may move, or something may get in the way."""
        has_floor = any(WALKABLE.name in each.values for each in self._scene.by_slot.values())
        while True:
            corners = yield from self._find_way(deed, has_floor)
            if not (self._is_moving and self._is_walking(corners)):
                if ways.length_of(corners) < ways.NEAR_ENOUGH:
                    return self.stop()
                yield from self._set_out(corners, deed.speed)
            until = self._actor.seconds + _LOOK_AGAIN_S
            yield
            while self._is_moving and self._actor.seconds < until:
                yield

    def stop(self) -> None:
        changes = self._actor.changes
        changes[:] = [each for each in changes if not (isinstance(each, Attach) and each.name == self._motor)]
        if self._is_moving:  # setting what a motor drives ends it, even if it has just ended by itself
            placement = self._scene.placement(self._actor.entity)
            self._actor.set(position=placement[:3], rotation=placement[3:7])

    @property
    def _is_moving(self) -> bool:
        return self._motor in self._actor.entity.behaviours

    def _find_way(self, deed: GoTo, has_floor: bool) -> Generator[None, None, list[Vec3]]:
        """From where it is when the answer comes, in the world's axes. With no floor, it is a line."""
        here, there = self._place(None), self._place(deed.to)
        corners = [here, (there[0], here[1], there[2])]
        if has_floor:
            answer = self._actor.world.find_way(Journey(here, there, deed.walker.model_dump()))
            try:
                while not answer.done():
                    yield
            finally:
                answer.cancel()
            if (way := answer.result()).why:
                raise Failure(way.why)
            is_on_it = math.dist(here, way.points[0]) < ways.NEAR_ENOUGH
            corners = [self._place(None), *way.points[is_on_it:]]
        polite = _POLITE_M * isinstance(deed.to, str) if deed.distance is None else deed.distance
        return ways.cut_short(corners, polite - ways.level_distance(corners[-1], there))

    def _is_walking(self, corners: list[Vec3]) -> bool:
        """Whether what is left of its walk is much the same as this way."""
        spec = self._actor.entity.behaviours[self._motor]
        if spec.type != "path" or spec.run is None:
            return False
        left = (spec.run.started + spec.run.duration - self._actor.seconds) * spec.settings["speed"]
        own = list(map(self._in_parent, corners))
        gaps = math.dist(spec.settings["points"][-1], own[-1]), abs(left - ways.length_of(own))
        return max(gaps) < _ANOTHER_WAY_M

    def _set_out(self, corners: list[Vec3], speed: float) -> Iterator[None]:
        ahead = next((each for each in corners if math.dist(each, corners[0]) > 0.1), corners[-1])
        if self._turn_to(ahead)["duration"] > _TURN_IN_STRIDE_S:
            yield from self._turn(ahead)
        try:
            points = ways.hugging([self._in_parent(each) for each in (self._place(None), *corners[1:])])
        except Refusal as refusal:
            raise Failure(str(refusal)) from None
        if len(points) > 1:
            self._play("path", points=points, speed=speed, face="level", ease="linear")

    def _turn(self, place: Vec3) -> Iterator[None]:
        self._play("tween", ease="smooth", **self._turn_to(place))
        yield
        while self._is_moving:
            yield

    def _turn_to(self, place: Vec3) -> dict[str, Any]:
        placement = self._scene.placement(self._actor.entity)
        return ways.turn_towards(placement[:3], placement[3:7], self._in_parent(place))

    def _play(self, motor: str, **settings: Any) -> None:
        entity = self._actor.entity
        for part in ("position", "rotation"):
            if refusal := objection(entity, part, self._scene.bindings):
                raise Failure(str(refusal))
        self._actor.play(motor, **settings)

    def _place(self, target: Target | None) -> Vec3:
        if (place := self._senses.place(target)) is None:
            raise Failure.lacking(target)
        return place

    def _in_parent(self, place: Vec3) -> Vec3:
        return carry(unnest(self._scene.world_placement(self._actor.entity.parent)), place)
