import os
import signal
import time
from functools import reduce

import numpy as np
import pytest

from tests.support.lab import running_lab, wait_for
from tests.support.plugin import swaps, with_plugin
from tests.support.sites import cave
from tests.support.worlds import swarm

SCREENS = ("front", "left", "right", "floor")


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """Four screens on real GL, with 10,000 entities that all move."""
    folder = tmp_path_factory.mktemp("locked")
    site = cave(5000, SCREENS, (64, 64), every_screen='renderer = "logging"').replace(
        "dtrack", "dtrack-simulated"
    )
    with running_lab(folder, site, swarm(10_000, "plane"), with_plugin(folder)) as running:
        yield running


def screen(lab, name):
    return lab.status()["screens"][name]


def assert_locked(lab, frames=40):
    """The next frames show the same number, revision and poses everywhere, and no screen swaps early."""
    lab.wait_until_healthy()
    first = lab.frame() + 1
    while lab.frame() < first + frames:
        lab.put("/entities/counter", position=[lab.frame(), 0, 0])
    logs = [swaps(lab.folder, name) for name in SCREENS]
    common = reduce(np.intersect1d, [log["frame"] for log in logs])
    common = common[common >= first]
    assert len(common) >= frames - 5
    shown = np.stack([log[np.isin(log["frame"], common)] for log in logs])
    for column in ("frame", "revision", "poses"):
        assert (shown[column] == shown[0][column]).all(), column
    assert len(set(shown[0]["poses"])) > frames / 2 and len(set(shown[0]["revision"])) > 2
    assert (shown["swapped"].min(axis=0) >= shown["finished"].max(axis=0)).all()


def waits_in_frames(lab, since):
    """The time from each of the local screen's swaps to the next, in usual frames."""
    log = swaps(lab.folder, "front")
    usual = np.median(np.diff(log["swapped"][log["frame"] <= since][-40:]))
    return np.diff(log["swapped"][log["frame"] >= since]) / usual


def test_walls_present_the_same_frame(lab):
    assert_locked(lab)
    assert len({each["frame"] for each in lab.status()["screens"].values()}) == 1


def test_a_killed_wall_holds_the_others_up_once_and_rejoins(lab):
    assert_locked(lab)
    before, since = screen(lab, "left"), lab.frame()
    os.kill(before["pid"], signal.SIGKILL)
    wait_for(lambda: any("screen left" in fault for fault in lab.status()["faults"]))
    assert not lab.is_healthy()
    lab.wait_frames(20)
    assert screen(lab, "left")["drops"] == before["drops"] + 1
    assert waits_in_frames(lab, since)[:20].max() < 12
    assert_locked(lab)
    assert screen(lab, "left")["pid"] != before["pid"]


def test_a_wall_frozen_for_30_seconds_holds_the_others_up_once_and_rejoins(lab):
    assert_locked(lab)
    before, since, thaw_at = screen(lab, "right"), lab.frame(), time.monotonic() + 30
    os.kill(before["pid"], signal.SIGSTOP)
    try:
        wait_for(lambda: screen(lab, "right")["state"] == "dropped")
        wait_for(lambda: time.monotonic() > thaw_at)
        status, waits = lab.status(), waits_in_frames(lab, since)
    finally:
        os.kill(before["pid"], signal.SIGCONT)
    assert (status["screens"]["right"]["state"], status["screens"]["right"]["drops"]) == (
        "dropped",
        before["drops"] + 1,
    )
    assert any("screen right" in fault for fault in status["faults"])
    assert waits.max() < 12 and waits.mean() < 1.3, "nor may the broker stall behind the frozen subscriber"
    assert len(set(swaps(lab.folder, "floor")["poses"][-30:])) > 15, "motion still flows"
    assert_locked(lab)
    assert screen(lab, "right")["pid"] == before["pid"]


def test_a_wall_that_is_stopped_leaves_without_holding_anyone_up(lab):
    lab.wait_until_healthy()
    before = screen(lab, "floor")
    os.kill(before["pid"], signal.SIGTERM)
    wait_for(lambda: screen(lab, "floor")["state"] != "running")
    assert (screen(lab, "floor")["state"], screen(lab, "floor")["drops"]) == ("vacant", before["drops"])
    assert_locked(lab)
