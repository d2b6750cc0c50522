"""What the decorators of `cyclorama.story` leave on a method, until its class is translated."""

from collections.abc import Callable
from typing import Any, TypeVar

from cyclorama_core.stories import program as p

M = TypeVar("M")
Terms = Callable[[Any], p.Expression]
"""Translates a constant, or a function of `self`."""
Hook = Callable[[str, Terms], p.Trigger | p.Reflex | p.Timer | p.Transition]
"""Takes the action's name."""


def hooks_of(method: object) -> list[Hook]:
    return getattr(method, "story_hooks", [])


def hooked(method: M, hook: Hook) -> M:
    vars(method)["story_hooks"] = [hook, *hooks_of(method)]
    return method
