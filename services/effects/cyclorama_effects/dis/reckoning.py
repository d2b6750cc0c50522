"""Dead reckoning: where an entity will be, by the algorithm that its PDU names."""

import math
from typing import NamedTuple, Self

from cyclorama_core.pose.algebra import (
    add,
    cross,
    flatten,
    from_turn,
    length,
    multiply,
    rotate,
    scale,
    subtract,
)
from cyclorama_effects.dis.geodesy import Anchor, from_body
from cyclorama_effects.dis.pdu import FROZEN, EntityState
from cyclorama_proto.values import ORIGIN, Pose, Quat, Vec3

RVW = 4
"""The algorithm with spin, velocity and acceleration, in the Earth's axes."""
_IN_EARTH_AXES, _IN_OWN_AXES = (2, 3, 4, 5), (6, 7, 8, 9)
_TURNING, _ACCELERATING = (3, 4, 7, 8), (4, 5, 8, 9)


class Course(NamedTuple):
    """In the world's axes."""

    position: Vec3
    rotation: Quat
    velocity: Vec3 = ORIGIN
    acceleration: Vec3 = ORIGIN
    spin: Vec3 = ORIGIN
    """About its own axes."""
    curve: Vec3 = ORIGIN
    """The spin of its velocity and its acceleration."""

    @classmethod
    def of(cls, state: EntityState, anchor: Anchor) -> Self:
        position, rotation = anchor.from_location(state.location), anchor.from_orientation(state.orientation)
        if state.appearance & FROZEN or state.algorithm not in _IN_EARTH_AXES + _IN_OWN_AXES:
            return cls(position, rotation)
        push = state.acceleration if state.algorithm in _ACCELERATING else ORIGIN
        spin = from_body(state.spin) if state.algorithm in _TURNING else ORIGIN
        if state.algorithm in _IN_EARTH_AXES:
            return cls(position, rotation, anchor.from_vector(state.velocity), anchor.from_vector(push), spin)
        velocity, push, curve = (rotate(rotation, from_body(v)) for v in (state.velocity, push, state.spin))
        return cls(position, rotation, velocity, push, spin, curve)

    @property
    def is_still(self) -> bool:
        return self.velocity == self.acceleration == self.spin == ORIGIN

    def after(self, seconds: float) -> Pose:
        rotation = multiply(self.rotation, from_turn(scale(self.spin, seconds)))
        return (*add(self.position, self._way(seconds)), *rotation)

    def _way(self, seconds: float) -> Vec3:
        """The integral of a velocity that grows evenly, and turns about the curve's axis."""
        rate = length(self.curve)
        if (angle := rate * seconds) < 1e-4:
            return add(scale(self.velocity, seconds), scale(self.acceleration, seconds**2 / 2))
        axis, sine, cosine, way = scale(self.curve, 1 / rate), math.sin(angle), math.cos(angle), ORIGIN
        steady = (seconds, sine / rate, (1 - cosine) / rate)
        growing = (seconds**2 / 2, (cosine + angle * sine - 1) / rate**2, (sine - angle * cosine) / rate**2)
        for vector, weights in ((self.velocity, steady), (self.acceleration, growing)):
            across = flatten(vector, axis)
            for part in map(scale, (subtract(vector, across), across, cross(axis, vector)), weights):
                way = add(way, part)
        return way
