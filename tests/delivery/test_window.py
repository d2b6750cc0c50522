"""A real GLFW window on a virtual X server, driven by real input events."""

import socket
import subprocess

import numpy as np
import pytest
from PIL import ImageGrab

from tests.support.lab import free_port, running_lab, wait_for
from tests.support.sites import cave, desktop

WORLD = "from cyclorama import World\nworld = World()\nworld.participant().fly()\nworld.run()\n"


def test_mouse_and_keys_stand_in_for_head_and_wand(tmp_path, display):
    def xdotool(*words):
        return subprocess.check_output(["xdotool", *map(str, words)], env={"DISPLAY": display}, text=True)

    def wand():
        return lab.get("/sensors/desktop.wand")

    with running_lab(tmp_path, desktop((1280, 720), frame_rate=5), WORLD, {"DISPLAY": display}) as lab:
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


def test_quad_buffer_on_a_display_without_it_is_an_error_and_never_mono(tmp_path, display):
    site = cave(free_port(socket.SOCK_DGRAM)).replace("side-by-side", "quad-buffer")
    with running_lab(tmp_path, site, environment={"DISPLAY": display}, wait=False) as lab:
        assert lab.process.wait(120) == 1
        assert "screen front: this display has no quad-buffer stereo" in lab.log


def test_a_wall_that_cannot_open_its_window_is_named_and_the_rest_go_on(tmp_path, display):
    site = cave(
        free_port(socket.SOCK_DGRAM),
        ("front", "right", "left"),
        top="frame_rate = 15",
        front="viewport = [7, 11, 128, 128]\nswap_group = true",
        right="viewport = [300, 10, 128, 128]",
        left="display = 5",
    ).replace("side-by-side", "row-interlaced")
    with running_lab(tmp_path, site, environment={"DISPLAY": display}, wait=False) as lab:
        wait_for(lambda: "screen left: display = 5, but there are 1 monitors" in lab.log, 120)
        wait_for(lambda: lab.url in lab.log and lab.is_up())
        wait_for(lambda: any(fault.startswith("screen left") for fault in lab.status()["faults"]))
        wait_for(lambda: "swap_group: this driver has no swap groups" in str(lab.status()["faults"]))
        expected = ["running", "running", "vacant"]
        wait_for(lambda: [screen["state"] for screen in lab.status()["screens"].values()] == expected)
        status = lab.status()
        # A virtual display has no refresh, and that must not pass for genlock.
        assert {(each["genlock"], each.get("refresh_hz")) for each in status["screens"].values()} == {
            ("unknown", None)
        }

        lab.put("/entities/ball", shape="sphere", position=[0, 1.5, -1], size=0.5)
        left, right = lab.image("front", "left"), lab.image("front", "right")
        assert (left != right).any()
        left_on_even_rows = np.where((np.arange(11, 139) % 2 == 0)[:, None, None], left, right)
        wait_for(
            lambda: (np.asarray(ImageGrab.grab(xdisplay=display))[11:139, 7:135] == left_on_even_rows).all()
        )
        assert "Traceback" not in lab.log
