"""From a DTrack datagram to eight eye matrices, through the participant's own driver, flow and kernels."""

import asyncio
import gc
import socket
import time

import psutil

from bench.senders import SPAWN, in_background, send_dtrack
from tests.support.lab import free_port
from tests.support.pipeline import Offline
from tests.support.sites import cave

_AHEAD_NS = 16_000_000


async def measure(rate, samples):
    """Latches on every sample, where the participant latches once a frame. Returns nanoseconds, and CPU."""
    port, sent_at = free_port(socket.SOCK_DGRAM), SPAWN.RawValue("q")
    worn = 'head = "art.body0"\nwand = "art.body1"'
    lab = Offline(cave(port, ("front", "left", "right", "floor"), prediction='"auto"', main=worn))
    pipeline, bank, process = lab.pipeline, lab.sensors.banks["art"], psutil.Process()
    lab.frame()
    observe, latencies, done = bank.on_sample, [], asyncio.Event()

    def on_sample():
        observe()
        now = lab.clock.now()
        pipeline.latch(now, now + _AHEAD_NS)
        latencies.append(time.monotonic_ns() - sent_at.value)
        if len(latencies) == rate:
            process.cpu_percent()
        elif len(latencies) == rate + samples:
            done.set()

    bank.on_sample, at_rest = on_sample, pipeline.viewer.views.copy()
    gc.freeze()
    with lab.sensors.opened(), in_background(send_dtrack, port, rate, sent_at):
        await done.wait()
        cpu = process.cpu_percent()
    assert (pipeline.viewer.views != at_rest).any(axis=2).sum() == 8, "all eight matrices follow the head"
    return latencies[rate:], cpu
