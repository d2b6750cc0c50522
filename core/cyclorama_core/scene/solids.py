"""Entities' geometry, and which of them are visible, as arrays. Drawing and picking both start from this."""

from collections.abc import Collection, Iterable, Mapping
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import BeforeValidator, StrictBool

from cyclorama_core.scene.attributes import Attribute
from cyclorama_core.scene.store import Scene
from cyclorama_core.scene.tables import slot_table
from cyclorama_proto.scene import Entity
from cyclorama_proto.values import AnyCase, Name, Size, triple

Shape = Literal["box", "sphere", "cylinder", "cone", "torus", "plane", "panel", "person"]
Billboard = Literal["eye", "upright"]

SHAPE = Attribute(
    "shape",
    Annotated[Shape, AnyCase],
    None,
    "A torus lies flat, a plane faces up, and a panel faces +Z. "
    "A person is 1.75 m tall, stands on its origin and faces -Z.",
    ("text",),
)
MODEL = Attribute("model", str, None, "An asset's id. It takes the place of `shape`.", refers_to="asset")
SIZE = Attribute(
    "size",
    Size,
    1.0,
    "A diameter or edge, or three. It scales a model. Children keep theirs.",
    ("vector", "number"),
)
BILLBOARD = Attribute(
    "billboard",
    Annotated[
        Billboard | None,
        AnyCase,
        BeforeValidator(lambda on: ("eye" if on else None) if type(on) is bool else on),
    ],
    None,
    'Its +Z turns to the viewer: "eye" every way, and "upright" only about the vertical.',
)
VISIBLE = Attribute("visible", StrictBool, True, "If false, it and all under it are hidden.", ("flag",))
SHOWS = Attribute(
    "shows", Name, None, "An entity whose subtree is shown under this one too.", refers_to="entity"
)
ATTRIBUTES = [SHAPE, MODEL, SIZE, BILLBOARD, VISIBLE, SHOWS]
FIXED, FACES_EYE, STAYS_UPRIGHT = range(3)
_TURNING = {None: FIXED, "eye": FACES_EYE, "upright": STAYS_UPRIGHT}


class Form(NamedTuple):
    source: str
    """A shape's name, or a model's digest."""
    parts: tuple[str, ...] = ()


def form_of(values: Mapping[str, Any]) -> Form | None:
    source = values.get("model") or values.get("shape")
    return Form(source, tuple(values.get("parts", ()))) if source else None


def mark_subtrees(scene: Scene, slots: Collection[int]) -> NDArray[np.bool_]:
    """For each slot in use, whether it is one of these or lies under one."""
    marks, above = np.zeros(scene.rows, bool), scene.parents[: scene.rows]
    marks[list(slots)] = True
    while slots and above.any():  # each turn doubles how far up it has looked
        marks |= marks.take(above)
        above = above.take(above)
    return marks


class Solids:
    def __init__(self, scene: Scene) -> None:
        self.size_of = slot_table(np.float32, 3)
        self.turning_of = slot_table(np.uint8)
        self._scene = scene
        self._hidden: set[int] = set()
        self._shown: NDArray[np.uint32] | None = None

    def update(self, changed: Collection[Entity], removed: Iterable[Entity], reshaped: bool) -> None:
        hidden = {entity.slot for entity in changed if not VISIBLE.of(entity.values)}
        slots = [entity.slot for entity in changed]
        was_hidden = self._hidden.intersection(slots + [entity.slot for entity in removed])
        if reshaped or hidden != was_hidden:
            self._hidden, self._shown = self._hidden - was_hidden | hidden, None
        if slots:
            self.size_of[slots] = [triple(SIZE.of(entity.values)) for entity in changed]
            self.turning_of[slots] = [_TURNING[BILLBOARD.of(entity.values)] for entity in changed]

    def shown(self) -> NDArray[np.uint32]:
        """Rows of a visible place, and the entity that is shown there. They differ for echoes.

        It is the same array until the scene's shape or something's visibility changes.
        """
        if self._shown is None:
            marks, echoes = mark_subtrees(self._scene, self._hidden), self._scene.echoes
            if self._hidden and len(echoes):
                hidden: set[int] = set()
                for echo, parent, source in echoes.tolist():
                    if source in self._hidden or (marks[parent] if parent < len(marks) else parent in hidden):
                        hidden.add(echo)
                echoes = echoes[~np.isin(echoes[:, 0], list(hidden))]
            slots = np.flatnonzero(~marks).astype(np.uint32)
            self._shown = np.concatenate([slots.repeat(2).reshape(-1, 2), echoes[:, ::2]])
        return self._shown
