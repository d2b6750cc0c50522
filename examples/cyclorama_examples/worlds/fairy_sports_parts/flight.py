"""What a simulated player knows of the torus: how it flies, and where two hands send it off straight."""

import math

import numpy as np
from scipy.spatial.transform import Rotation

from cyclorama_examples.worlds.kit import Array

GRAVITY, SIZE = 2.0, 0.8
RUBBER = {"mass": 1.0, "bounce": 0.0, "friction": 1.0}
"""It clings for a moment, and so leaves with the velocity of the hands."""
UP = np.array([0.0, 1.0, 0.0])
_RING, _TUBE = 0.35 * SIZE, 0.15 * SIZE
_DRAG = 0.1
"""The air slows it by about this times the square of its speed, however it is turned."""
_STEP_S, _FORESIGHT_S = 0.02, 3.0


def foresee(position: Array, velocity: Array) -> tuple[Array, Array, Array]:
    """Times from now, with its position and its velocity at each."""
    times, path = np.arange(_STEP_S, _FORESIGHT_S, _STEP_S), []
    for _ in times:
        before, velocity = (
            velocity,
            velocity - _STEP_S * (GRAVITY * UP + _DRAG * math.hypot(*velocity) * velocity),
        )
        position = position + _STEP_S * (before + velocity) / 2
        path.append((position, velocity))
    positions, velocities = np.swapaxes(path, 0, 1)
    return times, positions, velocities


def tumbled(turn: Rotation, spin: Array, seconds: float) -> Rotation:
    """A ring's axis circles its angular momentum, in which spin about that axis counts nearly double."""
    axis = turn.apply(UP)
    return Rotation.from_rotvec(seconds * (spin + 0.8 * (axis @ spin) * axis)) * turn


def holds(turn: Rotation, blow: Array) -> Array:
    """For the left hand and the right, from its centre, in the player's axes. `blow` is a unit vector.

    A blow through its centre would go through the hole, so every pair of places on the ring is weighed.
    """
    angles = np.linspace(0, 2 * np.pi, 24, endpoint=False)
    ring = turn.apply(np.stack([np.sin(angles), 0 * angles, np.cos(angles)], 1))
    glancing, off_to_reach = (np.roll(ring, 6, axis=0) @ blow) ** 2, ring[:, 2] ** 2
    awkward = glancing + off_to_reach + ring @ blow / 2  # the last is for being behind the rest of it
    middle, apart = (ring[:, None] + ring) / 2, ring[:, 0] - ring[:, :1]
    lever, crossed = (np.cross(middle, blow) ** 2).sum(axis=2), apart < -0.1
    cost = awkward[:, None] + awkward + 8 * lever + 9 * crossed - 0.1 * apart
    return np.asarray(_RING * ring[list(divmod(cost.argmin(), len(ring)))] - _TUBE * blow)
