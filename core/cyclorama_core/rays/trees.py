"""Which triangles stand for an entity, and how kernels find their tree."""

from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np

from cyclorama_core.bodies.attributes import BODY, MEASURED
from cyclorama_core.bodies.skeleton import HEIGHT
from cyclorama_core.models.mesh import TRIANGLES
from cyclorama_core.models.model import LEVELS, Model
from cyclorama_core.models.packed import unpack_model
from cyclorama_core.models.posing import Rig
from cyclorama_core.models.primitives import shape_model
from cyclorama_core.pose.kernels import floats_at, inside_kernels, integers_at
from cyclorama_core.rays.bvh import Bvh, Floats, Integers, build
from cyclorama_core.rays.mannequin import Mannequin
from cyclorama_core.scene.solids import Form, form_of

TREE = np.dtype(
    [*((name, "i8") for name in ("boxes", "links", "triangles", "nodes", "count")), ("reach", "f4", 4)]
)
"""Where a tree's arrays are in memory, so that none is ever copied. `reach` is its farthest corner."""
_MOST_TRIANGLES = 4_000_000
"""A model with more is picked at a coarser level of detail."""
_MOST_IN_A_SHAPE = 10_000
"""Fewer, since a shape's tree is built in the frame loop."""


def form_to_meet(values: Mapping[str, Any]) -> Form | Mannequin | None:
    """An avatar rests with its arms out, which is not how a body is seen."""
    form = form_of(values)
    if form and (drive := BODY.of(values)) is not None:
        return Mannequin(drive.get("height") or (MEASURED.of(values) or {}).get("height") or HEIGHT)
    return Mannequin(arms_out=True) if form and form.source == "person" else form


def tree_of_model(parts: tuple[str, ...], content: bytes) -> Bvh:
    return _fitting_tree(unpack_model(content), parts, _MOST_TRIANGLES)


@cache
def tree_of_shape(shape: str) -> Bvh:
    return _fitting_tree(shape_model(shape), (), _MOST_IN_A_SHAPE)


def _fitting_tree(model: Model, names: tuple[str, ...], most: int) -> Bvh:
    level = next((level for level in range(LEVELS) if model.primitives(TRIANGLES, level) <= most), LEVELS - 1)
    rig, parts = Rig(model), model.parts_under(names)
    mirrored = rig.rest["mirrored"][parts] != 0
    triangles = rig.triangles(parts[~mirrored], level)
    if mirrored.any():  # their fronts are the other way round
        turned = rig.triangles(parts[mirrored], level).reshape(-1, 3, 3)[:, ::-1]
        triangles = np.concatenate([triangles, turned.reshape(-1, 9)])
    return build(triangles)


def record_of(tree: Bvh) -> tuple[Any, ...]:
    """A `TREE`, which is good for as long as the tree is kept."""
    reach = [*1.001 * np.abs(tree.boxes[0]).reshape(2, 3).max(axis=0), 0]
    return *(array.ctypes.data for array in tree), len(tree.boxes), len(tree.triangles), reach


@inside_kernels
def arrays_of(tree: Any) -> tuple[Floats, Integers, Floats]:
    return (
        floats_at(tree.boxes, (tree.nodes, 6)),
        integers_at(tree.links, (tree.nodes, 2)),
        floats_at(tree.triangles, (tree.count, 9)),
    )
