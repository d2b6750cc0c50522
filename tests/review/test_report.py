"""The report's file, and how Chromium shows it."""

import numpy as np
import pytest

from cyclorama import Mesh
from cyclorama_core.models.packed import pack_model
from cyclorama_core.models.primitives import primitive
from cyclorama_proto.values import from_angles
from cyclorama_recorder.exports.kinds import KINDS
from cyclorama_recorder.review.extent import Extent
from cyclorama_recorder.review.plan import draw_plan
from tests.review.acting import acting
from tests.review.reading import tables_in
from tests.support.browser import DESKTOP, TABLET, chromium

NASTY = '</title></svg><script>alert(1)</script><img src="x" onerror=alert(1)> & \u202e\x00'


def report(folder, recordings, **options):
    kind, shares = KINDS["report"], []
    kind.run(recordings, kind.check(recordings, options), path := folder / "report.html", shares.append)
    assert shares == sorted(shares) and shares[0] >= 0 and shares[-1] <= 1
    return path


def errand(path, metres, errors=0, outcome="done", words="Fetch"):
    with acting(path) as actor:
        actor.region(words, 0, 0, 1, 1)
        actor.put("table", (0, 0.4, -2), shape="box", size=(2, 0.8, 1), landmark=words)
        actor.frame()
        actor.mark(words, "begin")
        actor.mark(words)
        for _ in range(errors):
            actor.mark(words, "error", type=words)
        actor.go(2 * metres, head=(metres, 0))
        actor.mark(words, "end", outcome=outcome)
        actor.mark("", "end", f"not {words}")
    return actor.recording


def test_trials_are_compared_in_the_order_of_their_dates_and_one_that_was_given_up_is_no_progress(tmp_path):
    trials = [(6, 3, "done"), (1, 0, "abandoned"), (4, 2, "done"), (3, 0, "done")]
    recordings = [errand(tmp_path / f"{'dcba'[at]}.mcap", *each) for at, each in enumerate(trials)]
    for day, recording in enumerate(recordings, 1):
        recording.about.date = f"2027-01-0{day}T12:00:00+00:00"
    path = report(tmp_path, recordings[::-1])
    figures = tables_in(path.read_text("utf-8"))["figures"][0]
    assert [row[:3] + row[4:] for row in figures[1:]] == [
        ["1d", "12.0", "3", "6.0", "Completed"],
        ["2c †", "2.0", "0", "1.0", "abandoned"],
        ["3b", "8.0", "2", "4.0", "Completed"],
        ["4a", "6.0", "0", "3.0", "Completed"],
        ["Change, first to last", "\u22126.0", "\u22123", "\u22123.0", ""],
        ["Trend, per trial", "\u22122.0", "\u22120.9", "\u22121.0", ""],
    ]
    assert "Simulated" not in path.read_text("utf-8")


def test_what_is_left_out_is_said_and_breaks_the_path(tmp_path):
    with acting(tmp_path / "flawed.mcap") as actor:
        actor.frame()
        for actor.is_tracked in (True, False, True, True, True):
            actor.go(2, head=(1, 0))
    text = report(tmp_path, [actor.recording]).read_text("utf-8")
    assert "Head tracking was lost for 2.0 s in all: 1 time, from 0:02.0." in text
    assert '<path class="route shade-1" d="">' in text and "Across the trials" not in text


@pytest.mark.parametrize("frames", [1, 2, 40])
def test_a_recording_with_next_to_nothing_in_it(tmp_path, frames):
    with acting(tmp_path / "blank.mcap") as actor:
        actor.is_tracked = False
        for _ in range(frames):
            actor.frame()
        actor.mark("lost", "error")
    figures = tables_in(report(tmp_path, [actor.recording] * 2).read_text("utf-8"))["figures"][0]
    assert figures[1][2:5] == ["1", "\u2013", "No tasks"]


def test_the_plan_has_what_stands_in_the_way_and_nothing_else(tmp_path):
    with acting(tmp_path / "room.mcap") as actor:
        cube = primitive("box")
        model = actor.author.asset(pack_model(Mesh(cube.vertices["position"], cube.indices.reshape(-1, 3))))
        actor.put("floor", shape="plane", size=20)
        actor.put("ceiling", (0, 2.5, 0), shape="plane", size=20)
        actor.put("corner", (2, 0, 0), rotation=from_angles(90))
        actor.put("table", (1, 0.4, 0), parent="corner", model=model, size=(2, 0.8, 1))
        actor.put("pillar", (-2, 1.25, 2), shape="cylinder", size=(1, 2.5, 1))
        actor.put("far away", (50, 0.5, 0), shape="box")
        actor.put("hidden", (0, 0.5, 0), shape="box", visible=False)
        actor.put("toy", (0, 0.5, 0), shape="box", grab={"mode": "free"})
        actor.put("unrecorded", (0, 0.5, 0), model="0" * 64)
        actor.go(0.1)
    plan = draw_plan(actor.recording, Extent(-4, -4, 4, 4), 0, 1)
    assert [label.text for label in plan.labels] == ["table", "pillar"] and plan.omitted == 1
    (table,), (pillar,) = plan.pieces[0].loops, plan.pieces[-1].loops
    assert Extent.around(table) == pytest.approx((1.5, -2, 2.5, 0), abs=0.02) and len(table) == 5
    assert np.hypot(*(pillar - (-2, 2)).T) == pytest.approx(0.5, abs=0.02)
    assert [piece.is_tall for piece in plan.pieces] == [False, False, True]


def test_in_a_browser_text_stays_text_nothing_is_fetched_and_it_fits(tmp_path):
    recordings = [errand(tmp_path / f"{'W' * 100} {at}.mcap", 2 + at, 3, NASTY, NASTY) for at in range(3)]
    path, requests = report(tmp_path, recordings, title=NASTY), []
    with chromium() as browser:
        page = browser.new_page()
        page.on("request", lambda request: requests.append(request.url))
        page.goto(path.as_uri())
        assert requests == [path.as_uri()] and page.locator("script, img").count() == 0
        shown = NASTY.replace("\u202e", "\ufffd").replace("\x00", "\ufffd")
        assert page.title() == page.inner_text("h1") == shown
        assert page.locator(".markers .words").first.inner_text().startswith(shown)
        assert len({each.get_attribute("viewBox") for each in page.locator(".map.small").all()}) == 1
        assert page.locator("#trial-1 use").bounding_box()["width"] > 100
        for size in (DESKTOP, TABLET):
            page.set_viewport_size(size)
            assert page.evaluate("document.documentElement.scrollWidth") <= size["width"]
