"""Subjects in a real lab with no screens, as the shell and REST see them."""

import io
import subprocess
import zipfile

import pandas as pd
import psutil
import pytest

from tests.support.lab import running_lab, wait_for
from tests.support.shell import Shell

SITE = """
name = "test"
frame_rate = 15
[devices.gear]
driver = "scripted"
[participants.main]
head = "gear.head"
wand = "gear.wand"
"""
SCRIPT = """
from cyclorama import World

world = World("taps")
study = world.study(conditions={"tone": ["a", "b", "c", "d"]}, seed=3)
gate = world.add("gate", value=0)

@study.on_run
async def run_subject(run):
    await run.log(remark=f"private-{run.subject}")
    for condition in run.conditions:
        async with run.trial(condition=condition) as trial:
            await world.present(lambda: None, timeout=120)
            await world.present(lambda: None, timeout=120)
            while gate.value < trial.number:
                await world.sleep(0.05)
            trial.log(heard=condition.tone, word=f"private-{run.subject}")

world.run()
"""


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    with running_lab(tmp_path_factory.mktemp("subjects"), SITE, SCRIPT) as lab:
        lab.http.timeout = 120
        wait_for(lambda: progress(lab).get("design"))
        yield lab


def progress(lab):
    return lab.http.get("/study").json()


def subject(lab, code):
    return next((each for each in progress(lab).get("subjects", ()) if each["subject"] == code), {})


def hold_in(lab, code, trial, begin):
    lab.patch("/entities/gate", value=trial - 1)
    begin()
    wait_for(lambda: (progress(lab).get("running") or {}).get("trial") == trial, 120, lambda: lab.log)


def finish(lab, code):
    lab.patch("/entities/gate", value=4)
    wait_for(lambda: subject(lab, code).get("state") == "finished", 120, lambda: lab.log)


def shell(lab, *words):
    return Shell(lab.folder, lab.url)("study", *words)


def exported(lab, job):
    wait_for(lambda: lab.get(f"/exports/{job['id']}")["state"] in ("done", "failed"), 300)
    assert lab.get(f"/exports/{job['id']}")["fault"] is None
    return zipfile.ZipFile(io.BytesIO(lab.http.get(f"/exports/{job['id']}/file").content))


def test_a_killed_script_and_a_stop_lose_no_trial_and_keep_the_order(lab):
    planned = [each["values"]["tone"] for each in lab.get("/study/plan?subject=K1")["trials"]]
    hold_in(lab, "K1", 2, lambda: shell(lab, "start", "K1", "--height", "1.7"))
    assert lab.http.post("/study/subjects", json={"subject": "K2"}).status_code == 409
    assert lab.http.delete("/study/subjects/K1").status_code == 409
    psutil.Process(wait_for(lambda: lab.status()["services"]["world"]["script"]["pid"])).kill()
    wait_for(lambda: subject(lab, "K1").get("state") == "interrupted" and progress(lab).get("design"), 120)

    hold_in(lab, "K1", 3, lambda: lab.post("/study/subjects/k1/resume"))
    lab.post("/study/stop")
    wait_for(lambda: subject(lab, "K1").get("state") == "stopped")
    lab.post("/study/subjects/K1/resume")
    finish(lab, "K1")

    refused = lab.http.post("/study/subjects", json={"subject": "k1"})
    assert refused.status_code == 409 and "K1 was used" in refused.text
    assert lab.http.post("/study/subjects", json={"subject": "../K1"}).status_code == 422
    shell(lab, "tables")
    trials, samples, unfinished = (
        pd.read_csv(lab.folder / "taps-tables" / f"{name}.csv")
        for name in ("trials", "samples", "unfinished")
    )
    assert list(trials.tone) == list(trials.heard) == planned
    assert list(trials.attempt) == [1, 2, 2, 1] and list(trials.sitting) == [1, 2, 3, 3]
    assert list(unfinished.trial_outcome) == ["interrupted", "stopped"]
    assert set(samples.subject) == {"K1"} and {"main.head", "main.wand"} <= set(samples.source)


def test_deleting_a_subject_leaves_nothing_of_theirs(lab):
    for code in ("D1", "D2"):
        lab.post("/study/subjects", subject=code)
        finish(lab, code)
    first = lab.post("/exports", kind="csv", recordings=["taps D1"], options={"tables": ["markers"]})
    exported(lab, first)
    lab.patch("/recordings/taps D1", name="renamed")
    whole = lab.post("/study/export", samples="none")
    assert b"private-D1" in exported(lab, whole).read("trials.csv")

    gone = lab.call("DELETE", "/study/subjects/d1")
    assert gone["recordings"] == ["renamed"] and set(gone["exports"]) == {first["id"], whole["id"]}
    assert lab.get("/exports") == [] and "taps D2" in [each["name"] for each in lab.get("/recordings")]
    found = subprocess.run(["grep", "-rls", "private-D1", lab.data, lab.folder / "log"], capture_output=True)
    assert found.stdout == b""
    table = lab.http.get("/study/tables/trials.csv").text
    assert "private-D2" in table and "private-D1" not in table
    assert "has been deleted" in lab.http.post("/study/subjects", json={"subject": "D1"}).text
    assert "deleted: D1" in shell(lab, "status")
