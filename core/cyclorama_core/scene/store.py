"""The entity database: entities by name and slot, their poses as arrays, and the flow's configuration."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from cyclorama_core.pose.algebra import compose
from cyclorama_core.scene.attributes import attributes
from cyclorama_core.scene.tables import PART_COLUMNS, pose_table, put_rows, slot_table
from cyclorama_proto.errors import Refusal, suggest
from cyclorama_proto.motion import Motion, Poses, Slots
from cyclorama_proto.scene import (
    POSE_PARTS,
    ROOT,
    Binding,
    Commit,
    Entity,
    EntityView,
    Flow,
)
from cyclorama_proto.values import IDENTITY, Pose


def writers(bindings: Iterable[Binding]) -> dict[tuple[str, str], Binding]:
    """Bindings by entity and attribute, where one of `pose` stands under both of its parts."""
    return {
        (binding.entity, attribute): binding
        for binding in bindings
        for attribute in covered(binding.attribute)
    }


def covered(attribute: str) -> tuple[str, ...]:
    return ("position", "rotation") if attribute == "pose" else (attribute,)


def bound_refusal(attribute: str, binding: Binding) -> Refusal:
    return Refusal(
        f"{binding.entity}'s {attribute} is written by {binding.source}; "
        f"first remove the binding {binding.entity}/{binding.attribute}",
        "conflict",
    )


@dataclass
class SceneChange:
    """What one commit did."""

    entities: list[Entity]
    """New and changed."""
    removed: list[Entity]
    placed: list[int]
    """Slots whose pose was set."""
    reshaped: bool
    """An entity came, went or changed its parent."""
    rewired: bool
    """The flow's configuration changed."""


class Scene:
    """Plain data that only commits and motion change. The authority and every replica use this class."""

    def __init__(self, writes_bound_poses: bool = False) -> None:
        self.id, self.revision, self.next_id = "", 0, 1
        self.declared: dict[str, str] = {}
        self.by_name: dict[str, Entity] = {}
        self.by_slot: dict[int, Entity] = {}
        self.children: dict[int, set[int]] = {}
        self.flow = Flow()
        self.writers: dict[tuple[str, str], Binding] = {}
        self.rows = 1
        """How much of each table has ever been used."""
        self.removals = 0
        """Until this changes, each name keeps its slot."""
        self.local = pose_table()
        self.parents: Slots = slot_table(np.uint32)
        self.bound = slot_table(np.bool_, 2)
        self._epochs = slot_table(np.int64, 2)
        self._writes_bound_poses = writes_bound_poses

    def find(self, name: str) -> Entity:
        if name not in self.by_name:
            raise Refusal(f"there is no entity {name[:130]!r}; {suggest(name, self.by_name)}", "unknown")
        return self.by_name[name]

    def apply(self, commit: Commit) -> SceneChange:
        gone = commit.removed
        if commit.whole:
            kept = {entity.slot: entity.id for entity in commit.entities} if commit.scene == self.id else {}
            gone = [slot for slot, entity in self.by_slot.items() if kept.get(slot) != entity.id]
        removed = [self._forget(self.by_slot[slot]) for slot in gone if slot in self.by_slot]
        self.parents[gone] = ROOT
        self.removals += len(removed)

        reshaped = bool(removed)
        placed: tuple[list[Entity], list[Entity]] = ([], [])
        for entity in commit.entities:
            before = self.by_slot.get(entity.slot)
            if before is None or before.parent != entity.parent:
                reshaped = True
                self._adopt(entity, before)
            self.by_slot[entity.slot] = self.by_name[entity.name] = entity
            for part in (0, 1):
                if (
                    before is None
                    or before.epochs[part] != entity.epochs[part]
                    or (commit.whole and not (self._writes_bound_poses and self.bound[entity.slot, part]))
                ):
                    placed[part].append(entity)
        for part, entities in enumerate(placed):
            if entities:
                slots, columns = [entity.slot for entity in entities], PART_COLUMNS[part]
                self.local[slots, columns] = [entity.pose[columns] for entity in entities]
                self._epochs[slots, part] = [entity.epochs[part] for entity in entities]

        if commit.flow is not None:
            self._rewire(commit.flow)
        self.id, self.revision, self.next_id = commit.scene, commit.revision, commit.next_id
        self.declared = commit.declared
        moved = list({entity.slot for entities in placed for entity in entities})
        return SceneChange(commit.entities, removed, moved, reshaped, commit.flow is not None)

    def _forget(self, entity: Entity) -> Entity:
        self._disown(entity)
        del self.by_slot[entity.slot], self.by_name[entity.name]
        return entity

    def _disown(self, entity: Entity) -> None:
        self.children[entity.parent].remove(entity.slot)
        if not self.children[entity.parent]:
            del self.children[entity.parent]

    def _adopt(self, entity: Entity, before: Entity | None) -> None:
        if before is not None:
            self._disown(before)
        self.children.setdefault(entity.parent, set()).add(entity.slot)
        self.parents[entity.slot] = entity.parent
        self.rows = max(self.rows, entity.slot + 1)

    def _rewire(self, flow: Flow) -> None:
        self.flow, self.writers = flow, writers(flow.bindings)
        self.bound[: self.rows] = False
        for binding in flow.bindings:
            for part in POSE_PARTS.get(binding.attribute, ()):
                self.bound[self.by_name[binding.entity].slot, part] = True

    def admit(self, motion: Motion) -> tuple[Slots, Poses]:
        """The rows of `motion` that its sender may write. A part that it may not write keeps its value."""
        if not motion.rows.is_sound():
            raise Refusal("motion with no rows, a slot out of range or a number that is not finite")
        slots, poses = motion.rows.unpack()
        allowed = self._epochs.take(slots, axis=0) <= motion.revision
        allowed &= self.bound.take(slots, axis=0) == motion.bound
        if allowed.all():
            return slots, poses
        poses = np.where(np.repeat(allowed, (3, 4), axis=1), poses, self.local[slots])
        rows = allowed.any(axis=1)
        return slots[rows], poses[rows]

    def move(self, motion: Motion) -> None:
        put_rows(self.local, *self.admit(motion))

    def snapshot(self) -> Commit:
        poses = self.local[: self.rows].tolist()
        entities = [replace(entity, pose=tuple(poses[slot])) for slot, entity in self.by_slot.items()]
        return Commit(
            self.id, self.revision, self.next_id, self.declared, entities, flow=self.flow, whole=True
        )

    def pose(self, slot: int) -> Pose:
        return cast(Pose, tuple(self.local[slot].tolist()))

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

    def world_pose(self, entity: Entity) -> Pose:
        pose = IDENTITY
        for each in self.lineage(entity):
            pose = compose(self.pose(each.slot), pose)
        return pose

    def parent_name(self, entity: Entity) -> str | None:
        return self.by_slot[entity.parent].name if entity.parent != ROOT else None

    def view(self, entity: Entity) -> EntityView:
        local = _as_typed(self.local[entity.slot])
        world = local if entity.parent == ROOT else _as_typed(np.array(self.world_pose(entity), np.float32))
        bound = [self.writers.get((entity.name, attribute)) for attribute in attributes()]
        return EntityView(
            entity.id,
            entity.name,
            self.parent_name(entity),
            local[:3],
            local[3:],
            world[:3],
            world[3:],
            entity.values,
            {binding.attribute: binding.source for binding in bound if binding},
        )


def _as_typed(row: NDArray[np.float32]) -> Any:
    """The shortest decimals that give these float32, so that 0.1 reads back as 0.1."""
    return tuple(map(float, row.astype(str).tolist()))
