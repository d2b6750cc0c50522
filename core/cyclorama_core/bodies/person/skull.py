"""The form of the head, as a function of an angle round from the nose and a height at the front.

Lines of one height are level from the eyes up. Lower down they rise towards the nape, as the jaw does.
"""

import numpy as np
from numpy.typing import ArrayLike

from cyclorama_core.bodies.person.rigging import held_by
from cyclorama_core.bodies.person.surface import blend, curve, points_at, ramp, vectors

CHIN, MOUTH, CROWN = 1.528, 1.577, 1.74
_SECTIONS = np.transpose(
    [  # height, half the width, the z of the front and of the back, and how square the front is
        (CHIN, 0.050, -0.086, 0.061, -0.42),
        (1.535, 0.053, -0.097, 0.064, -0.4),
        (1.547, 0.057, -0.102, 0.069, -0.3),
        (1.562, 0.061, -0.100, 0.076, -0.12),
        (MOUTH, 0.064, -0.104, 0.083, -0.08),
        (1.6, 0.069, -0.102, 0.090, 0.12),
        (1.625, 0.073, -0.098, 0.094, 0.3),
        (1.647, 0.074, -0.097, 0.096, 0.27),
        (1.668, 0.075, -0.101, 0.096, 0.28),
        (1.69, 0.073, -0.098, 0.091, 0.22),
        (1.712, 0.063, -0.086, 0.078, 0.14),
        (1.728, 0.045, -0.061, 0.056, 0.05),
        (1.737, 0.022, -0.030, 0.028, 0.0),
        (CROWN, 0.0, 0.0, 0.0, 0.0),
    ]
)
_JAWLINE = (np.radians([0, 30, 60, 85, 110, 180]), (0, 0.005, 0.021, 0.039, 0.048, 0.048))
_NOSE = np.transpose(
    [  # height, how far it stands out, and half its width
        (1.592, 0.0, 0.008),
        (1.597, 0.002, 0.008),
        (1.602, 0.015, 0.009),
        (1.609, 0.021, 0.0115),
        (1.62, 0.018, 0.0105),
        (1.635, 0.011, 0.009),
        (1.65, 0.004, 0.009),
        (1.668, 0.0, 0.012),
    ]
)
# Each has its middle's x and height, and its reach in both.
_SWELLINGS = {
    (0.0135, 1.604, 0.006, 0.007): 0.009,  # a wing of the nose
    (0.026, 1.647, 0.018, 0.012): -0.006,  # an eye's socket
    (0.03, 1.666, 0.022, 0.007): 0.002,  # the brow
    (0.043, 1.615, 0.02, 0.018): 0.003,  # a cheek
    (0.0, 1.59, 0.003, 0.006): -0.001,  # the groove under the nose
}
_SHADES = {
    (0.009, 1.5995, 0.004, 0.0024): (0.4, 0.3, 0.3),  # a nostril
    (0.0195, 1.602, 0.003, 0.007): (0.9, 0.86, 0.86),  # beside it
    (0.028, 1.649, 0.02, 0.011): (0.9, 0.87, 0.88),  # an eye's socket
    (0.044, 1.61, 0.02, 0.018): (1.0, 0.94, 0.94),  # a cheek
    (0.0, 1.562, 0.016, 0.004): (0.9, 0.88, 0.88),  # under the lip
}


def near(x: np.ndarray, height: np.ndarray, spot: tuple[float, float, float, float]) -> np.ndarray:
    return np.asarray(np.exp(-(((x - spot[0]) / spot[2]) ** 2) - ((height - spot[1]) / spot[3]) ** 2))


def jaw_rise(angle: ArrayLike) -> np.ndarray:
    return curve(angle, *_JAWLINE)


class Skull:
    """Gives points on the right half."""

    def __init__(self, jaw_girth: float) -> None:
        self._widths = _SECTIONS[1] * (1 + (jaw_girth - 1) * ramp(_SECTIONS[0], 1.66, 1.56))

    def at(self, angle: ArrayLike, height: ArrayLike) -> np.ndarray:
        angle, height = np.broadcast_arrays(angle, height)
        width, front, back, square = (
            curve(height, _SECTIONS[0], column) for column in (self._widths, *_SECTIONS[2:])
        )
        sine, cosine = np.sin(angle), np.cos(angle)
        x, facing = width * sine, ramp(cosine, 0.0, 0.5)
        y = height + jaw_rise(angle) * np.interp(height, (CHIN, 1.645), (1, 0))
        z = cosine * np.where(cosine > 0, front * (1 + square * sine**2), -back)

        relief = curve(height, *_NOSE[:2]) * np.exp(-((np.abs(x) / curve(height, *_NOSE[::2])) ** 2.3))
        relief += sum(rise * near(x, height, spot) for spot, rise in _SWELLINGS.items())
        tint = np.ones(3)
        for spot, shade in _SHADES.items():
            tint = tint * blend(1.0, shade, facing * near(x, height, spot))

        stretched = 0.004 + 0.03 * ramp(x, 0.015, 0.07)
        jaw = ramp(height, MOUTH + stretched, MOUTH - stretched) * ramp(cosine, -0.2, 0.5)
        return points_at(
            vectors(x, y, z - facing * relief), blend(held_by("head"), held_by("jaw"), jaw), tint
        )

    def face(self, x: ArrayLike, height: ArrayLike) -> np.ndarray:
        """As seen from the front."""
        return self.at(np.arcsin(x / curve(height, _SECTIONS[0], self._widths)), height)
