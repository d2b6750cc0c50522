"""Motors with a formula. Axes and directions are in the parent's frame."""

import math
import random
from collections.abc import Sequence
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from cyclorama_core.behaviours.motor import Base, Motor, Rows, phase
from cyclorama_core.pose.algebra import add, dot, length, multiply, scale, subtract
from cyclorama_proto.values import ORIGIN, Direction, Number, Positive, Quat, Settings, Vec3, Vector

Seconds = NDArray[np.float64]
_UP: Vec3 = (0.0, 1.0, 0.0)


def _turning(axis: Vec3, rotation: Quat) -> tuple[float, ...]:
    """Turning by an angle mixes these two quaternions by the cosine and the sine of its half."""
    return rotation + multiply((*axis, 0.0), rotation)


def _turned(turning: Rows, half_angle: Rows) -> Rows:
    return np.asarray(turning[:4] * np.cos(half_angle) + turning[4:8] * np.sin(half_angle))


def facing(heading: Rows, level: Rows | float = 0.0) -> Rows:
    """Rotations that look along each heading, without roll. With `level`, without pitch either."""
    x, y, z = heading
    yaw, pitch = np.arctan2(-x, -z) / 2, np.arctan2(y, np.hypot(x, z)) * (1 - level) / 2
    sy, cy, sp, cp = np.sin(yaw), np.cos(yaw), np.sin(pitch), np.cos(pitch)
    return np.stack([cy * sp, sy * cp, -sy * sp, cy * cp])


def _scatter(chance: random.Random) -> Vec3:
    direction = (chance.gauss(), chance.gauss(), chance.gauss())
    return scale(direction, 1 / length(direction))


class _Timed(Motor):
    class Options(Settings):
        duration: Positive | None = None
        """Seconds. Without it, it never ends."""

    @classmethod
    def duration(cls, settings: Options) -> float:
        return settings.duration or math.inf


class Linear(_Timed):
    """Moves at a steady velocity."""

    class Options(_Timed.Options):
        velocity: Vector

    settings_type, writes, goes_on_when_tuned = Options, ("position",), True

    @classmethod
    def parameters(cls, settings: Options, base: Base) -> Sequence[float]:
        return base.position + settings.velocity

    @staticmethod
    def evaluate(parameters: Rows, seconds: Seconds) -> Rows:
        return np.asarray(parameters[:3] + parameters[3:] * seconds)


class Rotation(_Timed):
    """Spins steadily."""

    class Options(_Timed.Options):
        axis: Direction = _UP
        speed: Number = 45.0
        """Degrees a second, anticlockwise seen from the axis's tip."""

    settings_type, writes, goes_on_when_tuned = Options, ("rotation",), True

    @classmethod
    def parameters(cls, settings: Options, base: Base) -> Sequence[float]:
        return (*_turning(settings.axis, base.rotation), settings.speed / 720)

    @staticmethod
    def evaluate(parameters: Rows, seconds: Seconds) -> Rows:
        return _turned(parameters, phase(parameters[8] * seconds))


class Pendulum(_Timed):
    """Swings about its own origin."""

    class Options(_Timed.Options):
        axis: Direction = (0.0, 0.0, 1.0)
        angle: Number = 20.0
        """Degrees to each side."""
        period: Positive = 2.0

    settings_type, writes = Options, ("rotation",)

    @classmethod
    def parameters(cls, settings: Options, base: Base) -> Sequence[float]:
        return (*_turning(settings.axis, base.rotation), math.radians(settings.angle) / 2, settings.period)

    @staticmethod
    def evaluate(parameters: Rows, seconds: Seconds) -> Rows:
        return _turned(parameters, parameters[8] * np.sin(phase(seconds / parameters[9])))


class Wave(_Timed):
    """Bobs. Entities in different places are out of step, so a wave runs through a group."""

    class Options(_Timed.Options):
        amplitude: Vector = (0.0, 0.1, 0.0)
        period: Positive = 2.0
        direction: Direction = (1.0, 0.0, 0.0)
        wavelength: Positive = 2.0

    settings_type, writes = Options, ("position",)

    @classmethod
    def parameters(cls, settings: Options, base: Base) -> Sequence[float]:
        delay = dot(base.position, settings.direction) / settings.wavelength
        return (*base.position, *settings.amplitude, settings.period, delay)

    @staticmethod
    def evaluate(parameters: Rows, seconds: Seconds) -> Rows:
        return np.asarray(
            parameters[:3] + parameters[3:6] * np.sin(phase(seconds / parameters[6] - parameters[7]))
        )


class Swarm(_Timed):
    """Wanders about its place, facing where it goes, each entity in its own way."""

    class Options(_Timed.Options):
        radius: Positive = 1.0
        speed: Positive = 1.0
        """Metres a second, roughly."""

    settings_type, writes = Options, ("position", "rotation")

    @classmethod
    def parameters(cls, settings: Options, base: Base) -> Sequence[float]:
        chance, cycles = random.Random(base.seed), settings.speed / (2 * math.pi * settings.radius)
        rates = [cycles * chance.uniform(0.6, 1.4) for _ in range(3)]
        reach = scale((1.0, 0.4, 1.0), settings.radius * chance.uniform(0.4, 0.68))
        return (*base.position, *reach, *rates, *(chance.random() for _ in range(3)))

    @staticmethod
    def evaluate(parameters: Rows, seconds: Seconds) -> Rows:
        home, reach, rate, offset = parameters.reshape(4, 3, -1)
        angle = phase(rate * seconds + offset)
        return np.concatenate([home + reach * np.sin(angle), facing(reach * rate * np.cos(angle))])


class Explosion(Motor):
    """Flies away from a centre, tumbling. Attach it to the children of what should burst."""

    class Options(Settings):
        centre: Vector = ORIGIN
        speed: Positive = 3.0
        gravity: Number = 9.81
        duration: Positive = 2.0

    settings_type, writes = Options, ("position", "rotation")

    @classmethod
    def duration(cls, settings: Options) -> float:
        return settings.duration

    @classmethod
    def parameters(cls, settings: Options, base: Base) -> Sequence[float]:
        chance, outward = random.Random(base.seed), subtract(base.position, settings.centre)
        heading = add(scale(outward, 1 / (length(outward) or 1)), scale(_scatter(chance), 0.4))
        velocity = scale(heading, settings.speed * chance.uniform(0.6, 1.2))
        tumble = (*_turning(_scatter(chance), base.rotation), chance.uniform(1, 5))
        return (*tumble, *base.position, *velocity, 0.0, -settings.gravity / 2, 0.0)

    @staticmethod
    def evaluate(parameters: Rows, seconds: Seconds) -> Rows:
        position = parameters[9:12] + (parameters[12:15] + parameters[15:] * seconds) * seconds
        return np.concatenate([position, _turned(parameters, parameters[8] * seconds)])


class TextureStack(_Timed):
    """Shows images in turn, like a flip book."""

    class Options(_Timed.Options):
        images: Annotated[list[str], Field(min_length=1, max_length=1000)]
        rate: Positive = 12.0
        """Images a second."""

    settings_type, writes = Options, ("image",)

    @classmethod
    def parameters(cls, settings: Options, base: Base) -> Sequence[float]:
        return settings.rate, len(settings.images)

    @staticmethod
    def evaluate(parameters: Rows, seconds: Seconds) -> Rows:
        return np.asarray(np.floor(parameters[:1] * seconds) % parameters[1])
