"""Changing a world while standing in it: reloading, the prompt, REST and plug-ins."""

import io
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from tests.support.geometry import centre_of
from tests.support.lab import clean_environment, free_port, running_lab, wait_for
from tests.support.plugin import swaps, with_plugin
from tests.support.sites import cave
from tests.support.tracker import Controller, datagram

PALETTE = 'PAINT = "red"\n'
WORLD = """from cyclorama import World
from palette import PAINT

world = World()
wall = world.add("wall", shape="box", size=2, position=(3, 1.5, 0), color=PAINT, unlit=True)
visitor = world.participant()
visitor.place((0, 0, 0.1))

@world.on_cue("count")
def count():
    wall.value += 1

world.run()
"""


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    folder = tmp_path_factory.mktemp("editing")
    (folder / "palette.py").write_text(PALETTE)
    (folder / "site-packages").mkdir()
    environment = with_plugin(folder)
    environment["PYTHONPATH"] += f":{folder / 'site-packages'}"
    with Controller(free_port(socket.SOCK_DGRAM)) as controller:
        controller.stream(datagram())
        lines = {"top": "frame_rate = 15", "every_screen": 'renderer = "logging"'}
        site = cave(controller.port, ("front", "right"), **lines).replace('stereo = "side-by-side"', "")
        with running_lab(folder, site, WORLD, environment) as lab:
            yield lab


@pytest.fixture
def lab(running):
    """Put back by edits, since a reset would cost a new run of the script."""
    wall, names = running.get("/entities/wall"), set(running.get("/entities"))
    yield running
    for name in running.get("/entities/wall")["behaviours"]:
        running.call("DELETE", f"/entities/wall/behaviours/{name}")
    running.call("PATCH", "/entities", dict.fromkeys(set(running.get("/entities")) - names))
    running.put("/entities/wall", **wall)
    running.put("/time", rate=1)


PROMPT = """
import asyncio, sys, cyclorama
world = cyclorama.attach(sys.argv[1])
wall = world.entity("wall")
print(wall.color)
ball = world.add("ball", shape="sphere", parent=wall)
try:
    wall.parent = ball
except cyclorama.Refusal as refusal:
    print(refusal)
with world.batch():
    ball.color, ball.size = "gold", 0.5
ball.tween(0.1, position=(0, 2, 0)).wait()
print(ball.world_position)

async def notebook_cell():
    await ball.tween(0.1, scale=2)
    await world.sleep(0.01)
asyncio.run(notebook_cell())
ball.text = "done"
"""


def test_a_prompt_attaches_to_the_running_lab(lab):
    said = subprocess.check_output(
        [sys.executable, "-c", PROMPT, lab.data], env=clean_environment(), text=True, timeout=60
    )
    assert said.splitlines() == [
        "red",
        "wall: parent: that would make a cycle: wall → ball → wall",
        "(3.0, 3.5, 0.0)",
    ]
    ball = lab.get("/entities/ball")
    assert (ball["color"], ball["scale"], ball["text"]) == ("gold", 2, "done")


def test_behaviours_are_attached_tuned_chained_and_detached_over_rest(lab):
    lab.put("/entities/lift")
    lab.put(
        "/entities/lift/behaviours/up",
        type="tween",
        settings={"position": [0, 1, 0], "duration": 0.1},
        on="go",
    )
    lab.put("/entities/lift/behaviours/rotation", on="up.done")
    lab.post("/entities/lift/signals/go")
    wait_for(lambda: lab.get("/entities/lift/behaviours/rotation")["started"])
    assert (
        lab.patch("/entities/lift/behaviours/rotation", settings={"speed": 9})["rotation"]["settings"][
            "speed"
        ]
        == 9
    )
    refused = lab.http.patch("/entities/lift", json={"rotation": {"yaw": 0}})
    assert refused.status_code == 409 and "behaviour 'rotation'" in refused.text
    assert (
        lab.http.patch("/entities/lift/behaviours/rotation", json={"settings": {"sped": 1}}).status_code
        == 422
    )
    paused = lab.put("/time", rate=0)["seconds"]
    before = lab.get("/entities/lift")
    lab.call("DELETE", "/entities/lift/behaviours/rotation")
    after = lab.get("/entities/lift")
    assert (after["position"], after["rotation"]) == ([0, 1, 0], pytest.approx(before["rotation"]))
    assert lab.get("/time")["seconds"] == paused and "door" in lab.get("/description")["behaviours"]


def test_many_entities_change_together_or_not_at_all(lab):
    many = {f"star{n}": {"position": [n, 0, 0]} for n in range(1000)}
    assert lab.http.patch("/entities?replace=true", json=many | {"bad": {"size": -1}}).status_code == 422
    assert "star0" not in lab.get("/entities")
    lab.put("/entities/moon")
    lab.call("PATCH", "/entities?replace=true", many | {"moon": None})
    assert len(lab.get("/entities")) == 1004


