"""Mute and blackout, in a real lab."""

import os
import signal

import pytest

from tests.support.lab import wait_for

SCREENS = ("front", "left", "dome")


def light_up(lab):
    lab.wait_until_healthy()
    for name, place in {"front": (0, 1.6, -3), "left": (-3, 1.6, 0)}.items():
        lab.put(f"/entities/{name}", shape="box", size=3, position=place, color="white", unlit=True)


@pytest.fixture(scope="module", autouse=True)
def boxes(lab):
    light_up(lab)


@pytest.fixture(autouse=True)
def lights_up(lab):
    lab.wait_until_healthy()
    lab.patch("/show", mute=False, blackout=False)
    wait_for(lambda: lit(lab) == set(SCREENS))


def lit(lab):
    return {name for name in SCREENS if lab.image(name, "both").any()}


def test_blackout_covers_every_output_and_a_test_pattern(lab):
    lab.post("/screens/left/pattern", show="white")
    assert lab.patch("/show", blackout=True) == lab.get("/show") == {"mute": False, "blackout": True}
    wait_for(lambda: not lit(lab))
    lab.wait_until_healthy()
    assert lab.status()["blackout"] and not lab.image("left", "window").any()
    lab.patch("/show", blackout=False)
    wait_for(lambda: lab.image("left").min() == 255)
    lab.post("/screens/left/pattern", show="off")


def test_a_disabled_screen_stays_black_afterwards(lab):
    lab.post("/screens/front/disable")
    lab.patch("/show", blackout=True)
    wait_for(lambda: not lit(lab))
    lab.patch("/show", blackout=False)
    wait_for(lambda: lit(lab) == {"left", "dome"})
    lab.post("/screens/front/enable")


@pytest.mark.parametrize("frozen", ["world", "participant"])
def test_a_wall_goes_black_without(lab, frozen):
    pid = lab.status()["services"][frozen]["pid"]
    os.kill(pid, signal.SIGSTOP)
    try:
        lab.patch("/show", blackout=True)
        wait_for(lambda: lab.status()["screens"]["left"]["blackout"])
        assert not lab.image("left").any()
    finally:
        os.kill(pid, signal.SIGCONT)


@pytest.mark.parametrize("body", [{"mute": "yes"}, {"blakout": True}, [True]])
def test_a_bad_order_changes_nothing(lab, body):
    assert lab.http.patch("/show", json=body).status_code == 422
    assert lab.get("/show") == {"mute": False, "blackout": False}


def test_they_outlast_restarts_and_a_change_of_world(lab):
    """It comes last, since it leaves another world running."""
    restarts = lab.log.count("restarting it")
    lab.patch("/show", mute=True)
    assert lab.patch("/show", blackout=True) == {"mute": True, "blackout": True}
    victims = [lab.child(name) for name in ("nats-server", "serve participant", "serve gateway")]
    for victim in victims:
        victim.kill()
    wait_for(lambda: lab.log.count("restarting it") >= restarts + len(victims))
    lab.wait_until_healthy()
    assert not lit(lab)
    lab.put("/world", name="empty")
    light_up(lab)
    status = lab.status()
    assert status["mute"] and status["blackout"] and not lit(lab)
    lab.patch("/show", blackout=False)
    wait_for(lambda: lit(lab) == set(SCREENS))
