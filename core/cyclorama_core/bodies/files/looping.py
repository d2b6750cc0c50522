"""Makes a motion's end meet its start."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from cyclorama_core.bodies.files.tables import Floats, unflip
from cyclorama_core.bodies.files.take import conjugate, in_world, multiply, rotate

Frames = NDArray[np.float32]
"""(frames, tracks, 7): absolute poses."""
_SHORTEST_FADE_S, _LONGEST_FADE_S, _RETURN_M_PER_S = 0.4, 1.5, 1.5


def close_loop(frames: Frames, parents: Sequence[int], seconds_per_frame: float) -> None:
    """Fade the last frames, in place, towards the first. A motion that is a cycle already is left alone.

    Each joint fades relative to its parent, so that limbs keep their lengths.
    """
    if len(frames) < 4:
        return
    before, seam, after = np.linalg.norm(np.diff(frames[[-2, -1, 0, 1], :, :3], axis=0), axis=2).max(axis=1)
    if seam <= 1.5 * max(before, after) + 0.002:
        return
    fade = min(_SHORTEST_FADE_S + float(seam) / _RETURN_M_PER_S, _LONGEST_FADE_S)
    count = max(2, min(round(fade / seconds_per_frame), len(frames) // 4))
    poses = _relative(frames[[*range(-count, 0), 0]].transpose(1, 2, 0).astype(float), parents)
    share = np.linspace(0, 1, count + 1)[1:]
    share = share * share * (3 - 2 * share)
    for pose in poses:
        tail, first = pose[:, :-1], pose[:, -1:]
        unflip(tail[3:])
        tail[3:] *= np.copysign(1, tail[3:, count // 2] @ first[3:])  # one way round, for the whole fade
        tail += (first - tail) * share
        tail[3:] /= np.linalg.norm(tail[3:], axis=0).clip(1e-9)
    frames[-count:] = in_world(poses, parents)[:, :, :-1].transpose(2, 0, 1)


def _relative(poses: Floats, parents: Sequence[int]) -> Floats:
    for track, parent in reversed(list(enumerate(parents))):
        if parent >= 0:
            back = conjugate(poses[parent, 3:])
            poses[track, :3] = rotate(back, poses[track, :3] - poses[parent, :3])
            poses[track, 3:] = multiply(back, poses[track, 3:])
    return poses
