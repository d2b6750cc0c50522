"""Tells of a playback as a lab tells of itself. No I/O."""

import secrets
from functools import partial

import numpy as np
from msgspec.structs import asdict, replace

from cyclorama_core.recording.ghosts import ghosts_in
from cyclorama_core.recording.playback import Playback
from cyclorama_core.recording.tableau import Tableau
from cyclorama_core.scene.store import SceneChange
from cyclorama_proto.motion import PoseRows, Slots
from cyclorama_proto.replay import ReplayFrame
from cyclorama_proto.scene import Commit, Entity, WorldTime


def _note(touched: set[int], change: SceneChange) -> None:
    touched.update(each.slot for each in change.entities + change.removed)


def _is_alike(one: Entity, other: Entity) -> bool:
    """Frames carry the placements."""
    return one is other or replace(one, placement=other.placement) == other


class Relay:
    """However the playback has moved, followers get one commit and one frame of the difference.

    So their revisions only rise, and a seek costs them no more than what it changes.
    """

    def __init__(self, playback: Playback) -> None:
        self.told = Tableau()
        """What a follower has."""
        self._playback, self._source = playback, playback.tableau
        self._id = f"replay:{secrets.token_hex(4)}"
        self._touched = set(self._source.scene.by_slot)
        self._ghosts: dict[int, Entity] = {}
        playback.on_change.append(partial(_note, self._touched))  # no cycle, so closing frees it at once

    def tell(
        self, stamp: int, speed: float, has_ghosts: bool, has_leapt: bool, is_whole: bool
    ) -> tuple[Commit | None, ReplayFrame]:
        """A leap is told as a frame that is whole, and whose number does not follow the last."""
        source, told = self._source, self.told
        time = WorldTime(source.shown.time.seconds, stamp, source.shown.time.rate * speed)
        if commit := self._commit(time, has_ghosts):
            told.scene.apply(commit)
        if is_whole or has_leapt or not told.shown.number:
            recorded = source.whole()
        else:
            rows = PoseRows.pack(self._moved(), source.scene.local)
            recorded = replace(
                source.shown, whole=False, rows=rows, streams=source.streams_since(told.streams)
            )
        shown = ReplayFrame(**asdict(recorded), recorded=self._playback.time, speed=speed)
        shown.number = told.shown.number + 1 + has_leapt
        shown.scene, shown.revision = self._id, told.scene.revision
        shown.time, shown.sampled, shown.swapped = time, 0, stamp
        told.show(shown)
        return commit, shown

    def _commit(self, time: WorldTime, has_ghosts: bool) -> Commit | None:
        scene, told = self._source.scene, self.told.scene
        before = self._ghosts
        if self._touched or has_ghosts != bool(before):
            self._ghosts = ghosts_in(scene, self._playback.recording.site) if has_ghosts else {}
        touched, entities, removed = self._touched.union(before, self._ghosts), [], []
        self._touched.clear()
        for slot in sorted(touched):
            old, new = told.by_slot.get(slot), scene.by_slot.get(slot) or self._ghosts.get(slot)
            if old and not (new and (old.id, old.name) == (new.id, new.name)):
                removed.append(slot)
            if new and not (old and _is_alike(old, new)):
                entities.append(new)
        flow = scene.flow if scene.flow is not told.flow else None
        if not (entities or removed or flow):
            return None
        is_first = not told.revision
        return Commit(self._id, told.revision + 1, scene.next_id, {}, time, entities, removed, flow, is_first)

    def _moved(self) -> Slots:
        scene = self._source.scene
        differs = (scene.local[: scene.rows] != self.told.scene.local[: scene.rows]).any(axis=1)
        return np.array(
            [slot for slot in np.flatnonzero(differs).tolist() if slot in scene.by_slot], np.uint32
        )
