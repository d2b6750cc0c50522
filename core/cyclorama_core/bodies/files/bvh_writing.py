"""Writes the humanoid's motion as BVH, in centimetres.

Other programs expect a skeleton whose base pose faces +Z, so each joint's own axes are turned half round.
Places in the world stay as they are.
"""

import warnings
from collections.abc import Iterable, Iterator
from typing import TextIO

import numpy as np
from scipy.spatial.transform import Rotation

from cyclorama_core.bodies import skeleton as s
from cyclorama_core.bodies.files.tables import Floats
from cyclorama_core.bodies.files.take import conjugate, multiply, rotate
from cyclorama_proto.skeleton import JOINTS

BONES = [joint.title().replace("_", "") for joint in JOINTS]
"""Each joint's name in the file, such as `LeftUpperArm`."""
_PER_METRE, _HALF_TURN = 100, (0.0, 1.0, 0.0, 0.0)
_POSITION, _ROTATION = "Xposition Yposition Zposition", "Zrotation Xrotation Yrotation"
_FINGERTIP_M, _TIP_M = 0.02, 0.05


def _from(joint: int) -> list[int]:
    """It and all below it, in the order of the file."""
    return [joint, *(each for child in _children(joint) for each in _from(child))]


def _children(joint: int) -> list[int]:
    return [child for child in range(s.COUNT) if s.PARENTS[child] == joint]


def _offset(step: Iterable[float]) -> str:
    return "OFFSET " + " ".join(f"{round(each, 4) + 0.0:g}" for each in rotate(_HALF_TURN, step) * _PER_METRE)


def _hierarchy(joint: int, rest: Floats, stretches: bool) -> Iterator[str]:
    is_root = joint == s.HIPS
    inside = [
        _offset(np.zeros(3) if is_root else rest[joint] - rest[s.PARENTS[joint]]),
        f"CHANNELS 6 {_POSITION} {_ROTATION}" if is_root or stretches else f"CHANNELS 3 {_ROTATION}",
        *(line for child in _children(joint) for line in _hierarchy(child, rest, stretches)),
    ]
    if not _children(joint):
        tip = (_FINGERTIP_M * s.OUTWARD[joint], 0, 0) if s.BONE_AXES[joint] == 0 else (0, 0, -_TIP_M)
        inside += ["End Site", "{", f"\t{_offset(tip)}", "}"]
    yield from (
        f"{'ROOT' if is_root else 'JOINT'} {BONES[joint]}",
        "{",
        *(f"\t{each}" for each in inside),
        "}",
    )


def _channels(poses: Floats) -> Floats:
    """(frames, joints, 6): each joint's position and angles, relative to its parent."""
    places, turns = poses.T[:3].copy(), multiply(poses.T[3:], _HALF_TURN)
    back = conjugate(turns[:, s.PARENTS[1:]])
    places[:, 1:] = rotate(back, places[:, 1:] - places[:, s.PARENTS[1:]])
    turns[:, 1:] = multiply(back, turns[:, 1:])
    with warnings.catch_warnings(action="ignore"):  # in gimbal lock the angles still make the rotation
        angles = Rotation.from_quat(turns.T.reshape(-1, 4)).as_euler("ZXY", degrees=True)
    return np.concatenate([places.T * _PER_METRE, angles.reshape(len(poses), s.COUNT, 3)], axis=2)


def write_bvh(
    file: TextIO,
    rest: Floats,
    frames: int,
    seconds_per_frame: float,
    blocks: Iterable[Floats],
    stretches: bool,
) -> None:
    """`rest` has each joint's place at rest, and each block has absolute poses as (frames, joints, 7).

    If it `stretches`, its bones change their lengths, and so every joint gets position channels.
    """
    heading = ["MOTION", f"Frames: {frames}", f"Frame Time: {seconds_per_frame:.12f}"]
    file.write("\n".join(["HIERARCHY", *_hierarchy(s.HIPS, rest, stretches), *heading, ""]))
    order, is_written = _from(s.HIPS), np.ones((s.COUNT, 6), bool)
    is_written[1:, :3] = stretches
    last = np.zeros((1, s.COUNT, 3))
    for poses in blocks:
        channels = _channels(poses)[:, order]
        # An angle that leapt by a whole turn would spin the joint in a program that interpolates.
        angles = np.unwrap(np.concatenate([last, channels[:, :, 3:]]), period=360, axis=0)
        channels[:, :, 3:], last = angles[1:], angles[-1:]
        np.savetxt(file, channels[:, is_written].round(3) + 0.0, "%.3f")
