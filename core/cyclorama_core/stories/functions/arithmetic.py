"""Operators and mathematics, with Python's results."""

import math
import operator
from collections.abc import Callable
from typing import Any

from cyclorama_core.stories.frame import Frame, function
from cyclorama_core.stories.limits import LARGEST_INTEGER, LETTERS_A_STEP
from cyclorama_core.stories.values import CONTAINERS, copied, fresh, number, of_class, room_for
from cyclorama_proto.errors import Refusal

_MOST_DIGITS = 400


@function("+")
def _add(frame: Frame, a: Any, b: Any) -> Any:
    total = a + b
    if type(total) is int and -LARGEST_INTEGER <= total <= LARGEST_INTEGER:
        return total
    return fresh(frame, total) if type(total) in (str, list) else number(total)


@function("*")
def _multiply(frame: Frame, a: Any, b: Any) -> Any:
    for items, times in ((a, b), (b, a)):
        if type(items) in (str, list) and isinstance(times, int):
            room_for(len(items) * times)
            return fresh(frame, items * times)
    return number(a * b)


@function("**")
def _power(_: Frame, base: Any, exponent: Any) -> Any:
    if isinstance(number(base), int) and isinstance(number(exponent), int) and abs(base) > 1:
        exponent = min(exponent, LARGEST_INTEGER.bit_length())  # which is too large already
    return number(base**exponent)


@function("round")
def _round(_: Frame, value: Any, digits: Any = None) -> Any:
    if digits is not None and abs(number(digits)) > _MOST_DIGITS:
        raise Refusal(f"round takes at most {_MOST_DIGITS} digits")
    return number(round(number(value), digits))


@function("not")
def _not(_: Frame, value: Any) -> bool:
    return not value


@function("bool")
def _bool(_: Frame, value: Any) -> bool:
    return bool(value)


def _offer_comparison(name: str, holds: Callable[[Any, Any], Any]) -> None:
    @function(name)
    def compare(frame: Frame, a: Any, b: Any) -> Any:
        if type(a) in CONTAINERS:
            copied(frame, a)  # for its cost
        return holds(a, b)


def _offer_conversion(name: str, convert: Callable[[Any], Any]) -> None:
    @function(name)
    def converted(frame: Frame, value: Any) -> Any:
        if type(of_class(value, str, int, float, bool)) is str:
            frame.spend(len(value) // LETTERS_A_STEP)
        return number(convert(value))


def _offer_of_one(name: str, compute: Callable[[Any], Any]) -> None:
    function(name)(lambda _, a: number(compute(number(a))))


def _offer_of_two(name: str, compute: Callable[[Any, Any], Any]) -> None:
    @function(name)
    def computed(_: Frame, a: Any, b: Any) -> Any:
        if type(a) is type(b) is int and -LARGEST_INTEGER <= (result := compute(a, b)) <= LARGEST_INTEGER:
            return result
        return number(compute(number(a), number(b)))


@function("hypot")
def _hypot(_: Frame, *sides: Any) -> Any:
    return number(math.hypot(*sides))


COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    sign: getattr(operator, name)
    for sign, name in {"==": "eq", "!=": "ne", "<": "lt", "<=": "le", ">": "gt", ">=": "ge"}.items()
}
for _sign, _holds in COMPARISONS.items():
    _offer_comparison(_sign, _holds)
for _sign, _name in {"-": "sub", "/": "truediv", "//": "floordiv", "%": "mod"}.items():
    _offer_of_two(_sign, getattr(operator, _name))
OF_MATH = ("sqrt", "sin", "cos", "tan", "asin", "acos", "floor", "ceil", "exp", "log", "radians", "degrees")
for _name in OF_MATH:
    _offer_of_one(_name, getattr(math, _name))
_offer_of_one("neg", operator.neg)
_offer_of_one("abs", abs)
_offer_of_two("atan2", math.atan2)
_offer_conversion("int", int)
_offer_conversion("float", float)
