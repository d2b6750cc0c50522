"""One lab under `--study`, worked as its experimenter and its subjects would."""

import csv
import hashlib
import zipfile
from contextlib import contextmanager

import psutil
import pytest
from playwright.sync_api import expect

from cyclorama_cli.describe_recording import describe_recording
from cyclorama_core.recording.reading import Recording
from tests.support.browser import checked_page, chromium, visit
from tests.support.lab import NULL_DRIVER, running_lab, wait_for

SITE = """
name = "booth"
frame_rate = 20
[screens.window]
mounted_on = "head"
lower_left = [-0.8, -0.45, -0.9]
lower_right = [0.8, -0.45, -0.9]
upper_left = [-0.8, 0.45, -0.9]
resolution = [160, 90]
[devices.desktop]
driver = "desktop"
[participants.main]
head = "desktop.head"
wand = "desktop.wand"
"""
WORLD = """
from cyclorama import World
from cyclorama.questions import Likert
from helper import START

world = World("reach")
visitor = world.participant()
visitor.place(START)
ball = world.add("ball", shape="sphere", size=0.1, position=(0, 0.2, 0))
world.add_processor("ahead", "prediction", {"pose": "desktop.wand"})
study = world.study(conditions="sides.csv", order="given", seed=7, groups=["young", "old"])
runs = []

@study.on_run
async def run_subject(run):
    runs.append(run.subject)
    await run.log(ball=ball.position[0], room=visitor.room.position[0], runs=len(runs))
    ball.position = (5, 0.2, 0)
    visitor.place((9, 0, 0))
    for condition in run.conditions:
        async with run.trial(condition=condition) as trial:
            if condition["side"] == "left":
                trial.flag("sneezed")
            else:
                await trial.ask(Likert("ease", "How easy was that?", ["Hard", "Easy"]))

world.run()
"""
FILES = {"helper.py": "START = (2, 0, 0)\n", "sides.csv": "side\nleft\nright\n"}


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    for name, text in FILES.items():
        (folder / name).write_text(text)
    with running_lab(folder, SITE, WORLD, NULL_DRIVER, arguments=["--study"]) as lab:
        lab.http.timeout = 180
        wait_for(lambda: lab.http.get("/study").json().get("design"))
        wait_for(lambda: lab.http.get("/recorder").is_success)
        yield lab


def attributes(lab, name):
    response = lab.http.get(f"/entities/{name}")
    return response.json() if response.is_success else {}


def until_asked(lab):
    wait_for(lambda: attributes(lab, "question.next"), what=lambda: f"{lab.get('/study')}\n{lab.log}")


def click_until(lab, name, has_worked):
    """With the cursor where the window shows it. A click before the button is there is repeated."""

    def click():
        if not has_worked() and (button := attributes(lab, name)):
            x, y, z = button["position"]
            cursor = [0.5 + x / (1 - z) * 0.9 / 1.6, 0.5 + y / (1 - z)]
            for held in ([], ["mouse-left"], []):
                lab.post("/devices/desktop/input", held=held, cursor=cursor)
                lab.wait_frames(2)
        return has_worked()

    wait_for(click)


def answer(lab, code, point):
    until_asked(lab)
    click_until(lab, f"question.{point}", lambda: attributes(lab, f"question.{point}")["color"] == "#f2b134")
    click_until(lab, "question.next", lambda: not attributes(lab, "question"))
    wait_for(lambda: lab.get(f"/study/subjects/{code}")["state"] == "finished")


@contextmanager
def saved(file, text):
    before = file.read_text()
    file.write_text(text)
    try:
        yield
    finally:
        file.write_text(before)


def test_nothing_is_left_to_adapt_and_the_worlds_own_scene_is_not_touched(lab):
    site = lab.get("/site")
    assert (site["participants"]["main"]["prediction"], site["screens"]["window"]["quality"]) == (
        0.05,
        "medium",
    )
    assert lab.get("/processors/ahead")["settings"] == {"horizon": 0.05}
    assert [each.name.endswith("~study") for each in (lab.data / "worlds").iterdir()] == [True]
    assert not (lab.data / "settings.json").exists()


def test_edits_are_refused_and_safety_is_not(lab):
    for method, path, body in [
        ("PATCH", "/entities/ball", {"color": "red"}),
        ("PATCH", "/settings", {"frame_rate": 30}),
        ("PUT", "/world", {"name": "empty"}),
        ("POST", "/devices/desktop/disable", {}),
        ("PUT", "/replay", {"recording": "any", "room": True}),
    ]:
        response = lab.http.request(method, path, json=body)
        assert (response.status_code, "without --study" in response.text) == (423, True), path
    assert [lab.patch("/show", blackout=is_on)["blackout"] for is_on in (True, False)] == [True, False]


