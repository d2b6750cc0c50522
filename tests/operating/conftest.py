import socket

import pytest

from tests.support.lab import free_port
from tests.support.sites import cave


@pytest.fixture(scope="session")
def small_cave():
    """Makes a site that costs little to draw, with no tracker that could be missed."""

    def site(*screens, **lines):
        text = cave(free_port(socket.SOCK_DGRAM), screens, (32, 32), top="frame_rate = 15", main="", **lines)
        start, end = text.index("[devices.art]"), text.index("[participants.main]")
        return text[:start] + text[end:]

    return site
