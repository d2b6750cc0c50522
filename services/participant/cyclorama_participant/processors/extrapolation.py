"""Constant-velocity extrapolation of a pose, and the bounds that keep it from doing harm."""

import math

from cyclorama_core.clock import NS
from cyclorama_core.pose.algebra import (
    add,
    conjugate,
    from_turn,
    length,
    multiply,
    read_pose,
    scale,
    subtract,
    to_turn,
)
from cyclorama_core.pose.kernels import inside_kernels, kernel
from cyclorama_proto.sensors import TIMESTAMP, TRACKED, Reading
from cyclorama_proto.site import LONGEST_PREDICTION_S
from cyclorama_proto.values import Vec3

_BASELINE_NS = 15_000_000
"""Velocity is measured over at least this long; over less, a fast tracker's noise would dominate."""
_STALE_NS = 100_000_000
_FASTEST_M_S, _FASTEST_RAD_S = 6.0, math.radians(900)
"""No head moves faster. What seems to has jumped, and is not followed."""
FURTHEST_M, FURTHEST_RAD = 0.15, math.radians(25)


@inside_kernels
def _at_most(vector: Vec3, limit: float) -> Vec3:
    return scale(vector, limit / max(limit, length(vector)))


@kernel("void(f8[:, ::1], i8, f8[::1], i8, i8, i8, f8[::1])")
def extrapolate(
    history: Reading, count: int, reading: Reading, now: int, display_time: int, horizon: int, result: Reading
) -> None:
    """`history` is a ring whose newest row is `reading`. A negative horizon reaches to `display_time`."""
    for column in range(len(result)):
        result[column] = reading[column]
    measured = reading[TIMESTAMP]
    if not reading[TRACKED] or now - measured > _STALE_NS:
        return
    earlier, span = 0, 0.0
    for back in range(2, min(count, len(history)) + 1):
        earlier = (count - back) % len(history)
        span = measured - history[earlier, TIMESTAMP]
        if span >= _BASELINE_NS:
            break
    if not _BASELINE_NS <= span <= _STALE_NS:
        return
    pose, before = read_pose(history, (count - 1) % len(history)), read_pose(history, earlier)
    velocity = scale(subtract(pose[:3], before[:3]), NS / span)
    spin = scale(to_turn(multiply(pose[3:], conjugate(before[3:]))), NS / span)
    if length(velocity) > _FASTEST_M_S or length(spin) > _FASTEST_RAD_S:
        return
    ahead = min(max((display_time - measured if horizon < 0 else horizon) / NS, 0.0), LONGEST_PREDICTION_S)
    result[0], result[1], result[2] = add(pose[:3], _at_most(scale(velocity, ahead), FURTHEST_M))
    turn = from_turn(_at_most(scale(spin, ahead), FURTHEST_RAD))
    result[3], result[4], result[5], result[6] = multiply(turn, pose[3:])
