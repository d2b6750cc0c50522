"""Decorators that say when an `Agent`'s method runs, beside on the signal of its own name.

A function that is given to one, such as `lambda self: self.ammo == 0`, is translated as the methods are.
"""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from cyclorama._assets import Named
from cyclorama._translation.hooks import Hook, Terms, hooked
from cyclorama._wand import Button
from cyclorama_core.stories import program as p
from cyclorama_proto.errors import Refusal

__all__ = ["after", "every", "on", "on_change", "on_cue", "transition", "when"]
M = TypeVar("M", bound=Callable[..., Any])
_Amount = float | Callable[[Any], float]


def _decorator(hook: Hook) -> Callable[[M], M]:
    return lambda method: hooked(method, hook)


def on(signal: str | Button, of: Named | str | None = None) -> Callable[[M], M]:
    """On a signal to its own entity, or to the entity `of`.

    A wand or a sensor signals its buttons, as `trigger` and `trigger.up`. `of="wand"` is anybody's wand.
    """
    if isinstance(signal, Button):
        of, _, signal = signal.name.rpartition(".")
    if not isinstance(signal, str):
        raise Refusal('story.on takes the name of a signal, as in @story.on("press")')
    name, entity = signal, of.name if isinstance(of, Named) else of
    return _decorator(lambda action, _: p.Trigger(name, action, entity))


def on_cue(name: str) -> Callable[[M], M]:
    return on(name, of="")


def when(holds: Callable[[Any], object]) -> Callable[[M], M]:
    """Each time that this becomes true."""
    return _decorator(lambda action, terms: p.Reflex(terms(holds), action))


def on_change(watched: str | Callable[[Any], object]) -> Callable[[M], M]:
    """At the start, and on each change of a variable or a function's value. It may take new and old."""

    def reflex(action: str, terms: Terms) -> p.Reflex:
        return p.Reflex(p.State(watched) if isinstance(watched, str) else terms(watched), action, True)

    return _decorator(reflex)


def every(seconds: float) -> Callable[[M], M]:
    return _decorator(lambda action, _: p.Timer(seconds, action, repeats=True))


def after(seconds: float) -> Callable[[M], M]:
    """Once, so long after the agent is made."""
    return _decorator(lambda action, _: p.Timer(seconds, action))


def transition(
    source: str | Sequence[str] | None,
    target: str,
    *,
    on: str | None = None,
    after: _Amount | None = None,
    when: Callable[[Any], object] | None = None,
    weight: _Amount = 1,
    variable: str = "mode",
) -> Callable[[M], M]:
    """The method is a step of a state machine, from some states, or with None from any, to another.

    It is taken `on` a signal, by default that of the method's name, or `after` so long in the state. Of
    several that are enabled, one is drawn by `weight`. Methods called `leave_STATE` and `enter_STATE` follow.
    """
    sources = [source] if isinstance(source, str) else list(source or ())

    def step(action: str, terms: Terms) -> p.Transition:
        signal, wait = (on or action, None) if after is None else (on, terms(after))
        guards = [terms(when)] if when else []
        return p.Transition(sources, target, signal, wait, guards, terms(weight), action, variable)

    return _decorator(step)
