"""What the XML language reckons in its own way: C's arithmetic and arrays, millimetres, and DMX levels."""

import math
from collections.abc import Callable
from typing import Any

from cyclorama_core.pose.algebra import rotate
from cyclorama_core.stories.frame import Frame, function
from cyclorama_core.stories.values import copied, number, of_class, room_for, shown
from cyclorama_proto.errors import Refusal
from cyclorama_proto.values import from_angles

_YES, _NO = ("y", "yes", "true", "on", "1"), ("n", "no", "false", "off", "0")
PURE: dict[str, Callable[..., Any]] = {}
"""These need no agent, so the loader works them out where it can, and finds mistakes early."""


def _pure(compute: Callable[..., Any]) -> Callable[..., Any]:
    PURE[compute.__name__] = compute
    function(compute.__name__)(lambda _, *arguments: compute(*arguments))
    return compute


@_pure
def numeric(value: Any) -> Any:
    """A number, or a text that spells one."""
    if type(value) is not str:
        return number(value)
    try:
        spelt = float(value[:400])
    except ValueError:
        raise Refusal(f"expected a number such as 1.5, not {shown(value)}") from None
    return number(int(spelt) if value.strip().lstrip("+-").isdigit() and math.isfinite(spelt) else spelt)


@_pure
def flag(value: Any) -> bool:
    if type(value) is not str:
        return bool(value)
    if (word := value.strip().lower()) not in _YES + _NO:
        raise Refusal(f"expected y or n, on or off, or true or false, not {shown(value)}")
    return word in _YES


@_pure
def quotient(a: Any, b: Any) -> Any:
    if not number(b):
        raise Refusal("division by zero")
    if type(number(a)) is float or type(b) is float:
        return number(a / b)
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


@_pure
def remainder(a: Any, b: Any) -> Any:
    return math.fmod(a, b) if type(whole := quotient(a, b)) is float else a - b * whole


@_pure
def three_numbers(value: Any) -> list[float]:
    parts = value.replace(",", " ").split(maxsplit=3) if type(value) is str else value
    if type(parts) not in (list, tuple) or len(parts) != 3:
        raise Refusal(f"expected three numbers such as 0 2000 1500, not {shown(value)}")
    return [float(numeric(part.rstrip(",") if type(part) is str else part)) for part in parts]


@_pure
def summed(a: Any, b: Any, sign: int) -> list[float]:
    return [first + sign * second for first, second in zip(three_numbers(a), three_numbers(b), strict=True)]


@_pure
def from_millimetres(point: Any) -> list[float]:
    east, north, up = three_numbers(point)
    return [east / 1000, up / 1000, 0.0 - north / 1000]


@_pure
def to_millimetres(point: Any) -> list[float]:
    x, y, z = three_numbers(point)
    return [round(each * 1000, 2) + 0.0 for each in (x, -z, y)]


@_pure
def size_in_metres(size: Any) -> list[float]:
    is_one = type(size) is not list and (type(size) is not str or len(size.split(maxsplit=1)) == 1)
    width, depth, height = three_numbers([size] * 3 if is_one else size)
    return [width / 1000, height / 1000, depth / 1000]


@_pure
def from_heading(angles: Any) -> list[float]:
    return list(from_angles(*three_numbers(angles)))


@_pure
def to_heading(rotation: Any) -> list[float]:
    x, y, z = rotate(rotation, (0.0, 0.0, -1.0))
    right, up = rotate(rotation, (1.0, 0.0, 0.0)), rotate(rotation, (0.0, 1.0, 0.0))
    if (level := math.hypot(x, z)) < 1e-6:  # straight up or down, where heading and roll are one
        angles = math.atan2(-right[2], right[0]), math.atan2(y, level), 0.0
    else:
        angles = math.atan2(-x, -z), math.atan2(y, level), math.atan2(right[1], up[1])
    return [round(math.degrees(angle), 3) + 0.0 for angle in angles]


@_pure
def from_dmx(level: Any) -> float:
    if not 0 <= numeric(level) <= 255:
        raise Refusal(f"a device's level is from 0 to 255, not {shown(level)}")
    return float(numeric(level) / 255)


@_pure
def device_channel(channel: Any, first: int) -> str:
    """A fixture's name for it. Its numbers count from 0."""
    if type(channel) is str and channel[:1].isalpha():
        return channel
    if (counted := numeric(channel)) < first or counted % 1:
        mend = '; or give its <device> first="0"' * (counted == 0)
        raise Refusal(f"this device's channels count from {first}, so there is no channel {counted}{mend}")
    return str(int(counted) - first)


def _index(index: Any) -> int:
    if number(index) < 0 or index % 1:
        raise Refusal(f"an array's index is a whole number from 0, not {index}")
    return int(index)


@function("element")
def _element(_: Frame, items: Any, index: Any) -> Any:
    if _index(index) >= len(of_class(items, list, str)):
        raise Refusal(f"there is no element {index} in an array of {len(items)}")
    return items[int(index)]


@function("set_element")
def _set_element(frame: Frame, items: Any, index: Any, value: Any, filling: Any) -> None:
    value, missing = copied(frame, value), room_for(_index(index) + 1) - len(of_class(items, list))
    items += [copied(frame, filling) for _ in range(missing)]
    frame.spend(max(missing, 0))
    items[int(index)] = value


@function("converted")
def _converted(frame: Frame, value: Any, kind: Any, is_array: Any = False) -> Any:
    """As C converts what is assigned."""
    if is_array:
        return [_converted(frame, each, kind) for each in copied(frame, of_class(value, list))]
    if kind == "str":
        return copied(frame, str(copied(frame, value)))
    return flag(value) if kind == "bool" else (int if kind == "int" else float)(numeric(value))
