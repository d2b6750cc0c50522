"""Where a picture of a face lies on an avatar. It is fixed to the vertices, so it follows the head."""

import numpy as np

from cyclorama_core.bodies import skeleton as s
from cyclorama_core.bodies.avatars.avatar import BESIDE_HEAD, HEAD_ROWS, Avatar
from cyclorama_core.models.model import Model, P
from cyclorama_proto.mixed_reality import Face

_WIDTH, _HEIGHT, _BELOW_EYES = 1.8, 2.55, 0.1
"""From ear to ear, from crown to chin, and the middle of that, in radii of the head, if it is so large."""


def face_frames(avatar: Avatar, model: Model, face: Face) -> dict[int, np.ndarray]:
    """For each part that may show some of the head: three rows that give a vertex's place in the picture.

    They give the share across it, the share down it, and the radii in front of the head's middle.
    """
    x, y, z, reach = avatar.head.tolist()
    radius = reach - BESIDE_HEAD * avatar.height
    middle, halves = np.array([x, y - _BELOW_EYES * radius]), np.array([_WIDTH, _HEIGHT]) * radius / 2
    corners = np.clip([middle - halves, middle + halves], *avatar.head_box[:, :2])
    (x, y), (width, height) = corners.mean(axis=0), np.ptp(corners, axis=0).clip(1e-9) * face.size
    right, up = face.shift
    from_head = np.array(
        [
            (-1 / width, 0, 0, 0.5 + x / width - right),  # a head faces -Z
            (0, -1 / height, 0, 0.5 + y / height + up),
            (0, 0, -1 / radius, z / radius),
        ]
    )
    frames, first_joint = {}, len(model.parts) + len(model.lamps)
    in_head = np.isin(avatar.owners, HEAD_ROWS)
    for part, (first, joints) in enumerate(model.parts[:, [P.FIRST_JOINT, P.JOINTS]].tolist()):
        carriers = first_joint + first + np.arange(joints) if joints else np.array([part])
        if len(carriers := carriers[in_head[carriers]]):
            carrier = carriers[avatar.owners[carriers].argmin()]
            into_head = avatar.matrices[carrier].copy()
            into_head[:3, 3] += avatar.figure[avatar.owners[carrier], :3] - avatar.figure[s.HEAD, :3]
            frames[part] = from_head @ into_head
    return frames
