"""Where the joints are, which of them hold a point, and the pose in which the skin is bound."""

from collections.abc import Mapping

import numpy as np

from cyclorama_core.bodies import skeleton as s
from cyclorama_core.bodies.person.surface import blend, ramp
from cyclorama_core.pose.algebra import from_turn, rotate
from cyclorama_proto.skeleton import FINGERS, JOINT_ROWS, JOINTS
from cyclorama_proto.values import Vec3

STEPS = s.STEPS.copy()
"""From each joint's parent, or from the floor."""
STEPS[s.HIPS, 1] = s.ANKLE_HEIGHT - s.STEPS[s.UPPER_LEG : s.TOES, 1].sum()


def _frames(turns: Mapping[str, Vec3]) -> np.ndarray:
    """Each joint's 4 x 4 matrix, when both sides are turned as the right is here, in degrees."""
    frames = np.tile(np.eye(4), (s.COUNT, 1, 1))
    for row, joint in enumerate(JOINTS):
        x, y, z = np.radians(turns.get(joint.removeprefix("left_").removeprefix("right_"), (0, 0, 0)))
        turn = from_turn((x, y * s.OUTWARD[row], z * s.OUTWARD[row]))
        frames[row, :3, :3] = np.transpose([rotate(turn, axis) for axis in ((1, 0, 0), (0, 1, 0), (0, 0, 1))])
        frames[row, :3, 3] = STEPS[row]
        if row != s.HIPS:
            frames[row] = frames[s.PARENTS[row]] @ frames[row]
    return frames


_AT_REST = _frames({})
MODELLED = _frames({"upper_arm": (0, 0, -50)})
"""The pose that the tables describe. The arms hang in an A, in which shoulders have their usual shape."""
BOUND = _frames(
    {"upper_arm": (0, 15, -20), "lower_arm": (0, 50, 0), "upper_leg": (40, 0, 0), "lower_leg": (-60, 0, 0)}
    | {f"{name}_{bone}": (0, 0, -35) for name, bones in FINGERS.items() if name != "thumb" for bone in bones}
)
"""Linear skinning thins a joint as it turns from the pose in which it was bound, so each is bound mid-way."""


def row_of(joint: str) -> int:
    """Of a pair, the right one."""
    return JOINT_ROWS[joint if joint in JOINT_ROWS else f"right_{joint}"]


def place_of(joint: str) -> np.ndarray:
    """In the T pose."""
    return np.array(_AT_REST[row_of(joint), :3, 3])


def held_by(*joints: str) -> np.ndarray:
    """Equal weights."""
    return np.bincount([row_of(joint) for joint in joints], minlength=s.COUNT) / len(joints)


def handed_on(along: np.ndarray, first: str, **later: tuple[float, float]) -> np.ndarray:
    """Weights along a chain, in which each later joint takes over between two values of `along`."""
    weights = held_by(first)
    for joint, (start, end) in later.items():
        weights = blend(weights, held_by(joint), ramp(along, start, end))
    return weights


def trunk_weights(positions: np.ndarray) -> np.ndarray:
    """From the thighs to the neck. Layers of clothing share these, and so do not cut through each other."""
    x, y, z = np.moveaxis(positions, -1, 0)
    spine = handed_on(y, "hips", spine=(1.0, 1.14), chest=(1.12, 1.26), upper_chest=(1.24, 1.38))
    spine = blend(spine, held_by("shoulder"), 0.85 * ramp(x, 0.04, 0.17) * ramp(y, 1.24, 1.42))
    leg = handed_on(y, "upper_leg", lower_leg=(0.55, 0.45))
    leg = blend(held_by("left_upper_leg"), leg, ramp(x, -0.03, 0.03))
    # The fold of the groin is short and rises to the side, while the seat stretches over a long way.
    behind = ramp(z, -0.06, 0.08)
    top = 0.93 + 0.06 * ramp(x, 0.0, 0.12) + 0.02 * behind
    return blend(spine, leg, ramp(y, top, 0.82 - 0.06 * behind))


def as_bound(
    positions: np.ndarray, normals: np.ndarray, joints: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The positions and normals that skinning turns into these, in the `MODELLED` pose."""
    skins = np.einsum("vj,vjrc->vrc", weights, (MODELLED @ np.linalg.inv(BOUND))[joints, :3])
    bound = np.linalg.solve(skins[:, :, :3], (positions - skins[:, :, 3])[..., None])[..., 0]
    return bound, np.einsum("vrc,vr->vc", skins[:, :, :3], normals)
