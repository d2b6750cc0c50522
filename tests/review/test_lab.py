"""Trials in a real lab, from the operator's button to the report."""

import re
from importlib.resources import files

import pytest

from tests.review.reading import tables_in
from tests.support.lab import running_lab, wait_for

SITE = """
name = "test"
frame_rate = 20
[devices.gear]
driver = "scripted"
[participants.main]
head = "gear.head"
wand = "gear.wand"
[audio]
block = 512
"""
SCRIPT = """
from cyclorama import World

world = World()

@world.on_start
async def trial():
    async with world.recording("{}", required=True):
        with world.task("Wait"):
            await world.next_cue("enough")

world.run()
"""
PACE = 10


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """It runs a copy of the kitchen, which the last test overwrites."""
    kitchen = (files("cyclorama_examples") / "worlds" / "kitchen.py").read_text()
    with running_lab(tmp_path_factory.mktemp("lab"), SITE, kitchen) as running:
        yield running


def report(lab, names):
    job = lab.post("/exports", kind="report", recordings=names)
    wait_for(lambda: lab.get(f"/exports/{job['id']}")["state"] in ("done", "failed"), 300)
    assert lab.get(f"/exports/{job['id']}")["fault"] is None
    return lab.http.get(f"/exports/{job['id']}/file").text


def test_five_trials_in_the_kitchen_are_compared(lab):
    lab.put("/time", rate=PACE)
    lab.post("/controls/Breakfast.Simulate five trials")
    wait_for(lambda: "simulated trial 5: the subject" in lab.log, 600, lambda: lab.log)
    names = [each["name"] for each in lab.get("/recordings")]
    page = report(lab, names)
    recordings = [lab.get(f"/recordings/{name}") for name in sorted(names)]
    sent = [float(each) for each in re.findall(r"the subject was sent ([\d.]+) m", lab.log)]

    titles, *rows = tables_in(page)["figures"][0][:6]
    assert [row[0] for row in rows] == [f"{number}simulated trial {number}" for number in range(1, 6)]
    errors = []
    for row, recording, metres in zip(rows, recordings, sent, strict=True):
        figures, markers = dict(zip(titles, row, strict=True)), recording["markers"]
        errors.append(sum(each["kind"] == "error" for each in markers))
        assert figures["Outcome"] == "Completed" and int(figures["Errors"]) == errors[-1]
        lasted = markers[-1]["seconds"] - markers[0]["seconds"]
        assert float(figures["Time on tasks"]) == pytest.approx(lasted, abs=0.06)
        # At this pace, a slow machine's frames cut corners.
        is_whole = float(figures.get("Left out", "0 s").split()[0]) == 0
        is_smooth = is_whole and recording["frames"] > 15 * recording["seconds"]
        assert 0.85 * metres * is_smooth < float(figures["Walkedm"]) < 1.1 * metres
    assert errors[0] > errors[-1] and sent[0] > 1.5 * sent[-1]
    assert "is a computer program, not a person" in page and f"ran at {PACE} times its usual speed" in page
    assert all(f">{label}<" in page for label in ("Fridge", "Pantry", "Counter", "By the fridge"))


def test_a_script_that_is_saved_during_a_trial_ends_that_recording_and_begins_its_own(lab):
    (lab.folder / "world.py").write_text(SCRIPT.format("first"))
    wait_for(lambda: (lab.get("/recorder")["recording"] or {}).get("markers"))
    lab.post("/markers", text="<b>spilt</b>", kind="error")
    (lab.folder / "world.py").write_text(SCRIPT.format("second"))
    running = {"name": "second", "markers": 1}.items()
    wait_for(lambda: running <= (lab.get("/recorder")["recording"] or {}).items())
    lab.post("/cues/enough")
    wait_for(lambda: {"first", "second"} <= {each["name"] for each in lab.get("/recordings")})
    tables = tables_in(report(lab, ["first", "second"]))
    assert [(rows[1][3], rows[1][5]) for rows in tables["tasks"]] == [("1", "unfinished"), ("0", "Completed")]
    assert tables["markers"][0][1][2].startswith("<b>spilt</b>")
