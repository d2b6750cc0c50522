"""Chance. Each agent's draws follow from the story's seed, its name, and how many it has made."""

from bisect import bisect
from itertools import accumulate
from typing import Any

from cyclorama_core.stories.frame import Frame, function
from cyclorama_core.stories.functions.containers import items_of
from cyclorama_core.stories.values import number, of_class
from cyclorama_proto.errors import Refusal


@function("random")
def _random(frame: Frame) -> float:
    frame.steps -= 5
    return frame.agent.draw()


@function("uniform")
def _uniform(frame: Frame, low: Any, high: Any) -> Any:
    return number(number(low) + (number(high) - low) * _random(frame))


@function("randint")
def _randint(frame: Frame, low: Any, high: Any) -> Any:
    if of_class(low, int) > of_class(high, int):
        raise Refusal(f"there is no whole number from {low} up to {high}")
    return low + int((high - low + 1) * _random(frame))


@function("choice")
def _choice(frame: Frame, items: Any) -> Any:
    if not of_class(items, list, str):
        raise Refusal("there is nothing to choose from")
    return items[int(len(items) * _random(frame))]


def draw_by_weight(frame: Frame, weights: list[Any]) -> int | None:
    """None if all are zero."""
    if any(number(weight) < 0 for weight in weights):
        raise Refusal("a weight cannot be below zero")
    bounds = list(accumulate(weights))
    return bisect(bounds, number(bounds[-1]) * _random(frame)) if any(weights) else None


@function("weighted")
def _weighted(frame: Frame, items: Any, weights: Any) -> Any:
    frame.spend(len(weights := items_of(frame, weights)))
    if len(of_class(items, list)) != len(weights) or (index := draw_by_weight(frame, weights)) is None:
        raise Refusal("give a weight for each item, and at least one above zero")
    return items[index]
