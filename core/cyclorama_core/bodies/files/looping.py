"""Makes a motion's end meet its start."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from cyclorama_core.bodies.files.tables import Floats
from cyclorama_core.bodies.files.take import in_world, multiply, rotate

Frames = NDArray[np.float32]
"""(frames, tracks, 7): absolute poses."""
_SHORTEST_FADE_S, _RETURN_M_PER_S = 0.4, 1.5
_INVERSE = np.array([-1.0, -1.0, -1.0, 1.0])[:, None]


def close_loop(frames: Frames, parents: Sequence[int], seconds_per_frame: float) -> None:
    """Fade the last frames, in place, towards the first. A motion that is a cycle already is left alone.

    The difference between the two ends is eased in, joint by joint, on top of the motion. So limbs keep
    moving and keep their lengths, which they would not if two poses far apart were averaged.
    """
    if len(frames) < 4:
        return
    before, seam, after = np.linalg.norm(np.diff(frames[[-2, -1, 0, 1], :, :3], axis=0), axis=2).max(axis=1)
    if seam <= 1.5 * max(before, after) + 0.002:
        return
    count = round((_SHORTEST_FADE_S + float(seam) / _RETURN_M_PER_S) / seconds_per_frame)
    count = max(2, min(count, len(frames) // 2))
    poses = _relative(frames[[*range(-count, 0), 0]].transpose(1, 2, 0).astype(float), parents)
    share = np.linspace(0, 1, count + 1)[1:]
    share = share * share * (3 - 2 * share)
    for pose in poses:
        tail, last, first = pose[:, :-1], pose[:, -2:-1].copy(), pose[:, -1:]
        difference = multiply(first[3:], last[3:] * _INVERSE)
        difference *= np.copysign(1, difference[3])
        sine = np.linalg.norm(difference[:3])
        half = np.arctan2(sine, difference[3]) * share
        tail[:3] += (first[:3] - last[:3]) * share
        tail[3:] = multiply([*(difference[:3] / max(sine, 1e-12) * np.sin(half)), np.cos(half)], tail[3:])
    frames[-count:] = in_world(poses, parents)[:, :, :-1].transpose(2, 0, 1)


def _relative(poses: Floats, parents: Sequence[int]) -> Floats:
    for track, parent in reversed(list(enumerate(parents))):
        if parent >= 0:
            back = poses[parent, 3:] * _INVERSE
            poses[track, :3] = rotate(back, poses[track, :3] - poses[parent, :3])
            poses[track, 3:] = multiply(back, poses[track, 3:])
    return poses
