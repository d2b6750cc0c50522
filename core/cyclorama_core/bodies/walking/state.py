"""What a walker remembers, and the arithmetic that its parts share.

All of it is in the frame of the body's entity. A point on the floor is a complex number, with 1 to the right
and 1j ahead, so that a turn about Y is a product.
"""

import math
from typing import Any, TypeAlias

import numpy as np

from cyclorama_core.bodies.skeleton import MEASURES
from cyclorama_core.pose.kernels import inside_kernels
from cyclorama_proto.values import Quat, Vec3

Walker: TypeAlias = Any
Foot: TypeAlias = Any
"""Records of `WALKER` and `FOOT`."""
Feet: TypeAlias = Any
"""An array of the left foot and the right."""

SETTLING_S = 0.06
"""How long it takes to see that a person was already on the move when their body started."""

WALKER = np.dtype(
    [
        ("time", "i8"),
        ("is_started", "?"),
        ("age_s", "f8"),  # since it started
        ("place", "f8", 8),
        # The person
        ("has_head", "?"),
        ("head", "f8", 7),
        ("unseen_s", "f8"),
        ("given", "f8", len(MEASURES)),  # the build, or 0 where it follows from the size
        ("build", "f8", len(MEASURES)),
        ("size", "f8"),  # as a multiple of the standard body's
        ("leg", "f8"),  # the height of the hip joints
        ("is_sized", "?"),  # it was told, and is not learnt
        ("is_guess", "?"),  # no height has been held yet
        ("tallest", "f8"),
        ("lowest", "f8"),  # of the eyes, while the head has been level for `level_s`
        ("level_s", "f8"),
        ("neck", "c16"),  # over the floor, in the last frame
        ("neck_height", "f8"),
        ("bounce", "f8"),  # the mean speed at which it rises and falls
        # Where the body is, and how it moves over the ground
        ("centre", "c16"),
        ("velocity", "c16"),
        ("speed", "f8"),
        ("carried_at", "f8"),  # the speed of `place` in the last frame
        ("turned_at", "f8"),
        ("climb", "f8"),  # metres a second
        ("heading", "f8"),
        ("turning", "f8"),  # radians a second
        ("is_flying", "?"),
        ("hang", "f8"),  # from 0 on the ground to 1 in flight
        # The gait
        ("is_stepping", "?"),
        ("phase", "f8"),  # in steps: the left foot lifts at 0, and the right at 1
        ("step_s", "f8"),
        ("swing", "f8"),  # how many steps a foot is in the air for
        ("run", "f8"),  # from 0 for a walk to 1 for a run
        ("vigour", "f8"),  # 1 for a brisk walk ahead, and negative going backwards
        ("stride", "f8"),  # positive with the left leg ahead
        ("sway", "f8"),  # positive on the left leg
        ("bob", "f8"),  # positive as the legs pass
        ("cues", "f8", 3),  # the means of what tells a person's own phase
        ("rhythms", "f8", 3),  # how far each is from its mean
        ("reaching", "f8"),  # positive if the arms say that the left leg comes forward next
        ("urge", "f8"),  # the logarithm of what the cadence is multiplied by, to follow them
        ("habit", "f8"),  # the part of it that lasts
        # The trunk
        ("crouch", "f8"),
        ("bow", "f8"),  # radians forwards, at the hips
        ("lean", "c16"),  # radians in all, in the heading's axes
        ("twist", "f8"),  # of the chest on the hips
        ("glance", "c16"),  # the eyes' yaw and pitch
        ("gaze", "c16"),  # the head's, which follows
        ("breath", "f8"),  # radians
    ],
    align=True,
)
FOOT = np.dtype(
    [
        ("at", "c16"),  # under the ankle, were the foot flat
        ("height", "f8"),  # of the ground there
        ("yaw", "f8"),
        ("left_at", "c16"),  # these five, as it left the ground
        ("left_height", "f8"),
        ("left_yaw", "f8"),
        ("left_pitch", "f8"),
        ("left_lift", "f8"),
        ("progress", "f8"),  # from 0 to 1 in the air, and on to 2 on the ground
        ("pitch", "f8"),  # positive on its heel
        ("lift", "f8"),
    ]
)


@inside_kernels
def on_floor(point: Vec3) -> complex:
    return complex(point[0], -point[2])


@inside_kernels
def in_space(point: complex, height: float) -> Vec3:
    return point.real, height, -point.imag


@inside_kernels
def spin(yaw: float) -> complex:
    """The direction to the right of one who has turned so far."""
    return complex(math.cos(yaw), math.sin(yaw))


@inside_kernels
def about_x(angle: float) -> Quat:
    return math.sin(angle / 2), 0.0, 0.0, math.cos(angle / 2)


@inside_kernels
def about_y(angle: float) -> Quat:
    return 0.0, math.sin(angle / 2), 0.0, math.cos(angle / 2)


@inside_kernels
def wrapped(angle: float) -> float:
    return angle - math.tau * math.floor(angle / math.tau + 0.5)


@inside_kernels
def yaw_of(rotation: Quat) -> float:
    """It holds for a head that looks straight up or down."""
    return wrapped(2 * math.atan2(rotation[1], rotation[3]))


@inside_kernels
def norm(point: complex) -> float:
    """Quicker than `abs`."""
    return math.sqrt(point.real * point.real + point.imag * point.imag)


@inside_kernels
def capped(point: complex, limit: float) -> complex:
    return point * (limit / max(limit, norm(point)))


@inside_kernels
def within(value: float, limit: float) -> float:
    return min(limit, max(-limit, value))


@inside_kernels
def ramp(value: float, start: float, end: float) -> float:
    """Smoothly from 0 at `start` to 1 at `end`, which may be the lower."""
    along = min(1.0, max(0.0, (value - start) / (end - start)))
    return along * along * (3 - 2 * along)


@inside_kernels
def fading(seconds: float, lag_s: float) -> float:
    """The share of the way that a lagging value goes. This is close to 1 - exp(-t), and quicker."""
    t = seconds / lag_s
    return 1 - 1 / (1 + t * (1 + t * (0.5 + t / 6)))


@inside_kernels
def settling(walker: Walker, seconds: float, lag_s: float) -> float:
    """`fading`, but quicker for a person who has only just been seen, and has no past to lag in."""
    is_new = walker.has_head and walker.age_s - seconds < SETTLING_S
    return fading(seconds, SETTLING_S / 4 if is_new else lag_s)
