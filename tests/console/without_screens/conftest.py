"""One lab for the pages that need no screen. Each file takes away what it has put in."""

import pytest

from tests.support.lab import running_lab
from tests.support.sounding import PAIR

PERSON = """
[devices.desk]
driver = "scripted"
[participants.main]
head = "desk.head"
wand = "desk.wand"
"""


@pytest.fixture(scope="package")
def running(tmp_path_factory):
    with running_lab(tmp_path_factory.mktemp("lab"), f"frame_rate = 10\n{PAIR}{PERSON}") as lab:
        yield lab


@pytest.fixture(scope="module")
def lab(running):
    before = running.get("/entities").keys()
    yield running
    running.call("PATCH", "/entities", dict.fromkeys(running.get("/entities").keys() - before))
