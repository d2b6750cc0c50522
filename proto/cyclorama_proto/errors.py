"""The two kinds of error that are meant for people, and help in wording them."""

from collections.abc import Callable, Iterable
from difflib import get_close_matches
from itertools import islice
from typing import Any, Literal, TypeVar

from pydantic import ValidationError
from pydantic_core import ErrorDetails

Reason = Literal["invalid", "unknown", "conflict", "too_large", "unavailable"]
_MOST_LISTED, _MOST_COMPARED, _MOST_LETTER_PAIRS = 12, 2000, 1_200_000
T = TypeVar("T")


class Refusal(ValueError):
    """A request that was understood and turned down. Nothing has changed."""

    def __init__(self, message: str, reason: Reason = "invalid") -> None:
        super().__init__(message)
        self.reason: Reason = reason


class SetupError(Exception):
    """Something about this machine or its files that a person must mend. Shown without a traceback."""


def suggest(wrong: str, choices: Iterable[str]) -> str:
    """The end of a message about a wrong name: the nearest right one, or else some of the choices."""
    wrong = wrong[:200]
    # Comparing is slow, by the square of a name's length, and scenes are large.
    known = list(islice(choices, min(_MOST_COMPARED, _MOST_LETTER_PAIRS // (len(wrong) ** 2 or 1))))
    if near := get_close_matches(wrong, known, n=1, cutoff=0.7):
        return f"did you mean {near[0]!r}?"
    if not known:
        return "there are none"
    more = ", ..." if len(known) > _MOST_LISTED else ""
    return f"choose from {', '.join(known[:_MOST_LISTED])}{more}"


def describe_problem(problem: ErrorDetails, *prefix: str) -> str:
    """One of pydantic's findings as `key.path: what to do`."""
    message = problem["msg"].removeprefix("Value error, ")
    if problem["type"] in ("missing", "missing_argument"):
        message = "is missing; add it"
    elif problem["type"] != "value_error":
        message = f"{message[0].lower()}{message[1:]}, not {repr(problem['input'])[:60]}"
    key = ".".join([*prefix, *(str(part) for part in problem["loc"] if part != "[key]")])
    return f"{key}: {message}" if key else message


def describe_problems(error: ValidationError, *prefix: str) -> str:
    return "; ".join(describe_problem(problem, *prefix) for problem in error.errors()[:5])


def checked(convert: Callable[[Any], T], value: object, *prefix: str) -> T:
    """`convert(value)`, where a bad value is a `Refusal` that begins with the key in `prefix`."""
    try:
        return convert(value)
    except ValidationError as error:
        raise Refusal(describe_problems(error, *prefix)) from None
    except ValueError as error:
        reason = error.reason if isinstance(error, Refusal) else "invalid"
        raise Refusal(f"{'.'.join(prefix)}: {error}" if prefix else str(error), reason) from None
