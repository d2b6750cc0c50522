"""Which entities have geometry and are visible, as arrays. Drawing and picking both start from this."""

from collections.abc import Iterable
from typing import Annotated, Literal

import numpy as np
from pydantic import StrictBool

from cyclorama_core.scene.attributes import Attribute
from cyclorama_core.scene.store import Scene
from cyclorama_core.scene.tables import slot_table
from cyclorama_proto.motion import Slots
from cyclorama_proto.scene import Entity
from cyclorama_proto.values import AnyCase, Name, Size, triple

Shape = Literal["box", "sphere", "cylinder", "cone", "plane", "panel"]

SHAPE = Attribute(
    "shape", Annotated[Shape, AnyCase], None, "A plane faces up, and a panel faces +Z.", ("text",)
)
MODEL = Attribute("model", str, None, "An asset's id. It takes the place of `shape`.", refers_to="asset")
SIZE = Attribute(
    "size",
    Size,
    1.0,
    "A diameter or edge, or three. It scales a model. Children keep theirs.",
    ("vector", "number"),
)
VISIBLE = Attribute("visible", StrictBool, True, "If false, it and all under it are hidden.", ("flag",))
SHOWS = Attribute(
    "shows", Name, None, "An entity whose subtree is shown under this one too.", refers_to="entity"
)
ATTRIBUTES = [SHAPE, MODEL, SIZE, VISIBLE, SHOWS]
NO_MESH = 0


class Solids:
    """A mesh is known by its key (a shape's name or an asset's digest), or by its number in `keys`."""

    def __init__(self, scene: Scene) -> None:
        self.keys = [""]
        self.mesh_of = slot_table(np.uint32)
        self.size_of = slot_table(np.float32, 3)
        self._scene = scene
        self._numbers = {"": NO_MESH}
        self._hidden: set[int] = set()

    def update(self, changed: Iterable[Entity], removed: Iterable[Entity]) -> None:
        for entity in removed:
            self.mesh_of[entity.slot] = NO_MESH
            self._hidden.discard(entity.slot)
        slots, meshes, sizes = [], [], []
        for entity in changed:
            values = entity.values
            key = values.get("model") or values.get("shape") or ""
            if key not in self._numbers:
                self._numbers[key] = len(self.keys)
                self.keys.append(key)
            slots.append(entity.slot)
            meshes.append(self._numbers[key])
            sizes.append(triple(SIZE.of(values)))
            (self._hidden.discard if VISIBLE.of(values) else self._hidden.add)(entity.slot)
        if slots:
            self.mesh_of[slots], self.size_of[slots] = meshes, sizes

    def used(self) -> set[str]:
        """The keys of hidden entities too."""
        numbers = np.flatnonzero(np.bincount(self.mesh_of[: self._scene.rows]))
        return {self.keys[number] for number in numbers if number != NO_MESH}

    def visible(self) -> tuple[Slots, Slots]:
        """Each place where something is shown, and the entity shown there. They differ for echoes."""
        scene = self._scene
        hidden = scene.descendants(self._hidden)
        shown = self.mesh_of[: scene.rows] != NO_MESH
        shown[list(hidden)] = False
        slots, echoes = np.flatnonzero(shown).astype(np.uint32), scene.echoes
        if not len(echoes):
            return slots, slots
        for echo, parent, source in echoes.tolist() if hidden else ():
            if parent in hidden or source in self._hidden:
                hidden.add(echo)
        echoes = echoes[(self.mesh_of[echoes[:, 2]] != NO_MESH) & ~np.isin(echoes[:, 0], list(hidden))]
        return np.concatenate([slots, echoes[:, 0]]), np.concatenate([slots, echoes[:, 2]])
