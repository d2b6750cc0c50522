import os
import signal
import socket
import time

import numpy as np
import psutil
import pytest

from tests.support.lab import free_port, frozen, running_lab, wait_for
from tests.support.plugin import swaps, with_plugin
from tests.support.sites import cave
from tests.support.worlds import swarm

pytestmark = pytest.mark.long
SCREENS = ("front", "left", "right")


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """Three screens on real GL, with 10,000 entities that all move."""
    folder, lines = tmp_path_factory.mktemp("locked"), {"every_screen": 'renderer = "logging"'}
    site = cave(free_port(socket.SOCK_DGRAM), SCREENS, (64, 64), top="frame_rate = 8", **lines)
    site = site.replace("dtrack", "dtrack-simulated").replace('stereo = "side-by-side"', "")
    with running_lab(folder, site, swarm(10_000, "plane", rate=8), with_plugin(folder)) as running:
        yield running


def screens_now(lab):
    """From a heartbeat that is later than this call."""
    frame = lab.frame()
    return wait_for(lambda: (now := lab.status())["services"]["participant"]["frame"] > frame and now)[
        "screens"
    ]


def screen(lab, name):
    return lab.status()["screens"][name]


def frames_with_no_drop(lab, count):
    """A busy machine may make any wall miss a deadline, and the lock promises nothing of such a frame."""
    lab.wait_until_healthy()
    before, first = screens_now(lab), lab.frame() + 1
    while (frame := lab.frame()) < first + count:
        lab.put("/entities/counter", position=[frame, 0, 0])
        lab.wait_frames(1)
    after = screens_now(lab)
    is_whole = all(
        each["state"] == "running" and each.get("drops") == after[name].get("drops")
        for name, each in before.items()
    )
    return is_whole and range(first, first + count)


def assert_locked(lab, count=8):
    """The next frames show the same number, revision and poses everywhere, and no screen swaps early."""
    frames = wait_for(lambda: frames_with_no_drop(lab, count), what=lab.status)
    logs = [swaps(lab.folder, name) for name in SCREENS]
    shown = np.stack([log[np.isin(log["frame"], frames)] for log in logs])
    assert (shown["frame"] == frames).all()
    for column in ("revision", "poses"):
        assert (shown[column] == shown[0][column]).all(), column
    assert len(set(shown[0]["poses"])) > count / 2 and len(set(shown[0]["revision"])) > 1
    assert (shown["swapped"].min(axis=0) >= shown["finished"].max(axis=0)).all()


def assert_dropped_once(lab, name, before, meanwhile):
    """Each frame that waits for a wall in vain counts as a drop."""
    dropped = wait_for(lambda: (now := screens_now(lab)[name])["state"] == "dropped" and now)
    wait_for(lambda: any(f"screen {name}" in fault for fault in lab.status()["faults"]))
    meanwhile()
    assert screens_now(lab)[name]["drops"] == dropped["drops"] > before["drops"] and not lab.is_healthy()


def test_walls_present_the_same_frame(lab):
    assert_locked(lab, 20)
    wait_for(lambda: len({each["frame"] for each in lab.status()["screens"].values()}) == 1)


def test_a_killed_wall_holds_the_others_up_once_and_rejoins(lab):
    before = wait_for(lambda: (now := screens_now(lab)["left"])["state"] == "running" and now)
    with frozen(lab.process.pid):  # so that it is not started again yet
        os.kill(before["pid"], signal.SIGKILL)
        assert_dropped_once(lab, "left", before, lambda: lab.wait_frames(10))
    assert_locked(lab)
    assert screen(lab, "left")["pid"] != before["pid"]


def test_a_wall_frozen_for_30_seconds_holds_the_others_up_once_and_rejoins(lab):
    def clients():
        return {each.raddr for each in broker.net_connections() if each.status == psutil.CONN_ESTABLISHED}

    def stay_frozen():
        time.sleep(max(0, thaw_at - time.monotonic()))
        wait_for(
            lambda: own - clients(), what=lambda: "the broker to cut it off, rather than stall behind it"
        )
        wait_for(lambda: len(set(swaps(lab.folder, "left")["poses"][-30:])) > 15, what=lambda: "motion")

    before = wait_for(lambda: (now := screens_now(lab)["right"])["state"] == "running" and now)
    broker, since, thaw_at = lab.child("nats-server"), lab.frame(), time.monotonic() + 30
    own = {each.laddr for each in psutil.Process(before["pid"]).net_connections()} & clients()
    with frozen(before["pid"]):
        assert_dropped_once(lab, "right", before, stay_frozen)
        log = swaps(lab.folder, "front")
    assert np.diff(log["swapped"][log["frame"] >= since]).max() < 5e9, "no deadline is over 2 s"
    assert_locked(lab)
    assert screen(lab, "right")["pid"] == before["pid"]


def test_a_wall_that_is_stopped_leaves_without_holding_anyone_up(lab):
    before = wait_for(lambda: (now := screens_now(lab)["left"])["state"] == "running" and now)
    with frozen(lab.process.pid):
        os.kill(before["pid"], signal.SIGTERM)
        left = wait_for(lambda: (now := screen(lab, "left"))["state"] == "vacant" and now)
    assert left["drops"] == before["drops"]
