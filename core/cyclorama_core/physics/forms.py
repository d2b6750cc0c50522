"""The geometry that a body is made from."""

from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cyclorama_core.models.mesh import LINES
from cyclorama_core.models.model import G, P
from cyclorama_core.models.packed import unpack_model
from cyclorama_core.models.primitives import primitive
from cyclorama_core.scene.solids import SIZE, form_of
from cyclorama_proto.errors import Refusal
from cyclorama_proto.values import Vec3, triple

_UNIT, _NO_LINES = (1.0, 1.0, 1.0), np.zeros((0, 2, 3), np.float32)


class Form(NamedTuple):
    shape: str | None
    """A built-in one, or None for a model."""
    size: Vec3
    """What the shape or the model is multiplied by along each of its axes, with the entity's scale."""
    triangles: NDArray[np.float32]
    """(count, 3, 3), before `size`. A shape has its own too."""
    lines: NDArray[np.float32]
    """(count, 2, 3), likewise."""


class Recipe(NamedTuple):
    """All about an entity that its form depends on."""

    source: str
    """A shape's name, or a model's digest."""
    parts: tuple[str, ...]
    size: Vec3
    is_model: bool


def recipe_of(values: Mapping[str, Any], scale: float) -> Recipe:
    if (shown := form_of(values)) is None:
        raise Refusal("a body is made from its `shape` or its `model`, and it has neither")
    x, y, z = triple(SIZE.of(values))
    return Recipe(*shown, (x * scale, y * scale, z * scale), "model" in values)


@cache
def shape_form(shape: str) -> Form:
    if shape == "person":
        raise Refusal("a person is solid by having a `body`, and cannot be rigid or soft")
    mesh = primitive(shape)
    return Form(shape, _UNIT, mesh.vertices["position"][mesh.indices].reshape(-1, 3, 3), _NO_LINES)


def model_form(parts: tuple[str, ...], content: bytes) -> Form:
    from cyclorama_core.models.posing import Rig  # which loads numba

    rig = Rig(model := unpack_model(content))
    chosen = model.parts_under(parts)
    of_lines = chosen[model.geometries[model.parts[chosen, P.GEOMETRY], G.CORNERS] == LINES]
    lines = np.concatenate([_NO_LINES, *(rig.corners(part).reshape(-1, 2, 3) for part in of_lines.tolist())])
    return Form(None, _UNIT, rig.triangles(chosen).reshape(-1, 3, 3), lines)
