"""A story's values. Whatever is put into a variable or an existing list is a copy, so no list holds itself.

A new list may share its items, many times over. So anything that walks a value first pays, with `copied`.
"""

import math
from typing import Any

from cyclorama_core.stories.limits import DEEPEST_VALUE, LARGEST_INTEGER, LETTERS_A_STEP, MOST_ITEMS, Meter
from cyclorama_core.stories.program import Type
from cyclorama_proto.errors import Refusal

CLASSES: dict[Type, type] = {"bool": bool, "int": int, "float": float, "str": str, "list": list, "dict": dict}
CONTAINERS = (list, dict)


def shown(value: Any) -> str:
    """For a message."""
    return f"a {type(value).__name__}" if type(value) in CONTAINERS else repr(value)[:60]


def number(value: Any) -> Any:
    if type(value) is float:
        if not math.isfinite(value):
            raise Refusal("a number has grown too large, or is not a number")
    elif not isinstance(value, int):
        raise Refusal(f"expected a number, not {shown(value)}")
    elif not -LARGEST_INTEGER <= value <= LARGEST_INTEGER:
        raise Refusal(f"a whole number has grown past ±{LARGEST_INTEGER:,}")
    return value


def room_for(count: int) -> int:
    """Call before making a text, a list or a table of that length."""
    if count > MOST_ITEMS:
        raise Refusal(f"a text, a list or a table has grown past {MOST_ITEMS:,} items", "too_large")
    return max(count, 0)


def of_class(value: Any, *classes: type) -> Any:
    if type(value) not in classes:
        raise Refusal(f"expected a {' or a '.join(each.__name__ for each in classes)}, not {shown(value)}")
    return value


def copied(meter: Meter, value: Any, depth: int = 0) -> Any:
    """Also checks it, so this is the door for values from outside."""
    kind = type(value)
    if kind is str:
        meter.spend(room_for(len(value)) // LETTERS_A_STEP)
        return value
    if kind is int or kind is float:
        return number(value)
    if value is None or kind is bool:
        return value
    if kind not in (list, tuple, dict):
        raise Refusal(f"a story cannot hold a {kind.__name__}")
    if depth >= DEEPEST_VALUE:
        raise Refusal(f"lists and tables are nested over {DEEPEST_VALUE} deep", "too_large")
    meter.spend(1 + room_for(len(value)))
    if kind is dict:
        return {key_of(meter, key): copied(meter, item, depth + 1) for key, item in value.items()}
    return [copied(meter, item, depth + 1) for item in value]


def fresh(meter: Meter, made: Any) -> Any:
    """Pays for a text, a list or a table that has just been made of sound items."""
    meter.spend(1 + room_for(len(made)) // (LETTERS_A_STEP if type(made) is str else 1))
    return made


def key_of(meter: Meter, key: Any) -> str:
    if type(key) is not str:
        raise Refusal(f"a table's keys are texts, not {shown(key)}; use str() on it")
    meter.spend(room_for(len(key)) // LETTERS_A_STEP)
    return key


def typed(meter: Meter, name: str, wanted: Type, value: Any) -> Any:
    """A value as a variable stores it. A whole number suits a float, and nothing else is converted."""
    if wanted == "any" or type(value) is CLASSES[wanted] or (wanted, type(value)) == ("list", tuple):
        return copied(meter, value)
    if wanted == "float" and type(value) is int:
        return float(number(value))
    if wanted == "int" and type(value) is float and value.is_integer():  # JSON and sliders give such
        return number(int(value))
    raise Refusal(f"{name} is of the type {wanted}, and cannot be {shown(value)}")


def first_value(name: str, wanted: Type, value: Any) -> Any:
    return CLASSES[wanted]() if value is None and wanted != "any" else typed(Meter(), name, wanted, value)
