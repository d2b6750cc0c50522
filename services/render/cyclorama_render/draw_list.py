"""What to draw, as arrays: each entity's look, and the instances grouped by picture and mesh. No GL here."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cyclorama_core.scene.solids import SIZE, Solids
from cyclorama_core.scene.store import Scene
from cyclorama_core.scene.tables import slot_table
from cyclorama_core.scene.writers import motor_of
from cyclorama_proto.motion import Slots
from cyclorama_proto.scene import Entity
from cyclorama_proto.values import Vec3, srgb, triple
from cyclorama_render.attributes import COLOR, IMAGE, SKY, TEXT, TEXT_COLOR, UNLIT

LOOK_FLOATS = 7
"""Size along each axis, linear red, green and blue, and 1 if it is lit."""


class Lettering(NamedTuple):
    text: str
    aspect: float
    """Width over height."""
    color: Vec3


Picture = str | Lettering
"""An image's digest, or some text."""


def _to_linear(color: ArrayLike) -> NDArray[np.float64]:
    encoded = np.clip(color, 0, 1)
    return np.asarray(np.where(encoded <= 0.04045, encoded / 12.92, ((encoded + 0.055) / 1.055) ** 2.4))


def linear(color: str | Iterable[float]) -> NDArray[np.float64]:
    return _to_linear(srgb(color))


def _picture(values: dict[str, Any]) -> Picture | None:
    if not (text := TEXT.of(values)):
        image: str | None = IMAGE.of(values)
        return image
    size, light_ground = triple(SIZE.of(values)), linear(COLOR.of(values)) @ (0.21, 0.72, 0.07) > 0.2
    aspect = size[0] / size[2 if values.get("shape") == "plane" else 1]
    return Lettering(
        text, round(aspect, 2), srgb(TEXT_COLOR.of(values) or ("black" if light_ground else "white"))
    )


class DrawList:
    def __init__(self, scene: Scene) -> None:
        self.stale = True
        self.solids = Solids(scene)
        self.slots: Slots = np.zeros(0, np.uint32)
        """The instances, with those that share a picture and a mesh together."""
        self.looks: NDArray[np.float32] = np.zeros((0, LOOK_FLOATS), np.float32)
        self.runs: list[tuple[Picture | None, str, int, int]] = []
        """A picture, a mesh's key, and the first and the number of their instances."""
        self.instance_of = slot_table(np.uint32)
        """By slot, counting from 1. It is 0 for what is not drawn."""
        self._scene = scene
        self._paint_of = slot_table(np.float32, 4)
        self._pictures: dict[int, Picture] = {}
        self._upcoming: dict[int, list[str]] = {}
        self._skies: dict[int, dict[str, Any]] = {}
        self._highlighted: list[int] = []
        self.update(scene.by_slot.values(), ())

    @property
    def sky(self) -> dict[str, Any] | None:
        return self._skies[min(self._skies)] if self._skies else None

    def pictures(self) -> set[Picture]:
        """With those that a behaviour is going to show, so that they are there in time."""
        return {*self._pictures.values(), *(image for images in self._upcoming.values() for image in images)}

    def update(self, changed: Iterable[Entity], removed: Iterable[Entity]) -> None:
        changed, removed, self.stale = list(changed), list(removed), True
        self.solids.update(changed, removed)
        for entity in removed + changed if self._pictures or self._upcoming or self._skies else ():
            self._pictures.pop(entity.slot, None)
            self._upcoming.pop(entity.slot, None)
            self._skies.pop(entity.id, None)
        for entity in changed:
            if picture := _picture(entity.values):
                self._pictures[entity.slot] = picture
            if images := [
                image for spec in entity.behaviours.values() for image in spec.settings.get("images", ())
            ]:
                self._upcoming[entity.slot] = images
            if sky := SKY.of(entity.values):
                self._skies[entity.id] = sky
        if slots := [entity.slot for entity in changed]:
            self._paint_of[slots, :3] = _to_linear([srgb(COLOR.of(entity.values)) for entity in changed])
            self._paint_of[slots, 3] = [not UNLIT.of(entity.values) for entity in changed]

    def animate(self, highlighted: list[int]) -> None:
        """Take in what motors make of sizes, colours and images at the scene's time."""
        scene = self._scene
        if highlighted != self._highlighted:
            self._highlighted, self.stale = highlighted, True
        for attribute, slots, rows in scene.motors.outputs(scene.seconds, ("size", "color", "image")):
            if attribute == "image":
                for slot, index in zip(slots.tolist(), rows[0].astype(int).tolist(), strict=True):
                    entity = scene.by_slot[slot]
                    image = entity.behaviours[motor_of(entity, "image") or ""].settings["images"][index]
                    self.stale |= self._pictures.get(slot) != image
                    self._pictures[slot] = image
            elif attribute == "size":
                self.solids.size_of[slots], self.stale = np.maximum(rows.T, 1e-6), True
            else:
                self._paint_of[slots, :3], self.stale = _to_linear(rows.T), True

    def sort(self) -> None:
        (slots, sources), self.stale = self.solids.visible(), False
        pictures: list[Picture | None] = [None, *dict.fromkeys(self._pictures.values())]
        numbers, picture_of = (
            {picture: number for number, picture in enumerate(pictures)},
            np.zeros(self._scene.rows, np.int64),
        )
        picture_of[list(self._pictures)] = [numbers[picture] for picture in self._pictures.values()]
        groups = picture_of[sources] << 32 | self.solids.mesh_of[sources]
        order = np.argsort(groups, kind="stable")
        groups, sources = groups[order], sources[order]

        self.instance_of[self.slots], self.slots = 0, slots[order]
        self.instance_of[self.slots] = np.arange(1, len(order) + 1)
        self.looks = np.hstack(
            [self.solids.size_of.take(sources, axis=0), self._paint_of.take(sources, axis=0)]
        )
        lit_up = self.instance_of[list(self._scene.descendants(self._highlighted))]
        self.looks[lit_up[lit_up > 0] - 1, 3:6] = 1.25 * self.looks[lit_up[lit_up > 0] - 1, 3:6] + 0.08
        firsts = np.flatnonzero(np.diff(groups, prepend=-1))
        counts = np.diff(firsts, append=len(groups))
        self.runs = [
            (pictures[group >> 32], self.solids.keys[group & 0xFFFFFFFF], first, count)
            for group, first, count in zip(
                groups[firsts].tolist(), firsts.tolist(), counts.tolist(), strict=True
            )
        ]
