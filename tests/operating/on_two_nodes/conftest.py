"""One lab with a token, whose wall has been started by hand, as on another machine."""

import pytest

from tests.support.lab import running_lab, wait_for

TOKEN = "a-token-that-is-long-enough"
WORLD = """import os, pathlib
from cyclorama import World
world = World()
bell = world.add("bell", shape="sphere")
print("the bell is hung")

@bell.on("say")
def say(event):
    print("said", repr(event.value), event.value)

@bell.on("blab")
def blab(event):
    secret = pathlib.Path(os.environ["CYCLORAMA_SECRET_FILE"]).read_text()
    print("blabbed", secret, os.environ["CYCLORAMA_TOKEN"])

@bell.on("flood")
def flood(event):
    print("chatter\\n" * 100_000)
    1 / 0

world.run()
"""
DOME = """[screens.dome]
projection = "fisheye"
field_of_view = 360
resolution = [32, 32]
stereo = "anaglyph"
window = "left"
node = "wall-2"
area = [0, 0, 0.3, 0.3]
"""


@pytest.fixture(scope="package")
def lab(tmp_path_factory, small_cave):
    site, folder = small_cave("front", "left", left='node = "wall-2"') + DOME, tmp_path_factory.mktemp("lab")
    with running_lab(folder, site, WORLD, {"CYCLORAMA_TOKEN": TOKEN}, wait=False) as running:
        wait_for(running.is_up, 120)
        running.wall = running.serve("render", CYCLORAMA_NODE="wall-2")
        yield running


@pytest.fixture(autouse=True)
def healthy(lab):
    lab.wait_until_healthy()
