"""One camera's or the microphones' part of a recording, and its gaps. No I/O."""

from cyclorama_core.clock import NS
from cyclorama_core.recording import format as topics
from cyclorama_proto.recording import Gap
from cyclorama_recorder.score import Score

_OVERDUE_NS = 2 * NS


class Reel:
    def __init__(self, score: Score, topic: str, what: str, slack: int) -> None:
        """`what` names one of its messages. Up to `slack` nanoseconds between two are no gap."""
        self.count = self.gaps = 0
        self.why_not = "it is late"
        self._score, self._topic, self._what, self._slack = score, topic, what, slack
        self._end = 0

    @property
    def end(self) -> int:
        return self._end or self._score.start or 0

    def add(self, message: object, start: int, end: int) -> None:
        if self._score.start is not None:
            self.note_gap(start)
            self._score.event(self._topic, message, start)
            self._end, self.count, self.why_not = end, self.count + 1, "it is late"

    def note_gap(self, until: int) -> None:
        if self.end and until - self.end > self._slack:
            self._score.event(topics.GAPS, Gap(self._topic, self.end), until)
            self.gaps += 1

    def faults(self) -> list[str]:
        """By the frames' clock, since a recording that has no frames has a fault of its own."""
        missing = self._score.end - self.end
        is_overdue = missing > _OVERDUE_NS + self._slack
        return [f"no {self._what} has come for {missing // NS} s: {self.why_not}"] if is_overdue else []
