"""Motors that pass through given values: tweens, keyframes and spline paths."""

import math
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Annotated, Any, Literal, Self, get_args

import numpy as np
from pydantic import Field, model_validator

from cyclorama_core.behaviours.motor import WIDTHS, Base, Motor, Rows
from cyclorama_core.behaviours.motors import Seconds, facing
from cyclorama_proto.values import (
    AnyCase,
    Color,
    Number,
    Positive,
    Rotation,
    Scale,
    Settings,
    Size,
    Vector,
    srgb,
    triple,
)

Ease = Literal["linear", "in", "out", "smooth"]
Repeat = Literal["once", "loop", "back-and-forth"]
_Curves = Sequence[Callable[[Rows], Rows]]
_EASES: _Curves = (lambda t: t, lambda t: t**2, lambda t: t * (2 - t), lambda t: t**2 * (3 - 2 * t))
_REPEATS: _Curves = (
    lambda laps: np.minimum(laps, 1),
    lambda laps: laps % 1,
    lambda laps: 1 - abs(laps % 2 - 1),
)
"""In the order of their names."""
_SAMPLES_PER_SPAN = 16


class Values(Settings):
    position: Vector | None = None
    rotation: Rotation | None = None
    scale: Scale | None = None
    size: Size | None = None
    color: Color | None = None

    def given(self) -> tuple[str, ...]:
        return tuple(name for name in Values.model_fields if getattr(self, name) is not None)


class _Pace(Settings):
    ease: Annotated[Ease, AnyCase] = "linear"
    repeat: Annotated[Repeat, AnyCase] = "once"


def _numbers(attribute: str, value: Any) -> Sequence[float]:
    if attribute == "color":
        return srgb(value)
    return triple(value) if attribute == "size" else (value,) if attribute == "scale" else tuple(value)


def _track(
    pace: _Pace, times: Sequence[float], keys: Sequence[Sequence[float]], quaternion_at: int
) -> list[float]:
    """The parameters that `_follow` reads."""
    header = [get_args(Ease).index(pace.ease), get_args(Repeat).index(pace.repeat), quaternion_at, len(times)]
    return [*header, *times, *(number for key in keys for number in key)]


def _chosen(curves: _Curves, choices: Rows, shares: Rows) -> Rows:
    """Most batches are of one mind, and then only that curve is worked out."""
    if not np.count_nonzero(choices != choices[0]):
        return curves[int(choices[0])](shares)
    return np.asarray(np.choose(choices.astype(int), [curve(shares) for curve in curves]))


def _follow(parameters: Rows, seconds: Seconds) -> Rows:
    """Interpolates between keys. Easing spreads over the whole track."""
    # Within a batch the width and the number of parameters are the same, and so the number of keys is too.
    ease, repeat, quaternion_at, count = (
        parameters[0],
        parameters[1],
        int(parameters[2, 0]),
        int(parameters[3, 0]),
    )
    times, keys = parameters[4 : 4 + count], parameters[4 + count :].reshape(count, -1, len(seconds))
    laps, each = seconds / times[-1], np.arange(len(seconds))
    done = _chosen(_REPEATS, repeat, laps)
    moment = times[-1] * _chosen(_EASES, ease, done)
    later = np.minimum(np.maximum((times < moment).sum(axis=0), 1), count - 1)
    start, end = times[later - 1, each], times[later, each]
    before, after = keys[later - 1, :, each].T, keys[later, :, each].T
    share = (moment - start) / np.maximum(end - start, 1e-12)
    values = before + (after - before) * share
    if quaternion_at >= 0:
        turn = slice(quaternion_at, quaternion_at + 4)
        values[turn] = _slerp(before[turn], after[turn], share)
    return np.asarray(values)


def _slerp(a: Rows, b: Rows, share: Rows) -> Rows:
    cosine = (a * b).sum(axis=0)
    angle = np.maximum(np.arccos(np.minimum(np.abs(cosine), 1)), 1e-6)
    mixed = a * np.sin((1 - share) * angle) + b * np.copysign(np.sin(share * angle), cosine)
    return np.asarray(mixed / np.linalg.norm(mixed, axis=0))


def _through(
    pace: _Pace, keys: Sequence[tuple[float, Values]], writes: tuple[str, ...], base: Base
) -> list[float]:
    """A key that leaves an attribute out keeps the one before's."""
    current = {name: _numbers(name, getattr(base, name)) for name in writes}
    times, rows = [0.0], [[number for numbers in current.values() for number in numbers]]
    for time, values in keys:
        current |= {name: _numbers(name, getattr(values, name)) for name in values.given()}
        if time == 0:
            times, rows = [], []
        times.append(time)
        rows.append([number for numbers in current.values() for number in numbers])
    before_rotation = writes[: writes.index("rotation")] if "rotation" in writes else None
    return _track(
        pace, times, rows, -1 if before_rotation is None else sum(WIDTHS[name] for name in before_rotation)
    )


