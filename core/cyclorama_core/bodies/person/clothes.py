"""The cages of the shirt, the trousers and the shoes. Tables give the right half, in metres."""

import numpy as np

from cyclorama_core.bodies.person.arms import arm_rings
from cyclorama_core.bodies.person.look import Girths
from cyclorama_core.bodies.person.rigging import handed_on, held_by, place_of, trunk_weights
from cyclorama_core.bodies.person.subdivision import rounded
from cyclorama_core.bodies.person.surface import (
    POSITION,
    TINT,
    WEIGHTS,
    Piece,
    blend,
    edge_of,
    points_at,
    ramp,
    sew,
    sheet,
    tube,
    vectors,
)

# A table of x, one of y and one of z. Each row runs from the middle of the front to the middle of the back.
_SHIRT = vectors(
    [
        (0, 0.082, 0.147, 0.174, 0.152, 0.086, 0),  # hem
        (0, 0.074, 0.131, 0.153, 0.131, 0.072, 0),  # waist
        (0, 0.078, 0.137, 0.158, 0.139, 0.076, 0),
        (0, 0.080, 0.147, 0.171, 0.153, 0.085, 0),  # chest, and armpit
        (0, 0.085, 0.163, 0.180, 0.170, 0.090, 0),
        (0, 0.072, 0.15, 0.172, 0.155, 0.078, 0),  # shoulder
        (0, 0.040, 0.068, 0.078, 0.066, 0.037, 0),  # collar
        (0, 0.033, 0.056, 0.064, 0.055, 0.031, 0),
    ],
    [
        (0.955, 0.958, 0.965, 0.968, 0.965, 0.958, 0.955),
        (1.075,) * 7,
        (1.19,) * 7,
        (1.29, 1.29, 1.31, 1.318, 1.31, 1.295, 1.29),
        (1.37, 1.375, 1.385, 1.385, 1.385, 1.38, 1.38),
        (1.425, 1.437, 1.452, 1.472, 1.457, 1.458, 1.458),
        (1.456, 1.465, 1.487, 1.502, 1.505, 1.504, 1.503),
        (1.466, 1.475, 1.496, 1.511, 1.516, 1.516, 1.515),
    ],
    [
        (-0.114, -0.105, -0.066, 0.004, 0.078, 0.121, 0.125),
        (-0.110, -0.101, -0.064, -0.004, 0.056, 0.089, 0.090),
        (-0.115, -0.108, -0.068, 0.0, 0.064, 0.098, 0.096),
        (-0.121, -0.122, -0.074, 0.005, 0.076, 0.113, 0.108),
        (-0.105, -0.104, -0.062, 0.005, 0.072, 0.114, 0.110),
        (-0.079, -0.068, -0.040, 0.005, 0.050, 0.084, 0.094),
        (-0.062, -0.053, -0.025, 0.014, 0.052, 0.074, 0.080),
        (-0.053, -0.044, -0.019, 0.015, 0.048, 0.068, 0.074),
    ],
)
_ARMHOLE = np.s_[3:5, 2:4]
_ARM_SHARES = [(0.02, 0.02, 0.02), (0.25, 0, 0.25), (0.2, 0.25, 0.2)]
"""How much the upper arm holds each point around the armhole."""
_SLEEVE = [(0.075, 0.05, 0.055), (0.175, 0.049, 0.051)]
"""As for `arm_rings`."""
_SEAT = vectors(
    [
        (0, 0.085, 0.155, 0.180, 0.158, 0.085, 0),
        (0, 0.078, 0.140, 0.166, 0.145, 0.080, 0),
        (0, 0.06, 0.11, 0.13, 0.11, 0.06, 0),
    ],
    [(0.865, 0.875, 0.88, 0.88, 0.875, 0.865, 0.86), (0.955,) * 7, (1.04,) * 7],
    [
        (-0.088, -0.094, -0.062, 0.004, 0.080, 0.124, 0.104),
        (-0.103, -0.096, -0.060, 0.004, 0.073, 0.114, 0.114),
        (-0.09, -0.08, -0.05, 0.0, 0.05, 0.07, 0.07),
    ],
)
_CROTCH = (0, 0.805, 0.005)
_LEG = [  # height, the middle's x, half the width, and the z of the front and of the back
    (0.085, 0.090, 0.047, -0.064, 0.062),
    (0.22, 0.090, 0.048, -0.046, 0.062),
    (0.365, 0.092, 0.059, -0.050, 0.080),  # calf
    (0.455, 0.090, 0.056, -0.058, 0.064),
    (0.53, 0.090, 0.059, -0.068, 0.060),  # knee
    (0.65, 0.092, 0.073, -0.083, 0.076),
    (0.775, 0.094, 0.083, -0.092, 0.096),
]
_INSTEP = 0.018
"""How far the hem rises in front, and drops behind."""
# Each row runs from the toe, round the outside, to the heel, and back. X is from the ankle.
_SHOE = vectors(
    [
        (-0.008, 0.037, 0.047, 0.036, 0, -0.033, -0.044, -0.040),  # on the sole
        (-0.008, 0.036, 0.046, 0.035, 0, -0.032, -0.043, -0.039),
        (-0.005, 0.022, 0.032, 0.035, 0, -0.033, -0.032, -0.028),
        (0, 0.022, 0.032, 0.026, 0, -0.026, -0.032, -0.022),  # inside the trousers
    ],
    [
        (0.018,) * 8,
        (0.038, 0.039, 0.042, 0.045, 0.045, 0.045, 0.042, 0.04),
        (0.062, 0.064, 0.072, 0.075, 0.075, 0.075, 0.072, 0.064),
        (0.112,) * 8,
    ],
    [
        (-0.208, -0.168, -0.09, 0.03, 0.072, 0.03, -0.09, -0.172),
        (-0.2, -0.161, -0.086, 0.029, 0.069, 0.029, -0.086, -0.165),
        (-0.125, -0.108, -0.055, 0.02, 0.056, 0.02, -0.055, -0.11),
        (-0.042, -0.03, 0, 0.03, 0.04, 0.03, 0, -0.03),
    ],
)


