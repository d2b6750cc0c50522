"""Between the world's axes and the Earth's. The world is flat, and touches the Earth at its origin."""

import math

from cyclorama_core.pose.algebra import (
    add,
    conjugate,
    cross,
    from_axes,
    from_turn,
    multiply,
    rotate,
    scale,
    subtract,
)
from cyclorama_proto.values import Quat, Vec3

_EQUATORIAL_RADIUS, _FLATTENING = 6_378_137.0, 1 / 298.257223563  # WGS 84
_ECCENTRICITY_SQUARED = _FLATTENING * (2 - _FLATTENING)
_BODY = from_axes((0.0, 0.0, -1.0), (1.0, 0.0, 0.0), (0.0, -1.0, 0.0))
"""An entity's axes in DIS are forward, right and down."""


def from_body(vector: Vec3) -> Vec3:
    """From an entity's own axes as DIS has them, to its own axes here."""
    return rotate(_BODY, vector)


def to_body(vector: Vec3) -> Vec3:
    return rotate(conjugate(_BODY), vector)


def _aimed(psi: float, theta: float) -> Quat:
    return multiply(from_turn((0.0, 0.0, psi)), from_turn((0.0, theta, 0.0)))


class Anchor:
    def __init__(self, latitude: float, longitude: float, altitude: float, heading: float) -> None:
        """Angles are in degrees."""
        latitude, longitude, heading = map(math.radians, (latitude, longitude, heading))
        level, polar = math.cos(latitude), math.sin(latitude)
        up = (level * math.cos(longitude), level * math.sin(longitude), polar)
        east = (-math.sin(longitude), math.cos(longitude), 0.0)
        ahead = add(scale(cross(up, east), math.cos(heading)), scale(east, math.sin(heading)))
        self._axes = from_axes(cross(ahead, up), up, scale(ahead, -1.0))
        normal = _EQUATORIAL_RADIUS / math.sqrt(1 - _ECCENTRICITY_SQUARED * polar**2)
        self._origin = subtract(scale(up, normal + altitude), (0, 0, normal * _ECCENTRICITY_SQUARED * polar))

    def to_vector(self, vector: Vec3) -> Vec3:
        return rotate(self._axes, vector)

    def from_vector(self, vector: Vec3) -> Vec3:
        return rotate(conjugate(self._axes), vector)

    def to_location(self, position: Vec3) -> Vec3:
        return add(self._origin, self.to_vector(position))

    def from_location(self, location: Vec3) -> Vec3:
        return self.from_vector(subtract(location, self._origin))

    def to_orientation(self, rotation: Quat) -> Vec3:
        """Turns about Z, the new Y and the newest X. The last is what is left, so a pole does no harm."""
        whole = multiply(multiply(self._axes, rotation), _BODY)
        x, y, z = rotate(whole, (1.0, 0.0, 0.0))
        psi, theta = math.atan2(y, x), math.atan2(-z, math.hypot(x, y))
        roll = multiply(conjugate(_aimed(psi, theta)), whole)
        return psi, theta, math.remainder(2 * math.atan2(roll[0], roll[3]), math.tau)

    def from_orientation(self, angles: Vec3) -> Quat:
        whole = multiply(_aimed(angles[0], angles[1]), from_turn((angles[2], 0.0, 0.0)))
        return multiply(multiply(conjugate(self._axes), whole), conjugate(_BODY))
