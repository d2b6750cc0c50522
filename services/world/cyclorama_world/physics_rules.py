"""Refuses a rigid or a soft body that the physics service could not make."""

import math
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import Any

import msgspec

from cyclorama_core.bodies.attributes import BODY
from cyclorama_core.physics.attributes import PHYSICAL, RIGID, SOFT
from cyclorama_core.physics.checking import check_rigid
from cyclorama_core.physics.forms import Form, Recipe, model_form, recipe_of, shape_form
from cyclorama_core.physics.lattices.building import build_lattice
from cyclorama_core.scene.store import Scene, SceneChange
from cyclorama_proto.errors import Refusal, suggest
from cyclorama_proto.physics import MOST_JOINTS, MOST_MASSES, MOST_RIGID, MOST_SOFT
from cyclorama_proto.rigid import Rigid
from cyclorama_proto.scene import Entity
from cyclorama_proto.soft import Soft
from cyclorama_world.draft import Draft

_MADE_FROM = (*PHYSICAL, "shape", "model", "parts", "size", BODY.name)


def _moves(entity: Entity) -> bool:
    return SOFT.name in entity.values or (RIGID.name in entity.values and not _setting(entity, "fixed"))


def _setting(entity: Entity | None, key: str) -> Any:
    return entity and (RIGID.of(entity.values) or {}).get(key)


def _joined_to(entity: Entity | None) -> Any:
    return (_setting(entity, "joint") or {}).get("to")


def _limit(count: int, most: int, what: str) -> None:
    if count > most:
        raise Refusal(f"a world has at most {most:,} {what}, and that would make {count:,}", "too_large")


class PhysicsRules:
    def __init__(self, scene: Scene, read_asset: Callable[[str], bytes | None]) -> None:
        self._scene = scene
        self._model = lru_cache(maxsize=4)(lambda digest, parts: model_form(parts, read_asset(digest) or b""))
        self._build_once = lru_cache(maxsize=2 * MOST_SOFT)(self._build)
        self._moving: set[int] = set()

    def changed(self, change: SceneChange) -> None:
        if self._moving:
            self._moving.difference_update(entity.slot for entity in change.removed + change.entities)
        self._moving.update(entity.slot for entity in change.entities if _moves(entity))

    def check(self, draft: Draft, is_loaded: bool) -> None:
        """Only an entity that is newly named must exist. A saved world may name one that had gone."""
        physical = [each for each in draft.changed.values() if not PHYSICAL.isdisjoint(each.values)]
        if not (remade := [each for each in physical if self._is_remade(each)]):
            return
        others = [self._scene.by_slot[slot] for slot in self._moving - draft.changed.keys() - draft.removed]
        moving = others + [each for each in physical if _moves(each)]
        soft = [each for each in moving if SOFT.name in each.values]
        _limit(len(moving) - len(soft), MOST_RIGID, "rigid bodies that move")
        _limit(sum(_setting(each, "joint") is not None for each in moving), MOST_JOINTS, "joints")
        _limit(len(soft), MOST_SOFT, "soft bodies")
        masses = 0
        for entity in remade:
            try:
                masses += self._masses(entity, draft)
                if not is_loaded:
                    self._check_names(entity, draft)
            except Refusal as refusal:
                raise Refusal(f"{entity.name}: {refusal}", refusal.reason) from None
            _limit(masses, MOST_MASSES, "masses in its soft bodies")
        for entity in soft if masses else ():
            with suppress(Refusal):  # its scale has changed since, and the service has left it out
                masses += 0 if self._is_remade(entity) else self._masses(entity, draft)
        _limit(masses, MOST_MASSES, "masses in its soft bodies")

    def _is_remade(self, entity: Entity) -> bool:
        before = self._scene.by_slot.get(entity.slot)
        return not before or any(entity.values.get(key) != before.values.get(key) for key in _MADE_FROM)

    def _check_names(self, entity: Entity, draft: Draft) -> None:
        before = self._scene.by_slot.get(entity.slot)
        target, above = _setting(entity, "follows"), _joined_to(entity)
        for name in {target, above} - {None, _setting(before, "follows"), _joined_to(before)}:
            if name not in draft:
                raise Refusal(f"rigid: there is no entity {name!r}; {suggest(name, draft)}")
        if above in draft and above != _joined_to(before) and RIGID.name not in draft.find(above).values:
            raise Refusal(f'its joint is to {above!r}, which is not rigid; that may be rigid="fixed"')
        for _ in range(MOST_JOINTS):
            if above == entity.name:
                raise Refusal("its joint would close a loop; joints make chains and trees")
            if (above := above and _joined_to(draft.get(above))) is None:
                break

    def _masses(self, entity: Entity, draft: Draft) -> int:
        """How many it has, if it is soft. Refuses one that cannot be made."""
        values = entity.values
        if values.keys() >= PHYSICAL:
            raise Refusal("it cannot be both `rigid` and `soft`")
        if BODY.name in values:
            raise Refusal("a person is solid by having a `body`, and cannot be rigid or soft")
        scale = math.prod(draft.find(name).placement[7] for name in draft.lineage(entity.name))
        kind = SOFT.name if SOFT.name in values else RIGID.name
        return self._build_once(kind, msgspec.json.encode(values[kind]), recipe_of(values, scale))

    def _build(self, kind: str, settings: bytes, recipe: Recipe) -> int:
        form: Form = (
            self._model(recipe.source, recipe.parts) if recipe.is_model else shape_form(recipe.source)
        )
        form = form._replace(size=recipe.size)
        if kind == SOFT.name:
            return len(build_lattice(form, Soft.model_validate_json(settings)).masses)
        check_rigid(form, Rigid.model_validate_json(settings))
        return 0
