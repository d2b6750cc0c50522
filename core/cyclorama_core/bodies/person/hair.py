"""Hair: a shell over the skull, from a hairline to the crown."""

import numpy as np

from cyclorama_core.bodies.person.look import HairStyle
from cyclorama_core.bodies.person.rigging import held_by
from cyclorama_core.bodies.person.skull import CROWN, Skull
from cyclorama_core.bodies.person.surface import (
    COARSE,
    FINE,
    POSITION,
    Piece,
    circle,
    closed,
    curve,
    finer,
    points_at,
    ramp,
    sew,
    sheet,
    tube,
    vectors,
)
from cyclorama_core.models.mesh import unit

_ANGLES = np.radians([0, 22, 42, 54, 66, 77, 88, 104, 118, 136, 158, 180])
_COARSE_COLUMNS = [0, 2, 4, 6, 8, 10, 11]
_HAIRLINES = {
    "short": (1.703, 1.704, 1.701, 1.686, 1.662, 1.622, 1.655, 1.658, 1.61, 1.55, 1.532, 1.53),
    "bun": (1.707, 1.704, 1.694, 1.68, 1.662, 1.645, 1.658, 1.66, 1.61, 1.56, 1.542, 1.54),
    "bob": (1.678, 1.678, 1.672, 1.6, 1.552, 1.545, 1.545, 1.546, 1.548, 1.55, 1.552, 1.552),
}
"""The height at each of the angles."""
_MIDDLE, _WIDEST = np.array([0, 1.65, 0]), 1.668
_THICKNESS = 0.01
_BUN, _BUN_RADIUS = np.array([0, 1.695, 0.118]), 0.04


def hair(skull: Skull, style: HairStyle, level: int) -> list[Piece]:
    if style == "bald":
        return []
    angles = _ANGLES[_COARSE_COLUMNS] if level == COARSE else finer(_ANGLES, 3 if level == FINE else 1)
    hairline = curve(angles, _ANGLES, _HAIRLINES[style])
    rise = np.linspace(0, 1, (10, 6, 5)[level])[:, None]
    rise = rise if level == COARSE else np.insert(rise, 1, 0.06, axis=0)
    heights = hairline + (CROWN - hairline) * np.sin(rise * np.pi / 2)

    # A bob falls from the widest part of the head. The others follow the skull.
    fall = np.maximum(_WIDEST - heights, 0) * (style == "bob")
    scalp = skull.at(angles, heights + fall)[..., POSITION]
    outward = unit((scalp - _MIDDLE).reshape(-1, 3)).reshape(scalp.shape)
    locks = _locks(angles) * ramp(heights, CROWN, 1.715) * (level == FINE)
    thickness = _THICKNESS + 0.0008 * locks + _body(style, angles, heights, fall) * ramp(rise, 1, 0.3)
    if level == COARSE:  # its long edges would cut into the skull
        thickness += 0.005 * ramp(rise, 1, 0.5)
    thickness[0] = np.where(fall[0] > 0, 0.5 * thickness[0], 0.004 if level == COARSE else -0.001)
    positions = scalp + outward * thickness[..., None] - vectors(0, fall, 0)
    shade = 1 + 0.13 * locks - 0.2 * ramp(heights, 1.7, 1.56)
    shell = sheet(points_at(positions, held_by("head"), shade[..., None]))
    return [closed("hair", *sew(shell, both_sides=True)), *([_bun(level)] if style == "bun" else [])]


def _locks(angles: np.ndarray) -> np.ndarray:
    """An uneven ripple, from -1 to 1."""
    return np.asarray(0.6 * np.cos(31 * angles) + 0.4 * np.cos(19 * angles))


def _body(style: HairStyle, angles: np.ndarray, heights: np.ndarray, fall: np.ndarray) -> np.ndarray:
    """What a style adds to the thickness."""
    if style == "bob":
        return np.asarray(0.008 * np.sin(fall * 26))
    tapered = -0.005 * ramp(heights, 1.7, 1.62)
    return np.asarray(tapered + (0.002 if style == "short" else -0.004) * ramp(angles, 1.0, 0.2))


def _bun(level: int) -> Piece:
    around = circle((20, 10, 6)[level])
    up = np.linspace(0, np.pi, len(around) // 2 + 2)[:, None]
    ball = vectors(np.sin(up) * np.sin(around), np.sin(up) * np.cos(around), -0.85 * np.cos(up))
    shade = 0.95 + 0.12 * np.cos(5 * around) * np.sin(up) * (level == FINE)
    return closed("hair", *sew(tube(points_at(_BUN + _BUN_RADIUS * ball, held_by("head"), shade[..., None]))))
