"""The last second of world poses, kept as what each frame changed."""

from collections import deque
from typing import NamedTuple

import numpy as np

from cyclorama_core.clock import NS
from cyclorama_core.display.driver import Stage
from cyclorama_core.scene.store import SceneChange
from cyclorama_core.scene.tables import pose_table, put_rows
from cyclorama_proto.mixed_reality import LONGEST_DELAY_S
from cyclorama_proto.motion import Poses, Slots

KEPT_NS = int(LONGEST_DELAY_S * NS)


class Moment(NamedTuple):
    world: Poses
    postures: bytes


class _Frame(NamedTuple):
    """With the poses that the next one changed."""

    time: int
    slots: Slots
    poses: Poses
    postures: bytes


def _between(earlier: Poses, later: Poses, share: float) -> Poses:
    later = later.copy()
    later[(earlier[:, 3:7] * later[:, 3:7]).sum(axis=1) < 0, 3:7] *= -1
    poses: Poses = earlier + np.float32(share) * (later - earlier)
    poses[:, 3:7] /= np.linalg.norm(poses[:, 3:7], axis=1, keepdims=True).clip(1e-9)
    return poses


class History:
    def __init__(self, stage: Stage) -> None:
        self._stage, self._frames = stage, deque[_Frame]()
        self._latest, self._then, self._time, self._postures = pose_table(), pose_table(), 0, b""
        self._newest_id = max((entity.id for entity in stage.scene.by_slot.values()), default=0)
        self._used = self._slots_in_use()
        self._without_past: list[int] = self._used.tolist()

    def _slots_in_use(self) -> Slots:
        scene = self._stage.scene
        return np.concatenate([np.arange(scene.rows, dtype=np.uint32), scene.echoes[:, 0]], dtype=np.uint32)

    def changed(self, change: SceneChange) -> None:
        """What is new must not be shown where its slot's last entity was."""
        born = [entity for entity in change.entities if entity.id > self._newest_id]
        self._newest_id = max((entity.id for entity in born), default=self._newest_id)
        self._without_past += [entity.slot for entity in (*born, *change.removed)]
        if change.reshaped or born:
            self._used = self._slots_in_use()
            self._without_past += self._stage.scene.echoes[:, 0].tolist()

    def _admit_newcomers(self) -> None:
        if slots := self._without_past:
            self._without_past, self._latest[slots] = [], self._stage.world_poses[slots]
            for index, frame in enumerate(list(self._frames)):
                kept = ~np.isin(frame.slots, slots)
                self._frames[index] = frame._replace(slots=frame.slots[kept], poses=frame.poses[kept])

    def record(self) -> None:
        """Call once a frame, after the latch."""
        stage, frames = self._stage, self._frames
        self._admit_newcomers()
        before, now = self._latest.take(self._used, axis=0), stage.world_poses.take(self._used, axis=0)
        moved = np.flatnonzero((before != now).any(axis=1))
        if not 0 < self._time <= stage.latched:  # the first frame, or the first by a new master's clock
            frames.clear()
        elif self._time < stage.latched or len(moved):
            frames.append(_Frame(self._time, self._used[moved], before[moved], self._postures))
        put_rows(self._latest, self._used[moved], now[moved])
        self._time, self._postures = stage.latched, stage.postures
        while len(frames) > 1 and frames[1].time < self._time - KEPT_NS:
            frames.popleft()

    def at(self, time: int) -> Moment:
        """As near to that time as is known. Its table is good until the next call."""
        self._admit_newcomers()
        world, later, postures = self._then, self._time, self._postures
        put_rows(world, self._used, self._latest.take(self._used, axis=0))
        for frame in reversed(self._frames):
            if later <= time:
                break
            share = max(0, time - frame.time) / max(1, later - frame.time)
            poses = _between(frame.poses, world[frame.slots], share) if share else frame.poses
            put_rows(world, frame.slots, poses)
            later, postures = frame.time, frame.postures if share < 0.5 else postures
        return Moment(world, postures)