def _filled_out(positions: np.ndarray, girths: Girths) -> np.ndarray:
    x, y, z = np.moveaxis(positions, -1, 0)
    girth = np.interp(y, (0.95, 1.075, 1.3, 1.48), (girths.hips, girths.waist, girths.chest, 1))
    bust = girths.bust * np.exp(-(((y - 1.28) / 0.07) ** 2) - ((x - 0.065) / 0.09) ** 2)
    belly = girths.belly * np.exp(-(((y - 1.07) / 0.13) ** 2) - (x / 0.12) ** 2)
    return vectors(x * girth, y, z * girth - (bust + belly) * ramp(z, 0, -0.07))


def shirt(girths: Girths) -> list[Piece]:
    positions = _filled_out(_SHIRT, girths)
    trunk = points_at(positions, trunk_weights(positions))
    trunk[3:6, 2:5, WEIGHTS] = blend(trunk[3:6, 2:5, WEIGHTS], held_by("upper_arm"), _ARM_SHARES)
    trunk[-1, :, TINT] = 0.75
    angles = np.radians(np.arange(135, 495, 45))
    sleeve = arm_rings(_SLEEVE, angles, girths.arms, slants=(0.032, 0.005))
    sleeve[0, :, WEIGHTS] = blend(held_by("shoulder"), held_by("upper_arm"), 0.9)
    cage = sew(sheet(trunk, _ARMHOLE), tube([edge_of(trunk, _ARMHOLE), *sleeve]), both_sides=True)
    return rounded("shirt", *cage)


def trousers(girths: Girths) -> list[Piece]:
    height, middle, width, front, back = np.transpose(_LEG)[:, :, None]
    girth = 1 + (girths.legs - 1) * ramp(height, -0.2, 0.6)
    angles = np.radians(np.arange(-45, 315, 45))
    outward, backward = np.sin(angles) * girth, -np.cos(angles) * girth
    x = middle + np.maximum(girth - 1, 0) * width * ramp(height, 0.5, 0.8) + width * outward
    leg = vectors(x, height, (front + back + (back - front) * backward) / 2)
    leg[0, :, 1] -= _INSTEP * backward[0]
    seat = _filled_out(_SEAT, girths)
    leg = np.concatenate([leg, [[*seat[0], _CROTCH]]])
    quads = tube(points_at(leg, trunk_weights(leg))), sheet(points_at(seat, trunk_weights(seat)))
    return rounded("trousers", *sew(*quads, both_sides=True))


def shoe() -> tuple[list[Piece], list[Piece]]:
    """The right one's upper, and its sole."""
    positions = _SHOE + place_of("foot") * (1, 0, 0)
    foot = handed_on(positions[..., 2], "foot", toes=(-0.1, -0.17))
    upper = points_at(positions, blend(foot, held_by("lower_leg"), ramp(positions[..., 1], 0.06, 0.11)))
    sole = upper[[0, 0]]
    sole[0, :, 1], sole[..., TINT] = 0, 0.82
    sole[..., POSITION] += (sole[..., POSITION] - positions[0].mean(axis=0)) * (0.05, 0, 0.015)
    return rounded("shoes", *sew(tube(upper))), rounded("white", *sew(tube(sole)))
