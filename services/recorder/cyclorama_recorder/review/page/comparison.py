"""The trials side by side."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple
from xml.etree.ElementTree import Element

from cyclorama_proto.recording import DONE
from cyclorama_recorder.review.page.charts import columns
from cyclorama_recorder.review.page.markup import (
    DASH,
    MINUTES_FROM_S,
    Content,
    counted,
    duration,
    row,
    signed,
    table,
    tag,
)
from cyclorama_recorder.review.trend import trend_of
from cyclorama_recorder.review.trial import Trial

_MOST_COLUMNS, _MOST_TABLES, _MOST_TYPES = 8, 5, 3
NOT_COMPLETED = "\N{DAGGER}"


class Measure(NamedTuple):
    title: str
    unit: str
    decimals: int
    values: list[float | None]
    """For each trial."""

    @property
    def heading(self) -> Content:
        return [self.title, tag("small", self.unit) if self.unit else None]

    def written(self, value: float | None) -> str:
        return DASH if value is None else f"{value:,.{self.decimals}f}"


def outcome_badge(outcome: str | None) -> Element:
    kind = "none" if outcome is None else "done" if outcome == DONE else "undone"
    return tag(f"span.outcome.{kind}", {None: "No tasks", DONE: "Completed"}.get(outcome, outcome))


def figures_of(trials: Sequence[Trial]) -> list[Measure]:
    """The first three are the chief ones. Somebody who goes by the stick is judged by that distance."""

    def measure(title: str, unit: str, decimals: int, value: Callable[[Trial], float]) -> Measure:
        return Measure(title, unit, decimals, [value(trial) for trial in trials])

    def moved(title: str, unit: str, decimals: int, value: Callable[[Trial], float]) -> Measure:
        return Measure(
            title, unit, decimals, [value(each) if each.person.counted.any() else None for each in trials]
        )

    timed = "Time on task" if any(trial.log.tasks for trial in trials) else "Time"
    walked = moved("Walked", "m", 1, lambda trial: trial.person.walked)
    others = [
        moved("By stick or vehicle", "m", 1, lambda trial: trial.person.flown),
        moved("Teleports", "", 0, lambda trial: trial.person.teleports),
    ]
    ways = [walked, *(each for each in others if any(each.values))]
    ways.sort(key=lambda each: -sum(filter(None, each.values)) if each.unit else 0)
    errors = measure("Errors", "", 0, lambda trial: len(trial.log.errors))
    unit, length = ("s", 1) if max(trial.seconds for trial in trials) < MINUTES_FROM_S else ("min", 60)
    return [measure(timed, unit, 1, lambda trial: trial.seconds / length), errors, *ways]


def comparison(trials: Sequence[Trial], maps: Sequence[Element]) -> Element:
    figures = figures_of(trials)
    cards = [
        tag("figure", drawn, tag("figcaption", _linked(number, trial), _in_brief(figures[:3], number - 1)))
        for number, (trial, drawn) in enumerate(zip(trials, maps, strict=True), 1)
    ]
    whole = [figures[0], figures[1], *_error_types(trials), *figures[2:]]
    left_out = [trial.person.left_out_seconds for trial in trials]
    more = {"Left out": [duration(each) for each in left_out]} if any(left_out) else {}
    outcomes: dict[str, Sequence[Content]] = {
        "Outcome": [outcome_badge(each.outcome) for each in trials],
        **more,
    }
    is_marked = not all(trial.is_complete for trial in trials)
    return tag(
        "section",
        tag("h2", "Across the trials"),
        tag("div.cards", (_card(each, trials) for each in figures[:3])),
        tag(
            "div.block",
            tag("h3", "Paths, at one scale"),
            tag(f"div.multiples.of-{min(5, len(cards))}", cards),
        ),
        tag("div.block", tag("h3", "Figures"), _table(trials, whole, "figures", outcomes)),
        tag("p.aside", f"{NOT_COMPLETED} Not completed, and so left out of changes and trends.")
        if is_marked
        else None,
        _tables("Time for each completed task", trials, _task_times(trials), "by-task"),
        _tables("Time in each region", trials, _region_times(trials), "by-region"),
    )


def _in_brief(figures: list[Measure], place: int) -> Element:
    time, _, way = (f"{each.written(each.values[place])} {each.unit}" for each in figures)
    words = [time, counted(int(figures[1].values[place] or 0), "error"), way]
    return tag("span", " \N{MIDDLE DOT} ".join(words))


def _linked(number: int, trial: Trial) -> Element:
    name = trial.name + f" {NOT_COMPLETED}" * (not trial.is_complete)
    return tag("a", tag("b.number", str(number)), name, href=f"#trial-{number}")


def _completed(measure: Measure, trials: Sequence[Trial]) -> list[float | None]:
    return [value if trial.is_complete else None for value, trial in zip(measure.values, trials, strict=True)]


def _card(measure: Measure, trials: Sequence[Trial]) -> Element:
    summary: Content = tag("p.aside", "A trend needs two completed trials.")
    if trend := trend_of(_completed(measure, trials)):
        ends = " \N{RIGHTWARDS ARROW} ".join(map(measure.written, (trend.first, trend.last)))
        change = f"{ends} {measure.unit}"
        summary = tag(
            "p.change",
            change,
            None if trend.share is None else tag("span", f"{signed(100 * trend.share, 0)}%"),
        )
    chart = columns(measure.title, measure.values, [each.is_complete for each in trials], measure.decimals)
    return tag("div.card", tag("h3", measure.title), summary, chart)


def _error_types(trials: Sequence[Trial]) -> list[Measure]:
    counts = [Counter(error.type for error in trial.log.errors if error.type) for trial in trials]
    commonest = sum(counts, Counter[str]()).most_common(_MOST_TYPES)
    return [Measure(name, "of the errors", 0, [each[name] for each in counts]) for name, _ in commonest]


def _task_times(trials: Sequence[Trial]) -> list[Measure]:
    """If a task was done several times in a trial, the mean."""
    times: dict[str, dict[int, list[float]]] = {}
    for place, trial in enumerate(trials):
        for task in filter(lambda task: task.is_done, trial.log.tasks):
            times.setdefault(task.name, {}).setdefault(place, []).append(task.seconds)

    def mean(known: dict[int, list[float]], place: int) -> float | None:
        return sum(known[place]) / len(known[place]) if place in known else None

    return [
        Measure(name, "s", 1, list(map(partial(mean, known), range(len(trials)))))
        for name, known in times.items()
    ]


def _region_times(trials: Sequence[Trial]) -> list[Measure]:
    dwells = [trial.person.dwell if trial.person.counted.any() else {} for trial in trials]
    names = dict.fromkeys(name for each in dwells for name in each)
    return [
        Measure(name, "s", 1, [each[name].seconds if name in each else None for each in dwells])
        for name in names
    ]


def _tables(title: str, trials: Sequence[Trial], measures: list[Measure], kind: str) -> Iterator[Element]:
    shown = measures[: _MOST_COLUMNS * _MOST_TABLES]
    darkest = max((value or 0 for each in shown for value in each.values), default=0) * (kind == "by-region")
    for first in range(0, len(shown), _MOST_COLUMNS):
        part = _table(trials, shown[first : first + _MOST_COLUMNS], kind, {}, darkest)
        yield tag("div.block", tag("h3", title + ", continued" * bool(first)), part)
    if len(shown) < len(measures):
        yield tag("p.aside", f"{len(measures) - len(shown):,} more are not shown.")


def _table(
    trials: Sequence[Trial],
    measures: list[Measure],
    kind: str,
    words: dict[str, Sequence[Content]],
    darkest: float = 0,
) -> Element:
    def cell(measure: Measure, place: int) -> Element:
        value = measure.values[place]
        tint = f"background:rgb(86 180 233/{0.6 * value / darkest:.2f})" if value and darkest else None
        return tag("td", measure.written(value), style=tint)

    rows = [
        row(
            _linked(place + 1, trial),
            *(cell(each, place) for each in measures),
            *(each[place] for each in words.values()),
        )
        for place, trial in enumerate(trials)
    ]
    trends, blanks = (
        [(trend_of(_completed(each, trials)), each.decimals) for each in measures],
        [""] * len(words),
    )
    changes = [signed(each.last - each.first, decimals) if each else DASH for each, decimals in trends]
    slopes = [signed(each.slope, 1) if each else DASH for each, _ in trends]
    foot = [row("Change, first to last", *changes, *blanks), row("Trend, per trial", *slopes, *blanks)]
    return table(["Trial", *(each.heading for each in measures), *words], rows, foot, kind)
