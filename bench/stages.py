"""Runs a real lab on Mesa's null driver, and reads its latency from `/api/status`, as an operator would."""

import socket
import tempfile
import time
from contextlib import ExitStack

from bench.senders import SPAWN, hammer_rest, in_background, send_dtrack
from tests.support.lab import NULL_DRIVER, free_port, running_lab
from tests.support.sites import cave

WINDOW_S = 1024 / 60 + 1
"""The status covers the last 1,024 frames."""


def measure(world, screens, tracker_rate=240, rest_clients=0):
    """The last status, with `dropped_frames`, `dropped_walls` and `requests_per_s` over its window."""
    port = free_port(socket.SOCK_DGRAM)
    site = cave(port, screens, (1280, 720), '"auto"', main='head = "art.body0"\nwand = "art.body1"')
    requests = [SPAWN.RawValue("q") for _ in range(rest_clients)]
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        lab = stack.enter_context(running_lab(folder, site, world, NULL_DRIVER))
        stack.enter_context(in_background(send_dtrack, port, tracker_rate))
        for counter in requests:
            stack.enter_context(in_background(hammer_rest, lab.http.base_url.port, counter))

        def totals():
            status = lab.status()
            walls = sum(screen["drops"] for screen in status["screens"].values())
            frames = status["services"]["participant"]["dropped_frames"]
            return status, frames, walls, sum(counter.value for counter in requests)

        time.sleep(3)
        _, *before = totals()
        time.sleep(WINDOW_S)
        status, *after = totals()
    assert status["ready"] and not status["faults"], status["faults"]
    frames, walls, served = (end - start for start, end in zip(before, after, strict=True))
    return status | {"dropped_frames": frames, "dropped_walls": walls, "requests_per_s": served / WINDOW_S}
