"""The one humanoid that every capture is turned into, and from which every avatar is posed.

At rest it stands on the origin in a T pose, facing -Z, with its right arm along +X and its palms down.
Every joint is then unrotated.
"""

from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray

from cyclorama_core.pose.algebra import from_turn
from cyclorama_proto.skeleton import FINGERS, JOINT_ROWS, JOINTS

Figure = NDArray[np.float64]
"""A row for each joint: its pose relative to the body's entity, where it is at rest, and if it is `POSED`."""
ROTATION, REST, POSED, FIGURE_COLUMNS = 3, 7, 10, 11
COUNT = len(JOINTS)
PARENTS = np.array([JOINT_ROWS.get(parent or "", -1) for parent in JOINTS.values()])
HIPS, SPINE, CHEST, UPPER_CHEST, NECK, HEAD, JAW = range(7)
EYE, UPPER_LEG, LOWER_LEG, FOOT, TOES, SHOULDER, UPPER_ARM, LOWER_ARM, HAND, THUMB = range(7, 17)
"""The left side's rows. Each finger has three, from the thumb on."""
RIGHT = JOINT_ROWS["right_eye"] - EYE
"""Add this for the right side."""
HEIGHT, EYE_HEIGHT = 1.75, 1.645

Measure = Literal[
    "ankle", "foot", "shin", "thigh", "hip_width", "torso", "neck", "head",
    "shoulder_width", "upper_arm", "forearm", "hand",
]  # fmt: skip
MEASURES: tuple[Measure, ...] = get_args(Measure)
Build = NDArray[np.float64]
"""Each measure, as a multiple of the standard body's."""
BUILD_STEPS = 128
"""A build travels in steps of one in so many, so whatever plants feet must round it first."""

_Range = tuple[int, int]
# For the right side: the step from the parent, what scales that along x, y and z, the axis that the bone
# lies along, and the degrees that it turns about x, y and z. The lengths follow Drillis and Contini.
_BONES: dict[str, tuple[tuple[float, float, float], str, str, _Range, _Range, _Range]] = {
    "hips": ((0, 0, 0), "torso", "y", (-180, 180), (-180, 180), (-180, 180)),
    "spine": ((0, 0.1, 0), "torso", "y", (-40, 20), (-15, 15), (-20, 20)),
    "chest": ((0, 0.115, 0), "torso", "y", (-30, 15), (-25, 25), (-20, 20)),
    "upper_chest": ((0, 0.13, 0), "torso", "y", (-20, 15), (-25, 25), (-15, 15)),
    "neck": ((0, 0.165, 0), "torso", "y", (-45, 35), (-40, 40), (-30, 30)),
    "head": ((0, 0.11, 0), "neck", "y", (-35, 40), (-45, 45), (-20, 20)),
    "jaw": ((0, 0, -0.025), "head", "z", (-30, 0), (-6, 6), (-2, 2)),
    "eye": ((0.032, 0.05, -0.08), "head", "z", (-45, 30), (-45, 45), (-8, 8)),
    "upper_leg": ((0.09, -0.05, 0), "hip_width torso torso", "y", (-40, 135), (-55, 50), (-35, 75)),
    "lower_leg": ((0, -0.425, 0), "thigh", "y", (-158, 3), (-20, 20), (-4, 4)),
    "foot": ((0, -0.42, 0), "shin", "z", (-60, 45), (-30, 30), (-30, 30)),
    "toes": ((0, -0.06, -0.135), "foot ankle foot", "z", (-30, 75), (-5, 5), (-5, 5)),
    "shoulder": ((0.025, 0.11, 0), "shoulder_width torso torso", "x", (-15, 25), (-25, 30), (-12, 40)),
    "upper_arm": ((0.155, 0, 0), "shoulder_width", "x", (-100, 110), (-65, 140), (-115, 100)),
    "lower_arm": ((0.29, 0, 0), "upper_arm", "x", (-90, 95), (-3, 152), (-4, 4)),
    "hand": ((0.255, 0, 0), "forearm", "x", (-20, 20), (-40, 25), (-80, 75)),
    "thumb_metacarpal": ((0.022, -0.012, -0.024), "hand", "x", (-60, 30), (-50, 35), (-60, 15)),
    "thumb_proximal": ((0.032, 0, -0.032), "hand", "x", (-35, 10), (-55, 15), (-35, 10)),
    "thumb_distal": ((0.023, 0, -0.023), "hand", "x", (-35, 10), (-80, 20), (-35, 10)),
}
_KNUCKLES = {
    "index": ((0.092, 0, -0.028), 0.04, 0.024),
    "middle": ((0.094, 0, -0.007), 0.045, 0.027),
    "ring": ((0.089, 0, 0.013), 0.041, 0.026),
    "little": ((0.081, 0, 0.031), 0.033, 0.019),
}
for _finger, (_knuckle, _first, _second) in _KNUCKLES.items():
    _BONES[f"{_finger}_proximal"] = (_knuckle, "hand", "x", (-8, 8), (-20, 20), (-92, 30))
    _BONES[f"{_finger}_intermediate"] = ((_first, 0, 0), "hand", "x", (-2, 2), (-2, 2), (-110, 2))
    _BONES[f"{_finger}_distal"] = ((_second, 0, 0), "hand", "x", (-2, 2), (-2, 2), (-80, 10))
_rows = [_BONES[joint.removeprefix("left_").removeprefix("right_")] for joint in JOINTS]

OUTWARD = np.array([-1.0 if joint.startswith("left_") else 1.0 for joint in JOINTS])
"""-1 on the left. There, x is mirrored, and so are turns about y and z."""
STEPS = np.array([row[0] for row in _rows]) * np.column_stack([OUTWARD, np.ones((COUNT, 2))])
SCALED_BY = np.array([[MEASURES.index(name) for name in (row[1].split() * 3)[:3]] for row in _rows])
BONE_AXES = np.array(["xyz".index(row[2]) for row in _rows])
_mirror = np.column_stack([np.ones(COUNT), OUTWARD, OUTWARD])[:, :, None]
LIMITS = np.sort(np.radians([row[3:] for row in _rows]) * _mirror, axis=2)
"""The least and the most of each joint's three angles: a twist about its bone, and a swing across it."""
ANKLE_HEIGHT = 0.08

_CURLS = {"proximal": 0.25, "intermediate": 0.4, "distal": 0.2}
_AT_EASE = {f"{finger}_{bone}": (0.0, 0.0, -curl) for finger in _KNUCKLES for bone, curl in _CURLS.items()}
_AT_EASE |= {
    "thumb_metacarpal": (-0.25, -0.25, -0.3),
    "thumb_proximal": (0.0, -0.25, 0.0),
    "thumb_distal": (0.0, -0.15, 0.0),
}
_eased = np.array([_AT_EASE.get(joint.partition("_")[2], (0, 0, 0)) for joint in JOINTS]) * _mirror[:, :, 0]
RELAXED = np.array([from_turn((x, y, z)) for x, y, z in _eased.tolist()])
"""How a joint that nothing poses is turned from its parent."""
FINGER_ROWS = 3 * len(FINGERS)
