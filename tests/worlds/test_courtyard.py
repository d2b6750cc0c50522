import re
import socket
from collections import Counter
from contextlib import suppress

import numpy as np
import pytest

from cyclorama.testing import Simulation
from cyclorama_core.plugins import registry
from cyclorama_core.pose.algebra import carry, unnest
from cyclorama_examples.worlds.courtyard_parts import filming, plan
from tests.support.lab import free_port, running_lab, wait_for

SKY = (0, 30, -5)
FIRST_SLOT = 126
"""Of a sACN packet."""
SLOWLY_FILMED = """
from cyclorama_examples.worlds.courtyard_parts import filming
filming._RATE = 4
import cyclorama_examples.worlds.courtyard
"""


@pytest.fixture(scope="module")
def courtyard():
    with Simulation("courtyard", frame_rate=20) as lab:
        lab.step_until(lambda: lab["guide"].world_position[2] > -1.6, timeout=10)
        lab["guide"].delete()
        yield lab


@pytest.fixture
def lab(courtyard):
    courtyard.script["keeper"].is_open = False
    courtyard["Courtyard.New game"].send("click")
    courtyard.step_until(lambda: not any(courtyard[name].visible for name in courtyard.script["TARGETS"]))
    courtyard.step(0.2)
    yield courtyard
    assert not courtyard.faults


def buzzing(lab):
    return [number for number in range(8) if lab.levels("vest")[f"buzzer{number}"]]


def test_the_prop_counts_down_then_buzzes_the_vest_until_it_is_reloaded(lab):
    for left in range(5, -1, -1):
        lab.click(SKY)
        assert lab.script["prop"].corks == left and lab["prop.count"].text == str(left) and not buzzing(lab)
    assert lab["corks"].text == "Reload!"
    for pulls in range(1, 11):
        lab.click("lamp")
        assert buzzing(lab) == list(range(min(pulls, 8)))
    assert lab.script["prop"].corks == 0 and lab.script["lamp"].mode == "lit"
    lab.click(button=1)
    assert lab["corks"].text == "Corks 6" and not buzzing(lab)


def test_the_lamp_and_its_fixture_go_out_and_come_back_together(lab):
    heard = []
    lab["lamp.glass"].on("play")(heard.append)
    assert lab["lamp"].lamps == lab.levels("lamp")["dimmer"] == 1
    lab.click("lamp")
    assert lab["lamp"].lamps == lab.levels("lamp")["dimmer"] == 0
    assert lab.levels("smoke")["smoke"] == 1 and lab["puff"].visible
    lab.click("lamp")
    assert len(heard) == 1
    assert lab.step_until(lambda: lab["lamp"].lamps) == pytest.approx(8, abs=0.5)
    assert lab.levels("lamp")["dimmer"] == 1 and lab.levels("smoke")["smoke"] == 0


def test_a_target_scores_once_and_a_crate_shields_it(lab):
    target, keeper = lab.world.agent("target.middle"), lab.script["keeper"]
    target.appear()
    lab.step(1)
    lab.move_wand((0.6, 0.2, -2))
    lab.click(target)
    assert keeper.score == 0
    lab.move_wand((0, 1.3, -2))
    lab.click(target)
    lab.click(target)
    assert target.mode == "down" and lab["keeper"].text == "Score 5"


def test_a_target_is_masked_only_inside_the_houses(lab):
    target = lab.world.agent("target.left")
    target.appear()
    lab.step(1)
    assert target.mask
    target.mode = "outside"
    target.position = (target.door, 1.3, plan.FRONT + 0.6)
    lab.step(0.3)
    assert not target.mask
    lab.step_until(lambda: target.mode == "leaving", timeout=5)
    assert target.mask


def calls(monkeypatch, seed, seconds):
    monkeypatch.setenv("CYCLORAMA_OPTIONS", f"seed={seed}")
    called = []
    with Simulation("courtyard", frame_rate=2) as lab:
        for name in lab.script["TARGETS"]:
            lab[name].on("appear")(lambda _, name=name: called.append(name))
        lab.world.resume(5)  # most of the cost goes by real time
        lab.step(seconds / 5)
    return called


def test_doorways_are_drawn_by_their_weights_from_the_seed(monkeypatch):
    first = calls(monkeypatch, 1, 121)
    assert [name for name, _ in Counter(first).most_common()] == [
        f"target.{door}" for door in ("left", "right", "middle")
    ]
    assert calls(monkeypatch, 1, 21) == first[:10] != calls(monkeypatch, 2, 21)


def the_set_with_generated_video(port):
    """And with nobody moving."""
    text = registry.locate("site", "courtyard-set").read_text()
    text = re.sub(r'^\[videos.*\n.*\n.*\n|^(head|wand) = "art.*', "", text, flags=re.MULTILINE)
    for old, new in (
        ('"tripod"', f'"{filming.VIDEO}"'),
        ("[1280, 720]", "[480, 270]"),
        ('"sacn"', f'"sacn"\nport = {port}'),
        ("port = 5000", f"port = {free_port(socket.SOCK_DGRAM)}"),
    ):
        text = text.replace(old, new)
    return "frame_rate = 4\n" + text


def test_the_observer_sees_the_virtual_among_the_real(tmp_path):
    def colors(*places):
        camera = lab.get("/entities/observer.camera")
        to_camera = unnest((*camera["world_position"], *camera["world_rotation"], 1))
        focal, picture = 135 / np.tan(np.radians(filming.FIELD_OF_VIEW / 2)), lab.image("observer")
        seen = (carry(to_camera, place) for place in places)
        return [picture[int(135 + focal * y / z), int(240 - focal * x / z), :3] for x, y, z in seen]

    def is_blue(place):
        red, _, blue = colors(place)[0]
        return blue > 150 and red < 70

    def is_dark_when_struck():
        """Again each time, since it relights by itself."""
        lab.post("/entities/lamp/signals/struck")
        return colors(plan.LAMP)[0].max() < 110

    def lamp_level():
        with suppress(BlockingIOError):
            while True:
                levels.append(node.recv(1024)[FIRST_SLOT])
        return levels[-1]

    door, levels = (0, 1.2, plan.FRONT - 0.3), [None]
    with socket.socket(type=socket.SOCK_DGRAM) as node:
        node.bind(("127.0.0.1", 0))
        node.setblocking(False)
        with running_lab(tmp_path, the_set_with_generated_video(node.getsockname()[1]), SLOWLY_FILMED) as lab:
            for name in ("guide", "keeper", "target.middle", "rooms", "main.ray"):
                lab.call("DELETE", f"/entities/{name}")
            lab.wait_frames(5)
            wait_for(lambda: is_blue(door))

            sheet = {"shape": "panel", "size": [9, 5, 1], "position": [0, 1, plan.FRONT - 0.6]}
            lab.put("/entities/sheet", color="magenta", unlit=True, mask=True, **sheet)
            wait_for(lambda: not is_blue(door))
            ribbon, crate = (0.405, 1.9, plan.FRONT), (0.4, 0.7, -3.3)
            is_sheet = [tuple(each) == (255, 0, 255) for each in colors(door, ribbon, crate)]
            assert is_sheet == [True, False, False]
            lab.patch("/entities/sheet", mask=False)
            wait_for(lambda: tuple(colors(ribbon)[0]) == (255, 0, 255))
            assert colors(crate)[0][2] < 130

            wait_for(lambda: lamp_level() == 255)
            assert colors(plan.LAMP)[0].min() > 180
            lab.post("/entities/lamp/signals/struck")
            wait_for(lambda: lamp_level() is not None and 0 in levels[levels.index(255) :])
            wait_for(is_dark_when_struck)
