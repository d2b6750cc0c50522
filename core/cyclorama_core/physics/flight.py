"""How a ball flies and rebounds. The solver's kernels call `fly` and `strike`, so predictions hold."""

import math

import numpy as np
from numpy.typing import NDArray

from cyclorama_core.pose.algebra import add, cross, dot, flatten, from_turn, length, rotate, scale, subtract
from cyclorama_proto.physics import Nature
from cyclorama_proto.rigid import Rigid
from cyclorama_proto.values import ORIGIN, Vec3

SUBSTEP = 1 / 240
"""The longest time that `fly` is trusted with."""
FLIGHT = np.dtype([("time", "f8"), ("position", "f8", 3), ("velocity", "f8", 3)])


def exposure(radius: float, mass: float, rigid: Rigid) -> tuple[float, float]:
    """A ball's drag and lift, for each kilogram of it, in air of unit density."""
    area = math.pi * radius**2 / (2 * mass)
    return rigid.drag * area, rigid.magnus * area


def gyration(rigid: Rigid) -> float:
    """A ball's moment of inertia, over its mass and the square of its radius."""
    return 2 / 3 if rigid.hollow else 2 / 5


def fly(
    velocity: Vec3,
    spin: Vec3,
    radius: float,
    drag: float,
    lift: float,
    gravity: Vec3,
    wind: Vec3,
    seconds: float,
) -> Vec3:
    """The velocity a moment later. `drag` and `lift` are the exposure times the air's density.

    The lift coefficient is S / (1 + 2 S), where S is the speed of the spinning skin over that of the ball.
    Lift only turns the velocity and drag only shortens it, however thick the air.
    """
    through, fall = subtract(velocity, wind), scale(gravity, seconds / 2)
    speed = max(length(through), 1e-9)
    skin = radius * length(cross(spin, through)) / speed
    turn = from_turn(scale(spin, seconds * lift * radius * speed / (speed + 2 * skin)))
    through = rotate(turn, add(through, fall))
    return add(add(scale(through, 1 / (1 + drag * length(through) * seconds)), fall), wind)


def strike(
    velocity: Vec3,
    spin: Vec3,
    radius: float,
    inertia: float,
    normal: Vec3,
    surface: Vec3,
    bounce: float,
    friction: float,
) -> tuple[Vec3, Vec3]:
    """The velocity and spin after an impact. Friction acts until the ball would roll."""
    arm = scale(normal, -radius)
    relative = subtract(add(velocity, cross(spin, arm)), surface)
    blow, slip = max(0.0, -(1 + bounce) * dot(relative, normal)), flatten(relative, normal)
    rub = scale(slip, -min(inertia / (1 + inertia), friction * blow / max(length(slip), 1e-12)))
    turned = scale(cross(arm, rub), 1 / (inertia * radius * radius))
    return add(velocity, add(scale(normal, blow), rub)), add(spin, turned)


def predict(
    position: Vec3,
    velocity: Vec3,
    spin: Vec3,
    radius: float,
    mass: float,
    rigid: Rigid,
    nature: Nature,
    seconds: float,
    every: float,
) -> NDArray[np.void]:
    """Free flight, as rows of `time`, `position` and `velocity` from 0 to `seconds`. The spin stays."""
    if not (every > 0 and seconds >= 0):
        raise ValueError(f"`every` must be above zero and `seconds` not below, not {every} and {seconds}")
    drag, lift = (nature.air * each for each in exposure(radius, mass, rigid))
    substeps = math.ceil(every / SUBSTEP - 1e-9)
    rows, moment = [(0.0, position, velocity)], every / substeps
    for index in range(1, int(seconds / every + 1e-9) + 1):
        for _ in range(substeps):
            later = fly(velocity, spin, radius, drag, lift, nature.gravity, nature.wind, moment)
            position, velocity = add(position, scale(add(velocity, later), moment / 2)), later
        rows.append((index * every, position, velocity))
    return np.array(rows, FLIGHT)


def rebound(
    velocity: Vec3,
    spin: Vec3,
    radius: float,
    rigid: Rigid,
    normal: Vec3,
    surface: Rigid | Nature,
    moving: Vec3 = ORIGIN,
) -> tuple[Vec3, Vec3]:
    """The velocity and spin after meeting a plane, whose `normal` is towards the ball.

    `surface` is the settings of a fixed entity, or nature for the ground. `moving` is its velocity there.
    """
    bounce, friction = rigid.bounce * surface.bounce, min(rigid.friction, surface.friction)
    normal = scale(normal, 1 / length(normal))
    return strike(velocity, spin, radius, gyration(rigid), normal, moving, bounce, friction)
