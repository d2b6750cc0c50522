"""One trial in full."""

from collections.abc import Iterator, Sized
from xml.etree.ElementTree import Element

from cyclorama_recorder.review.movement import Movement
from cyclorama_recorder.review.page.caveats import caveats_of
from cyclorama_recorder.review.page.charts import rose
from cyclorama_recorder.review.page.comparison import figures_of, outcome_badge
from cyclorama_recorder.review.page.floor_map import SHADES
from cyclorama_recorder.review.page.markup import (
    DASH,
    Content,
    clock,
    diamond,
    duration,
    picture,
    quoted,
    row,
    table,
    tag,
)
from cyclorama_recorder.review.page.timeline import Timeline
from cyclorama_recorder.review.plan import Plan
from cyclorama_recorder.review.tasks import UNFINISHED, Log, Task
from cyclorama_recorder.review.trial import Trial

_MOST_ROWS = 500
_AT_LEAST = "\N{GREATER-THAN OR EQUAL TO} "


def detail(
    number: int | None, trial: Trial, plan: Plan, drawn: Element, longest_s: float, glance_s: float
) -> Element:
    """A trial that is alone has no number."""
    person, is_seen = trial.person, trial.person.counted.any()
    facts = [
        f"{trial.date:%d %B %Y, %H:%M}".lstrip("0"),
        person.track.name,
        f"head moved by {person.track.source}",
    ]
    figures = [
        tag("div", tag("dt", each.title), tag("dd", f"{each.written(each.values[0])} {each.unit}"))
        for each in figures_of([trial])
    ]
    if person.left_out:
        figures.append(tag("div.doubt", tag("dt", "Left out"), tag("dd", duration(person.left_out_seconds))))
    facing = tag("p.aside", "Time spent facing each way on the map.")
    return tag(
        "section.trial",
        tag(
            "header",
            tag("h2", tag("b.number", str(number)) if number else None, trial.name),
            tag("span.simulated", "Simulated") if trial.is_simulated else None,
            outcome_badge(trial.outcome),
        ),
        tag("p.facts", " \N{MIDDLE DOT} ".join(facts)),
        tag(
            "div.overview",
            tag("figure", drawn, _legend(trial, glance_s)),
            tag(
                "div",
                tag("dl.figures", figures),
                [tag("h3", "Time in each region"), _dwell(person)] if person.dwell and is_seen else None,
                [tag("h3", "Head direction"), tag("div.beside", rose(person.facing), facing)]
                if is_seen
                else None,
            ),
        ),
        Timeline(trial, longest_s).draw(),
        tag("div.pair", _tasks(trial.log, person), _markers(trial.log)),
        (_other(each, log) for each, log in zip(trial.others, trial.others_logs, strict=True)),
        tag(
            "div.block.caveats",
            tag("h3", "Left out, and other cautions"),
            tag("ul", (tag("li", each) for each in caveats_of(trial, plan))),
        ),
        id=f"trial-{number or 1}",
    )


def _legend(trial: Trial, glance_s: float) -> Element:
    shades = [tag(f"path.route.shade-{each}", d=f"M{2 + 5 * each} 8h5") for each in range(SHADES)]
    keys: list[tuple[object, Content, str]] = [
        (True, shades, "Path, from light to dark"),
        (True, tag("circle.start", cx=22, cy=8, r=5), "Start"),
        (True, tag("rect.finish", x=18, y=3.5, width=9, height=9), "End"),
        (True, tag("g.glances", tag("path", d="M2 8L28 3V13z")), f"Head direction, every {glance_s:g} s"),
        (trial.log.errors, diamond(21, 8, 7), "Error"),
        (trial.person.teleports, tag("path.teleport", d="M2 8H28"), "Teleport"),
        (trial.others, tag("path.other", d="M2 8H28"), "Others"),
        (trial.regions, tag("rect.region", x=10, y=2, width=18, height=12), "Region"),
    ]
    shown = (tag("span", picture("key", 30, 16, "", sign), text) for applies, sign, text in keys if applies)
    return tag("figcaption.legend", shown)


def _dwell(person: Movement) -> Element:
    longest = max(each.seconds for each in person.dwell.values()) or 1
    rows = [
        row(
            name,
            tag("td.bar", tag("i", style=f"width:{100 * each.seconds / longest:.1f}%")),
            duration(each.seconds),
            str(each.visits),
        )
        for name, each in person.dwell.items()
    ]
    return table(["Region", "", "Time", "Visits"], rows, kind="dwell")


def _more(everything: Sized) -> Element | None:
    rest = len(everything) - _MOST_ROWS
    return tag("p.aside", f"{rest:,} more are not listed; a CSV export has them all.") if rest > 0 else None


def _walked(person: Movement, task: Task) -> str:
    sign = "" if person.is_known_between(task.begin, task.end) else _AT_LEAST
    return f"{sign}{person.walked_between(task.begin, task.end):.1f} m"


def _tasks(log: Log, person: Movement) -> Element | None:
    rows = [
        row(
            tag(f"span.level-{min(3, len(task.lineage))}", task.name),
            clock(task.begin),
            _AT_LEAST * (task.outcome == UNFINISHED) + duration(task.seconds),
            str(task.errors),
            _walked(person, task) if person.counted.any() else DASH,
            outcome_badge(task.outcome),
        )
        for task in log.tasks[:_MOST_ROWS]
    ]
    listed = table(["Task", "From", "Time", "Errors", "Walked", "Outcome"], rows, kind="tasks")
    return tag("div", tag("h3", "Tasks"), listed, _more(log.tasks)) if rows else None


def _markers(log: Log) -> Element | None:
    events = [
        (each, tag("b.error-sign", str(number))) for number, each in enumerate(log.errors[:_MOST_ROWS], 1)
    ]
    events += [(each, tag("b.note-sign", title="Note")) for each in log.notes[:_MOST_ROWS]]

    def rows() -> Iterator[Element]:
        for event, sign in sorted(events, key=lambda each: each[0].seconds)[:_MOST_ROWS]:
            about = ", ".join(
                filter(None, [event.type, f"in {quoted(event.task.name)}" if event.task else None])
            )
            yield row(sign, clock(event.seconds, 1), tag("td.words", event.text, " ", tag("small", about)))

    listed = table(["", "At", "What happened"], rows(), kind="markers")
    return (
        tag("div", tag("h3", "Errors and notes"), listed, _more(log.errors + log.notes)) if events else None
    )


def _other(person: Movement, log: Log) -> Element:
    track = person.track
    words = [f"walked {person.walked:.1f} m"] if person.counted.any() else []
    words += [f"{person.flown:.1f} m by stick or vehicle"] if person.flown else []
    words += [
        f"{duration(each.seconds)} in {quoted(name)}" for name, each in person.dwell.items() if each.visits
    ]
    words += [f"{duration(person.left_out_seconds)} left out"] if person.left_out else []
    title = f"Also there: {track.name}{' (simulated)' * track.simulated}"
    summary = tag("p.aside", f"Head moved by {track.source}; {'; '.join(words)}.")
    return tag("div.block", tag("h3", title), summary, tag("div.pair", _tasks(log, person), _markers(log)))
