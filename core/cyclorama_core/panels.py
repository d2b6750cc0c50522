"""The controls that a world offers its operator. Each is an entity, whose parent is its panel."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from cyclorama_core.scene.attributes import Attribute
from cyclorama_proto.errors import Refusal, checked, suggest
from cyclorama_proto.values import AnyCase, Number, Positive, Settings, as_token, to_number

_Words = Annotated[str, Field(max_length=200)]


class Control(Settings):
    kind: Annotated[Literal["panel", "value", "button", "slider", "switch", "choice"], AnyCase]
    label: _Words | None = None
    """The default is the entity's name."""
    order: Number = 0
    of: _Words | None = None
    """A source to show in place of its own `value`. One that is an attribute or in a dataset can be set."""
    unit: _Words = ""
    low: Number = 0
    high: Number = 1
    step: Positive | None = None
    options: Annotated[list[_Words], Field(max_length=200)] = Field(default_factory=list)

    @model_validator(mode="after")
    def _can_be_worked(self) -> Self:
        if self.low >= self.high:
            raise ValueError(f"`low` must be below `high`, and {self.low:g} is not below {self.high:g}")
        if self.kind == "choice" and not 0 < len(set(self.options)) == len(self.options):
            raise ValueError("a choice needs `options`, all different")
        return self

    def number_for(self, given: Any) -> float:
        """What its entity's `value` becomes when the operator gives this."""
        if self.kind == "switch":
            if given not in (True, False):
                raise Refusal(f"value: a switch takes true or false, not {repr(given)[:60]}")
            return float(given)
        if self.kind == "choice":
            if given not in self.options:
                raise Refusal(f"value: no option {repr(given)[:60]}; {suggest(str(given), self.options)}")
            return float(self.options.index(given))
        if self.kind != "slider":
            raise Refusal(f"a {self.kind} cannot be set", "conflict")
        if not self.low <= (number := checked(to_number, given, "value")) <= self.high:
            raise Refusal(f"value: it must be from {self.low:g} to {self.high:g}, not {number:g}")
        return number

    def shown(self, value: Any) -> Any:
        if self.kind == "switch":
            return bool(value)
        if self.kind == "choice" and isinstance(value, float | int):
            return self.options[round(value) % len(self.options)]
        return value


def name_for(label: str) -> str:
    """A panel's entity, or the end of the name of a control's."""
    return label if re.fullmatch(r"\w[\w -]{0,59}(?<! )", label) else as_token(label)


CONTROL = Attribute("control", Control, None, "It is a panel in the console, or one of a panel's controls.")
ATTRIBUTES = [CONTROL]
