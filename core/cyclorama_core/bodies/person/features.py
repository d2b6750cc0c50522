"""The right eye, eyebrow and ear, and the right half of the mouth."""

import numpy as np
from numpy.typing import ArrayLike

from cyclorama_core.bodies.person.rigging import held_by, place_of
from cyclorama_core.bodies.person.skull import MOUTH, Skull
from cyclorama_core.bodies.person.surface import (
    COARSE,
    FINE,
    POSITION,
    TINT,
    WEIGHTS,
    Paint,
    Piece,
    blend,
    circle,
    closed,
    finer,
    points_at,
    ramp,
    sew,
    tube,
    vectors,
)

_EYE, _EYE_RADIUS, _HALF_AN_EYE = place_of("eye"), 0.0145, 0.0135
_LIP, _LASH, _GULLET = (0.9, 0.76, 0.8), (0.22, 0.2, 0.22), (0.3, 0.1, 0.12)
_LIDS = [  # the share of the way to the opening, the gap over the eyeball, and the tints above and below
    (0.55, 0.001, (0.8, 0.75, 0.76), (0.93, 0.9, 0.9)),
    (0.86, 0.0022, (0.92, 0.88, 0.88), (0.97, 0.93, 0.93)),
    (0.94, 0.0022, _LASH, (0.9, 0.82, 0.82)),
    (1.0, -0.0003, _LASH, (0.65, 0.48, 0.5)),
]
_LIPS = [  # half the mouth's width, the share of the lips' height, how far it stands out, and its tint
    (0.0268, 1.12, 0.0008, (1.0, 0.97, 0.97)),
    (0.0255, 0.92, 0.002, _LIP),
    (0.025, 0.4, 0.0036, _LIP),
    (0.0245, -0.03, -0.0005, (0.55, 0.36, 0.38)),  # they overlap, or the teeth would glint
    (0.024, 0.9, -0.012, _GULLET),
    (0.0, 0.0, -0.04, _GULLET),
]
_DIMPLE = 0.0015
"""How far the corners of the mouth are sunk."""
_BROW = np.array(
    [  # x, height, and half its thickness
        (0.0125, 1.6635, 0.0006),
        (0.016, 1.6642, 0.0024),
        (0.029, 1.6662, 0.0025),
        (0.043, 1.6655, 0.002),
        (0.054, 1.6605, 0.0003),
    ]
)
_EAR = np.array(
    [  # from the root, over the rim, into the hollow: size, shift forwards, how far it stands out, and shade
        (0.7, 0.006, -0.018, 0.8),
        (1.0, 0.0, -0.002, 1.0),
        (0.9, 0.0, 0.003, 1.0),
        (0.72, 0.0, -0.001, 0.82),
        (0.55, 0.001, 0.0015, 0.98),
        (0.33, 0.003, -0.002, 0.75),
        (0.0, 0.005, -0.003, 0.55),
    ]
)


def eyelids(skull: Skull, edge: np.ndarray) -> list[np.ndarray]:
    """Rings from the edge of a hole in the face to an almond on the eyeball."""
    angle = np.arctan2((edge[:, 1] - _EYE[1]) / 0.017, (edge[:, 0] - _EYE[0]) / 0.02)
    across, up = np.cos(angle), np.sin(angle)
    x = _EYE[0] + _HALF_AN_EYE * across
    opening = np.column_stack([x, np.where(up > 0, *lid_heights(x)[::-1])])
    sunk = over_eyeball(opening, 0.001) - skull.face(*opening.T)[:, 2]
    rings = [edge]
    for share, gap, above, below in _LIDS:
        places = blend(edge[:, :2], opening, share)
        ring = skull.face(*places.T)
        clear = over_eyeball(places, gap)
        ring[:, 2] = clear if share == 1 else np.fmin(ring[:, 2] + sunk * share**2, clear)
        ring[:, TINT] = blend(below, above, ramp(up, -0.3, 0.2))
        rings.append(ring)
    return rings


