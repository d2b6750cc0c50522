"""The twenty boxes that stand for an avatar, one along each of its larger bones."""

from typing import Any

import numpy as np

from cyclorama_core.bodies import skeleton as s
from cyclorama_core.bodies.figure import height_of, new_figure, position_of, rotation_of
from cyclorama_core.bodies.skeleton import Figure
from cyclorama_core.pose.algebra import add, nest, read_placement, rotate, write_pose
from cyclorama_core.pose.kernels import kernel
from cyclorama_proto.motion import Poses, Slots
from cyclorama_proto.skeleton import JOINT_ROWS

_Span = tuple[float, float]
# On the standard body's right side, in the T pose: from and to, along x, y and z, from the joint.
_EXTENTS: dict[str, tuple[_Span, _Span, _Span]] = {
    "hips": ((-0.17, 0.17), (-0.13, 0.1), (-0.1, 0.12)),
    "spine": ((-0.145, 0.145), (0, 0.115), (-0.105, 0.095)),
    "chest": ((-0.155, 0.155), (0, 0.13), (-0.12, 0.1)),
    "upper_chest": ((-0.17, 0.17), (0, 0.16), (-0.11, 0.1)),
    "neck": ((-0.05, 0.05), (0, 0.08), (-0.05, 0.06)),
    "head": ((-0.078, 0.078), (-0.065, 0.155), (-0.1, 0.095)),
    "upper_leg": ((-0.075, 0.075), (-0.425, 0), (-0.08, 0.08)),
    "lower_leg": ((-0.052, 0.052), (-0.42, 0), (-0.05, 0.06)),
    "foot": ((-0.045, 0.045), (-0.08, 0.01), (-0.135, 0.06)),
    "toes": ((-0.047, 0.047), (-0.02, 0.025), (-0.075, 0)),
    "upper_arm": ((-0.03, 0.29), (-0.048, 0.048), (-0.048, 0.048)),
    "lower_arm": ((0, 0.255), (-0.036, 0.036), (-0.038, 0.038)),
    "hand": ((0, 0.18), (-0.02, 0.015), (-0.045, 0.045)),
}
PARTS = [joint for joint in JOINT_ROWS if joint.removeprefix("left_").removeprefix("right_") in _EXTENTS]
BOXES = len(PARTS)
_JOINTS = np.array([JOINT_ROWS[joint] for joint in PARTS])
_SPANS = np.array([_EXTENTS[joint.removeprefix("left_").removeprefix("right_")] for joint in PARTS])
_SPANS[:, 0] *= s.OUTWARD[_JOINTS, None]
_CENTRES, _HALVES = _SPANS.mean(axis=2), np.abs(_SPANS[..., 1] - _SPANS[..., 0]) / 2
_NEXT = np.array([row + 1 if row + 1 < s.COUNT and s.PARENTS[row + 1] == row else row for row in _JOINTS])
_NEXT[np.isin(_JOINTS, (s.HEAD, s.HAND, s.HAND + s.RIGHT))] = -1
_STANDARD = new_figure()


def box_sizes(figure: Figure) -> tuple[np.ndarray, np.ndarray]:
    """Each box's centre and half size: as long as its bone, and as thick as suits the height."""
    factors = np.full((BOXES, 3), height_of(figure) / s.HEIGHT)
    for box, (joint, end) in enumerate(zip(_JOINTS.tolist(), _NEXT.tolist(), strict=True)):
        if end > joint:
            axis = s.REST + s.BONE_AXES[joint]
            lengths = [each[end, axis] - each[joint, axis] for each in (figure, _STANDARD)]
            factors[box, axis - s.REST] = abs(lengths[0] / lengths[1])
    return _CENTRES * factors, np.maximum(_HALVES * factors, 1e-3)


@kernel("void(f8[:, :, ::1], u4[::1], f8[:, :, ::1], f4[:, ::1], f8[:, ::1])", allocates=False)
def place_boxes(figures: Any, slots: Slots, centres: Any, world: Poses, poses: Any) -> None:
    for index in range(len(slots)):
        figure, placement = figures[index], read_placement(world, slots[index])
        for box in range(BOXES):
            turn = rotation_of(figure, _JOINTS[box])
            offset = rotate(turn, (centres[index, box, 0], centres[index, box, 1], centres[index, box, 2]))
            own = add(position_of(figure, _JOINTS[box]), offset) + turn + (1.0,)
            write_pose(poses, index * BOXES + box, nest(placement, own)[:7])
