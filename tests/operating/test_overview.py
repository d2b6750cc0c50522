"""What the gateway makes of heartbeats, on a clock of the test's."""

import tomllib

import pytest

from cyclorama_gateway.faults import Chronicle
from cyclorama_gateway.status import Overview
from cyclorama_proto.control import Heartbeat, Lock, Report
from cyclorama_proto.site import Site


class Watched:
    def __init__(self, site, expected=()):
        self.now = 0.0
        self.overview = Overview(Site.model_validate(tomllib.loads(site)), "w", lambda: self.now, expected)

    def beat(self, name, state="ready", sender="", setup=0, **report):
        sender, kind = sender or name, name.partition("-")[0]
        beat = Heartbeat(
            sender, kind, "wall-2", 7, 1.0, Report(name, state, **report), sender[:-1], 0.0, setup
        )
        self.overview.hear(beat)
        return beat

    def tick(self, seconds=0.0, wall="running"):
        """The services that every lab has, and what is then wrong."""
        self.now += seconds
        self.beat("world")
        self.beat("participant", locks={"left": Lock(wall, 5)})
        return self.overview.status(True)

    def wall(self, state="ready", **how):
        return self.beat("render-left", state, screens={"left": {"frame_rate": 15.0}}, **how)


@pytest.fixture
def site(small_cave):
    return small_cave("left", left='node = "wall-2"')


def test_a_stalled_wall_is_named_with_its_node_and_the_time(site):
    lab = Watched(site)
    lab.wall()
    assert lab.tick()["screens"]["left"]["frame_rate"] == 15
    assert lab.tick(2, "dropped")["faults"] == [
        "screen left: no frame for 2 s on node wall-2; the others go on without it"
    ]
    assert "no frame for 10 min on node wall-2" in lab.tick(600, "vacant")["faults"][0]


@pytest.mark.parametrize("expected", [(), ("recorder",)])
def test_a_recorder_is_awaited_only_where_one_is_expected(site, expected):
    lab = Watched(site, expected)
    lab.wall()
    assert lab.tick()["waiting_for"] == [f"service {name} is missing" for name in expected]
    lab.beat("recorder", "starting")
    assert lab.tick()["ready"] == (not expected)


def test_a_lost_recorder_stays_a_fault_until_it_has_a_successor(site):
    lab = Watched(site)
    lab.beat("recorder")
    lab.tick(300)
    lab.wall()
    status = lab.tick()
    assert status["ready"] and "no word for 5 min from node wall-2, so nothing is" in status["faults"][0]
    lab.beat("recorder", sender="new")
    assert lab.tick()["faults"] == []


def test_a_restart_shows_until_the_successor_comes_and_not_again(site):
    lab = Watched(site)
    lab.overview.expect_restart(lab.wall(sender="old1"))
    lab.beat("render", "stopped", sender="old1")
    assert lab.tick(10)["waiting_for"] == ["service render-left is restarting"]
    lab.wall(sender="new1")
    assert lab.tick()["ready"]
    lab.beat("render", "stopped", sender="new1")
    assert "render-left" not in lab.tick()["services"]


def test_the_lab_is_not_ready_until_every_node_has_the_settings(site):
    lab = Watched(site)
    lab.overview.setup = 2
    lab.wall(setup=1)
    assert lab.tick()["faults"] == ["service render-left on node wall-2 has not yet taken the new settings"]
    lab.wall(setup=2)
    assert lab.tick()["ready"]


def test_a_lasting_fault_is_logged_once_and_so_is_its_end():
    looks = [(False, ["starting"])] * 3 + [(True, ["passing"])]
    looks += [(False, [f"wall-2: silent for {time}"]) for time in ("1 s", "2 s", "3 min")] + [(True, [])]
    chronicle = Chronicle()
    told = [text for look in looks for _, text in chronicle.look(*look)]
    assert told == ["fault: wall-2: silent for 2 s", "over: wall-2: silent for 2 s"]
