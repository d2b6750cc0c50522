"""Interpolates the motion lane, so that what is moved ten times a second is shown smoothly.

Each slot keeps its last four samples, and is shown one and a half of its own update intervals late,
so that the next sample has nearly always arrived.
"""

import numpy as np
from numba import types
from numpy.typing import NDArray

from cyclorama_core.clock import NS
from cyclorama_core.pose.algebra import blend, read_pose
from cyclorama_core.pose.kernels import inside_kernels, kernel, read_only
from cyclorama_core.scene.store import Scene
from cyclorama_core.scene.tables import slot_table
from cyclorama_core.scene.writers import AUTHOR
from cyclorama_proto.motion import Motion, Poses, Slots

_KEPT = 4
_COUNT, _INTERVAL, _TRANSIT, _LAG = range(_KEPT, _KEPT + 4)  # after the samples' timestamps
_UNSET = -1e300
_REST_NS = 0.6 * NS
"""After a longer gap, an entity starts afresh where it is told to be."""
_SETTLING_NS = 1.0 * NS
"""The lag follows its target this slowly, so that jitter does not show as a change of speed."""
_Tracks = NDArray[np.float64]
_Flags = NDArray[np.bool_]
_TABLES = (types.f8[:, ::1], types.f4[:, ::1], types.b1[::1])


class Smoother:
    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._tracks = slot_table(np.float64, _KEPT + 4)
        self._samples = slot_table(np.float32, 8, rows_each=_KEPT)
        self._moving = slot_table(np.bool_)
        self._shown_at = 0

    def receive(self, motion: Motion, now: int) -> None:
        slots, poses = self._scene.admit(motion)
        _keep(self._tracks, self._samples, self._moving, slots, poses, motion.timestamp, now)

    def forget(self, slots: list[int]) -> None:
        """These were placed, which is a jump."""
        self._tracks[slots, _COUNT] = self._moving[slots] = 0

    def moving_among(self, slots: Slots) -> Slots:
        return slots.compress(self._moving[slots])

    def show(self, now: int, display_time: int) -> None:
        """Write the poses for that time into the scene."""
        settling, self._shown_at = min(1.0, max(0, now - self._shown_at) / _SETTLING_NS), now
        scene, moving = self._scene, self._moving[: self._scene.rows]
        _show(self._tracks, self._samples, moving, scene.writers, scene.local, now, display_time, settling)


@kernel(
    types.void(*_TABLES, read_only(types.u4[::1]), read_only(types.f4[:, ::1]), types.f8, types.f8),
    allocates=False,
)
def _keep(
    tracks: _Tracks, samples: Poses, moving: _Flags, slots: Slots, poses: Poses, timestamp: float, now: float
) -> None:
    for index, slot in enumerate(slots):
        count = int(tracks[slot, _COUNT])
        gap = timestamp - tracks[slot, (count - 1) % _KEPT]
        if count == 0 or abs(gap) > _REST_NS:
            count, tracks[slot, _TRANSIT], tracks[slot, _LAG] = 0, now - timestamp, _UNSET
        elif gap <= 0:
            continue
        else:
            tracks[slot, _INTERVAL] += (gap - tracks[slot, _INTERVAL]) * (1.0 if count == 1 else 0.25)
            tracks[slot, _TRANSIT] += (now - timestamp - tracks[slot, _TRANSIT]) * 0.1
        for column in range(8):
            samples[slot * _KEPT + count % _KEPT, column] = poses[index, column]
        tracks[slot, count % _KEPT], tracks[slot, _COUNT], moving[slot] = timestamp, count + 1, True


@inside_kernels
def _moment(tracks: _Tracks, slot: int, now: float, display_time: float, settling: float) -> float:
    """The time, on the sender's clock, to show this slot at."""
    wanted = tracks[slot, _TRANSIT] + (display_time - now) + 1.5 * tracks[slot, _INTERVAL]
    lag = tracks[slot, _LAG]
    tracks[slot, _LAG] = wanted if lag == _UNSET else lag + (wanted - lag) * settling
    return float(display_time - tracks[slot, _LAG])


@kernel(
    types.void(*_TABLES, types.u1[:, ::1], types.f4[:, ::1], types.f8, types.f8, types.f8), allocates=False
)
def _show(
    tracks: _Tracks,
    samples: Poses,
    moving: _Flags,
    writers: NDArray[np.uint8],
    local: Poses,
    now: float,
    display_time: float,
    settling: float,
) -> None:
    for slot in range(len(moving)):
        if not moving[slot]:
            continue
        count = int(tracks[slot, _COUNT])
        later, earlier, share = count - 1, count - 1, 1.0
        if count > 1:
            moment = _moment(tracks, slot, now, display_time, settling)
            while later > max(1, count - _KEPT + 1) and tracks[slot, (later - 1) % _KEPT] > moment:
                later -= 1
            earlier = later - 1
            start, end = tracks[slot, earlier % _KEPT], tracks[slot, later % _KEPT]
            share = min(1.0, max(0.0, (moment - start) / (end - start)))
        first = slot * _KEPT
        pose = blend(
            read_pose(samples, first + earlier % _KEPT), read_pose(samples, first + later % _KEPT), share
        )
        if writers[slot, 0] == AUTHOR:
            local[slot, 0], local[slot, 1], local[slot, 2] = pose[:3]
        if writers[slot, 1] == AUTHOR:
            local[slot, 3], local[slot, 4], local[slot, 5], local[slot, 6] = pose[3:]
        if writers[slot, 2] == AUTHOR:
            local[slot, 7] = (
                samples[first + earlier % _KEPT, 7] * (1 - share) + samples[first + later % _KEPT, 7] * share
            )
        moving[slot] = later < count - 1 or share < 1
