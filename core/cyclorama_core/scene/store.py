"""The entity database: entities by name and slot, their placements as arrays, and the flow."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from cyclorama_core.behaviours.running import LOOKS, PLACING, RunningMotors, values_at
from cyclorama_core.pose.algebra import nest
from cyclorama_core.scene.attributes import attributes
from cyclorama_core.scene.echoes import find_echoes
from cyclorama_core.scene.tables import PART_COLUMNS, pose_table, put_rows, slot_table
from cyclorama_core.scene.writers import (
    AUTHOR,
    PARTICIPANT,
    PARTS,
    PHYSICS,
    by_target,
    is_simulated,
    writer_of,
)
from cyclorama_proto.errors import Refusal, suggest
from cyclorama_proto.motion import Motion, Poses, Slots
from cyclorama_proto.parcels import Ledger
from cyclorama_proto.scene import ROOT, Binding, Commit, Entity, EntityView, Flow, WorldTime, history_of
from cyclorama_proto.values import UNPLACED, Placement


@dataclass
class SceneChange:
    """What one commit did."""

    entities: list[Entity]
    """New and changed."""
    removed: list[Entity]
    placed: list[int]
    """Slots whose placement was set."""
    reshaped: bool
    """An entity came or went, or changed its parent, its holder or what it shows."""
    rewired: bool
    """The flow's configuration changed."""


