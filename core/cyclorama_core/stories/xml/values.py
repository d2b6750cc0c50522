"""The language's types, and small pieces of program that all its parts build with."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeVar

from msgspec.structs import replace

from cyclorama_core.stories.functions.paper import PURE, flag, numeric
from cyclorama_core.stories.program import Call, Expression, Placed, Type, Value, call
from cyclorama_core.stories.values import CLASSES
from cyclorama_core.stories.xml.problems import Place
from cyclorama_proto.errors import Refusal

P = TypeVar("P", bound=Placed)
TYPES: dict[str, Type] = {"int": "int", "long": "int", "float": "float", "double": "float", "time": "float"}
TYPES |= {"bool": "bool", "boolean": "bool", "string": "str"}
NUMERAL = re.compile(r"(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")


class Declared(NamedTuple):
    type: Type = "any"
    is_array: bool = False

    @property
    def item(self) -> "Declared":
        return Declared(self.type)

    @property
    def empty(self) -> Any:
        return [] if self.is_array else CLASSES.get(self.type, int)()

    def read(self, text: str) -> Any:
        """With no type, it is what it looks like."""
        if self.is_array:
            parts = text.split(",") if self.type == "str" and "," in text else text.replace(",", " ").split()
            return [self.item.read(part.strip()) for part in parts]
        if self.type == "any":
            is_numeral = NUMERAL.fullmatch(text.removeprefix("-"))
            return numeric(text) if is_numeral else {"true": True, "false": False}.get(text, text)
        if self.type == "str":
            return text
        if self.type == "bool":
            return flag(text)
        if self.type == "int" and numeric(text) % 1:
            raise Refusal(f"an int is a whole number, not {text[:60]}; make it a float")
        return CLASSES[self.type](numeric(text))

    def converted(self, value: Expression) -> Expression:
        if self.type == "any" or (isinstance(value, Value) and type(value.value) is CLASSES[self.type]):
            return value
        return call("converted", value, self.type, self.is_array)


def at(place: Place, part: P) -> P:
    return replace(part, file=place.file, line=place.line)


def joined(parts: Sequence[Expression]) -> Expression:
    if all(isinstance(part, Value) for part in parts):
        return Value("".join(str(part.value) for part in parts if isinstance(part, Value)))
    return Call("text", list(parts))


def computed(function: str, *arguments: Any) -> Expression:
    """A call, or its result if that is known already."""
    whole = call(function, *arguments)
    known = [each.value for each in whole.arguments if isinstance(each, Value)]
    return Value(PURE[function](*known)) if len(known) == len(arguments) else whole


def table(**values: Any) -> Expression:
    whole = call("table", *(part for pair in values.items() for part in pair))
    known = [each.value for each in whole.arguments if isinstance(each, Value)]
    return Value(dict(zip(known[::2], known[1::2], strict=True))) if len(known) == 2 * len(values) else whole


def fixed(value: Expression) -> str | None:
    """Its text, unless that is made at run time."""
    return str(value.value) if isinstance(value, Value) else None


def pattern_of(name: Expression) -> str:
    """For `fnmatch`: all that a name may turn out to be."""
    parts = name.arguments if isinstance(name, Call) and name.function == "text" else [name]
    texts = (
        re.sub(r"([*?[])", r"[\1]", text) if (text := fixed(part)) is not None else "*" for part in parts
    )
    return "".join(texts)
