"""The whole page."""

from collections.abc import Sequence
from importlib.metadata import version
from importlib.resources import files
from xml.etree.ElementTree import Element, tostring

from cyclorama_recorder.review.extent import Extent
from cyclorama_recorder.review.page.caveats import METHODS
from cyclorama_recorder.review.page.comparison import comparison
from cyclorama_recorder.review.page.detail import detail
from cyclorama_recorder.review.page.floor_map import Atlas, glance_interval
from cyclorama_recorder.review.page.markup import DASH, counted, tag
from cyclorama_recorder.review.plan import Plan
from cyclorama_recorder.review.trial import Trial

_NOTHING_FROM_OUTSIDE = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"


def write_page(title: str, trials: Sequence[Trial], plans: Sequence[Plan], extent: Extent) -> str:
    glance_s, longest_s, is_alone = (
        glance_interval(trials),
        max(each.length for each in trials),
        len(trials) == 1,
    )
    atlas, pairs = Atlas(extent, glance_s), list(zip(trials, plans, strict=True))
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("meta", http_equiv="Content-Security-Policy", content=_NOTHING_FROM_OUTSIDE),
        tag("title", title + " (simulated)" * any(each.is_simulated for each in trials)),
        tag("link", rel="icon", href="data:,"),
        tag("style", (files(__package__) / "report.css").read_text("utf-8")),
    )
    details = [
        detail(None if is_alone else number, trial, plan, atlas.draw(trial, plan), longest_s, glance_s)
        for number, (trial, plan) in enumerate(pairs, 1)
    ]
    if is_alone:
        sections = [*details, _methods()]
    else:
        sections = [
            comparison(trials, [atlas.draw(*pair, is_small=True) for pair in pairs]),
            _methods(),
            *details,
        ]
    main = tag("main", _heading(title, trials), sections)
    page = tag("html", head, tag("body", main, atlas.definitions()), lang="en")
    return f"<!doctype html>\n{tostring(page, 'unicode', method='html')}\n"


def _heading(title: str, trials: Sequence[Trial]) -> Element:
    days = list(dict.fromkeys(f"{trial.date:%d %B %Y}".lstrip("0") for trial in trials))
    people = dict.fromkeys(trial.person.track.name for trial in trials)
    worlds = dict.fromkeys(trial.world for trial in trials)
    facts = {
        "Person": ", ".join(people),
        "World": ", ".join(worlds),
        "Site": ", ".join(dict.fromkeys(trial.site for trial in trials)),
        "Recorded": days[0] + f" {DASH} {days[-1]}" * (len(days) > 1),
        "Trials": str(len(trials)),
    }
    notices = []
    if simulated := sum(trial.is_simulated for trial in trials):
        share = (
            "this report" if simulated == len(trials) else f"{counted(simulated, 'trial')} of {len(trials)}"
        )
        words = (
            f" The subject of {share} is a computer program, not a person. These are not results of a study."
        )
        notices.append(tag("p.notice", tag("b", "Simulated."), words))
    if len(people) > 1 or len(worlds) > 1:
        notices.append(
            tag("p.notice", "These trials are of different people or worlds, so a trend may mean nothing.")
        )
    return tag("header.title", tag("h1", title), _terms("dl.about", facts), notices)


def _methods() -> Element:
    maker = tag("p.aside", f"Made by Cyclorama {version('cyclorama')}, from the recordings alone.")
    return tag("section.methods", tag("h2", "Methods"), _terms("dl", METHODS), maker)


def _terms(kind: str, texts: dict[str, str]) -> Element:
    return tag(kind, (tag("div", tag("dt", name), tag("dd", text)) for name, text in texts.items()))
