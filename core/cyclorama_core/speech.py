"""The phrases that a world listens for, and when something that was said is one of them."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from typing import Annotated

from pydantic import AfterValidator, Field

from cyclorama_core.scene.attributes import Attribute
from cyclorama_proto.edits import Change, Send
from cyclorama_proto.values import Name

_UNITS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven")
_TEENS = ("twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen")
_SMALL = _UNITS + _TEENS
_TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
_FILLERS = ("please", "um", "uh")


def _spelt(word: str) -> str:
    if not (word.isascii() and word.isdigit() and len(word) <= 2):
        return word
    tens, units = divmod(int(word), 10)
    return _SMALL[int(word)] if tens < 2 else _TENS[tens - 2] + (_SMALL[units] if units else "")


def gist(words: str) -> str:
    """What is left without case, accents, punctuation, spaces and fillers, and with 0 to 99 in words.

    Nothing looser is allowed, since "lights on" and "lights off" are as alike as any mishearing.
    """
    plain = "".join(
        c for c in unicodedata.normalize("NFKD", words.casefold()) if not unicodedata.combining(c)
    )
    return "".join(_spelt(word) for word in re.findall(r"\d+|[^\W\d_]+", plain) if word not in _FILLERS)


def to_phrase(words: str) -> str:
    if not gist(words[:100]) or len(words) > 100:
        raise ValueError(f"a phrase is a few words, of up to 100 letters, not {words[:60]!r}")
    return words


PHRASES = Attribute(
    "phrases",
    Annotated[dict[Annotated[str, AfterValidator(to_phrase)], Name], Field(max_length=100)],
    None,
    "Spoken commands, each with the signal that it sends to this entity.",
)
ATTRIBUTES = [PHRASES]


def commands(listeners: Iterable[tuple[str, Mapping[str, str]]]) -> dict[str, list[Change]]:
    """From entities' names and phrases, the signals that each gist stands for."""
    found: dict[str, dict[tuple[str, str], Change]] = {}
    for entity, phrases in listeners:
        for phrase, signal in phrases.items():
            found.setdefault(gist(phrase), {}).setdefault((entity, signal), Send(entity, signal, phrase))
    return {said: list(signals.values()) for said, signals in found.items()}
