"""The laws of table tennis, for singles. The ends are 0, the near one, and 1."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

Touch = Literal["paddle", "table", "net", "other"]
GAME = 11


class Verdict(NamedTuple):
    winner: int | None
    """None for a let."""
    why: str


@dataclass
class Rally:
    """From the toss to the verdict."""

    striker: int
    """Who struck last, or is about to serve."""
    strokes: int = 0
    bounces_due: list[int] = field(default_factory=list)
    """The halves that the ball has yet to bounce on."""
    has_touched_net: bool = False

    @property
    def receiver(self) -> int:
        return 1 - self.striker

    def touch(self, what: Touch, end: int = 0, is_over_table: bool = False) -> Verdict | None:
        """The ball has met something: at this `end`, if it is a paddle or the table."""
        if what == "paddle":
            return self._strike(end, is_over_table)
        if not self.strokes:
            return Verdict(self.receiver, "Missed the serve")
        if what == "net":
            self.has_touched_net = True
            return None
        if not self.bounces_due:
            return Verdict(self.striker, "Two bounces" if what == "table" else "Not returned")
        if what == "other" or end != self.bounces_due.pop(0):
            return self._fault()
        is_let = self.strokes == 1 and self.has_touched_net and not self.bounces_due
        return Verdict(None, "Let") if is_let else None

    def _strike(self, end: int, is_over_table: bool) -> Verdict | None:
        if not self.strokes:
            self.strokes, self.bounces_due = 1, [self.striker, self.receiver]
        elif end == self.striker:  # two touches in one stroke are allowed
            return None if self.bounces_due else Verdict(end, "Not returned")
        elif self.bounces_due:
            return Verdict(self.striker, "Volley") if is_over_table else self._fault()
        else:
            self.striker, self.bounces_due, self.has_touched_net = end, [self.striker], False
            self.strokes += 1
        return None

    def _fault(self) -> Verdict:
        why = "Net" if self.has_touched_net else "Bad serve" if self.strokes == 1 else "Out"
        return Verdict(self.receiver, why)


@dataclass
class Game:
    first_server: int = 0
    points: list[int] = field(default_factory=lambda: [0, 0])

    @property
    def server(self) -> int:
        """Each serves twice, and from ten all once."""
        played = sum(self.points)
        return (self.first_server + (played if min(self.points) >= GAME - 1 else played // 2)) % 2

    @property
    def winner(self) -> int | None:
        most = max(self.points)
        return self.points.index(most) if most >= max(GAME, min(self.points) + 2) else None
