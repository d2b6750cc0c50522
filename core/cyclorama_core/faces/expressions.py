"""How much of each expression a face shows at a time, and when it blinks."""

import zlib
from collections.abc import Mapping
from typing import Annotated, Any, Literal

from cyclorama_proto.values import AnyCase

Feature = Literal["neutral", "smile", "frown", "surprise", "sad"]
ExpressionName = Annotated[Feature, AnyCase]
_CHANGE_S = 0.3
_BLINKS_APART_S, _CLOSING_S, _OPENING_S = 4.0, 0.08, 0.14


def eased(share: float) -> float:
    share = min(1.0, max(0.0, share))
    return share * share * (3 - 2 * share)


def mixture(expression: Mapping[str, Any], seconds: float) -> dict[str, float]:
    """Of the attribute `expression`. What does not show is left out."""
    share = eased((seconds - expression["started"]) / _CHANGE_S)
    weights = {name: weight * (1 - share) for name, weight in expression["before"].items()}
    weights[expression["name"]] = weights.get(expression["name"], 0.0) + share * expression["strength"]
    return {name: min(1.0, weight) for name, weight in weights.items() if weight and name != "neutral"}


def blink(seconds: float, seed: int) -> float:
    """From 0 for open eyes to 1. There is one blink in each span of time, at a moment of the seed's own."""
    span, within = divmod(seconds, _BLINKS_APART_S)
    chance = zlib.crc32(b"%d %d" % (seed, span)) / 2**32
    since = within - chance * (_BLINKS_APART_S - 1)
    return min(eased(since / _CLOSING_S), eased((_CLOSING_S + _OPENING_S - since) / _OPENING_S))
