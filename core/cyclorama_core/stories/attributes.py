"""The attributes that hold stories and their agents' state."""

from collections.abc import Callable
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct
from pydantic import Field, PlainValidator, WithJsonSchema

from cyclorama_core.scene.attributes import Attribute
from cyclorama_core.stories.limits import SHORTEST_TIMER_S, Meter
from cyclorama_core.stories.values import copied, of_class

Alarm = tuple[float, Annotated[float, Meta(ge=SHORTEST_TIMER_S)] | None, Any]
"""When a timer is first due in world time, its interval if it repeats, and its value."""


class Memory(Struct):
    declared: dict[str, int] = {}
    """For each variable, a fingerprint of its type and first value."""
    hooked: dict[str, int] = {}
    """The same for the `start` that has run, and for the timers that came with its kind."""
    timers: dict[str, Alarm] = {}
    seen: dict[str, Any] = {}
    """What each reflex saw last."""
    draws: int = 0
    format: Literal[1] = 1


def _to_story(data: object) -> Any:
    from cyclorama_core.stories.linking import kinds_of, read_program  # which most processes never need

    kinds_of(program := read_program(data))
    return msgspec.json.decode(msgspec.json.encode(program))


def _to_state(data: object) -> Any:
    return copied(Meter(), of_class(data, dict))


def _to_memory(data: object) -> Any:
    try:
        msgspec.convert(table := _to_state(data), Memory)
    except msgspec.ValidationError as error:
        raise ValueError(str(error)) from None
    return table


def _table(check: Callable[[object], Any]) -> Any:
    return Annotated[dict[str, Any], PlainValidator(check), WithJsonSchema({"type": "object"})]


_Names = Annotated[list[Annotated[str, Field(max_length=128)]], Field(max_length=20_000)]
STORY = Attribute("story", _table(_to_story), None, "A story's program.")
STATE = Attribute("state", _table(_to_state), None, "Its agent's variables. Setting some keeps the rest.")
MEMORY = Attribute("memory", _table(_to_memory), None, "Its agent's timers, and what it has done so far.")
OVERHEARD = Attribute(
    "overheard", _Names, None, "Signals from agents to its own that others hear too, or `*`."
)
OCCUPANTS = Attribute("occupants", _Names, None, "Who is in its region, while it has a lookout.")
ATTRIBUTES = [STORY, STATE, MEMORY, OVERHEARD, OCCUPANTS]
