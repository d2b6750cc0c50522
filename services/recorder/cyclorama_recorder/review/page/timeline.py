"""A trial's tasks, markers and regions along its time."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

import numpy as np

from cyclorama_recorder.review.page.markup import (
    Content,
    clock,
    diamond,
    duration,
    picture,
    round_number,
    shortened,
    tag,
)
from cyclorama_recorder.review.spans import Span, merged
from cyclorama_recorder.review.tasks import Event, Task
from cyclorama_recorder.review.trial import Trial

_WIDTH, _LEFT, _RIGHT, _TOP, _LANE = 960, 170, 944, 20, 19
_MOST_LANES, _MOST_BARS = 14, 400
_TICKS_S = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600)


class Timeline:
    """`seconds` is what its whole width stands for, which is the same for all trials."""

    def __init__(self, trial: Trial, seconds: float) -> None:
        self._trial, self._seconds = trial, max(seconds, 1)
        self._pixel_s, self._y = self._seconds / (_RIGHT - _LEFT), _TOP + 4.0

    def draw(self) -> Element | None:
        """None if there is nothing to show."""
        lanes = list(self._lanes())
        bottom, trial = self._y + 2, self._trial
        if not lanes:
            return None
        left_out = merged((span for spans in trial.person.left_out.values() for span in spans), self._pixel_s)
        shading = [self._bar("left-out", span, _TOP, bottom - _TOP) for span in left_out]
        layers = (
            self._bar("recorded", Span(0, trial.length), _TOP, bottom - _TOP),
            self._axis(bottom),
            shading,
            lanes,
        )
        drawn = picture("timeline", _WIDTH, bottom + 2, f"Timeline of {trial.name}", layers)
        return tag(
            "div.block",
            tag("h3", "Timeline", tag("small", " (shaded where left out)") if shading else None),
            drawn,
        )

    def _x(self, seconds: float) -> float:
        return _LEFT + min(seconds, self._seconds) / self._pixel_s

    def _axis(self, bottom: float) -> Iterator[Element]:
        least = self._seconds / 10
        step = next((each for each in _TICKS_S if each >= least), 3600 * round_number(least / 3600))
        for seconds in np.arange(0, self._seconds, step).tolist():
            yield tag("path.grid", d=f"M{self._x(seconds):.1f} {_TOP - 4}V{bottom}")
            yield tag("text.tick", clock(seconds), x=self._x(seconds), y=_TOP - 8)

    def _lanes(self) -> Iterator[Content]:
        log, by_name = self._trial.log, dict[str, list[Task]]()
        for task in log.tasks:
            by_name.setdefault(task.name, []).append(task)
        for name, tasks in list(by_name.items())[:_MOST_LANES]:
            yield self._lane(
                "step" if tasks[0].within else "whole", name, map(self._task, tasks[:_MOST_BARS])
            )
        if log.errors:
            yield self._lane("whole", "Errors", self._errors())
        if log.notes:
            yield self._lane("whole", "Notes", (self._note(each) for _, each in self._spaced(log.notes, 2)))
        self._y += 6 * (self._y > _TOP + 4)
        dwell = self._trial.person.dwell
        longest = sorted(dwell, key=lambda name: -dwell[name].seconds)[:_MOST_LANES]
        for name in (name for name in dwell if name in longest):
            stays = merged(dwell[name].stays, self._pixel_s)
            yield self._lane("place", name, (self._bar("stay", span, self._y + 3, 9) for span in stays), 15)

    def _lane(self, kind: str, name: str, content: Content, height: int = _LANE) -> Element:
        label = tag(
            f"text.lane.{kind}", shortened(name, 24), x=12 * (kind == "step"), y=self._y + height / 2 + 4
        )
        lane = tag("g", label, content)
        self._y += height
        return lane

    def _bar(self, kind: str, span: Span, y: float, height: float, *content: Content) -> Element:
        start, end = map(self._x, span)
        return tag(f"rect.{kind}", content, x=start, y=y, width=max(1.5, end - start), height=height)

    def _task(self, task: Task) -> Element:
        kind = "task.undone" if not task.is_done else "task.step" if task.within else "task"
        about = tag("title", f"{task.name}: {task.outcome}, {duration(task.seconds)}")
        return self._bar(kind, Span(task.begin, task.end), self._y + 3, _LANE - 6, about)

    def _spaced(self, events: list[Event], pixels: float) -> Iterator[tuple[int, Event]]:
        """With their numbers. Those that would be hidden behind the one before are left out."""
        last = -np.inf
        for number, event in enumerate(events, 1):
            if self._x(event.seconds) - last >= pixels:
                last = self._x(event.seconds)
                yield number, event

    def _errors(self) -> Iterator[Element]:
        """Those that are too close for their numbers are drawn small."""
        errors = list(self._spaced(self._trial.log.errors, 2))
        places = np.array([self._x(error.seconds) for _, error in errors])
        gaps = np.diff(places, prepend=-np.inf, append=np.inf)
        for (number, error), x, room in zip(errors, places, np.minimum(gaps[:-1], gaps[1:]), strict=True):
            reach, shown = (10, number) if room >= 16 else (5, None)
            yield diamond(x, self._y + _LANE / 2, reach, f"{number}. {error.text}", shown)

    def _note(self, note: Event) -> Element:
        return tag(
            "circle.note", tag("title", note.text), cx=self._x(note.seconds), cy=self._y + _LANE / 2, r=4
        )
