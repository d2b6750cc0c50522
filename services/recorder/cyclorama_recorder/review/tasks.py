"""Makes tasks of markers, whether a script or an operator has put them."""

from collections.abc import Container, Iterable
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np

from cyclorama_proto.recording import DONE, Marker
from cyclorama_proto.values import Vec3, to_vector
from cyclorama_recorder.review.spans import Span, covered_until

UNFINISHED = "unfinished"
_DEEPEST = 8
"""A step below this level counts as one of its parent's parent."""


@dataclass(eq=False)
class Task:
    name: str
    begin: float
    end: float
    """Of the recording, if it is unfinished."""
    by: str | None
    within: "Task | None"
    outcome: str = UNFINISHED
    errors: int = 0
    """With those of its steps."""
    seconds: float = 0.0
    """Without pauses."""

    @property
    def lineage(self) -> list["Task"]:
        return [self, *(self.within.lineage if self.within else ())]

    @property
    def is_done(self) -> bool:
        return self.outcome == DONE


@dataclass
class Event:
    """An error or a note."""

    seconds: float
    text: str
    task: Task | None = None
    type: str | None = None
    position: Vec3 | None = None


@dataclass
class Log:
    tasks: list[Task] = field(default_factory=list)
    errors: list[Event] = field(default_factory=list)
    notes: list[Event] = field(default_factory=list)
    strays: list[Event] = field(default_factory=list)
    """Ends that have no beginning."""

    def without(self, people: Container[str]) -> "Log":
        tasks = [task for task in self.tasks if task.by is None or task.by not in people]
        kept = {None, *tasks}
        return Log(tasks, [error for error in self.errors if error.task in kept], self.notes, self.strays)

    def only(self, person: str) -> "Log":
        tasks = [task for task in self.tasks if task.by == person]
        return Log(tasks, [error for error in self.errors if error.task and error.task.by == person])


def read_log(markers: Iterable[tuple[float, Marker]], length: float, pauses: list[Span]) -> Log:
    """The markers are in order of time."""
    reader = _Reader(length)
    for seconds, marker in markers:
        getattr(reader, marker.kind)(seconds, marker)
    tasks = reader.log.tasks
    times = np.array([(task.begin, task.end) for task in tasks]).reshape(-1, 2)
    for task, (begin, end) in zip(tasks, (times - covered_until(pauses, times)).tolist(), strict=True):
        task.seconds = end - begin
    return reader.log


def _word(marker: Marker, key: str) -> str | None:
    """Details are whatever their sender liked."""
    value = marker.details.get(key)
    return str(value) if isinstance(value, str | int) and value != "" else None


class _Reader:
    """It has a method for each kind of marker."""

    def __init__(self, length: float) -> None:
        self.log, self._length = Log(), length
        self._by_id: dict[str, Task] = {}
        self._by_name: dict[str | None, list[Task]] = {}
        """In the order begun, with all of them under None. Ended ones are dropped when they are met."""
        self._last_named: dict[str, Task] = {}
        self._ended: set[Task] = set()

    def begin(self, seconds: float, marker: Marker) -> None:
        name, outer = marker.task or marker.text, _word(marker, "within")
        within = (self._by_id.get(outer) or self._latest(outer)) if outer else None
        if within and len(within.lineage) >= _DEEPEST:
            within = within.within
        by = _word(marker, "by") or (within.by if within else None)
        self.log.tasks.append(task := Task(name, seconds, max(seconds, self._length), by, within))
        self._last_named[name] = task
        for key in (None, name):
            self._by_name.setdefault(key, []).append(task)
        if identity := _word(marker, "id"):
            self._by_id[identity] = task

    def end(self, seconds: float, marker: Marker) -> None:
        task = self._meant_by(marker)
        if task is None or task in self._ended:
            self.log.strays.append(Event(seconds, marker.task or marker.text))
            return
        task.end, task.outcome = seconds, _word(marker, "outcome") or DONE
        self._ended.add(task)
        if marker.text and marker.text != task.name:
            self.log.notes.append(Event(seconds, marker.text, task))

    def error(self, seconds: float, marker: Marker) -> None:
        task, position = self._meant_by(marker), None
        with suppress(ValueError):
            position = to_vector(marker.details.get("position"))
        self.log.errors.append(Event(seconds, marker.text, task, _word(marker, "type"), position))
        for each in task.lineage if task else ():
            each.errors += 1

    def note(self, seconds: float, marker: Marker) -> None:
        self.log.notes.append(Event(seconds, marker.text))

    def _meant_by(self, marker: Marker) -> Task | None:
        """By its id; or its name, even if it has just ended; or else it is the last that was begun."""
        if identity := _word(marker, "id"):
            return self._by_id.get(identity)
        name = marker.task or (marker.text if marker.text in self._last_named else None)
        return self._latest(name) or (self._last_named.get(name) if name else None)

    def _latest(self, name: str | None) -> Task | None:
        under_way = self._by_name.get(name, [])
        while under_way and under_way[-1] in self._ended:
            under_way.pop()
        return under_way[-1] if under_way else None
