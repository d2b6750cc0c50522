"""The entities of an edit in progress. The scene itself is untouched until the log holds the commit."""

from collections.abc import Container, Iterable, Iterator, Mapping
from itertools import chain, count
from typing import Any, cast

from msgspec.structs import replace

from cyclorama_core.scene.attributes import attributes, check_values
from cyclorama_core.scene.store import Scene
from cyclorama_proto.errors import Refusal, checked, suggest
from cyclorama_proto.scene import MAX_ENTITIES, ROOT, SITE, Entity
from cyclorama_proto.values import IDENTITY, ORIGIN, UNROTATED, Quat, Vec3, to_name

MAX_DEPTH = 100


class Draft:
    """The scene's entities with some changed, added or removed."""

    def __init__(self, scene: Scene, free_slots: Iterable[int], assets: Container[str]) -> None:
        self.revision, self.next_id = scene.revision + 1, scene.next_id
        self.changed: dict[int, Entity] = {}
        self.removed: set[int] = set()
        self.reshaped = False
        self._scene, self._assets = scene, assets
        self._slots = chain(free_slots, count(scene.rows))
        self._created: dict[str, int] = {}
        self._adopted: dict[int, set[int]] = {}
        self._known_assets: set[str] = set()

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and self.get(name) is not None

    def __iter__(self) -> Iterator[str]:
        return (name for name in chain(self._created, self._scene.by_name) if name in self)

    def get(self, name: str) -> Entity | None:
        stored = self._scene.by_name.get(name)
        slot = self._created.get(name, stored.slot if stored else None)
        return None if slot is None or slot in self.removed else self._at(slot)

    def find(self, name: str) -> Entity:
        entity = self.get(name)
        if entity is None:
            raise Refusal(f"there is no entity {name[:130]!r}; {suggest(name, self)}", "unknown")
        return entity

    def _at(self, slot: int) -> Entity:
        return self.changed.get(slot) or self._scene.by_slot[slot]

    def lineage(self, name: str) -> Iterator[str]:
        entity = self.find(name)
        yield entity.name
        while entity.parent != ROOT:
            entity = self._at(entity.parent)
            yield entity.name

    def create(self, name: str, origin: str) -> Entity:
        checked(to_name, name)
        slot = next(self._slots)
        if slot > MAX_ENTITIES:
            raise Refusal(f"a scene holds at most {MAX_ENTITIES:,} entities", "too_large")
        entity = Entity(self.next_id, slot, name, ROOT, origin, IDENTITY, (self.revision, self.revision), {})
        self.changed[slot], self._created[name] = entity, slot
        self.next_id += 1
        self.reshaped = True
        return entity

    def open(self, name: str) -> Entity:
        """A copy that may be changed, with the pose that the entity has now."""
        entity = self.find(name)
        if entity.slot not in self.changed:
            self.changed[entity.slot] = replace(
                entity, pose=self._scene.pose(entity.slot), values=dict(entity.values)
            )
        return self.changed[entity.slot]

    def assign(self, entity: Entity, values: Mapping[str, Any]) -> None:
        try:
            for attribute, value in check_values(values).items():
                self._set_one(entity, attribute, value)
        except Refusal as refusal:
            raise Refusal(f"{entity.name}: {refusal}") from None

    def _set_one(self, entity: Entity, attribute: str, value: Any) -> None:
        refers_to = attributes()[attribute].refers_to if value is not None else None
        if refers_to == "entity" and value not in self:
            raise Refusal(f"{attribute}: there is no entity {value!r}; {suggest(value, self)}")
        if refers_to == "asset" and value not in self._known_assets:
            if value not in self._assets:
                raise Refusal(f"{attribute}: no asset has the id {value!r}; POST /api/assets returns one")
            self._known_assets.add(value)
        if attribute == "parent":
            self._reparent(entity, value)
        elif attribute == "position":
            entity.pose = cast(Vec3, value or ORIGIN) + entity.pose[3:]
            self.hand_over(entity, (0,))
        elif attribute == "rotation":
            entity.pose = entity.pose[:3] + cast(Quat, value or UNROTATED)
            self.hand_over(entity, (1,))
        elif value is None:
            entity.values.pop(attribute, None)
        else:
            entity.values[attribute] = value

    def hand_over(self, entity: Entity, parts: Container[int]) -> None:
        """Start a new epoch for parts of a pose, so that motion from before it is dropped."""
        position, rotation = entity.epochs
        entity.epochs = (self.revision if 0 in parts else position, self.revision if 1 in parts else rotation)

    def _reparent(self, entity: Entity, parent: str | None) -> None:
        above = list(self.lineage(parent)) if parent else []
        if entity.name in above:
            loop = " → ".join([entity.name, *above[: above.index(entity.name) + 1]])
            raise Refusal(f"parent: that would make a cycle: {loop}")
        if len(above) >= MAX_DEPTH:
            raise Refusal(f"parent: {parent!r} is {MAX_DEPTH} levels deep already, which is the limit")
        slot = self.find(parent).slot if parent else ROOT
        if slot != entity.parent:
            entity.parent, self.reshaped = slot, True
            self._adopted.setdefault(slot, set()).add(entity.slot)

    def delete(self, entity: Entity) -> Iterator[str]:
        """Remove an entity and all that is under it, yielding the names. People step off instead."""
        self.reshaped = True
        waiting = [entity.slot]
        while waiting:
            doomed = self._at(waiting.pop())
            for slot in self._scene.children.get(doomed.slot, set()) | self._adopted.get(doomed.slot, set()):
                if slot in self.removed or (child := self._at(slot)).parent != doomed.slot:
                    continue
                if child.origin == SITE and doomed.origin != SITE:
                    pose = self._scene.world_pose(self._scene.by_slot.get(slot, child))
                    self.assign(
                        self.open(child.name), {"parent": None, "position": pose[:3], "rotation": pose[3:]}
                    )
                else:
                    waiting.append(slot)
            self.removed.add(doomed.slot)
            self.changed.pop(doomed.slot, None)
            yield doomed.name
