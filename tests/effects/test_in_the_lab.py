"""One real lab, with a receiver for each protocol. The tests run in order, and the last ones end it."""

import os
from contextlib import ExitStack
from types import SimpleNamespace

import psutil
import pytest
from playwright.sync_api import expect

from tests.support.browser import checked_page, chromium, photograph, visit
from tests.support.dmx import ArtNetNode, Enttec, SacnNode
from tests.support.lab import frozen, running_lab, wait_for

SITE = """
name = "effects"
frame_rate = 8
audio.node = "elsewhere"
dmx.stage = {{protocol = "sacn", host = "127.0.0.1", port = {sacn}}}
dmx.truss = {{protocol = "artnet", host = "127.0.0.1", port = {artnet}, universe = 258}}
dmx.usb = {{protocol = "enttec", port = "{usb}"}}

[fixtures]
lamp = {{type = "rgb", dmx = "stage", address = 1}}
house = {{type = "dimmer", dmx = "stage", address = 4, safe = 0.2}}
smoke = {{type = "smoke", dmx = "stage", address = 5, max_on = 1, rest = 600}}
last = {{type = "rgb", dmx = "stage", address = 510}}
fan = {{type = "switch", dmx = "truss", address = 9}}
spot = {{type = "dimmer16", dmx = "truss", address = 1}}
vest = {{type = "vest", dmx = "usb", address = 1}}
"""
WORLD = """
from cyclorama import World

world = World()
bulb, sconce, lamp = world.add("bulb", color="orange"), world.fixture("sconce", "rgb"), world.fixture("lamp")
sconce.bind("color", bulb.source("color"))
world.add_cue_script("storm", [lamp.step(0, color="white"), lamp.step(0.2, color="navy", fade=0.2)])
world.run()
"""
LIT, SAFE = [[255, 0, 0, 255], [255, 255], [255]], [[0, 0, 0, 51], [0, 0], [0]]


@pytest.fixture(scope="module")
def rig(tmp_path_factory):
    folder = tmp_path_factory.mktemp("effects")
    with ExitStack() as stack:
        sacn, artnet, usb = map(stack.enter_context, (SacnNode(), ArtNetNode(), Enttec(folder / "usb")))
        site = SITE.format(sacn=sacn.port, artnet=artnet.port, usb=folder / "usb")
        lab = stack.enter_context(running_lab(folder, site, WORLD))
        yield SimpleNamespace(lab=lab, sacn=sacn, artnet=artnet, usb=usb)


def received(rig):
    return [rig.sacn.at(1, 4), rig.artnet.at(1, 2), rig.usb.at(1)]


def expect_levels(rig, levels):
    wait_for(lambda: received(rig) == levels, what=lambda: f"{levels}, not {received(rig)}\n{rig.lab.log}")


def until_working(lab):
    wait_for(lambda: lab.is_healthy() and lab.is_up("/fixtures") and not lab.get("/fixtures")["held"], 120)


def light(rig):
    """Until it is seen, since any lapse makes the vest forget, and the last may not be over."""

    def is_lit():
        until_working(rig.lab)
        replies = [rig.lab.http.patch("/fixtures/lamp", json={"color": "red"})]
        replies += [
            rig.lab.http.patch(f"/fixtures/{name}", json={"0": 1}) for name in ("house", "spot", "vest")
        ]
        return all(reply.is_success for reply in replies) and received(rig) == LIT

    wait_for(is_lit, what=lambda: f"{LIT}, not {received(rig)}\n{rig.lab.log}")


def expect_lights_but_no_vest(rig):
    expect_levels(rig, [*LIT[:2], [0]])
    wait_for(lambda: rig.lab.http.get("/fixtures/vest").json().get("held") == "it waits to be set again")


def effects(lab):
    """For a moment after a restart, the status still names the one before."""
    return psutil.Process(
        wait_for(lambda: psutil.pid_exists(pid := lab.status()["services"]["effects"]["pid"]) and pid)
    )


def test_every_protocol_starts_safe_and_carries_what_is_set(rig):
    expect_levels(rig, SAFE)
    light(rig)
    rig.lab.patch("/fixtures/last?fade=0.3", color="#ff9933")
    wait_for(lambda: rig.sacn.at(510, 3) == [255, 153, 51])
    assert rig.artnet.packets[-1][14:16] == bytes([2, 1])
    listed = rig.lab.get("/fixtures")["fixtures"]
    assert (listed["last"]["color"], listed["last"]["simulated"]) == ("#ff9933", False)
    assert (listed["sconce"]["color"], listed["sconce"]["simulated"]) == ("#ffa500", True)
    wait_for(lambda: rig.lab.status()["faults"] == [])


@pytest.mark.parametrize(
    ("method", "path", "body", "status", "cause"),
    [
        ("PATCH", "/fixtures/lmap", {"red": 1}, 404, "did you mean 'lamp'"),
        ("PATCH", "/fixtures/lamp", {"red": 2}, 422, "from 0 to 1"),
        ("PATCH", "/fixtures/lamp", {"pan": 1}, 422, "no channel 'pan'"),
        ("PATCH", "/fixtures/lamp?fade=nan", {"red": 1}, 422, "fade"),
        ("PATCH", "/fixtures/sconce", {"red": 1}, 409, "written by bulb.color"),
        ("PUT", "/fixtures/lamp/bindings/red", {"source": "blub.color"}, 422, "blub"),
        ("PUT", "/cue-scripts/x", {"steps": [{"fixture": "lamp", "levels": {"red": 9}}]}, 422, "steps.0"),
        ("POST", "/cue-scripts/nothing/start", None, 404, "nothing"),
    ],
)
def test_rest_refuses_with_the_cause(rig, method, path, body, status, cause):
    response = rig.lab.http.request(method, path, json=body)
    assert (response.status_code, cause in response.text) == (status, True), response.text


