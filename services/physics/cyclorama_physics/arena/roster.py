"""Keeps the solvers' bodies, and the fixed colliders, in line with the scene's entities."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from cyclorama_core.assets.library import Fetch
from cyclorama_core.physics.attributes import PHYSICAL, RIGID, SOFT
from cyclorama_core.physics.forms import Form, Recipe, recipe_of
from cyclorama_core.scene.solids import form_of
from cyclorama_core.scene.store import Scene, SceneChange
from cyclorama_core.scene.writers import PHYSICS
from cyclorama_physics.arena.scenery import Scenery
from cyclorama_physics.arena.stock import Model, Stock
from cyclorama_physics.rigid.solver import RigidSolver
from cyclorama_physics.soft.solver import SoftSolver
from cyclorama_physics.solver import Shell, Solver
from cyclorama_proto.errors import Refusal
from cyclorama_proto.motion import Poses
from cyclorama_proto.rigid import Link, Rigid
from cyclorama_proto.scene import Entity
from cyclorama_proto.soft import Soft
from cyclorama_proto.values import Pose

_NOTICED_SCALING, _NOTICED_MOVE = 0.02, 1e-3


@dataclass
class Member:
    id: int
    name: str
    recipe: Recipe
    settings: Rigid | Soft
    solver: Solver[Any] | None
    """None for a fixed one."""
    joined_to: int | None
    epochs: tuple[int, ...]
    """Of its position and rotation. They change when either is assigned."""


class Roster:
    def __init__(self, scene: Scene, world: Poses, known: Poses, fetch: Fetch) -> None:
        """`known` has the world poses that the solvers were last told, or gave."""
        self.rigid, self.soft, self.scenery = RigidSolver(), SoftSolver(), Scenery(world)
        self.members: dict[int, Member] = {}
        self.carried: set[int] = set()
        """Bodies that a hand, a binding, a motor or their pins move."""
        self.followers: set[int] = set()
        self.awaiting: set[int] = set()
        """Those that will be made, or made anew, once models have loaded."""
        self.soft_count = 0
        self.faults: dict[int, str] = {}
        self.ended_skins: list[str] = []
        self.stashed: dict[int, bytes] = {}
        self._scene, self._world, self._known = scene, world, known
        self._due = {slot for slot, entity in scene.by_slot.items() if not PHYSICAL.isdisjoint(entity.values)}
        self._placed: set[int] = set()
        self._let_go: set[int] = set()
        self._stock = Stock(fetch, self._stock_arrived)
        self._bodies: set[int] = set()
        """The members that are not fixed."""
        self._slots: np.ndarray | None = None

    def changed(self, change: SceneChange) -> None:
        for entity in change.removed:
            self._remove(entity.slot)
        is_recast = change.reshaped
        for entity in change.entities:
            was, is_now = entity.slot in self.members, not PHYSICAL.isdisjoint(entity.values)
            is_recast |= was != is_now
            if was or is_now or entity.slot in self.faults or entity.slot in self.awaiting:
                self._due.add(entity.slot)
        if is_recast or change.placed:  # a fault's cause may lie with a parent, or with another body
            self._due.update(self.faults)
        if change.rewired:
            self._due |= self._bodies
        elif is_recast:
            self._due.update(slot for slot in self._bodies if _joint_of(self.members[slot].settings))
        jumped = set(filter(self._has_jumped, change.placed))
        self._placed |= jumped
        self.carried -= jumped & self._let_go  # placed anew, before any step has seen it free
        self._let_go.update(slot for slot in jumped & self.carried if not self._has_other_writer(slot))

    def _has_other_writer(self, slot: int) -> bool:
        return bool((self._scene.writers[slot, :2] != PHYSICS).any())

    def _has_jumped(self, slot: int) -> bool:
        """A new scale does not stop a body, and nor does a snapshot, which sets every scale."""
        member = self.members.get(slot)
        if not (member and member.solver):
            return True
        before, member.epochs = member.epochs, self._scene.by_slot[slot].epochs[:2]
        return before != member.epochs

    def catch_up(self) -> bool:
        """Call with the world poses resolved. Returns whether a soft body was made or placed."""
        self._notice_outside_moves()
        due, placed, self._due, self._placed = self._due, self._placed, set(), set()
        self._let_go.clear()
        has_new_skin = False
        for slot in sorted(placed & self.members.keys()):
            solver = self.members[slot].solver
            if solver and slot not in self.carried:  # what is let go of keeps its motion
                solver.place(slot, self._tell(slot))
                has_new_skin |= solver is self.soft
        entities = [self._scene.by_slot[slot] for slot in sorted(due & self._scene.by_slot.keys())]
        for entity in entities:
            is_wanted = "model" in entity.values and not PHYSICAL.isdisjoint(entity.values)
            if is_wanted and (model := form_of(entity.values)):
                self._stock.send_for(model)
        for entity in sorted(entities, key=_is_fixed, reverse=True):  # bodies wait for what those send for
            self.faults.pop(entity.slot, None)
            self.awaiting.discard(entity.slot)
            try:
                self._enrol(entity)
            except Refusal as refusal:
                self._remove(entity.slot)
                self.faults[entity.slot] = str(refusal)
        if placed:
            self.scenery.jumped(list(self._scene.descendants(placed)))
        if due and not self.awaiting:
            self._stock.keep_only(self._models_in_use())
        return has_new_skin or any(SOFT.name in entity.values for entity in entities)

    def _notice_outside_moves(self) -> None:
        """What an entity's parents do to it comes with no commit of its own."""
        if self._slots is None:
            self._slots = np.array(list(self.members), np.intp)
        now, known = self._world[self._slots], self._known[self._slots]
        scaled = np.abs(now[:, 7] - known[:, 7]) > _NOTICED_SCALING * known[:, 7]
        moved = np.abs(now[:, :7] - known[:, :7]).max(axis=1) > _NOTICED_MOVE
        self._due.update(self._slots[scaled].tolist())
        self._placed.update(self._slots[moved & (self._scene.writers[self._slots, 0] == PHYSICS)].tolist())

    def _tell(self, slot: int) -> Pose:
        self._known[slot, :7] = self._world[slot, :7]
        pose: Any = tuple(self._world[slot, :7].tolist())
        return pose  # type: ignore[no-any-return]

    def _enrol(self, entity: Entity) -> None:
        slot, values, member = entity.slot, entity.values, self.members.get(entity.slot)
        if PHYSICAL.isdisjoint(values):
            self._remove(slot)
            return
        is_soft = SOFT.name in values
        settings = Soft.model_validate(SOFT.of(values)) if is_soft else Rigid.model_validate(RIGID.of(values))
        scale = self._world.item(slot, 7)
        if member and abs(scale - self._known[slot, 7]) <= _NOTICED_SCALING * self._known[slot, 7]:
            scale = self._known.item(slot, 7)
        recipe, joined_to = recipe_of(values, scale), self._joined_to(settings)
        if not member or (member.recipe, member.settings, member.joined_to) != (recipe, settings, joined_to):
            form, is_fixed = self._stock.form(recipe), isinstance(settings, Rigid) and settings.fixed
            shell = self._stock.shell(slot, recipe, form) if form and is_fixed else None
            # A new body waits for every model, since one may be its floor or what it is joined to.
            if form is None or (not shell if is_fixed else self._stock.loading and not member):
                self.awaiting.add(slot)
                return
            self._known[slot, 7] = scale
            member = Member(entity.id, entity.name, recipe, settings, None, joined_to, entity.epochs[:2])
            self._add(member, slot, form, shell)
        if (joint := _joint_of(settings)) and joint.to and joined_to is None:
            self.faults[slot] = f"there is no rigid entity {joint.to!r} for its joint, so it falls free"
        is_carried = self.members[slot].solver and self._has_other_writer(slot)
        if slot in self.carried and not is_carried:
            self._tell(slot)
        (self.carried.add if is_carried else self.carried.discard)(slot)

    def _joined_to(self, settings: Rigid | Soft) -> int | None:
        joint = _joint_of(settings)
        other = self._scene.by_name.get(joint.to or "") if joint else None
        return other.slot if other and RIGID.name in other.values else None

    def _add(self, member: Member, slot: int, form: Form, shell: Shell | None) -> None:
        """Only a fixed one has a shell."""
        before, settings = self.members.get(slot), member.settings
        saved, drift = self.stashed.pop(member.id, b""), None
        if before and before.solver:
            drift = before.solver.drift(slot)
            saved = before.solver.save(slot) if _build_of(before) == _build_of(member) else b""
        self._remove(slot)
        if isinstance(settings, Soft):
            self.soft.add(slot, form, settings, self._tell(slot))
            member.solver, self.soft_count = self.soft, self.soft_count + 1
        elif shell:
            self.scenery.fix(slot, form, settings, shell)
        else:
            self.rigid.add(slot, form, settings, self._tell(slot), member.joined_to)
            member.solver = self.rigid
            if settings.follows:
                self.followers.add(slot)
        self.members[slot], self._slots = member, None
        if member.solver:
            self._bodies.add(slot)
        if member.solver and saved:
            member.solver.restore(slot, saved)
        if member.solver and drift:
            member.solver.launch(slot, drift.velocity, drift.spin)

    def _remove(self, slot: int) -> None:
        self.faults.pop(slot, None)
        for each in (self.awaiting, self.carried, self.followers, self._bodies):
            each.discard(slot)
        if member := self.members.pop(slot, None):
            (member.solver or self.scenery).remove(slot)
            if member.solver is self.soft:
                self.ended_skins.append(member.name)
                self.soft_count -= 1
            self._slots = None

    def _stock_arrived(self) -> None:
        self._due |= self.awaiting

    def _models_in_use(self) -> Iterator[Model | None]:
        yield from ((each.recipe.source, each.recipe.parts) for each in self.members.values())
        yield from (form_of(self._scene.by_slot[slot].values) for slot in self.faults)


def _is_fixed(entity: Entity) -> bool:
    return bool((RIGID.of(entity.values) or {}).get("fixed"))


def _joint_of(settings: Rigid | Soft) -> Link | None:
    return settings.joint if isinstance(settings, Rigid) else None


def _build_of(member: Member) -> object:
    """For as long as this stays, a soft body keeps its deformation, and a joint its zero."""
    if joint := _joint_of(member.settings):
        return member.joined_to, joint.kind, joint.at, joint.axis
    return type(member.settings), member.recipe