def png(*rows):
    Image.fromarray(np.array(rows, np.uint8).repeat(16, 0).repeat(16, 1)).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def test_walls_draw_images_text_echoes_and_animated_looks(lab):
    red, green, blue, white = (255, 0, 0), (0, 255, 0), (0, 0, 255), (255, 255, 255)
    image = lab.http.post("/assets", content=png([red, green], [blue, white])).json()["image"]
    lab.patch("/entities/wall", image=image)
    picture = lab.image("right")
    assert [tuple(picture[y, x]) for y in (45, 80) for x in (45, 80)] == [red, green, blue, white]

    lab.patch("/entities/wall", image=None, text="T", text_color="lime")
    ink = (lab.image("right") == green).all(axis=-1).sum(axis=1)
    assert ink[ink > 0][0] > 3 * ink[ink > 0][-1], "the bar of the T is at the top"

    lab.patch("/entities/wall", text=None)
    lab.put("/entities/again", shows="wall", rotation={"yaw": 90}, scale=0.5, position=[0, 0.8, -1])
    assert centre_of(lab.image("front"), red) == pytest.approx((64, 62), abs=1.5)
    lab.put("/entities/wall/behaviours/tween", settings={"color": "blue", "duration": 3600, "ease": "linear"})
    lab.put("/time", rate=100)
    wait_for(lambda: 0 < lab.image("right")[64, 64, 2] < 200 and 0 < lab.image("front")[62, 64, 2] < 200)
    assert lab.http.post("/assets", content=png([red])[:45]).status_code == 422


def test_behaviours_that_are_installed_while_the_lab_runs(lab):
    assert lab.http.put("/entities/wall/behaviours/bounce", json={}).status_code == 422
    shutil.copytree(
        Path(__file__).parents[1] / "late_plugin", lab.folder / "site-packages", dirs_exist_ok=True
    )
    lab.put("/entities/wall/behaviours/bounce")
    lab.put("/entities/wall/behaviours/counter")
    wait_for(lambda: lab.get("/packet?source=wall.position")["values"]["wall.position"][1] > 2.2)
    lab.post("/entities/wall/signals/add", value=2)
    wait_for(lambda: lab.get("/entities/wall")["value"] == 2)

    lab.post("/entities/wall/signals/add", value="two")
    lab.patch("/entities/wall/behaviours/bounce", settings={"lasts": 0})
    wait_for(lambda: lab.get("/entities/wall")["behaviours"] == {})
    faults = wait_for(lambda: (now := lab.status())["ready"] and len(now["faults"]) == 2 and now["faults"])
    assert any("'counter'" in fault and "TypeError" in fault for fault in faults)


def count_by(lab, step):
    before = lab.get("/entities/wall")["value"]
    lab.post("/cues/count")
    wait_for(lambda: lab.get("/entities/wall")["value"] == before + step)


def test_reset_forgets_the_run_time_layer(running):
    lab = running
    lab.put("/entities/note")
    lab.call("DELETE", "/entities/wall")
    lab.post("/scene/reset")
    wait_for(lambda: set(lab.get("/entities")) == {"main.room", "main.head", "main.wand", "wall"})
    assert lab.get("/entities/main.head")["bindings"] == {"pose": "art.body0"}
    assert lab.get("/entities/main.room")["position"] == [0, 0, 0.1]
    lab.wait_until_faultless()


MISTAKES = {
    ("size=2", "sise=2"): "failed at line 5: Refusal: there is no attribute 'sise'; did you mean 'size'?",
    ("visitor.place((", "visitor.place((,"): "failed at line 7: SyntaxError",
    ("visitor.place", "wall.parent = wall\nvisitor.place"): "cycle: wall → wall",
    ("world.run()", ""): "ended without calling world.run()",
}


@pytest.mark.parametrize(("mistake", "message"), MISTAKES.items())
def test_an_error_is_shown_and_the_last_good_world_goes_on(running, mistake, message):
    lab = running
    (lab.folder / "world.py").write_text(WORLD.replace(*mistake).replace("+= 1", "+= 10"))
    wait_for(lambda: any(message in fault for fault in lab.status()["faults"]), what=lab.status)
    count_by(lab, 1)
    lab.wait_until_healthy()
    assert "in find_attribute" not in lab.log


def test_saving_reloads_with_nobody_moved_and_nothing_made_again(running):
    lab = running
    lab.patch("/entities/main.room", position=[0.2, 0, 0])
    count_by(lab, 1)
    lab.wait_frames(5)
    before, since = lab.get("/entities/wall")["id"], lab.frame()
    (lab.folder / "world.py").write_text(WORLD.replace("+= 1", "+= 10").replace("size=2", "size=3"))
    wait_for(lambda: lab.get("/entities/wall")["size"] == 3 and "world.py" not in str(lab.status()["faults"]))
    count_by(lab, 10)
    (lab.folder / "palette.py").write_text('PAINT = "blue"\n')
    wait_for(lambda: tuple(lab.image("right")[64, 64]) == (0, 0, 255))
    assert (lab.get("/entities/wall")["id"], lab.get("/entities/main.room")["position"]) == (
        before,
        [0.2, 0, 0],
    )
    shown = swaps(lab.folder, "right")
    assert len(set(shown["poses"][shown["frame"] > since])) == 1
