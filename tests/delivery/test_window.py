"""A real GLFW window on a virtual X server, driven by real input events."""

import os
import shutil
import subprocess

import numpy as np
import pytest
from PIL import ImageGrab

from tests.support.lab import running_lab, wait_for

pytestmark = pytest.mark.skipif(
    not (shutil.which("Xvfb") and shutil.which("xdotool")), reason="needs Xvfb and xdotool"
)
WORLD = "from cyclorama import World\nworld = World()\nworld.participant().fly()\nworld.run()\n"


@pytest.fixture
def display():
    read, write = os.pipe()
    command = ["Xvfb", "-displayfd", str(write), "-screen", "0", "1280x720x24", "-nolisten", "tcp"]
    with subprocess.Popen(command, pass_fds=[write]) as server, os.fdopen(read) as number:
        os.close(write)
        yield f":{number.readline().strip()}"
        server.terminate()


def test_mouse_and_keys_stand_in_for_head_and_wand(tmp_path, display):
    def xdotool(*words):
        return subprocess.check_output(["xdotool", *map(str, words)], env={"DISPLAY": display}, text=True)

    def wand():
        return lab.get("/sensors/desktop.wand")

    with running_lab(tmp_path, "desktop", WORLD, {"DISPLAY": display}) as lab:
        lab.put("/entities/ball", shape="sphere", position=[1, 2, -3], color="#3c8a50")
        picture = lab.image("window")
        assert picture.any()
        wait_for(lambda: (np.asarray(ImageGrab.grab(xdisplay=display)) == picture).all())

        xdotool("windowfocus", xdotool("search", "--name", "Cyclorama").split()[0])
        xdotool("mousemove", 200, 360, "mousedown", 1, "keydown", "w")
        wait_for(lambda: wand()["buttons"]["trigger"] and wand()["axes"] == [0, 1])
        wait_for(lambda: max(lab.get("/entities/main.room")["position"][::2]) < -0.5)
        xdotool("mouseup", 1, "keyup", "w", "mousedown", 3, "mousemove", 600, 360, "mouseup", 3)
        wait_for(
            lambda: lab.get("/sensors/desktop.head")["rotation"][1] == pytest.approx(-np.sin(np.radians(25)))
        )
        assert wand()["axes"] == [0, 0] and not wand()["buttons"]["trigger"]
