import socket
from pathlib import Path

import pytest

from cyclorama.testing import Simulation
from tests.support.story_files import GALLERY, send, tell


@pytest.fixture
def gallery(monkeypatch):
    monkeypatch.setattr(socket, "getaddrinfo", lambda host, *_, **__: pytest.fail(f"{host} was looked up"))
    with Simulation(GALLERY, frame_rate=20) as simulation:
        simulation.step(0.2)
        yield simulation
        assert simulation.faults == []


def vest(lab):
    return list(lab.levels("vest").values())


def test_the_carbine_is_an_occluder_in_the_hand(gallery):
    gallery.move_wand((0.5, 1, -1))
    gallery.step(1.5)
    carbine = gallery["carbine"]
    assert carbine.world_position == pytest.approx((0.5, 1, -1), abs=0.01)
    assert (carbine.visible, bool(carbine.occluder), carbine.size) == (True, True, (0.05, 0.1, 0.6))


def test_every_case_of_the_carbine_down_to_the_vest(gallery):
    carbine, shot, shots = gallery.world.agent("carbine"), gallery["carbine.sounds.wood"], []
    shot.on("play")(shots.append)
    for left in (2, 1, 0):
        gallery.click()
        assert (carbine.state["rounds"], len(shots), vest(gallery)) == (left, 3 - left, [0] * 8)
    assert shot.sound["group"] == "Overhead"
    for count in (*range(1, 9), 8):
        gallery.click()
        assert vest(gallery) == [1] * count + [0] * (8 - count)
    gallery.press(1)
    assert (carbine.state, len(shots)) == ({"rounds": 0, "warnings": 8}, 3)
    gallery.release(1)
    assert (carbine.state, vest(gallery)) == ({"rounds": 3, "warnings": 0}, [0] * 8)


def test_the_panels_button_reloads(gallery):
    gallery.click()
    gallery["Gallery.Reload"].send("click")
    gallery.step(0.2)
    assert gallery.world.agent("carbine").state["rounds"] == 3


def test_a_shot_tells_the_lantern_who_fired(gallery):
    gallery.click("lantern")
    assert gallery.world.agent("lantern").state == {"mode": "out", "report": "carbine had 2 left"}


def test_the_doorway_masks_and_unmasks(gallery):
    masks = []
    for north in (3500, 5000, 7000, 4500, 0):
        send(gallery, "sentry", "walk", north=north)
        gallery.step(1.2)
        masks.append(gallery["sentry"].mask)
    assert masks == [False, True, False, True, False]


def session(story, rifle, bulb):
    with Simulation(story, frame_rate=20) as lab:
        seen = []
        for act in [(bulb, 0), *[(None, 0)] * 12, (None, 1), 6, (bulb, 0)]:
            lab.step(act) if act == 6 else lab.click(*act)
            counts = list(lab.world.agent(rifle).state.values())
            seen.append((counts, vest(lab), lab[bulb].color, lab.levels("lamp")))
        return seen


def test_the_python_form_behaves_alike():
    in_xml = session(GALLERY, "carbine", "lantern")
    assert in_xml == session(Path(__file__).with_name("rifle.py"), "rifle", "bulb")
    assert [color for _, _, color, _ in in_xml[-3:]] == ["black", "yellow", "black"]


def test_a_loop_from_zero_reaches_the_channels_that_were_counted_from_one(lab, tmp_path, caplog):
    story = """<agent name="a">
      <action name="on"><devcommand device="HapticVest" channel="{@ARGS.n}">255</devcommand></action>
      <action name="off"><asl><![CDATA[
        for (n = 0; n <= 7; n++) <devcommand device="HapticVest" channel="{@n}">0</devcommand>
      ]]></asl></action></agent>"""
    tell(lab, tmp_path, story, devices={"hapticvest": "vest"})
    assert "story.xml, line 4, agent a: channels count from 1, but the loop counts n from 0" in caplog.text
    for channel in (1, 8):
        send(lab, "a", "on", n=channel)
    assert vest(lab) == [1, 0, 0, 0, 0, 0, 0, 1]
    send(lab, "a", "off")
    assert (vest(lab), lab.faults) == ([0] * 8, [])
    send(lab, "a", "on", n=0)
    assert "story.xml, line 2: agent a: this device's channels count from 1" in lab.faults[0]
