"""The skin of the head and the neck, with openings for the eyes and the mouth."""

import numpy as np

from cyclorama_core.bodies.person import features
from cyclorama_core.bodies.person.hair import hair
from cyclorama_core.bodies.person.look import Girths, HairStyle
from cyclorama_core.bodies.person.rigging import handed_on, held_by
from cyclorama_core.bodies.person.skull import CHIN, CROWN, MOUTH, Skull, jaw_rise
from cyclorama_core.bodies.person.surface import (
    COARSE,
    FINE,
    WEIGHTS,
    Piece,
    blend,
    closed,
    edge_of,
    finer,
    points_at,
    ramp,
    sew,
    sheet,
    tube,
    vectors,
)

# The medium level's grid. The fine one has twice the lines.
_HEIGHTS = np.array(
    [
        CHIN,
        1.535,
        1.548,
        1.562,
        MOUTH,
        1.591,
        1.598,
        1.604,
        1.614,
        1.63,
        1.645,
        1.661,
        1.678,
        1.706,
        1.73,
        CROWN,
    ]
)
_ANGLES = np.radians([0, 4.5, 9, 15, 22, 31, 45, 62, 85, 112, 145, 180])
_EYE_HOLE, _MOUTH_HOLE = ((9, 11), (2, 6)), ((3, 5), (0, 5))
"""The first and last of their rows, and of their columns."""
_COARSE_ROWS, _COARSE_COLUMNS = [0, 2, 5, 7, 10, 12, 14, 15], [0, 3, 6, 8, 10, 11]
_NECK = np.array(
    [  # the height at the front, the share of the jaw's rise, half the width, and the z of front and back
        (1.44, 0.8, 0.064, -0.052, 0.074),
        (1.485, 0.7, 0.052, -0.040, 0.063),
        (1.519, 0.7, 0.049, -0.048, 0.060),
    ]
)


def head(girths: Girths, style: HairStyle, level: int) -> tuple[list[Piece], list[Piece]]:
    """The pieces that expressions move, and the others."""
    skull = Skull(girths.jaw)
    ears = [] if style == "bob" else [features.ear(skull, level)]
    if level == COARSE:
        grid = _grid(skull, _ANGLES[_COARSE_COLUMNS], _HEIGHTS[_COARSE_ROWS], _NECK[::2], girths)
        skin, paired = [sheet(grid)], features.sketch(skull)
    else:
        parts = 2 if level == FINE else 1
        grid = _grid(skull, finer(_ANGLES, parts), finer(_HEIGHTS, parts), finer(_NECK, parts), girths)
        skin, paired = _opened(skull, grid, parts), features.eye_and_teeth(skull, level)
    face = [closed("skin", *sew(*skin, both_sides=True)), *features.eyebrow(skull, level).with_mirror_image()]
    return face, [
        *(piece for right in (*paired, *ears) for piece in right.with_mirror_image()),
        *hair(skull, style, level),
    ]


def _grid(
    skull: Skull, angles: np.ndarray, heights: np.ndarray, neck: np.ndarray, girths: Girths
) -> np.ndarray:
    """From inside the collar to the crown."""
    height, rise, width, front, back = neck.T[:, :, None]
    positions = vectors(
        width * np.sin(angles) * (1 + (girths.jaw - 1) * ramp(height, 1.44, 1.5)),
        height + rise * jaw_rise(angles),
        (front + back + (front - back) * np.cos(angles)) / 2,
    )
    weights = handed_on(height, "upper_chest", neck=(1.445, 1.49), head=(1.475, 1.535))
    throat = ramp(height, 1.49, CHIN) * ramp(np.cos(angles), 0, 1)
    below = points_at(positions, weights, blend(1.0, (0.86, 0.83, 0.83), throat))
    below[..., WEIGHTS] = blend(below[..., WEIGHTS], held_by("jaw"), 0.3 * throat)
    return np.concatenate([below, skull.at(angles, heights[:, None])])


def _opened(skull: Skull, grid: np.ndarray, parts: int) -> list[np.ndarray]:
    above_neck = len(grid) - parts * (len(_HEIGHTS) - 1) - 1
    eye, mouth = (
        (slice(*(above_neck + parts * np.array(rows))), slice(*parts * np.array(columns)))
        for rows, columns in (_EYE_HOLE, _MOUTH_HOLE)
    )
    half_mouth = edge_of(grid, mouth)[: 2 * mouth[1].stop + mouth[0].stop - mouth[0].start + 1]
    return [
        sheet(grid, eye, mouth),
        tube(features.eyelids(skull, edge_of(grid, eye))),
        sheet(features.lips(skull, half_mouth)),
    ]
