"""The kernels that store a motion and play it."""

import math
from dataclasses import dataclass
from weakref import WeakValueDictionary

import numpy as np

from cyclorama_core.assets.store import digest_of
from cyclorama_core.bodies import skeleton as s
from cyclorama_core.bodies.figure import FIGURE, find_build, new_figure, place_joints
from cyclorama_core.bodies.files.looping import Frames, close_loop
from cyclorama_core.bodies.files.performance import FRAMES_AT_ONCE, unpack_motion
from cyclorama_core.bodies.files.tables import Floats
from cyclorama_core.bodies.retarget.retargeting import retarget
from cyclorama_core.bodies.skeleton import Figure
from cyclorama_core.bodies.wire import Figures, Unpacker, pack_figures
from cyclorama_core.pose.algebra import blend, read_pose, write_pose
from cyclorama_core.pose.kernels import inside_kernels, kernel
from cyclorama_proto.errors import Refusal

_PLAYING = f"(f4[:, :, ::1], f8, b1, {FIGURE})"


@kernel("void(f8[:, :, ::1], f8[:, :, ::1])", allocates=False)
def _retarget_each(sources: Figures, targets: Figures) -> None:
    for frame in range(len(sources)):
        retarget(sources[frame], targets[frame], False)


def as_records(figures: Figures) -> bytes:
    """On the standard humanoid, with the build that is nearest to theirs."""
    find_build(figures[0], build := np.empty(len(s.MEASURES)))
    targets = np.tile(new_figure(build), (len(figures), 1, 1))
    _retarget_each(figures, targets)
    if not np.abs(targets).max() < 1e6:
        raise Refusal("the motion's figures are not of a person's size, or are too far away")
    return pack_figures(np.ones(len(figures), np.uint32), targets)


@inside_kernels
def _sample(frames: Frames, position: float, loops: bool, table: Floats) -> int:
    count = len(frames)
    position = position % count if loops else min(max(position, 0.0), count - 1.0)
    before = min(int(position), count - 1) if math.isfinite(position) else 0
    earlier, later = frames[before], frames[(before + 1) % count]
    share = position - before if math.isfinite(position) else 0.0
    for track in range(len(earlier)):
        write_pose(table, track, blend(read_pose(earlier, track), read_pose(later, track), share))
    return before


@kernel(f"i8{_PLAYING}", allocates=False)
def play_tracks(frames: Frames, position: float, loops: bool, table: Floats) -> int:
    """Write the poses at a position, counted in frames, to a table's rows. Returns the frame before."""
    return _sample(frames, position, loops, table)


@kernel(f"void{_PLAYING}", allocates=False)
def play_figure(frames: Frames, position: float, loops: bool, figure: Figure) -> None:
    _sample(frames, position, loops, figure)
    place_joints(figure, 1, s.COUNT)


@dataclass(frozen=True)
class Reel:
    """A performance that is ready to play. Those who play the same one share it."""

    frames: Frames
    seconds_per_frame: float
    first: Figure


_reels: WeakValueDictionary[tuple[str, bool], Reel] = WeakValueDictionary()


def reel_in_use(digest: str, loops: bool) -> Reel | None:
    return _reels.get((digest, loops))


def load_reel(content: bytes, loops: bool) -> Reel:
    key = (digest_of(content), loops)
    return _reels.get(key) or _reels.setdefault(key, _unpack_reel(content, loops))


def _unpack_reel(content: bytes, loops: bool) -> Reel:
    motion, unpack = unpack_motion(content), Unpacker()
    size, frames = len(motion.records) // motion.frames, np.empty((motion.frames, s.COUNT, 7), np.float32)
    for start in reversed(range(0, motion.frames, FRAMES_AT_ONCE)):
        _, figures = unpack(motion.records[start * size : (start + FRAMES_AT_ONCE) * size])
        if len(figures) != len(part := frames[start : start + FRAMES_AT_ONCE]):
            raise Refusal("the motion is damaged")
        part[:] = figures[:, :, : s.REST]
    if loops:
        close_loop(frames, s.PARENTS.tolist(), motion.seconds_per_frame)
    return Reel(frames, motion.seconds_per_frame, figures[0].copy())
