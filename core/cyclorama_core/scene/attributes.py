"""Attribute types. The store knows only parent and placement; whoever uses any other declares it."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel, TypeAdapter

from cyclorama_core.plugins import registry
from cyclorama_proto.errors import Refusal, SetupError, checked, suggest
from cyclorama_proto.values import ORIGIN, UNROTATED, Name, Rotation, Scale, Vector

Kind = Literal["pose", "vector", "rotation", "number", "flag", "text", "skeleton", "body"]
"""What a value is, as far as the dataflow graph cares."""


class Contents(NamedTuple):
    """The names in a model."""

    clips: Mapping[str, float]
    """With their durations."""
    parts: Collection[str]
    morphs: Collection[str]


@dataclass(frozen=True)
class Attribute:
    """Declared in a list under the entry point group `cyclorama.attributes`."""

    name: str
    type: Any
    """An annotation that pydantic can check."""
    default: Any
    doc: str
    kinds: tuple[Kind, ...] = ()
    """The kinds of source that it can follow. It is itself a source of the first."""
    refers_to: Literal["entity", "asset"] | None = None
    fit: Callable[[Any, Any, Contents, float], Any] | None = None
    """The world's last word on a value, given the one before, what is in the model, and the world time."""

    @cached_property
    def adapter(self) -> TypeAdapter[Any]:
        return TypeAdapter(self.type)

    def check(self, value: object) -> Any:
        """The value as it is stored."""
        valid = checked(self.adapter.validate_python, value, self.name)
        return dict(valid) if isinstance(valid, BaseModel) else valid

    def of(self, values: Mapping[str, Any]) -> Any:
        return values.get(self.name, self.default)


_STRUCTURE = [
    Attribute("parent", Name, None, "The entity that this one moves with.", refers_to="entity"),
    Attribute("position", Vector, ORIGIN, "Metres from the parent.", ("vector", "pose")),
    Attribute("rotation", Rotation, UNROTATED, "Relative to the parent.", ("rotation", "pose")),
    Attribute("scale", Scale, 1.0, "Enlarges it and all that is under it.", ("number", "pose")),
]


@cache
def attributes() -> dict[str, Attribute]:
    known = {attribute.name: attribute for attribute in _STRUCTURE}
    declarers = dict.fromkeys(known, "the scene")
    for declarer in registry.names("attributes"):
        for attribute in registry.load("attributes", declarer):
            if known.setdefault(attribute.name, attribute) != attribute:
                raise SetupError(
                    f"the attribute {attribute.name!r} is declared by both {declarers[attribute.name]!r} "
                    f"and {declarer!r}; rename the plug-in's"
                )
            declarers[attribute.name] = declarer
    return known


def find_attribute(name: str) -> Attribute:
    try:
        return attributes()[name]
    except KeyError:
        raise Refusal(f"there is no attribute {name[:60]!r}; {suggest(name, attributes())}") from None


def check_values(values: Mapping[str, object]) -> dict[str, Any]:
    """Values as they are stored. None, which restores the default, passes through."""
    valid = {}
    for name, value in values.items():
        attribute = find_attribute(name)
        valid[name] = None if value is None else attribute.check(value)
    return valid
