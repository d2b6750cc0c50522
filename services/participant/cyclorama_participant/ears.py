"""Tells the audio service, with each frame, where the listeners and the sounds are, and what has changed."""

import secrets
from collections.abc import Iterable
from itertools import islice

import numpy as np

from cyclorama_core.bus.connection import Bus
from cyclorama_core.display.attributes import VIEWPOINT
from cyclorama_core.display.views import carries_room
from cyclorama_core.pose.algebra import carry, unnest
from cyclorama_core.scene.store import SceneChange
from cyclorama_core.sound.attributes import AUDIBLE, SURFACE
from cyclorama_participant.hands import TOUCH_RADIUS
from cyclorama_participant.pipeline import Pipeline
from cyclorama_proto import subjects
from cyclorama_proto.control import Nothing
from cyclorama_proto.hearing import Audible, Hearing, Listener
from cyclorama_proto.motion import PoseRows
from cyclorama_proto.scene import ROOT
from cyclorama_proto.site import Site

_MOST_TOLD = 100
"""Entities in one frame, so that neither side is held up by a great change."""


class Ears:
    """It costs a frame nothing until an audio service has asked, and the scene has something to hear."""

    def __init__(self, site: Site, pipeline: Pipeline, bus: Bus) -> None:
        self._people, self._pipeline, self._bus = list(site.participants), pipeline, bus
        self._audible: set[int] = set()
        self._surfaces: set[int] = set()
        self._heard: set[int] = set()
        self._untold: dict[int, int] = {}
        """For each slot, the last revision that is whole without it. The longest waiting come first."""
        self._shown: np.ndarray | None = None
        self._number, self._revision = secrets.randbits(48), 0
        """The revision is the scene's, as of the last frame."""
        self._is_asked = self._is_whole = False
        self._is_silent = True

    async def listen(self) -> None:
        await self._bus.listen(subjects.EARS, self.start_over)

    def start_over(self, _: Nothing) -> None:
        self._is_asked = self._is_whole = True
        self._heard, self._shown, self._is_silent, self._revision = set(), None, False, 0
        self._untold = dict.fromkeys(self._untold, 0)

    def changed(self, change: SceneChange) -> None:
        audible = {each.slot: each for each in change.entities if not AUDIBLE.isdisjoint(each.values)}
        touched = [each.slot for each in change.entities + change.removed] if self._audible else []
        if self._audible.intersection(touched) != audible.keys() or change.removed:
            self._audible, self._shown = self._audible.difference(touched).union(audible), None
        self._surfaces.difference_update(touched)
        self._surfaces.update(slot for slot, each in audible.items() if SURFACE.name in each.values)
        self._owe(audible)

    async def tell(self, display_time: int) -> None:
        if hearing := self.hearing(display_time):
            self._bus.post(subjects.HEARING, hearing)
            await self._bus.hand_over()

    def hearing(self, display_time: int) -> Hearing | None:
        scene = self._pipeline.scene
        if not (self._is_asked and scene.revision) or (self._is_silent and not self._audible):
            return None
        listeners = [listener for name in self._people if (listener := self._listener(name))]
        self._find_heard()
        told = list(islice(self._untold, _MOST_TOLD))
        for slot in told:
            del self._untold[slot]
        changed = [scene.by_slot[slot] for slot in told if slot in self._heard]
        people = {slot for each in listeners for slot in (each.room, each.ears, each.wand)} - self._heard
        slots = np.concatenate([self._slots, np.array(sorted(people), np.uint32)])
        self._number, self._revision = self._number + 1, scene.revision
        is_whole, self._is_whole, self._is_silent = self._is_whole, False, not self._audible
        return Hearing(
            self._number,
            display_time,
            scene.time,
            next(iter(self._untold.values()), scene.revision),
            PoseRows.pack(slots, self._pipeline.world_poses),
            listeners,
            [
                Audible(each.slot, each.id, each.name, scene.parent_name(each), each.values)
                for each in changed
            ],
            is_whole,
        )

    def _find_heard(self) -> None:
        """What is hidden is silent, as it would be if it were deleted."""
        if self._shown is not (shown := self._pipeline.rays.solids.shown()):
            self._shown, self._slots = shown, shown[np.isin(shown[:, 0], list(self._audible)), 0]
            before, self._heard = self._heard, set(self._slots.tolist())
            self._owe(self._heard - before)

    def _owe(self, slots: Iterable[int]) -> None:
        for slot in slots:
            self._untold.setdefault(slot, self._revision)

    def _listener(self, name: str) -> Listener | None:
        scene, world = self._pipeline.scene, self._pipeline.world_poses
        room, head, wand = (scene.by_name.get(f"{name}.{part}") for part in ("room", "head", "wand"))
        if not (room and head and wand):
            return None
        ears = scene.by_name.get(VIEWPOINT.of(room.values), head)
        is_carried = carries_room(scene, ears, room, head)
        place = carry(unnest(tuple(world[room.slot].tolist())), tuple(world[head.slot, :3].tolist()))
        return Listener(
            (ears if is_carried else room).slot, ears.slot, wand.slot, self._touched(wand.slot), place
        )

    def _touched(self, wand: int) -> int:
        x, y, z, *_, scale = self._pipeline.world_poses[wand].tolist()
        hit = self._pipeline.rays.touch((x, y, z), TOUCH_RADIUS * scale) if self._surfaces else None
        around = self._pipeline.scene.lineage(hit.entity) if hit else ()
        return next((each.slot for each in around if each.slot in self._surfaces), ROOT)
