"""Reads from a scene what is wanted of each fixture. No I/O."""

from collections.abc import Container, Iterator
from contextlib import suppress
from typing import Any

from cyclorama_core.effects.levels import FIXTURE_TYPE, LEVEL, PREFIX, Ramp, entity_name, ramps_of
from cyclorama_core.scene.attributes import attributes
from cyclorama_core.scene.store import Scene, SceneChange
from cyclorama_core.scene.writers import PARTS
from cyclorama_proto.fixtures import COLOR, RGB
from cyclorama_proto.scene import Entity
from cyclorama_proto.values import srgb


def _fixture_of(entity: str) -> str | None:
    return entity.removeprefix(PREFIX).partition(".")[0] if entity.startswith(PREFIX) else None


def _parts(value: Any) -> tuple[float, ...]:
    """Red, green and blue. A number or a flag is a grey, and what is no colour is black."""
    parts: tuple[float, ...] = (0.0,) * 3
    with suppress(ValueError, TypeError):
        parts = (value,) * 3 if isinstance(value, int | float) else tuple(srgb(value))
    return tuple(min(1.0, max(0.0, float(part))) for part in parts[:3])


class Wishes:
    def __init__(self, scene: Scene, withheld: Container[str] = ()) -> None:
        """Nothing is wanted of the `withheld` fixtures, whatever the scene says."""
        self.scene, self._withheld = scene, withheld
        self.names: dict[str, None] = {}
        """The fixtures that the world has named or set, in that order."""
        self.sources: dict[str, dict[str, str]] = {}
        """Of each fixture's bound channels."""
        self._followers: dict[str, set[str]] = {}
        """The fixtures that follow each entity."""
        self._values: dict[str, tuple[float, dict[str, Any]]] = {}
        """Of those entities, as of a world time. Many fixtures may follow one motor."""

    def touched_by(self, change: SceneChange) -> set[str]:
        """Call for every change. Returns the fixtures that it may concern."""
        self._values.clear()
        touched = set(self.sources) if change.rewired else set()
        if change.rewired:
            self._rewire()
            touched.update(self.sources)
        for entity in change.removed + change.entities:
            touched.update(self._followers.get(entity.name, ()))
            if fixture := _fixture_of(entity.name):
                touched.add(fixture)
                if self.entity(fixture):
                    self.names[fixture] = None
                else:
                    self.names.pop(fixture, None)
        return touched

    def _rewire(self) -> None:
        self.sources, self._followers = {}, {}
        for binding in self.scene.flow.bindings:
            if binding.attribute == LEVEL.name and (fixture := _fixture_of(binding.entity)):
                self.sources.setdefault(fixture, {})[binding.entity.rpartition(".")[2]] = binding.source
                self._followers.setdefault(binding.source.rpartition(".")[0], set()).add(fixture)

    def driven(self) -> set[str]:
        """The fixtures that follow something which a motor is changing."""
        entities = filter(None, map(self.scene.by_name.get, self._followers))
        running = (each for each in entities if any(spec.run for spec in each.behaviours.values()))
        return {fixture for entity in running for fixture in self._followers[entity.name]}

    def entity(self, fixture: str) -> Entity | None:
        return None if fixture in self._withheld else self.scene.by_name.get(entity_name(fixture))

    def type_of(self, fixture: str) -> str | None:
        return FIXTURE_TYPE.of(entity.values) if (entity := self.entity(fixture)) else None

    def stored(self, fixture: str) -> dict[str, Ramp]:
        return ramps_of(entity.values) if (entity := self.entity(fixture)) else {}

    def bound(self, fixture: str) -> Iterator[tuple[str, float, int]]:
        """Each bound channel, its level, and its entity's id. A single channel outweighs `color`."""
        sources = self.sources.get(fixture, {})
        for channel in sorted(sources, key=COLOR.__ne__):
            if follower := self.scene.by_name.get(entity_name(fixture, channel)):
                parts = _parts(self._read(sources[channel], follower))
                pairs = zip(RGB, parts, strict=True) if channel == COLOR else [(channel, max(parts))]
                yield from ((name, level, follower.id) for name, level in pairs)

    def _read(self, source: str, follower: Entity) -> Any:
        """An attribute is read here, since no message tells of what a motor computes."""
        owner, _, key = source.rpartition(".")
        scene = self.scene
        is_shadowed = owner in scene.flow.datasets or source in scene.flow.processors
        if owner in scene.by_name and key in attributes() and key not in PARTS and not is_shadowed:
            if owner not in self._values or self._values[owner][0] != scene.seconds:
                self._values[owner] = scene.seconds, scene.values(scene.by_name[owner])
            return attributes()[key].of(self._values[owner][1])
        return LEVEL.of(follower.values)

    def ramps(self, fixture: str) -> dict[str, Ramp]:
        return self.stored(fixture) | {channel: Ramp(level) for channel, level, _ in self.bound(fixture)}
