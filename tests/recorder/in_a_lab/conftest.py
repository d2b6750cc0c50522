"""One lab with a tracker and an LSL output, and with no screen or OpenGL, as a recorder's machine may be."""

import os
import socket

import pytest

from tests.support.lab import free_port, running_lab, wait_for
from tests.support.lsl import on_loopback
from tests.support.sites import cave
from tests.support.tracker import Controller

WORLD = """
from PIL import Image
from cyclorama import World

world = World()
world.add("picture", shape="panel", image=Image.new("RGB", (4, 4), "red"), position=(5, 0, 0))
bell = world.add("bell", shape="sphere", size=0.5, position=(0, 1, -2))
bell.on_press(lambda: bell.set(value=bell.value + 1))
bell.on("ring")(lambda signal: world.mark("rung"))
world.run()
"""
OUTPUT = """
[outputs.eeg]
driver = "lsl"
prefix = "lab"
units = "cm"
publish = { cup = "art.body3", wand = "main.wand" }
"""


@pytest.fixture(scope="package")
def tracker():
    with Controller(free_port(socket.SOCK_DGRAM)) as controller:
        yield controller


@pytest.fixture(scope="package")
def running(tmp_path_factory, tracker):
    folder = tmp_path_factory.mktemp("lab")
    site, lsl = cave(tracker.port, (), top="frame_rate = 20") + OUTPUT, on_loopback(folder)
    with running_lab(folder, site, WORLD, lsl | {"__EGL_VENDOR_LIBRARY_FILENAMES": os.devnull}) as lab:
        lab.lsl = lsl
        wait_for(lambda: lab.is_up("/recorder") and lab.is_up("/entities/bell"))
        yield lab