class Scene:
    """Plain data that only commits and motion change. The authority and every replica use this class."""

    def __init__(self, writer: int | None = None) -> None:
        """`writer` is what its own process writes poses as."""
        self.id, self.revision, self.next_id = "", 0, 1
        self.declared: dict[str, str] = {}
        self.time = WorldTime()
        self.seconds = 0.0
        """The world time at which motors are read. Whoever owns the scene sets it."""
        self.by_name: dict[str, Entity] = {}
        self.by_slot: dict[int, Entity] = {}
        self.children: dict[int, set[int]] = {}
        self.flow, self.ledger = Flow(), Ledger()
        self.bindings: dict[tuple[str, str], Binding] = {}
        self._bound: set[str] = set()
        self.motors = RunningMotors()
        self.rows = 1
        """How much of each table has ever been used."""
        self.removals = 0
        """Until this changes, each name keeps its slot."""
        self.local = pose_table()
        self.parents: Slots = slot_table(np.uint32)
        self.writers = slot_table(np.uint8, len(PARTS))
        self._epochs = slot_table(np.int64, len(PARTS))
        self._writer = writer
        self.referring: set[int] = set()
        """Slots of the entities with a value that names another entity."""
        self._references = {
            name for name, attribute in attributes().items() if attribute.refers_to == "entity"
        }
        self._echoes: NDArray[np.uint32] | None = None

    def find(self, name: str) -> Entity:
        if name not in self.by_name:
            raise Refusal(f"there is no entity {name[:130]!r}; {suggest(name, self.by_name)}", "unknown")
        return self.by_name[name]

    def apply(self, commit: Commit) -> SceneChange:
        gone = commit.removed
        if commit.whole:
            same = commit.entities if history_of(commit.scene) == history_of(self.id) else ()
            kept = {entity.slot: (entity.id, entity.name) for entity in same}
            gone = [
                slot for slot, entity in self.by_slot.items() if kept.get(slot) != (entity.id, entity.name)
            ]
        removed = [self._forget(self.by_slot[slot]) for slot in gone if slot in self.by_slot]
        self.parents[gone], self.writers[gone] = ROOT, AUTHOR
        self.removals += len(removed)

        reshaped, reassigned = bool(removed), set()
        placed: tuple[list[Entity], ...] = ([], [], [])
        for entity in commit.entities:
            before = self.by_slot.get(entity.slot)
            reshaped |= self._link(entity, before)
            if entity.behaviours or entity.holder or (before and (before.behaviours or before.holder)):
                self.motors.update(entity)
                reassigned.add(entity.name)
            elif "rigid" in entity.values or "soft" in entity.values or (before and is_simulated(before)):
                reassigned.add(entity.name)
            for part, entities in enumerate(placed):
                if (
                    before is None
                    or before.epochs[part] != entity.epochs[part]
                    or self._is_behind(commit, entity, part)
                ):
                    entities.append(entity)
        for part, entities in enumerate(placed):
            if entities:
                slots, columns = [entity.slot for entity in entities], PART_COLUMNS[part]
                self.local[slots, columns] = [entity.placement[columns] for entity in entities]
                self._epochs[slots, part] = [entity.epochs[part] for entity in entities]

        if commit.flow is not None:
            reassigned |= self._rewire(commit.flow, commit.entities)
        if owners := [self.by_name[name] for name in reassigned if name in self.by_name]:
            writers = [[writer_of(entity, part, self.bindings) for part in PARTS] for entity in owners]
            self.writers[[entity.slot for entity in owners]] = writers
        if reshaped:
            self._echoes = None
        self.id, self.revision, self.next_id = commit.scene, commit.revision, commit.next_id
        self.declared, self.time = commit.declared, commit.time
        self.ledger = commit.ledger or (Ledger() if commit.whole else self.ledger)
        moved = list({entity.slot for entities in placed for entity in entities})
        return SceneChange(commit.entities, removed, moved, reshaped, commit.flow is not None)

    def _rewire(self, flow: Flow, changed: list[Entity]) -> set[str]:
        """Returns the names whose writers may have changed. An entity may be new to an equal binding."""
        names: set[str] = set()
        if flow.bindings != self.flow.bindings:
            names = {binding.entity for binding in {*flow.bindings} ^ {*self.flow.bindings}}
            self.bindings, self._bound = by_target(flow.bindings), {each.entity for each in flow.bindings}
        self.flow = flow
        return names | self._bound.intersection(entity.name for entity in changed)

    def _is_behind(self, commit: Commit, entity: Entity, part: int) -> bool:
        """A snapshot has newer motion than this replica, except of what this replica writes itself."""
        return commit.whole and self.writers.item(entity.slot, part) != self._writer

    def _forget(self, entity: Entity) -> Entity:
        self._disown(entity)
        self.motors.remove(entity.slot)
        self.referring.discard(entity.slot)
        del self.by_slot[entity.slot], self.by_name[entity.name]
        return entity

    def _disown(self, entity: Entity) -> None:
        self.children[entity.parent].remove(entity.slot)
        if not self.children[entity.parent]:
            del self.children[entity.parent]

    def _link(self, entity: Entity, before: Entity | None) -> bool:
        """Returns whether the scene's shape has changed."""
        self.by_slot[entity.slot] = self.by_name[entity.name] = entity
        (self.referring.discard if self._references.isdisjoint(entity.values) else self.referring.add)(
            entity.slot
        )
        if before is not None:
            if before.parent == entity.parent:
                return before.holder != entity.holder or before.values.get("shows") != entity.values.get(
                    "shows"
                )
            self._disown(before)
        self.children.setdefault(entity.parent, set()).add(entity.slot)
        self.parents[entity.slot] = entity.parent
        self.rows = max(self.rows, entity.slot + 1)
        return True

    @property
    def echoes(self) -> NDArray[np.uint32]:
        if self._echoes is None:
            shown = {
                slot: self.by_name.get(self.by_slot[slot].values.get("shows", "")) for slot in self.referring
            }
            shows = {slot: entity.slot for slot, entity in shown.items() if entity}
            self._echoes = find_echoes(shows, self.children)
        return self._echoes

    def admit(self, motion: Motion) -> tuple[Slots, Poses]:
        """The rows of `motion` that its sender may write. A part that it may not write keeps its value."""
        if not motion.rows.is_sound():
            raise Refusal("motion with no rows, a slot out of range or a number that is not finite")
        slots, poses = motion.rows.unpack()
        writer = PHYSICS if motion.simulated else PARTICIPANT if motion.bound else AUTHOR
        if motion.revision >= self.revision and (self.writers[slots.min() : slots.max() + 1] == writer).all():
            return slots, poses  # as for a group, and without looking up each row
        allowed = self._epochs.take(slots, axis=0) <= motion.revision
        allowed &= self.writers.take(slots, axis=0) == writer
        if allowed.all():
            return slots, poses
        poses = np.where(np.repeat(allowed, (3, 4, 1), axis=1), poses, self.local[slots])
        rows = allowed.any(axis=1)
        return slots[rows], poses[rows]

    def move(self, motion: Motion) -> None:
        put_rows(self.local, *self.admit(motion))

    def snapshot(self) -> Commit:
        rows = self.local[: self.rows].tolist()
        entities = [replace(entity, placement=tuple(rows[slot])) for slot, entity in self.by_slot.items()]
        header = (self.id, self.revision, self.next_id, self.declared, self.time)
        return Commit(*header, entities, [], self.flow, True, ledger=self.ledger)

    def placement(self, entity: Entity) -> Placement:
        row = self.local[entity.slot].tolist()
        if entity.behaviours:
            driven = values_at(entity, self.seconds, PLACING)
            for part, columns in zip(PARTS, PART_COLUMNS, strict=True):
                if part in driven:
                    row[columns] = np.ravel(driven[part]).tolist()
        return cast(Placement, tuple(row))

    def values(self, entity: Entity) -> dict[str, Any]:
        """Its attributes other than the parent and the placement, as motors have them now."""
        if not entity.behaviours:
            return entity.values
        return entity.values | {
            key: value for key, value in values_at(entity, self.seconds, LOOKS).items() if key in LOOKS
        }

    def lineage(self, entity: Entity) -> Iterator[Entity]:
        """The entity, its parent, and so on up."""
        yield entity
        while entity.parent != ROOT:
            entity = self.by_slot[entity.parent]
            yield entity

    def descendants(self, slots: Iterable[int]) -> set[int]:
        """Those slots and all that are under them."""
        found = set(slots)
        waiting = list(found)
        while waiting:
            children = self.children.get(waiting.pop(), set()) - found
            found |= children
            waiting += children
        return found

    def world_placement(self, slot: int) -> Placement:
        placement = UNPLACED
        for entity in self.lineage(self.by_slot[slot]) if slot != ROOT else ():
            placement = nest(self.placement(entity), placement)
        return placement

    def parent_name(self, entity: Entity) -> str | None:
        return self.by_slot[entity.parent].name if entity.parent != ROOT else None

    def view(self, entity: Entity) -> EntityView:
        local = as_typed(self.placement(entity))
        world = local if entity.parent == ROOT else as_typed(self.world_placement(entity.slot))
        followers = attributes() if entity.name in self._bound else ()
        bound = [self.bindings.get((entity.name, attribute)) for attribute in followers]
        return EntityView(
            entity.id,
            entity.name,
            self.parent_name(entity),
            local[:3],
            local[3:7],
            local[7],
            world[:3],
            world[3:7],
            self.values(entity),
            {binding.attribute: binding.source for binding in bound if binding},
            entity.behaviours,
            entity.holder,
        )


def as_typed(placement: Placement) -> Placement:
    """The shortest decimals that give the same float32, so that 0.1 reads back as 0.1."""
    return cast(Placement, tuple(map(float, np.array(placement, np.float32).astype(str).tolist())))
