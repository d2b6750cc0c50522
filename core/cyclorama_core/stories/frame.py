"""What an action can see while it runs, and how a function is offered to stories."""

import inspect
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from cyclorama_core.stories.limits import STEPS_AN_ACTION, Meter, Runaway
from cyclorama_proto.errors import Refusal

if TYPE_CHECKING:
    from cyclorama_core.stories.agent import Agent
    from cyclorama_core.stories.mail import Cause
    from cyclorama_core.stories.stage import Stage

F = TypeVar("F", bound=Callable[..., Any])


class Place(NamedTuple):
    file: str = ""
    line: int = 0

    def __str__(self) -> str:
        return ", ".join(filter(None, [self.file[-200:], (self.line and f"line {self.line}") or ""]))


class Frame(Meter):
    """One serves every signal in turn."""

    __slots__ = ("agent", "cause", "depth", "locals", "owner", "place", "result", "sender", "stage", "value")

    stage: "Stage"
    agent: "Agent"
    cause: "Cause"
    value: Any
    sender: str | None
    locals: dict[str, Any]
    result: Any
    depth: int
    owner: str
    """The kind whose action this is."""
    place: Place

    def exhausted(self) -> Refusal:
        return Runaway(f"an endless loop: one signal took over {STEPS_AN_ACTION:,} steps")


Code = Callable[[Frame], Any]


class Function(NamedTuple):
    run: Callable[..., Any]
    """Takes the frame, then the arguments."""
    signature: inspect.Signature
    looks_around: bool
    """What it gives can change while its agent does nothing."""


FUNCTIONS: dict[str, Function] = {}


def function(name: str, looks_around: bool = False) -> Callable[[F], F]:
    """It must take a short time, or spend steps in proportion."""

    def offer(run: F) -> F:
        FUNCTIONS[name] = Function(run, inspect.signature(run), looks_around)
        return run

    return offer
