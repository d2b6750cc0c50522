"""Keeps the tables up with the scene. A change costs in proportion to itself, and not to the scene."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Any

import numpy as np

from cyclorama_core.assets.colors import linear, to_linear
from cyclorama_core.models.mesh import Corners, Geometry
from cyclorama_core.scene.solids import SHOWS, Solids, mark_subtrees
from cyclorama_core.scene.store import Scene
from cyclorama_core.scene.writers import motor_of
from cyclorama_proto.scene import Entity
from cyclorama_proto.values import srgb
from cyclorama_render import attributes as a
from cyclorama_render.scene.guises import BEYOND_PLAIN, Guise, guise_of, plain_guise
from cyclorama_render.scene.lamps import Lamps
from cyclorama_render.scene.mirrors import Mirrors
from cyclorama_render.scene.tables import FINISH, Tables
from cyclorama_render.scene.troupes import Troupes
from cyclorama_render.scene.wardrobe import Wardrobe
from cyclorama_render.scene.wearers import Wearers

_PLAIN_FINISH = np.array((-1, -1, 0, 0, (0, 0, 0)), FINISH)
_MOTOR_LOOKS = ("size", "color", "glow", "lamps", "image")


class DrawList:
    """An entity keeps its guise until the next is ready, so nothing flickers while loading."""

    def __init__(
        self, scene: Scene, streams: dict[str, Geometry], tables: Tables, wardrobe: Wardrobe
    ) -> None:
        self.solids, self.lamps = Solids(scene), Lamps(tables)
        self.mirrors, self.wearers = Mirrors(self.solids), Wearers(tables)
        self.overlays: dict[int, int] = {}
        """Their entities' ids, by slot."""
        self._scene, self._streams, self._tables, self._wardrobe = scene, streams, tables, wardrobe
        self._worn, self._troupes = tables.looks["guise"], Troupes(tables)
        self._awaited: dict[int, int] = {}
        self._waiters: defaultdict[int, set[int]] = defaultdict(set)
        self._changed_again: set[int] = set()
        self._unusual: set[int] = set()
        self._stream_kinds: dict[str, tuple[Corners, int]] = {}
        self._motor_images: dict[int, str] = {}
        self._upcoming: dict[int, list[str]] = {}
        """Images that a behaviour is going to show, which are loaded ahead."""
        self._skies: dict[int, dict[str, Any]] = {}
        self._highlighted: list[int] = []
        self._lit_up: list[int] = []
        self.update(scene.by_slot.values(), (), True)

    @property
    def sky(self) -> dict[str, Any] | None:
        """The values of the entity that has it."""
        return self._skies[min(self._skies)] if self._skies else None

    def lacks(self, slots: list[int], lacks_videos: bool) -> bool:
        """Whether these, or those under them, wait for a guise, or may need what else is loading."""
        scene = self._scene
        roots = [scene.by_slot[slot] for slot in slots if slot in scene.by_slot]
        roots += filter(None, [scene.by_name.get(SHOWS.of(each.values)) for each in roots])
        shown = self.solids.shown()[:, 1]
        under = set(shown[mark_subtrees(scene, [each.slot for each in roots])[shown]].tolist())
        if not (under.isdisjoint(self._awaited) and under.isdisjoint(self.lamps.slots)):
            return True
        unusual = (scene.by_slot[slot] for slot in under & self._unusual)
        return any(
            each.id in self._skies or each.slot in self.overlays or (lacks_videos and "video" in each.values)
            for each in unusual
        )

    def close(self) -> None:
        self.update((), list(self._scene.by_slot.values()), True)
        self._light_up([])

    def update(self, changed: Collection[Entity], removed: Collection[Entity], reshaped: bool) -> None:
        self.solids.update(changed, removed, reshaped)
        for entity in removed:
            self._forget(entity)
        if slots := [entity.slot for entity in changed]:
            colors = self._tables.looks["color"]
            colors[slots, :3], colors[slots, 3] = to_linear([srgb(a.COLOR.of(e.values)) for e in changed]), 1
            self._tables.finishes[slots] = _PLAIN_FINISH
            for entity in changed:
                if (
                    entity.behaviours
                    or entity.slot in self._unusual
                    or not BEYOND_PLAIN.isdisjoint(entity.values)
                ):
                    self._note(entity, entity.values)
            self._dress(changed)
        if reshaped and self._highlighted:
            self._light_up(self._highlighted)

    def _forget(self, entity: Entity) -> None:
        slot = entity.slot
        if slot in self._unusual:
            self._note(entity, {})
            self._unusual.discard(slot)
        if number := self._awaited.pop(slot, 0):
            self._waiters[number].discard(slot)
            self._changed_again.discard(slot)
            self._wardrobe.release(number)
        is_posed = slot in self._troupes.body_of or slot in self.wearers.worn
        if is_posed or slot in self.lamps.slots or slot in self.mirrors.slabs:
            self._equip(slot, {}, 0)
        self.overlays.pop(slot, None)
        self._wardrobe.release(int(self._worn[slot]))
        self._worn[slot] = 0

    def _note(self, entity: Entity, values: dict[str, Any]) -> None:
        slot, pictures = entity.slot, self._wardrobe.pictures
        self._unusual.add(slot)
        self._motor_images.pop(slot, None)
        self._skies.pop(entity.id, None)
        if a.SKY.of(values):
            self._skies[entity.id] = values
        specs = entity.behaviours.values() if values is entity.values else ()
        before, upcoming = (
            self._upcoming.pop(slot, []),
            [i for s in specs for i in s.settings.get("images", ())],
        )
        if upcoming:
            self._upcoming[slot] = upcoming
        for image in upcoming:
            pictures.hold(image)
        for image in before:
            pictures.let_go(image)
        if not BEYOND_PLAIN.isdisjoint(values):
            self._tables.looks["color"][slot, 3] = a.OPACITY.of(values)
            numbers = (values.get("metallic", -1), values.get("roughness", -1), values.get("thickness", 0))
            glow = linear(values["glow"]) if "glow" in values else 0
            self._tables.finishes[slot] = (*numbers, a.MIRROR.of(values), glow)

    def _guise(self, entity: Entity) -> Guise | None:
        values, stream = entity.values, self._streams.get(entity.name)
        if entity.slot in self._motor_images:
            values = values | {"image": self._motor_images[entity.slot]}
        if entity.behaviours and motor_of(entity, "glow"):
            values = {"glow": "black"} | values
        if stream or not BEYOND_PLAIN.isdisjoint(values):
            return guise_of(entity.name, values, stream)
        source = values.get("model") or values.get("shape")
        return plain_guise(source) if source else None

    def _dress(self, entities: Iterable[Entity]) -> None:
        wardrobe, slots, numbers = self._wardrobe, [], []
        for entity in entities:
            if entity.slot in self._awaited:  # or text that changes every frame would never be shown
                self._changed_again.add(entity.slot)
            elif (number := wardrobe.acquire(self._guise(entity))) in wardrobe.ready:
                slots.append(entity.slot)
                numbers.append(number)
            else:
                self._awaited[entity.slot] = number
                self._waiters[number].add(entity.slot)
        self._wear(slots, numbers)

    def _wear(self, slots: list[int], numbers: list[int]) -> None:
        before, self._worn[slots] = self._worn[slots].tolist(), numbers
        bodies = {number: self._wardrobe.body_of(number) for number in set(numbers)}
        with_lamps = {number for number, body in bodies.items() if body and body.rig.model.lamps}
        for slot, number, old in zip(slots, numbers, before, strict=True):
            if slot in self._unusual or number in with_lamps or slot in self.lamps.slots:
                self._equip(slot, self._scene.by_slot[slot].values, number)
            if old:
                self._wardrobe.release(old)

    def _equip(self, slot: int, values: dict[str, Any], guise: int) -> None:
        body, costume = self._wardrobe.body_of(guise), self._wardrobe.costume_of(guise)
        self._troupes.cast(slot, values, None if costume else body)
        self.wearers.cast(slot, values, costume)
        is_flashed = bool(values and motor_of(self._scene.by_slot[slot], "lamps"))
        self.lamps.set(slot, values, body.rig.model if body else None, is_flashed)
        self.overlays.pop(slot, None)
        if guise and self._wardrobe.guises.keys[guise].mixing.overlay:
            self.overlays[slot] = self._scene.by_slot[slot].id
        self.mirrors.remove(slot)
        if body and a.MIRROR.of(values):
            first, count, _ = self._tables.outfits[guise].item()
            self.mirrors.add(slot, body, self._tables.items.table["place"][first : first + count])

    def advance(self, highlighted: list[int], postures: bytes) -> None:
        """Take in what has been loaded, the bodies, and what streams, motors and clips make of the time."""
        scene = self._scene
        kinds = {name: (stream.corners, stream.layout) for name, stream in self._streams.items()}
        if kinds != self._stream_kinds:
            names = {name for name, _ in kinds.items() ^ self._stream_kinds.items()}
            self._dress([scene.by_name[name] for name in names if name in scene.by_name])
            self._stream_kinds = kinds
        if highlighted != self._highlighted:
            self._light_up(highlighted)
        self._run_motors()
        for number in self._wardrobe.work():
            slots = list(self._waiters.pop(number, ()))
            for slot in slots:
                del self._awaited[slot]
            self._wear(slots, [number] * len(slots))
            if again := self._changed_again.intersection(slots):
                self._changed_again -= again
                self._dress([scene.by_slot[slot] for slot in again])
        self._troupes.pose(scene.seconds)
        self.wearers.pose(postures, scene.seconds)

    def _light_up(self, highlighted: list[int]) -> None:
        lit_up = self._tables.looks["lit_up"]
        lit_up[self._lit_up] = 0
        self._highlighted, self._lit_up = highlighted, list(self._scene.descendants(highlighted))
        lit_up[self._lit_up] = 1

    def _run_motors(self) -> None:
        scene = self._scene
        for attribute, slots, rows in scene.motors.outputs(scene.seconds, _MOTOR_LOOKS):
            if attribute == "size":
                self.solids.size_of[slots] = np.maximum(rows.T, 1e-6)
            elif attribute == "color":
                self._tables.looks["color"][slots, :3] = to_linear(rows.T)
            elif attribute == "glow":
                self._tables.finishes["glow"][slots] = to_linear(rows.T)
            elif attribute == "lamps":
                self.lamps.gains[slots] = rows[0]
            else:
                for slot, index in zip(slots.tolist(), rows[0].astype(int).tolist(), strict=True):
                    entity = scene.by_slot[slot]
                    image = entity.behaviours[motor_of(entity, "image") or ""].settings["images"][index]
                    if self._motor_images.get(slot) != image:
                        self._motor_images[slot] = image
                        self._dress([entity])