def lid_heights(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of the edges of the lower lid and the upper. Beside the eye they are the same."""
    across = np.clip((x - _EYE[0]) / _HALF_AN_EYE, -1, 1)
    middle, bow = _EYE[1] + 0.0007 * across - 0.0004, (1 - across**2) ** 0.65
    return middle - 0.0046 * bow, middle + 0.005 * bow


def over_eyeball(places: np.ndarray, gap: float) -> np.ndarray:
    """The z of a sphere round it, or NaN beside that."""
    squares = (_EYE_RADIUS + gap) ** 2 - ((places - _EYE[:2]) ** 2).sum(axis=1)
    return np.asarray(_EYE[2] - np.sqrt(np.where(squares > 0, squares, np.nan)))


def lips(skull: Skull, edge: np.ndarray) -> list[np.ndarray]:
    """Rows from the edge of a hole in the face, over the lips, to the back of the mouth."""
    angle = np.linspace(-np.pi / 2, np.pi / 2, len(edge))
    across, up = np.cos(angle), np.sin(angle)
    fullness = np.sign(up) * np.abs(up) ** 1.4
    outline = fullness * np.where(up > 0, 0.0078 - 0.0016 * ramp(across, 0.25, 0), 0.0092)
    rows = [edge]
    for width, share, out, tint in _LIPS:
        row = skull.face(width * across, MOUTH + share * outline)
        is_open = width > 0  # the last row closes to a point, which must move as one
        row[:, 2] -= out * (np.abs(up) if out > 0 else 1) - _DIMPLE * across**4 * is_open
        row[:, TINT] = tint
        row[:, WEIGHTS] = blend(held_by("head"), held_by("jaw"), ramp(up * is_open, 0.6, -0.6))
        rows.append(row)
    return rows


def _ridge(paint: Paint, skull: Skull, table: np.ndarray, out: float, tint: ArrayLike = 1.0) -> Piece:
    """A strip that lies on the face. Each row of the table is as in `_BROW`."""
    x, height, half = table.T[:, :, None]
    positions = skull.face(x, height + half * (-1, 0, 1))[..., POSITION] - vectors(
        0, 0, out + half * (0, 0.3, 0)
    )
    return closed(paint, *sew(tube(points_at(positions[:, ::-1], held_by("head"), tint))))


def eye_and_teeth(skull: Skull, level: int) -> list[Piece]:
    def cap(paint: Paint, degrees: ArrayLike, shades: ArrayLike) -> Piece:
        off_axis, around = np.radians(degrees)[:, None], circle(16 if level == FINE else 8)
        ball = vectors(
            np.sin(off_axis) * np.cos(around), np.sin(off_axis) * np.sin(around), -np.cos(off_axis)
        )
        tints = np.reshape(shades, (-1, 1, 1))
        return closed(paint, *sew(tube(points_at(_EYE + _EYE_RADIUS * ball, held_by("eye"), tints))))

    teeth = np.array([(x, MOUTH + 0.0005, 0.004) for x in (0.0001, 0.011, 0.021)])
    return [
        cap("white", (110, 75, 48, 26), (0.6, 0.75, 0.9, 0.92)),
        cap("eyes", (26, 22, 10, 9, 0), (0.45, 1.0, 1.25, 0.1, 0.1)),
        _ridge("white", skull, teeth, -0.007, 0.88),
    ]


def eyebrow(skull: Skull, level: int) -> Piece:
    if level == COARSE:
        return _ridge("hair", skull, _BROW[1::2], 0.0)
    return _ridge("hair", skull, finer(_BROW, 2 if level == FINE else 1), 0.0006)


def sketch(skull: Skull) -> list[Piece]:
    """What shows of the eye and the mouth from afar."""
    eye = np.array([(0.024, _EYE[1], 0.004), (0.041, _EYE[1], 0.004)])
    mouth = np.array([(0.0001, MOUTH, 0.005), (0.023, MOUTH, 0.002)])
    return [
        _ridge("eyes", skull, eye, 0.003, 0.7),
        _ridge("skin", skull, mouth, 0.002, _LIP),
    ]


def ear(skull: Skull, level: int) -> Piece:
    rings = _EAR if level == FINE else _EAR[[0, 1, -1]] if level == COARSE else _EAR[[0, 1, 2, 5, 6]]
    size, shift, out, shade = rings.T[:, :, None]
    around = circle((16, 8, 4)[level])
    up = size * 0.029 * np.cos(around)
    back = -size * 0.016 * np.sin(around) * (1 + 0.25 * np.cos(around)) - shift
    root = skull.at(np.radians(97), 1.622)[POSITION]
    positions = root + vectors(0.007 + out + 0.33 * back + 0.14 * up, up, back + 0.2 * up)
    return closed(
        "skin",
        *sew(
            tube(points_at(positions, held_by("head"), shade[..., None] ** (1, 1.3, 1.3) * (1, 0.95, 0.95)))
        ),
    )