def test_a_saved_module_is_not_loaded_and_keeps_the_next_subject_out(lab):
    before = lab.status()["services"]["world"]["script"]["pid"]
    with saved(lab.folder / "helper.py", "START = (3, 0, 0)\n"):
        response = lab.http.post("/study/subjects", json={"subject": "X1"})
        assert (response.status_code, "helper.py has changed" in response.text) == (409, True)
        lab.wait_frames(10)
    assert psutil.pid_exists(before)
    assert "X1" not in [each["subject"] for each in lab.get("/study")["subjects"]]


def test_the_console_runs_subjects_who_each_meet_the_same_world(lab, tmp_path):
    with chromium() as browser, checked_page(browser) as page:
        visit(page, lab, "study")
        expect(page.get_by_role("link", name="Study: edits locked")).to_be_visible()
        expect(page.get_by_label("Subject's code")).to_have_value("S01")
        page.get_by_label("Group").select_option("old")
        page.get_by_label("Eye separation").fill("58.5")
        page.get_by_role("button", name="Start").click()
        until_asked(lab)
        expect(page.get_by_text("1 of 2 trials done")).to_be_visible()
        assert attributes(lab, "main.room")["eye_separation"] == 0.0585
        assert lab.http.post("/recorder/stop").status_code == 423
        page.get_by_role("link", name="S01").click()
        expect(page.get_by_role("region", name="Trials of S01")).to_contain_text("Sneezed")
        page.get_by_role("button", name="Stop the run").click()
        page.get_by_role("dialog").get_by_role("button", name="Stop").click()
        wait_for(lambda: attributes(lab, "main.room").get("eye_separation") is None)
        page.get_by_role("button", name="Resume S01").click()
        wait_for(lambda: lab.get("/study/subjects/S01")["sittings"] == 2)
        until_asked(lab)
        assert attributes(lab, "main.room")["eye_separation"] == 0.0585
        answer(lab, "S01", 2)

        expect(page.get_by_label("Subject's code")).to_have_value("S02")
        expect(page.get_by_label("Eye separation")).to_have_value("")
        page.get_by_role("button", name="Start").click()
        until_asked(lab)
        assert attributes(lab, "main.room").get("eye_separation") is None
        answer(lab, "S02", 7)
        rows = [lab.get(f"/study/subjects/{code}")["row"] for code in ("S01", "S02")]
        assert [(row["ball"], row["room"], row["runs"]) for row in rows] == [(0, 2, 1)] * 2

        page.get_by_label("Subject's code").fill("S01")
        page.get_by_role("button", name="Start").click()
        expect(page.get_by_role("region", name="Start a subject").get_by_role("alert")).to_contain_text("S01")
        with page.expect_download() as download:
            page.get_by_role("button", name="Download trials").click()
        download.value.save_as(tmp_path / "trials.csv")
        trials = list(csv.DictReader((tmp_path / "trials.csv").read_text("utf-8-sig").splitlines()))
        assert [row["ease"] for row in trials] == ["", "2", "", "7"]
        assert {row["pilot"].lower() for row in trials} == {"false"}
        wait_for(lambda: lab.get("/recorder")["recording"] is None)
        page.get_by_role("button", name="Export all").click()
        with page.expect_download() as download:
            page.get_by_role("button", name="reach.zip").click()
        with zipfile.ZipFile(download.value.path()) as archive:
            samples = csv.DictReader(archive.read("samples.csv").decode("utf-8-sig").splitlines())
        assert {("S01", "2"), ("S02", "2")} <= {(row["subject"], row["trial"]) for row in samples}

        page.get_by_role("button", name="Delete S01").click()
        page.get_by_label("Type S01 to confirm").fill("S01")
        page.get_by_role("dialog").get_by_role("button", name="Delete").click()
        expect(page.get_by_text("not to be used again: S01")).to_be_visible()
        visit(page, lab, "settings")
        expect(page.get_by_text("so changes are refused")).to_be_visible()

    file = lab.data / "recordings" / f"{trials[-1]['recording']}.mcap"
    wait_for(lambda: lab.get("/recorder")["recording"] is None)
    made = Recording(file).about.provenance
    digests = {
        name: hashlib.sha256((lab.folder / name).read_bytes()).hexdigest() for name in [*FILES, "world.py"]
    }
    assert (made.origin.files, made.origin.seed, made.study) == (digests, 7, True)
    assert made.origin.hash == trials[-1]["script_hash"] and {"cyclorama", "numpy"} <= made.versions.keys()
    said = "\n".join(describe_recording(file))
    assert made.origin.hash in said and "seed: 7" in said and "prediction 0.05" in said
