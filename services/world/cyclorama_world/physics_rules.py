"""Refuses a rigid or a soft body that the physics service could not make."""

import math
from collections.abc import Callable
from functools import lru_cache

import msgspec

from cyclorama_core.physics.attributes import PHYSICAL, RIGID, SOFT
from cyclorama_core.physics.checking import check_rigid
from cyclorama_core.physics.forms import Form, Recipe, model_form, recipe_of, shape_form
from cyclorama_core.physics.lattices.building import build_lattice
from cyclorama_proto.errors import Refusal, suggest
from cyclorama_proto.rigid import Rigid
from cyclorama_proto.scene import Entity
from cyclorama_proto.soft import Soft
from cyclorama_world.draft import Draft

_MADE_FROM = (*PHYSICAL, "shape", "model", "parts", "size")


class PhysicsRules:
    def __init__(self, read_asset: Callable[[str], bytes | None]) -> None:
        self._model = lru_cache(maxsize=4)(lambda digest, parts: model_form(parts, read_asset(digest) or b""))
        self._check_once = lru_cache(maxsize=256)(self._check)

    def check(self, entity: Entity, before: Entity | None, draft: Draft) -> None:
        values = entity.values
        if before and all(values.get(key) == before.values.get(key) for key in _MADE_FROM):
            return
        try:
            if values.keys() >= PHYSICAL:
                raise Refusal("it cannot be both `rigid` and `soft`")
            rigid = RIGID.of(values) or {}
            for name in filter(None, [rigid.get("follows"), (rigid.get("joint") or {}).get("to")]):
                if name not in draft:
                    raise Refusal(f"rigid: there is no entity {name!r}; {suggest(name, draft)}")
            scale = math.prod(draft.find(name).placement[7] for name in draft.lineage(entity.name))
            kind = SOFT.name if SOFT.name in values else RIGID.name
            self._check_once(kind, msgspec.json.encode(values[kind]), recipe_of(values, scale))
        except Refusal as refusal:
            raise Refusal(f"{entity.name}: {refusal}", refusal.reason) from None

    def _check(self, kind: str, settings: bytes, recipe: Recipe) -> None:
        form: Form = (
            self._model(recipe.source, recipe.parts) if recipe.is_model else shape_form(recipe.source)
        )
        if kind == SOFT.name:
            build_lattice(form._replace(size=recipe.size), Soft.model_validate_json(settings))
        else:
            check_rigid(form._replace(size=recipe.size), Rigid.model_validate_json(settings))
