"""What the motors have in common."""

import math

import numpy as np
from numpy.typing import NDArray

from cyclorama_core.bodies.skeleton import COUNT, FIGURE_COLUMNS, Figure
from cyclorama_core.clock import NS
from cyclorama_core.pose.kernels import inside_kernels
from cyclorama_proto.values import Quat, Vec3

_LONGEST_FRAME_S = 0.1


@inside_kernels
def mirror(v: Vec3, outward: float) -> Vec3:
    """Between the left side and the right, if `outward` is -1."""
    return v[0] * outward, v[1], v[2]


@inside_kernels
def mirror_turn(q: Quat, outward: float) -> Quat:
    return q[0], q[1] * outward, q[2] * outward, q[3]


@inside_kernels
def copy_figure(figure: Figure, result: Figure) -> None:
    for joint in range(COUNT):
        for column in range(FIGURE_COLUMNS):
            result[joint, column] = figure[joint, column]


@inside_kernels
def seconds_since(clock: NDArray[np.float64], now: float) -> float:
    """Since the last call, whose time is kept in `clock[0]`. That is NaN before the first."""
    before, clock[0] = clock[0], now
    return 0.0 if math.isnan(before) else float(min(_LONGEST_FRAME_S, max(0.0, (now - before) / NS)))


@inside_kernels
def follow(value: float, speed: float, wanted: float, rate: float, seconds: float) -> tuple[float, float]:
    """A critically damped spring: the next value and speed. It comes to rest exactly."""
    off, decay = value - wanted, math.exp(-rate * seconds)
    if abs(off) < 1e-4 and abs(speed) < 1e-3:
        return wanted, 0.0
    drift = (speed + rate * off) * seconds
    return wanted + (off + drift) * decay, (speed - rate * drift) * decay
