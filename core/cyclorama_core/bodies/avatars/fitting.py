"""Works a fit into an avatar's tables. Only its rotations leave anything to do in a frame."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cyclorama_core.bodies import skeleton as s
from cyclorama_core.bodies.avatars.avatar import Avatar
from cyclorama_core.bodies.avatars.layout import Matrices, carried, stretch_of, turning
from cyclorama_core.models.model import Model, P
from cyclorama_core.pose.algebra import conjugate, rotate
from cyclorama_proto.bodies import Adjustment, Fit
from cyclorama_proto.skeleton import JOINT_ROWS
from cyclorama_proto.values import UNROTATED, triple

BONE = np.dtype([("rest", "f4", 3), ("reach", "f4"), ("follows", "i4"), ("post", "f4", 4), ("pre", "f4", 4)])
"""A joint. It `follows` the rotation of the body's joint in that row."""
LINK = np.dtype([("matrix", "f4", 12), ("sphere", "f4", 4), ("stretch", "f4"), ("joint", "i4")])
"""Something that a joint carries, in that joint's axes."""
SKINNED = -1
"""In place of the joint of a part that a skin moves."""
_UNADJUSTED = Adjustment()


class Fitted(NamedTuple):
    bones: NDArray[np.void]
    links: NDArray[np.void]
    """The parts, the lamps, the sphere about the head, and the joints of the skins."""
    shift: NDArray[np.float64]
    """Of the whole avatar, in the hips' axes."""
    is_turned: bool


def fit_avatar(avatar: Avatar, model: Model, fit: Fit) -> Fitted:
    bones = np.zeros(s.COUNT, BONE)
    bones["rest"], bones["follows"] = avatar.figure[:, :3], _followed(avatar.figure[:, s.POSED] != 0)
    bones["post"] = bones["pre"] = UNROTATED
    shaping, shift = np.tile(np.eye(4), (s.COUNT, 1, 1)), np.zeros(3)
    if fit.bones:
        shift = _adjust(fit, 1.0 if fit.keep_size else avatar.height / s.HEIGHT, bones, shaping)
    bones["reach"] = avatar.reach * stretch_of(shaping) + np.linalg.norm(shaping[:, :3, 3], axis=1)

    head = len(model.parts) + len(model.lamps)
    owners = np.insert(avatar.owners, head, s.HEAD)
    matrices = shaping[owners] @ np.insert(avatar.matrices, head, np.eye(4), axis=0)
    links, spheres = np.zeros(len(owners), LINK), np.zeros((len(owners), 4))
    spheres[: len(model.parts)], spheres[head] = model.spheres[model.parts[:, P.GEOMETRY]], avatar.head
    # What a skin shows has the size and the handedness that its first joint gives it.
    skinned = np.flatnonzero(model.parts[:, P.JOINTS])
    matrices[skinned], owners[skinned] = matrices[head + 1 + model.parts[skinned, P.FIRST_JOINT]], SKINNED
    links["matrix"], links["joint"] = matrices[:, :3].reshape(-1, 12), owners
    links["stretch"] = stretch_of(matrices)
    links["sphere"] = np.column_stack([carried(matrices, spheres[:, :3]), spheres[:, 3] * links["stretch"]])
    return Fitted(bones, links, shift, bool(bones["post"][:, :3].any() or bones["pre"][:, :3].any()))


def _followed(known: NDArray[np.bool_]) -> NDArray[np.intp]:
    """A joint that the model lacks turns as its parent does, so that no gap opens there.

    A bone that stands for several of the spine's takes the rotation of the middle one.
    """
    follows = np.arange(s.COUNT)
    for joint in range(1, s.COUNT):
        if not known[joint]:
            follows[joint] = follows[s.PARENTS[joint]]
        elif joint < s.UPPER_CHEST:
            follows[joint] += np.append(known[joint + 1 : s.NECK], True).argmax() // 2
    return follows


def _adjust(fit: Fit, metre: float, bones: NDArray[np.void], shaping: Matrices) -> NDArray[np.float64]:
    """Scales and shifts go into the rest pose, so that the feet stay planted. Returns the hips' shift."""
    given = {JOINT_ROWS[joint]: bone for joint, bone in fit.bones.items()}
    before, rest = bones["rest"].astype(np.float64), bones["rest"].astype(np.float64)
    shift = np.zeros(3)
    below = np.tile(np.eye(4), (s.COUNT + 1, 1, 1))  # from each joint's rest to what it does to its children
    for joint, parent in enumerate(s.PARENTS.tolist()):
        bone = given.get(joint)
        post, pre, local = (getattr(bone, each, None) or _UNADJUSTED for each in ("post", "pre", "local"))
        if joint == s.HIPS:
            shift = np.multiply(post.position, metre)
        else:
            step = carried(below[parent], before[joint] - before[parent])
            rest[joint] = rest[parent] + step + np.multiply(post.position, metre)
        sizes = np.diag(below[parent])[:3] * triple(post.scale) * triple(pre.scale)
        below[joint, :3, :3] = np.diag(sizes.clip(1e-6, 1e6))
        below[joint, :3, 3] = np.multiply(rotate(conjugate(pre.rotation), pre.position), metre)
        shaping[joint] = below[joint] if local is _UNADJUSTED else below[joint] @ _matrix(local, metre)
        bones["post"][joint], bones["pre"][joint] = post.rotation, pre.rotation
    feet = [s.FOOT, s.FOOT + s.RIGHT]
    rest[:, 1] -= (rest[feet, 1] + carried(below[feet], before[feet] * (0, -1, 0))[:, 1]).min()
    bones["rest"] = rest
    return shift


def _matrix(adjustment: Adjustment, metre: float) -> Matrices:
    matrix: Matrices = turning(np.array([adjustment.rotation]))[0] * (*triple(adjustment.scale), 1)
    matrix[:3, 3] = np.multiply(adjustment.position, metre)
    return matrix