class Tween(Motor):
    """Goes from where it is to the given position, rotation, scale, size or colour."""

    class Options(Values, _Pace):
        duration: Positive = 1.0
        ease: Annotated[Ease, AnyCase] = "smooth"

        @model_validator(mode="after")
        def _has_a_goal(self) -> Self:
            if not self.given():
                raise ValueError(f"give at least one of {', '.join(Values.model_fields)}")
            return self

    settings_type, goes_on_when_tuned = Options, True
    evaluate = staticmethod(_follow)

    @classmethod
    def attributes(cls, settings: Options) -> tuple[str, ...]:
        return settings.given()

    @classmethod
    def duration(cls, settings: Options) -> float:
        return settings.duration if settings.repeat == "once" else math.inf

    @classmethod
    def parameters(cls, settings: Options, base: Base) -> Sequence[float]:
        return _through(settings, [(settings.duration, settings)], settings.given(), base)


class Key(Values):
    time: Annotated[Number, Field(ge=0)]


class Keyframes(Motor):
    """Passes through values at given times."""

    class Options(_Pace):
        keys: Annotated[list[Key], Field(min_length=1, max_length=1000)]
        start: Number | None = None
        """The world time that the keys count from. The default is now."""

        @model_validator(mode="after")
        def _goes_forward(self) -> Self:
            if self.keys[-1].time == 0 or any(a.time >= b.time for a, b in pairwise(self.keys)):
                raise ValueError("keys: each time must be later than the one before, and the last above zero")
            if not any(key.given() for key in self.keys):
                raise ValueError(f"keys: give at least one of {', '.join(Values.model_fields)}")
            return self

    settings_type = Options
    evaluate = staticmethod(_follow)

    @classmethod
    def attributes(cls, settings: Options) -> tuple[str, ...]:
        return tuple(
            name for name in Values.model_fields if any(name in key.given() for key in settings.keys)
        )

    @classmethod
    def begins(cls, settings: Options, now: float) -> float:
        return now if settings.start is None else settings.start

    @classmethod
    def duration(cls, settings: Options) -> float:
        return settings.keys[-1].time if settings.repeat == "once" else math.inf

    @classmethod
    def parameters(cls, settings: Options, base: Base) -> Sequence[float]:
        return _through(settings, [(key.time, key) for key in settings.keys], cls.attributes(settings), base)


class Path(Motor):
    """Follows a smooth curve through points at a steady speed. A loop is closed."""

    class Options(_Pace):
        points: Annotated[list[Vector], Field(min_length=2, max_length=200)]
        speed: Positive = 1.0
        face: Annotated[Literal["ahead", "level", "none"], AnyCase] = "ahead"
        """`level` turns with the curve but never tilts, which suits a person."""

        @model_validator(mode="after")
        def _has_a_length(self) -> Self:
            if any(a == b for a, b in pairwise(self.points)):
                raise ValueError("points: two in a row are the same")
            return self

    settings_type = Options
    evaluate = staticmethod(_follow)

    @classmethod
    def attributes(cls, settings: Options) -> tuple[str, ...]:
        return ("position",) if settings.face == "none" else ("position", "rotation")

    @classmethod
    def duration(cls, settings: Options) -> float:
        return float(_spline(settings)[0][-1]) if settings.repeat == "once" else math.inf

    @classmethod
    def parameters(cls, settings: Options, base: Base) -> Sequence[float]:
        times, positions, headings = _spline(settings)
        if settings.face == "none":
            return _track(settings, times.tolist(), positions.tolist(), -1)
        keys = np.hstack([positions, facing(headings.T, float(settings.face == "level")).T])
        return _track(settings, times.tolist(), keys.tolist(), 3)


def _spline(settings: Path.Options) -> tuple[Rows, Rows, Rows]:
    """Times, positions and headings along a Catmull-Rom curve."""
    points = np.array(settings.points)
    if settings.repeat == "loop":
        points = points[:-1] if settings.points[0] == settings.points[-1] else points
        padded = np.concatenate([points[-1:], points, points[:2]])
    else:
        padded = np.concatenate([2 * points[:1] - points[1], points, 2 * points[-1:] - points[-2]])
    along = np.linspace(0, len(padded) - 3, (len(padded) - 3) * _SAMPLES_PER_SPAN + 1)
    span = np.minimum(along.astype(int), len(padded) - 4)
    t, (a, b, c, d) = (along - span)[:, None], (padded[span + offset] for offset in range(4))
    linear, square, cube = (c - a) / 2, a - 2.5 * b + 2 * c - d / 2, (d - a) / 2 + 1.5 * (b - c)
    positions = b + t * (linear + t * (square + t * cube))
    distances = np.concatenate([[0], np.cumsum(np.linalg.norm(np.diff(positions, axis=0), axis=1))])
    return distances / settings.speed, positions, linear + t * (2 * square + 3 * t * cube)
