"""Interpolates the motion lane's poses, so that what is moved ten times a second is shown smoothly."""

import math

import numpy as np
from numba import types
from numpy.typing import NDArray

from cyclorama_core.pose.algebra import blend, read_pose
from cyclorama_core.pose.kernels import inside_kernels, kernel, read_only
from cyclorama_core.scene.store import Scene
from cyclorama_core.scene.tables import slot_table
from cyclorama_core.scene.writers import AUTHOR
from cyclorama_participant.timing import (
    AFRESH,
    COLUMNS,
    HEARD,
    NO_HOLD,
    STALE,
    UNTOLD,
    Tracks,
    moment_of,
    note,
)
from cyclorama_proto.motion import Motion, Poses, Slots, Timing, timing_of
from cyclorama_proto.scene import MAX_ECHOES, MAX_ENTITIES, ROOT

_KEPT, _KEPT_OF_REMOTE = 5, 32
"""Each slot has a ring of samples. What comes over a link is further behind, and needs a longer one."""
_LONG_RINGS = (1 + MAX_ENTITIES + MAX_ECHOES) * _KEPT
"""Where those begin. There is room for as many rows again as there are slots."""
_MOST_LONG_RINGS = (MAX_ENTITIES + MAX_ECHOES) // _KEPT_OF_REMOTE
_COUNT, _LONG_RING = COLUMNS, COLUMNS + 1
"""After a slot's track: how many samples its ring has been given, and the number of its long one, from 1."""
_Flags = NDArray[np.bool_]
_Stamps = NDArray[np.float64]
_TABLES = (types.f8[:, ::1], types.f8[::1], types.f4[:, ::1], types.b1[::1])


class Smoother:
    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._tracks = slot_table(np.float64, COLUMNS + 2)
        self._moving = slot_table(np.bool_)
        stamps, samples = (
            slot_table(np.float64, rows_each=_KEPT + 1),
            slot_table(np.float32, 8, rows_each=_KEPT + 1),
        )
        self._tables = self._tracks, stamps, samples, self._moving
        self._shown_at = 0

    def receive(self, motion: Motion, now: int) -> None:
        scene, (slots, poses) = self._scene, motion.rows.unpack()
        is_current = motion.revision >= scene.revision and not (motion.bound or motion.simulated)
        if not (is_current and _is_an_authors(slots, poses, scene.writers)):
            slots, poses = scene.admit(motion)
        timing = timing_of(motion.timing, len(motion.rows.slots) // 4)
        if len(timing) > len(slots):
            timing = timing[np.isin(motion.rows.unpack()[0], slots)]
        _keep(*self._tables, slots, poses, timing, motion.timestamp, now, self._shown_at)

    def forget(self, slots: list[int]) -> None:
        """These were placed, which is a jump."""
        self._tracks[slots, HEARD] = self._moving[slots] = 0

    def moving_among(self, slots: Slots) -> Slots:
        return slots.compress(self._moving[slots])

    def show(self, now: int) -> None:
        """Write the poses for that time into the scene."""
        scene, elapsed, self._shown_at = self._scene, now - self._shown_at, now
        _show(*self._tables, scene.rows, scene.writers, scene.local, now, elapsed)


@kernel(types.b1(read_only(types.u4[::1]), read_only(types.f4[:, ::1]), types.u1[:, ::1]), allocates=False)
def _is_an_authors(slots: Slots, poses: Poses, writers: NDArray[np.uint8]) -> bool:
    """Whether `Scene.admit` would pass it whole. That takes ten numpy calls, for every message."""
    for index, slot in enumerate(slots):
        if slot > MAX_ENTITIES or not poses[index, 7] > 0:
            return False
        if not writers[slot, 0] == writers[slot, 1] == writers[slot, 2] == AUTHOR:
            return False
        total = 0.0
        for column in range(8):
            total += poses[index, column]
        if not math.isfinite(total):
            return False
    return len(slots) > 0


@inside_kernels
def _row(tracks: Tracks, slot: int, sample: int) -> int:
    ring = int(tracks[slot, _LONG_RING])
    if ring:
        return _LONG_RINGS + (ring - 1) * _KEPT_OF_REMOTE + sample % _KEPT_OF_REMOTE
    return np.int64(slot) * _KEPT + sample % _KEPT  # type: ignore[return-value]


@kernel(
    types.void(
        *_TABLES,
        read_only(types.u4[::1]),
        read_only(types.f4[:, ::1]),
        read_only(types.i8[:, ::1]),
        *[types.f8] * 3,
    ),
    allocates=False,
)
def _keep(
    tracks: Tracks,
    stamps: _Stamps,
    samples: Poses,
    moving: _Flags,
    slots: Slots,
    poses: Poses,
    timing: Timing,
    sent: float,
    now: float,
    shown_at: float,
) -> None:
    for index, slot in enumerate(slots):
        timestamp, lag = (float(timing[index, 0]), float(timing[index, 1])) if len(timing) else (sent, UNTOLD)
        hold = note(tracks, slot, timestamp, lag, now, shown_at) if slot != ROOT else STALE
        if hold == STALE:
            continue
        count = int(tracks[slot, _COUNT])
        if hold == AFRESH:
            count = 0
            if len(timing) and not tracks[slot, _LONG_RING] and tracks[ROOT, _LONG_RING] < _MOST_LONG_RINGS:
                tracks[slot, _LONG_RING] = tracks[ROOT, _LONG_RING] = tracks[ROOT, _LONG_RING] + 1
        elif hold != NO_HOLD:
            before, row = _row(tracks, slot, count - 1), _row(tracks, slot, count)
            for column in range(8):
                samples[row, column] = samples[before, column]
            stamps[row], count = hold, count + 1
        row = _row(tracks, slot, count)
        for column in range(8):
            samples[row, column] = poses[index, column]
        stamps[row], tracks[slot, _COUNT], moving[slot] = timestamp, count + 1, True


@kernel(
    types.void(*_TABLES, types.i8, types.u1[:, ::1], types.f4[:, ::1], types.f8, types.f8), allocates=False
)
def _show(
    tracks: Tracks,
    stamps: _Stamps,
    samples: Poses,
    moving: _Flags,
    rows: int,
    writers: NDArray[np.uint8],
    local: Poses,
    now: float,
    elapsed: float,
) -> None:
    for slot in range(rows):
        if not moving[slot]:
            continue
        newest = int(tracks[slot, _COUNT]) - 1
        sample, share = newest, 1.0
        earlier = later = _row(tracks, slot, newest)
        if newest:
            moment = moment_of(tracks, slot, now, elapsed)
            oldest = max(0, newest + 1 - (_KEPT_OF_REMOTE if tracks[slot, _LONG_RING] else _KEPT))
            earlier = _row(tracks, slot, sample - 1)
            while sample - 1 > oldest and stamps[earlier] > moment:
                sample -= 1
                later, earlier = earlier, _row(tracks, slot, sample - 1)
            share = min(1.0, max(0.0, (moment - stamps[earlier]) / (stamps[later] - stamps[earlier])))
        pose = blend(read_pose(samples, earlier), read_pose(samples, later), share)
        if writers[slot, 0] == AUTHOR:
            local[slot, 0], local[slot, 1], local[slot, 2] = pose[:3]
        if writers[slot, 1] == AUTHOR:
            local[slot, 3], local[slot, 4], local[slot, 5], local[slot, 6] = pose[3:]
        if writers[slot, 2] == AUTHOR:
            local[slot, 7] = samples[earlier, 7] * (1 - share) + samples[later, 7] * share
        moving[slot] = sample < newest or share < 1
