"""What to draw, as arrays: each entity's look, and the entities grouped by mesh. No GL here."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cyclorama_core.scene.store import Scene
from cyclorama_core.scene.tables import slot_table
from cyclorama_proto.motion import Slots
from cyclorama_proto.scene import ROOT, Entity
from cyclorama_proto.values import Vec3, srgb, triple
from cyclorama_render.attributes import COLOR, MODEL, SHAPE, SIZE, SKY, UNLIT, VISIBLE

LOOK_FLOATS = 7
"""Size along each axis, linear red, green and blue, and 1 if it is lit."""
NO_MESH = 0


def linear(color: str | Iterable[float]) -> Vec3:
    return _linear(color if isinstance(color, str) else tuple(color))


@lru_cache(maxsize=4096)
def _linear(color: str | Vec3) -> Vec3:
    red, green, blue = (c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in srgb(color))
    return red, green, blue


class DrawList:
    """A mesh is known by its key: a shape's name or an asset's digest."""

    def __init__(self, scene: Scene) -> None:
        self.stale = True
        self.slots: Slots = np.zeros(0, np.uint32)
        """The visible entities, with those that share a mesh together."""
        self.looks: NDArray[np.float32] = np.zeros((0, LOOK_FLOATS), np.float32)
        self.runs: list[tuple[str, int, int]] = []
        """A mesh's key, and the first and the number of its instances."""
        self.instance_of = np.zeros(0, np.int64)
        """By slot, or -1 if that is not drawn."""
        self.used: set[str] = set()
        """The keys of hidden entities too."""
        self._scene = scene
        self._keys = [""]
        self._numbers = {"": NO_MESH}
        self._mesh_of = slot_table(np.uint32)
        self._look_of = slot_table(np.float32, LOOK_FLOATS)
        self._hidden: set[int] = set()
        self._skies: dict[int, dict[str, Any]] = {}
        self.update(scene.by_slot.values(), ())

    @property
    def sky(self) -> dict[str, Any] | None:
        return self._skies[min(self._skies)] if self._skies else None

    def update(self, changed: Iterable[Entity], removed: Iterable[Entity]) -> None:
        for entity in removed:
            self._mesh_of[entity.slot] = NO_MESH
            self._hidden.discard(entity.slot)
            self._skies.pop(entity.id, None)
        slots, meshes, looks = [], [], []
        for entity in changed:
            values = entity.values
            slots.append(entity.slot)
            meshes.append(self._number(MODEL.of(values) or SHAPE.of(values) or ""))
            looks.append((*triple(SIZE.of(values)), *linear(COLOR.of(values)), not UNLIT.of(values)))
            (self._hidden.discard if VISIBLE.of(values) else self._hidden.add)(entity.slot)
            if sky := SKY.of(values):
                self._skies[entity.id] = sky
            else:
                self._skies.pop(entity.id, None)
        if slots:
            self._mesh_of[slots], self._look_of[slots] = meshes, looks
        self.stale = True

    def _number(self, key: str) -> int:
        if key not in self._numbers:
            self._numbers[key] = len(self._keys)
            self._keys.append(key)
        return self._numbers[key]

    def sort(self) -> None:
        rows, self.stale = self._scene.rows, False
        meshes = self._mesh_of[:rows].copy()
        self.used = {
            self._keys[number] for number in np.flatnonzero(np.bincount(meshes)) if number != NO_MESH
        }
        meshes[[ROOT, *self._scene.descendants(self._hidden)]] = NO_MESH
        counts = np.bincount(meshes)
        self.slots = np.argsort(meshes, kind="stable")[counts[NO_MESH] :].astype(np.uint32)
        self.looks = self._look_of.take(self.slots, axis=0)
        self.instance_of = np.full(rows, -1)
        self.instance_of[self.slots] = np.arange(len(self.slots))
        counts[NO_MESH] = 0
        firsts = np.cumsum(counts) - counts
        self.runs = [
            (self._keys[number], firsts[number], counts[number]) for number in np.flatnonzero(counts)
        ]
