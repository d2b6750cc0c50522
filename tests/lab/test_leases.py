import socket

import pytest

from cyclorama_core.service.leases import LEASE_S, Watch
from tests.support.lab import NULL_DRIVER, free_port, frozen, running_lab, wait_for
from tests.support.sites import cave

RATE = 10


def pids(lab):
    return {name: screen["pid"] for name, screen in lab.status()["screens"].items()}


def standbys(lab):
    services = lab.status()["services"]
    return {service["pid"] for name, service in services.items() if name.startswith("render-standby")}


def test_a_holder_counts_as_dead_only_after_being_watched_for_a_whole_lease():
    seconds = [0.0]
    watch = Watch(lambda: seconds[0])
    assert [watch.look("a", 0, b""), watch.look("a", 1, b"x"), watch.look("a", 2, b"x")] == [
        "free",
        "unsure",
        "held",
    ]
    seconds[0] += LEASE_S + 0.1
    assert watch.look("a", 2, b"x") == "free"
    watch.forget()
    assert watch.look("a", 2, b"x") == "unsure"


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    lines = {"top": f"frame_rate = {RATE}", "left": 'node = "wall-2"'}
    site = cave(free_port(socket.SOCK_DGRAM), ("front", "left", "right"), (32, 32), **lines)
    with running_lab(tmp_path_factory.mktemp("leases"), site, environment=NULL_DRIVER, wait=False) as lab:
        wait_for(lambda: "screen left: " in lab.log)  # the launcher says so once, ready or not
        wait_for(lambda: "screen left: no render service draws it" in "".join(lab.status()["faults"]))
        wait_for(lambda: lab.status()["screens"]["right"]["state"] == "running")
        yield lab


@pytest.fixture(scope="module")
def spare(lab):
    process = lab.serve("render", CYCLORAMA_NODE="wall-3")
    wait_for(lambda: standbys(lab) == {process.pid})
    assert not lab.is_healthy()
    return process


@pytest.fixture(scope="module")
def owner(lab, spare):
    """It comes after the spare, which has left the pinned screen alone."""
    process = lab.serve("render", CYCLORAMA_NODE="wall-2")
    lab.wait_until_healthy()
    return process


def test_a_pinned_screen_waits_for_its_own_node(lab, owner):
    left = wait_for(lambda: (now := lab.status()["screens"]["left"])["pid"] and now)
    assert (left["pid"], left["node"]) == (owner.pid, "wall-2")


def test_walls_keep_their_screens_while_the_broker_is_away_and_a_spare_takes_a_frozen_ones(lab, spare, owner):
    before = wait_for(lambda: all((now := pids(lab)).values()) and now)
    with frozen(lab.process.pid):  # or it would restart the broker at once
        lab.child("nats-server").kill()
        wait_for(lambda: lab.status()["services"]["render-left"]["state"] == "lost")
    lab.wait_until_healthy()
    lab.wait_frames(round(RATE * (LEASE_S + 1)))
    wait_for(lambda: (pids(lab), standbys(lab)) == (before, {spare.pid}), what=lab.status)

    with frozen(holder := before["right"]):
        wait_for(lambda: pids(lab)["right"] == spare.pid and lab.is_healthy())
    wait_for(lambda: standbys(lab) == {holder})
    lab.wait_until_healthy()
    assert pids(lab)["right"] == spare.pid
