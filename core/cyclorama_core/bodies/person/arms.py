"""The cage of the right arm and its hand. Tables give it stretched out along +X, with its palm down."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from cyclorama_core.bodies.person.look import Girths
from cyclorama_core.bodies.person.rigging import MODELLED, handed_on, held_by, place_of, row_of
from cyclorama_core.bodies.person.subdivision import rounded
from cyclorama_core.bodies.person.surface import WEIGHTS, Piece, blend, points_at, ramp, sew, tube, vectors
from cyclorama_proto.skeleton import FINGERS

_ARM = [
    (0.15, 0.043, 0.045),
    (0.255, 0.037, 0.039),
    (0.32, 0.038, 0.040),
    (0.385, 0.035, 0.039),
    (0.52, 0.020, 0.028),
]
# From the wrist. Each row crosses the back of the hand from the little finger, and returns across the palm.
_PALM = vectors(
    [
        (0.012,) * 10,
        (0.05, 0.054, 0.057, 0.058, 0.058, 0.058, 0.058, 0.057, 0.054, 0.05),
        (0.084, 0.094, 0.101, 0.103, 0.097, 0.1, 0.108, 0.107, 0.099, 0.088),
    ],
    [
        (0.006, 0.014, 0.017, 0.015, 0.008, -0.014, -0.021, -0.018, -0.019, -0.011),
        (0.006, 0.013, 0.016, 0.016, 0.009, -0.011, -0.014, -0.011, -0.015, -0.012),
        (0.006, 0.009, 0.01, 0.01, 0.007, -0.008, -0.01, -0.01, -0.01, -0.007),
    ],
    [
        (0.029, 0.018, 0, -0.018, -0.03, -0.029, -0.015, 0.002, 0.018, 0.029),
        (0.039, 0.022, 0.002, -0.018, -0.037, -0.036, -0.017, 0.002, 0.022, 0.038),
        (0.039, 0.022, 0.003, -0.0175, -0.037, -0.037, -0.0175, 0.003, 0.022, 0.039),
    ],
)
_FINGERS = {
    "little": (0.0082, 0.02),
    "ring": (0.0092, 0.023),
    "middle": (0.0097, 0.024),
    "index": (0.0095, 0.022),
}
"""Each one's radius, and the length of its last bone."""
_THUMB = (0.012, 0.026)
_KNUCKLE_TINT = (0.97, 0.91, 0.91)
_STIFFNESS = 2
"""Rounding spreads the weights, and fingers would bend like rubber. This power gathers them again."""


def _hung(positions: np.ndarray) -> np.ndarray:
    """From the T pose to the modelled one."""
    frame = MODELLED[row_of("upper_arm")]
    return np.asarray((positions - place_of("upper_arm")) @ frame[:3, :3].T + frame[:3, 3])


def arm_rings(
    table: Sequence[tuple[float, float, float]], angles: np.ndarray, girth: float, slants: ArrayLike = 0.0
) -> np.ndarray:
    """A row of the table has the distance from the shoulder, half the height, and half the depth.

    Angles go from the top to the front. A slant brings a ring's top that much nearer to the shoulder.
    """
    along, height, depth = np.transpose(table)[:, :, None]
    girths = 1 + (girth - 1) * ramp(along, 0.6, 0.3)
    x = along - np.reshape(slants, (-1, 1)) * np.cos(angles)
    offsets = vectors(x, girths * height * np.cos(angles), -girths * depth * np.sin(angles))
    weights = handed_on(x, "upper_arm", lower_arm=(0.25, 0.33), hand=(0.505, 0.57))
    return points_at(_hung(place_of("upper_arm") + offsets), weights)


def _finger(name: str, base: np.ndarray, radius: float, last_bone: float) -> np.ndarray:
    """Four-sided, from the ring `base` on the palm."""
    bones = first, second, third = [f"{name}_{bone}" for bone in FINGERS[name]]
    root, middle, last = map(place_of, bones)
    along = (last - middle) / np.linalg.norm(last - middle)
    stations: list[tuple[np.ndarray, float, np.ndarray, ArrayLike]] = [
        (blend(root, middle, 0.62), 1.0, held_by(first), 1.0),
        (middle, 1.02, held_by(first, second), _KNUCKLE_TINT),
        (last, 0.88, held_by(second, third), 1.0),
        (last + along * (last_bone - 0.004), 0.7, held_by(third), _KNUCKLE_TINT),
    ]
    up = np.array([0.0, 1.0, 0.0])
    square = np.array([(1, -1), (1, 1), (-1, 1), (-1, -1)]) @ [0.95 * up, np.cross(up, along)] / np.sqrt(2)
    rings = [
        points_at(_hung(at + square * radius * size), weights, tint) for at, size, weights, tint in stations
    ]
    # The thumb's first bone lies in the palm.
    return np.concatenate([tube([base, *rings[name == "thumb" :]]), [rings[-1][::-1]]])


def arm(girths: Girths) -> list[Piece]:
    weights = np.tile(held_by("hand"), (*_PALM.shape[:2], 1))
    weights[0] = blend(weights[0], held_by("lower_arm"), 0.15)
    weights[:2, 4:7] = blend(
        weights[:2, 4:7], held_by("thumb_metacarpal"), [(0.55, 0.75, 0.45), (0.25, 0.4, 0.15)]
    )
    for column in range(5):
        beside = [f"{name}_proximal" for name in list(_FINGERS)[max(column - 1, 0) : column + 1]]
        weights[2, [column, 9 - column]] = blend(held_by("hand"), held_by(*beside), 0.6)
    palm = points_at(_hung(place_of("hand") + _PALM), weights)
    rings = arm_rings(_ARM, np.radians(np.arange(-72, 288, 36)), girths.arms)
    fingers = [
        _finger(name, palm[2, [column, column + 1, 8 - column, 9 - column]], *sizes)
        for column, (name, sizes) in enumerate(_FINGERS.items())
    ]
    thumb = _finger("thumb", palm[[1, 0, 0, 1], [4, 4, 5, 5]], *_THUMB)
    cage = sew(tube([*rings, palm[0]]), tube(palm, np.s_[0:1, 4:5]), thumb, *fingers)
    levels = rounded("skin", *cage)
    for level in levels:
        level.points[:, WEIGHTS] **= _STIFFNESS
    return levels
