"""A position in ASL, or in a text that has substitutions. It is read as it goes, since XML may come next."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from cyclorama_core.stories.xml.problems import Mistake, Place

DEEPEST = 50
_BLANK = re.compile(r"(?:\s+|//[^\n]*|/\*.*?\*/)*+", re.DOTALL)
_TOKEN = re.compile(r"\w+|\{@|\+\+|--|&&|\|\||[-+*/%=!<>]=|\S|")


class Scanner:
    def __init__(self, text: str, origin: Place) -> None:
        self.text, self.at = text, 0
        self._place, self._placed_at, self._depth = origin, 0, 0

    @property
    def place(self) -> Place:
        lines = self.text.count("\n", self._placed_at, self.at)
        self._place, self._placed_at = self._place._replace(line=self._place.line + lines), self.at
        return self._place

    def match(self, pattern: re.Pattern[str]) -> str:
        """Takes it if it is right here, with nothing before it."""
        found = pattern.match(self.text, self.at)
        self.at = found.end() if found else self.at
        return found[0] if found else ""

    def peek(self) -> str:
        """The next word or sign, or nothing at the end."""
        self.match(_BLANK)
        if self.text.startswith("/*", self.at):
            raise self.mistake("a comment is not closed; add */")
        found = _TOKEN.match(self.text, self.at)
        return found[0] if found else ""

    def take(self, *tokens: str) -> str:
        if (token := self.peek()) not in tokens:
            return ""
        self.at += len(token)
        return token

    def need(self, token: str) -> None:
        before = self.place
        if not self.take(token):
            raise Mistake(f"expected {token} {self.before_next()}; add it", before)

    def before_next(self) -> str:
        return f"before {token[:40]!r}" if (token := self.peek()) else "at the end"

    def mistake(self, message: str) -> Mistake:
        return Mistake(message, self.place)

    def deepen(self) -> None:
        """Until the `nested` block around it ends."""
        self._depth += 1
        if self._depth > DEEPEST:
            raise self.mistake(f"this is nested or chained more than {DEEPEST} deep; split it up")

    @contextmanager
    def nested(self) -> Iterator[None]:
        depth = self._depth
        self.deepen()
        yield
        self._depth = depth