def test_cue_scripts_and_bindings_over_rest(rig):
    rig.lab.put("/cue-scripts/go", steps=[{"at": 0.1, "fixture": "last", "levels": {"color": "blue"}}])
    rig.lab.post("/cues/go")
    wait_for(lambda: rig.sacn.at(510, 3) == [0, 0, 255])
    wait_for(lambda: not rig.lab.get("/cue-scripts")["go"]["running"])
    rig.lab.put("/fixtures/last/bindings/color", source="bulb.color")
    wait_for(lambda: rig.sacn.at(510, 3) == [255, 165, 0])
    rig.lab.call("DELETE", "/fixtures/last/bindings/color")
    wait_for(lambda: rig.sacn.at(510, 3) == [0, 0, 255])


def test_a_replay_works_lights_only_when_asked_and_never_the_vest(rig):
    lab = rig.lab
    light(rig)
    lab.post("/recorder/start", name="lit")
    lab.wait_frames(5)
    lab.post("/recorder/stop")
    lab.patch("/fixtures/lamp", color="blue")
    lab.patch("/fixtures/vest", buzzer0=0)
    expect_levels(rig, live := [[0, 0, 255, 255], [255, 255], [0]])
    lab.put("/replay", recording="lit", room=True, playing=True)
    frames = len(rig.sacn.frames)
    lab.wait_frames(8)
    assert received(rig) == live and len(rig.sacn.frames) == frames
    lab.put("/fixtures-follow-replay", on=True)
    expect_levels(rig, [*LIT[:2], [0]])
    lab.call("DELETE", "/replay")
    expect_levels(rig, live)
    lab.put("/fixtures-follow-replay", on=False)


def test_smoke_stops_by_itself(rig):
    frames = len(rig.sacn.frames)
    rig.lab.patch("/fixtures/smoke", smoke=1)
    wait_for(lambda: any(frame[4] for frame in rig.sacn.frames[frames:]) and rig.sacn.at(5) == [0])
    assert rig.lab.get("/fixtures/smoke")["held"] == "it is resting"


def test_the_console_shows_and_works_fixtures(rig):
    light(rig)
    with chromium() as browser, checked_page(browser) as page:
        visit(page, rig.lab, "lights")
        expect(page.get_by_role("region", name="sconce")).to_contain_text("simulated")
        expect(page.get_by_label("sconce red")).to_be_disabled()
        expect(page.get_by_role("region", name="smoke")).to_contain_text("resting")
        page.get_by_label("Start storm").click()
        wait_for(lambda: rig.sacn.at(1, 3) == [0, 0, 128])
        page.get_by_label("lamp green").fill("0.6")
        page.get_by_label("fan on").click()
        wait_for(lambda: (rig.sacn.at(2), rig.artnet.at(9)) == ([153], [255]))
        expect(page.get_by_role("region", name="lamp").locator(".swatch")).to_have_css(
            "background-color", "rgb(0, 153, 128)"
        )
        if stem := os.environ.get("PHOTOGRAPH"):
            photograph(page, stem)


def test_blackout(rig):
    light(rig)
    rig.lab.patch("/show", blackout=True)
    expect_levels(rig, SAFE)
    rig.lab.patch("/show", blackout=False)
    expect_lights_but_no_vest(rig)


@pytest.mark.parametrize("words", ["serve world", "nats-server", "serve effects"])
def test_a_frozen_process(rig, words):
    light(rig)
    with frozen(rig.lab.child(words).pid):
        expect_levels(rig, SAFE)
        if words == "serve effects":  # until it will know that it was away
            wait_for(lambda: rig.lab.status()["services"]["effects"]["state"] == "lost")
    until_working(rig.lab)
    expect_lights_but_no_vest(rig)


@pytest.mark.parametrize("words", ["serve world", "nats-server", "serve effects"])
def test_a_killed_process(rig, words):
    light(rig)
    with frozen(rig.lab.process.pid):  # so that nothing is started again yet
        rig.lab.child(words).kill()
        expect_levels(rig, SAFE)
    until_working(rig.lab)
    expect_lights_but_no_vest(rig)


def test_the_rest_of_the_smoke_has_outlasted_those_restarts(rig):
    rig.lab.patch("/fixtures/smoke", smoke=1)
    smoke = rig.lab.get("/fixtures/smoke")
    assert (smoke["held"], smoke["levels"], rig.sacn.at(5)) == ("it is resting", {"smoke": 0}, [0])


def test_a_standby_is_silent_until_it_takes_over(rig):
    light(rig)
    working = effects(rig.lab)
    spare, frames = rig.lab.serve("effects"), len(rig.sacn.frames)
    wait_for(lambda: any(each.get("pid") == spare.pid for each in rig.lab.status()["services"].values()))
    assert len(rig.sacn.frames) == frames
    with frozen(rig.lab.process.pid):
        working.terminate()
        wait_for(lambda: rig.lab.status()["services"].get("effects", {}).get("pid") == spare.pid)
    expect_lights_but_no_vest(rig)
    spare.terminate()
    spare.wait()


def test_a_change_of_world_and_shutdown(rig):
    light(rig)
    rig.lab.put("/world", name="empty")
    wait_for(lambda: rig.lab.is_healthy() and rig.lab.status()["world"] == "empty")
    expect_levels(rig, SAFE)
    light(rig)
    rig.lab.stop()
    expect_levels(rig, SAFE)
    wait_for(lambda: not rig.sacn.is_available)
