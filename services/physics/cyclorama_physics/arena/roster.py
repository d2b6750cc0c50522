"""Keeps the solvers' bodies, and the fixed colliders, in line with the scene's entities."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from cyclorama_core.assets.library import Fetch
from cyclorama_core.physics.attributes import PHYSICAL, RIGID, SOFT
from cyclorama_core.physics.forms import Form, Recipe, model_form, recipe_of, shape_form
from cyclorama_core.scene.store import Scene, SceneChange
from cyclorama_core.scene.writers import PHYSICS
from cyclorama_physics.arena.scenery import Scenery
from cyclorama_physics.rigid.solver import RigidSolver
from cyclorama_physics.soft.solver import SoftSolver
from cyclorama_physics.solver import Solver
from cyclorama_proto.errors import Refusal
from cyclorama_proto.motion import Poses
from cyclorama_proto.rigid import Rigid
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
    joined_to: int | None = None


class Roster:
    def __init__(self, scene: Scene, world: Poses, known: Poses, fetch: Fetch) -> None:
        """`known` has the world poses that the solvers were last told, or gave."""
        self.rigid, self.soft, self.scenery = RigidSolver(), SoftSolver(), Scenery(world)
        self.members: dict[int, Member] = {}
        self.carried: set[int] = set()
        """Bodies that a hand, a binding, a motor or their pins move."""
        self.followers: set[int] = set()
        self.soft_count = 0
        self.faults: dict[int, str] = {}
        self.ended_skins: list[str] = []
        self.stashed: dict[int, bytes] = {}
        self._scene, self._world, self._known, self._fetch = scene, world, known, fetch
        self._due = {slot for slot, entity in scene.by_slot.items() if not PHYSICAL.isdisjoint(entity.values)}
        self._placed: set[int] = set()
        self._models: dict[tuple[str, tuple[str, ...]], Form | str | None] = {}
        """A form, or why there is none, or None while it is on its way."""
        self._awaiting: set[int] = set()
        self._slots: np.ndarray | None = None

    def changed(self, change: SceneChange) -> None:
        for entity in change.removed:
            self._remove(entity.slot)
        for entity in change.entities:
            if (
                entity.slot in self.members
                or entity.slot in self.faults
                or not PHYSICAL.isdisjoint(entity.values)
            ):
                self._due.add(entity.slot)
        if change.rewired:
            self._due.update(self.members)
        elif change.reshaped:
            self._due.update(
                slot for slot, each in self.members.items() if getattr(each.settings, "joint", None)
            )
        self._placed.update(change.placed)

    def catch_up(self) -> bool:
        """Call with the world poses resolved. Returns whether a body has changed."""
        self._notice_outside_moves()
        due, placed, self._due, self._placed = self._due, self._placed, set(), set()
        for slot in sorted(placed & self.members.keys()):
            solver = self.members[slot].solver
            if solver and slot not in self.carried:  # what is let go of keeps its motion
                solver.place(slot, self._tell(slot))
        for slot in sorted(due & self._scene.by_slot.keys()):
            self.faults.pop(slot, None)
            try:
                self._enrol(self._scene.by_slot[slot])
            except Refusal as refusal:
                self._remove(slot)
                self.faults[slot] = str(refusal)
        if placed:
            self.scenery.jumped(list(self._scene.descendants(placed)))
        if due and not self._awaiting:
            used = {(each.recipe.source, each.recipe.parts) for each in self.members.values()}
            self._models = {key: form for key, form in self._models.items() if key in used}
        return bool(due or placed & self.members.keys())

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
            if (form := self._form(slot, recipe)) is None:
                return
            self._known[slot, 7] = scale
            self._add(Member(entity.id, entity.name, recipe, settings, None, joined_to), slot, form)
        is_carried = self.members[slot].solver and (self._scene.writers[slot, :2] != PHYSICS).any()
        if slot in self.carried and not is_carried:
            self._tell(slot)
        (self.carried.add if is_carried else self.carried.discard)(slot)

    def _joined_to(self, settings: Rigid | Soft) -> int | None:
        name = settings.joint.to if isinstance(settings, Rigid) and settings.joint else None
        return self._scene.find(name).slot if name else None

    def _add(self, member: Member, slot: int, form: Form) -> None:
        before, settings = self.members.get(slot), member.settings
        drift = before.solver.drift(slot) if before and before.solver else None
        self._remove(slot)
        if isinstance(settings, Soft):
            self.soft.add(slot, form, settings, self._tell(slot))
            member.solver, self.soft_count = self.soft, self.soft_count + 1
        elif settings.fixed:
            self.scenery.fix(slot, form, settings)
        else:
            self.rigid.add(slot, form, settings, self._tell(slot), member.joined_to)
            member.solver = self.rigid
            if settings.follows:
                self.followers.add(slot)
        self.members[slot], self._slots = member, None
        if member.solver and drift:
            member.solver.launch(slot, drift.velocity, drift.spin)
        elif member.solver and (saved := self.stashed.pop(member.id, None)):
            member.solver.restore(slot, saved)

    def _remove(self, slot: int) -> None:
        self.faults.pop(slot, None)
        for each in (self._awaiting, self.carried, self.followers):
            each.discard(slot)
        if member := self.members.pop(slot, None):
            (member.solver or self.scenery).remove(slot)
            if member.solver is self.soft:
                self.ended_skins.append(member.name)
                self.soft_count -= 1
            self._slots = None

    def _form(self, slot: int, recipe: Recipe) -> Form | None:
        if not recipe.is_model:
            return shape_form(recipe.source)._replace(size=recipe.size)
        if (key := (recipe.source, recipe.parts)) not in self._models:
            self._models[key] = None
            arrived: Callable[[Form | str], None] = partial(self._arrived, key)
            self._fetch(recipe.source, partial(model_form, recipe.parts), arrived, arrived)
        form = self._models[key]
        (self._awaiting.add if form is None else self._awaiting.discard)(slot)
        if isinstance(form, str):
            raise Refusal(f"its model cannot be used: {form}")
        return form and form._replace(size=recipe.size)

    def _arrived(self, key: tuple[str, tuple[str, ...]], form: Form | str) -> None:
        self._models[key] = form
        self._due |= self._awaiting

    @property
    def awaits_scenery(self) -> bool:
        """Until its floor has loaded, a body would fall through it."""
        values = (self._scene.by_slot[slot].values for slot in self._awaiting - self.members.keys())
        return any((RIGID.of(each) or {}).get("fixed") for each in values)
