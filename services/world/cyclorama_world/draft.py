"""The entities of an edit in progress. The scene itself is untouched until the log holds the commit."""

from collections.abc import Container, Iterable, Iterator, Mapping
from itertools import chain, count
from typing import Any, cast

from msgspec.structs import replace

from cyclorama_core.scene.attributes import attributes, check_values
from cyclorama_core.scene.people import person_of
from cyclorama_core.scene.store import Scene
from cyclorama_core.scene.tables import PART_COLUMNS
from cyclorama_core.scene.writers import PARTS
from cyclorama_proto.errors import Refusal, checked, suggest
from cyclorama_proto.scene import GUEST, MAX_ENTITIES, POSE_PARTS, ROOT, SITE, Entity
from cyclorama_proto.values import UNPLACED, Placement, to_name
from cyclorama_world.fitting import Fitter

MAX_DEPTH = 100


class Draft:
    """The scene's entities with some changed, added or removed."""

    def __init__(
        self, scene: Scene, free_slots: Iterable[int], assets: Container[str], fitter: Fitter
    ) -> None:
        self.seconds = scene.seconds
        self.revision, self.next_id = scene.revision + 1, scene.next_id
        self.changed: dict[int, Entity] = {}
        self.removed: set[int] = set()
        self.reshaped = False
        self.came_or_went: set[str] = set()
        self._scene, self._assets, self._fitter = scene, assets, fitter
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
        return None if slot is None or slot in self.removed else self.at(slot)

    def find(self, name: str) -> Entity:
        entity = self.get(name)
        if entity is None:
            raise Refusal(f"there is no entity {name[:130]!r}; {suggest(name, self)}", "unknown")
        return entity

    def at(self, slot: int) -> Entity:
        return self.changed.get(slot) or self._scene.by_slot[slot]

    def lineage(self, name: str) -> Iterator[str]:
        entity = self.find(name)
        yield entity.name
        while entity.parent != ROOT:
            entity = self.at(entity.parent)
            yield entity.name

    def create(self, name: str, origin: str) -> Entity:
        checked(to_name, name)
        slot = next(self._slots)
        if slot > MAX_ENTITIES:
            raise Refusal(f"a scene holds at most {MAX_ENTITIES:,} entities", "too_large")
        entity = Entity(self.next_id, slot, name, ROOT, origin, UNPLACED, (self.revision,) * 3, {})
        self.changed[slot], self._created[name] = entity, slot
        self.next_id += 1
        self.came_or_went.add(name)
        self.reshaped = True
        return entity

    def open(self, name: str) -> Entity:
        """A copy that may be changed, with the placement that the entity has now."""
        entity = self.find(name)
        if entity.slot not in self.changed:
            copies = {"values": dict(entity.values), "behaviours": dict(entity.behaviours)}
            self.changed[entity.slot] = replace(entity, placement=self._scene.placement(entity), **copies)
        return self.changed[entity.slot]

    def children(self, entity: Entity) -> list[Entity]:
        slots = self._scene.children.get(entity.slot, set()) | self._adopted.get(entity.slot, set())
        return [child for child in map(self.at, sorted(slots - self.removed)) if child.parent == entity.slot]

    def assign(self, entity: Entity, values: Mapping[str, Any]) -> None:
        try:
            before = dict(entity.values)
            for attribute, value in check_values(values).items():
                self._set_one(entity, attribute, value)
            self._fitter.fit(entity.values, before, values, self.seconds)
        except Refusal as refusal:
            raise Refusal(f"{entity.name}: {refusal}") from None

    def check_asset(self, digest: str, key: str) -> None:
        if digest not in self._known_assets:
            if digest not in self._assets:
                raise Refusal(f"{key}: no asset has the id {digest[:70]!r}; POST /api/assets returns one")
            self._known_assets.add(digest)

    def _set_one(self, entity: Entity, attribute: str, value: Any) -> None:
        refers_to = attributes()[attribute].refers_to if value is not None else None
        if refers_to == "entity" and value not in self:
            raise Refusal(f"{attribute}: there is no entity {value!r}; {suggest(value, self)}")
        if refers_to == "asset":
            self.check_asset(value, attribute)
        if attribute == "parent":
            self.reparent(entity, value)
        elif attribute in PARTS:
            placement, columns = list(entity.placement), PART_COLUMNS[POSE_PARTS[attribute][0]]
            value = attributes()[attribute].default if value is None else value
            placement[columns] = [value] if attribute == "scale" else value
            entity.placement = cast(Placement, tuple(placement))
            self.hand_over(entity, POSE_PARTS[attribute])
        elif value is None:
            entity.values.pop(attribute, None)
        elif attribute == "shows" and value in self.lineage(entity.name):
            raise Refusal(f"shows: {value!r} would be shown within itself")
        else:
            entity.values[attribute] = value

    def hand_over(self, entity: Entity, parts: Iterable[int]) -> None:
        """Start a new epoch for parts of a placement, so that motion from before it is dropped."""
        epochs = list(entity.epochs)
        for part in parts:
            epochs[part] = self.revision
        entity.epochs = (epochs[0], epochs[1], epochs[2])

    def reparent(self, entity: Entity, parent: str | None) -> None:
        above = list(self.lineage(parent)) if parent else []
        if entity.name in above:
            loop = " → ".join([entity.name, *above[: above.index(entity.name) + 1]])
            raise Refusal(f"parent: that would make a cycle: {loop}")
        if len(above) >= MAX_DEPTH:
            raise Refusal(f"parent: {parent!r} is {MAX_DEPTH} levels deep already, which is the limit")
        slot = self.find(parent).slot if parent else ROOT
        if slot != entity.parent:
            if (
                entity.parent != ROOT
                and entity.origin == self.at(entity.parent).origin in (SITE, GUEST)
                and entity.name.endswith((".head", ".wand"))
            ):
                raise Refusal("parent: a head or a wand stays in its room; move the room instead")
            if not self._fits_at(entity, len(above)):
                raise Refusal(f"parent: what is under it would be over {MAX_DEPTH} levels deep, the limit")
            entity.parent, self.reshaped = slot, True
            self._adopted.setdefault(slot, set()).add(entity.slot)

    def _fits_at(self, entity: Entity, depth: int) -> bool:
        """With all that is under it."""
        level = self._parents_among([entity])
        if not level or depth < len(list(self.lineage(entity.name))):
            return True
        while level and (depth := depth + 1) < MAX_DEPTH:
            level = self._parents_among(child for each in level for child in self.children(each))
        return not any(map(self.children, level))

    def _parents_among(self, entities: Iterable[Entity]) -> list[Entity]:
        return [each for each in entities if each.slot in self._scene.children or each.slot in self._adopted]

    def delete(self, entity: Entity) -> Iterator[str]:
        """Remove an entity and all that is under it, yielding the names. People step off instead."""
        self.reshaped = True
        waiting = [entity]
        while waiting:
            doomed = waiting.pop()
            for child in self.children(doomed):
                if (child.origin == SITE and doomed.origin != SITE) or person_of(child):
                    rider = self.open(child.name)
                    rider.parent, rider.holder = ROOT, None
                    rider.placement = (
                        self._scene.world_placement(child.slot)
                        if child.slot in self._scene.by_slot
                        else UNPLACED
                    )
                    self.hand_over(rider, range(len(PARTS)))
                else:
                    waiting.append(child)
            self.removed.add(doomed.slot)
            self.changed.pop(doomed.slot, None)
            self.came_or_went.add(doomed.name)
            yield doomed.name

    def drop_dangling_references(self) -> None:
        """Or a later entity of the same name would be taken for the one that was deleted."""
        for entity in [
            self.at(slot) for slot in (self._scene.referring | self.changed.keys()) - self.removed
        ]:
            for attribute, value in list(entity.values.items()):
                if (
                    attribute in attributes()
                    and attributes()[attribute].refers_to == "entity"
                    and value not in self
                ):
                    del self.open(entity.name).values[attribute]
