"""Where an elbow goes, on the circle that a shoulder and a wrist leave it.

All is for a right arm, in the chest's axes. There is no search and no memory, so the same hand always
gives the same elbow, and a hand that moves a little moves it a little.
"""

import math

import numpy as np

from cyclorama_core.bodies import skeleton as s
from cyclorama_core.bodies.figure import angles_of
from cyclorama_core.pose.algebra import (
    add,
    between,
    conjugate,
    cross,
    dot,
    from_turn,
    length,
    multiply,
    rotate,
    scale,
)
from cyclorama_core.pose.kernels import inside_kernels
from cyclorama_proto.values import Quat, Vec3

UPPER_ARM = s.UPPER_ARM + s.RIGHT
# Any rule for the elbow fails in some direction. Carried from here, it fails in the middle of the trunk.
_AWAY, _BELOW = (0.912, 0.228, -0.342), (0.2426, -0.9701, 0.0)
_SWIVELS = np.array([-0.48, 0.2, 1.16, -0.64, -0.48, -0.02, -0.79, -0.7, 0.54, 0.99])
"""Radians for each of `terms`, fitted to four captures and to two dozen poses chosen all round the body."""
_PULL = (-0.5, -0.06, 0.36)
"""In the hand's axes: behind the wrist, which keeps that straight, and across from the thumb."""
_MARGIN = math.radians(4)
_NUDGE = 0.01


@inside_kernels
def unit(v: Vec3) -> Vec3:
    size = length(v)
    return scale(v, 1 / size) if size > 1e-9 else _AWAY


@inside_kernels
def smooth(share: float) -> float:
    share = min(1.0, max(0.0, share))
    return share * share * (3 - 2 * share)


@inside_kernels
def terms(wrist: Vec3) -> tuple[float, ...]:
    x, y, z = scale(wrist, 1 / max(1.0, length(wrist)))
    return 1.0, x, y, z, x * x, y * y, z * z, x * y, x * z, y * z


@inside_kernels
def natural_side(wrist: Vec3, hand: Quat, heed: float) -> Vec3:
    """The way that the elbow points, for a wrist so many arm's lengths from the shoulder.

    `heed` is how much the hand's rotation counts, from 0 to 1.
    """
    along, swivel = unit(wrist), 0.0
    for index, term in enumerate(terms(wrist)):
        swivel += _SWIVELS[index] * term
    side = rotate(from_turn(scale(along, swivel)), rotate(between(_AWAY, along), _BELOW))
    across, pull = cross(along, side), scale(rotate(hand, _PULL), heed)
    return unit(add(scale(side, 1 + dot(side, pull)), scale(across, dot(across, pull))))


@inside_kernels
def _beyond(angle: float, axis: int) -> float:
    low, high = s.LIMITS[UPPER_ARM, axis, 0] + _MARGIN, s.LIMITS[UPPER_ARM, axis, 1] - _MARGIN
    return float(max(0.0, angle - high, low - angle))


@inside_kernels
def _strain(upper: Quat, girdle: Quat, bone: Vec3, breadth: float) -> float:
    """About the radians by which an upper arm is past its limits, or its elbow is in the trunk."""
    angles, elbow = angles_of(UPPER_ARM, multiply(conjugate(girdle), upper)), rotate(upper, bone)
    from_spine = math.hypot(elbow[0] / breadth + 1, elbow[2] / breadth * 1.2)
    inside = max(0.0, 1.05 - from_spine) * breadth / length(bone)
    return math.hypot(length((_beyond(angles[0], 0), _beyond(angles[1], 1), _beyond(angles[2], 2))), inside)


@inside_kernels
def relieved(upper: Quat, along: Vec3, girdle: Quat, bone: Vec3, breadth: float) -> Quat:
    """Swivel an upper arm about a line, into its limits and out of a trunk of this half `breadth`."""
    for _ in range(3):
        strain = _strain(upper, girdle, bone, breadth)
        if strain == 0:
            break
        nudged = multiply(from_turn(scale(along, _NUDGE)), upper)
        slope = (_strain(nudged, girdle, bone, breadth) - strain) / _NUDGE
        # Damped, so that where swivelling does not help it fades out, and does not flip.
        step = -strain * slope / (slope * slope + 0.1 + 2 * strain)
        upper = multiply(from_turn(scale(along, step)), upper)
    return upper
