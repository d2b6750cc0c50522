"""What is wrong with a story, gathered so that its author sees much of it at once."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

from cyclorama_proto.errors import Refusal

_MOST_PROBLEMS, _MOST_NOTES = 20, 100


class Place(NamedTuple):
    file: str
    line: int
    agent: str = ""

    def __str__(self) -> str:
        return f"{self.file}, line {self.line}" + (f", agent {self.agent[:60]}" if self.agent else "")


class Mistake(Refusal):
    """One that knows its place better than the element around it does."""

    def __init__(self, message: str, place: Place) -> None:
        super().__init__(message)
        self.place = place


class TooMany(Exception):
    """Reading on would only bury the first problems."""


@dataclass
class Problems:
    errors: set[tuple[Place, str]] = field(default_factory=set)
    notes: set[tuple[Place, str]] = field(default_factory=set)
    """The story runs in spite of these."""

    def add(self, place: Place, message: str) -> None:
        self.errors.add((place, message))
        if len(self.errors) >= _MOST_PROBLEMS:
            raise TooMany

    @property
    def takes_notes(self) -> bool:
        return len(self.notes) < _MOST_NOTES

    def note(self, place: Place, message: str) -> None:
        if self.takes_notes:
            self.notes.add((place, message))

    @contextmanager
    def at(self, place: Place) -> Iterator[None]:
        """A refusal ends this block, and reading goes on after it."""
        try:
            yield
        except Refusal as refusal:
            self.add(refusal.place if isinstance(refusal, Mistake) else place, str(refusal))

    def refusal(self) -> Refusal:
        more = ["and perhaps more; mend these first"] if len(self.errors) >= _MOST_PROBLEMS else []
        return Refusal("\n".join([*listed(self.errors), *more]))


def listed(problems: set[tuple[Place, str]]) -> list[str]:
    return [f"{place}: {message}" for place, message in sorted(problems)]
