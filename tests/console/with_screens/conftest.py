"""One lab with a participant's screen, a wall and a spectator camera. Its last test changes its world."""

import socket

import pytest

from tests.support.lab import free_port, running_lab
from tests.support.sites import cave

HOSTILE = "<img src=x onerror=alert(1)>"
SCRIPT = f'print("a plain line")\nraise ValueError("{HOSTILE}")\n'
SPECTATOR = """[screens.spectator]
projection = "camera"
position = [0, 2, 3]
resolution = [96, 54]
window = "front"
area = [0, 0, 0.25, 0.25]
"""
PAD = '[devices.pad]\ndriver = "scripted"\n'


@pytest.fixture(scope="package")
def running(tmp_path_factory):
    site = cave(free_port(socket.SOCK_DGRAM), ("front", "right"), (64, 64), top="frame_rate = 10")
    site = site.replace('name = "test"', f'name = "{HOSTILE}"') + SPECTATOR + PAD
    with running_lab(tmp_path_factory.mktemp("lab"), site, SCRIPT) as lab:
        lab.put("/entities/ball", shape="sphere", size=2, position=[3, 1.5, 0], color="red", unlit=True)
        yield lab


@pytest.fixture
def lab(running):
    running.wait_until_healthy()
    return running
