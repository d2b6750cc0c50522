"""From a tracker's datagram in which a hand has struck the torus, to a wall's swap of the deformed torus."""

import asyncio
import random
import socket
import tempfile
import time

import numpy as np

from cyclorama_core.bus.broker import Broker
from cyclorama_core.bus.connection import Bus
from cyclorama_core.models.mesh import LAYOUTS
from cyclorama_proto import subjects
from cyclorama_proto.frames import FramePoses, WallReady
from tests.support.lab import NULL_DRIVER, free_port, running_lab
from tests.support.sites import cave
from tests.support.tracker import body, datagram

_WORLD = """from cyclorama import World
world = World()
world.set_nature(gravity=(0, 0, 0))
world.participant().embody()
world.add("torus", shape="torus", size=0.8, soft=True)
world.run()
"""
_RATE_HZ, _SPEED = 240, 3.0
_FAR, _NEAR, _TORUS = -0.25, -0.55, (0.2, 1.3, -0.92)
_TOUCHED_M, _DENTED_M = 1e-4, 1e-3


class _Watcher:
    """Finds the first frame whose torus is dented, and when the wall showed it."""

    def __init__(self):
        self.points = self.rest = self.dented_in = self.shown_at = None
        self.depth = _TOUCHED_M

    def hear_frame(self, message):
        for stream in message.streams if isinstance(message, FramePoses) else ():
            self.points = np.frombuffer(stream.vertices, LAYOUTS[stream.layout])["position"]
            is_watched = self.rest is not None and self.dented_in is None
            if is_watched and np.abs(self.points - self.rest).max() > self.depth:
                self.dented_in = message.frame

    def hear_wall(self, message):
        if isinstance(message, WallReady) and self.dented_in and message.frame == self.dented_in + 1:
            self.shown_at = message.swapped  # which is of the frame before


async def measure(hits=60):
    """Milliseconds for each hit. Where the hand first touches is found beforehand, by moving it slowly."""
    port, watcher = free_port(socket.SOCK_DGRAM), _Watcher()
    site = cave(port, ("front", "left"), main='head = "art.body0"\nwand = "art.body1"')
    with (
        tempfile.TemporaryDirectory() as folder,
        running_lab(folder, site, _WORLD, NULL_DRIVER) as lab,
        socket.socket(type=socket.SOCK_DGRAM) as tracker,
    ):

        async def move(start, end, speed, until=lambda: False):
            """Returns when each place was sent."""
            sent, began = [], time.monotonic()
            while not until() and (not sent or sent[-1][1] != end):
                z = max(end, start - speed * (time.monotonic() - began))
                tracker.sendto(_sample(z), ("127.0.0.1", port))
                sent.append((time.monotonic_ns(), z))
                await asyncio.sleep(1 / _RATE_HZ)
            return sent

        async def stay(z, seconds):
            for _ in range(round(seconds * _RATE_HZ)):
                await move(z, z, 0)

        async def set_up():
            await stay(_FAR, 0.15)
            await asyncio.to_thread(lab.patch, "/entities/torus", position=_TORUS, rotation=[0, 0, 0, 1])
            await stay(_FAR, 0.25 + random.random() / 60)
            watcher.rest, watcher.dented_in, watcher.shown_at = watcher.points, None, None

        scope = subjects.Scope("test", lab.status()["world"])
        async with Bus.connect(Broker(*lab.broker), "bench", scope) as bus:
            await bus.listen(subjects.FRAMES, watcher.hear_frame)
            await bus.listen(subjects.WALLS, watcher.hear_wall)
            await asyncio.to_thread(lab.patch, "/entities/torus", position=_TORUS)
            await asyncio.to_thread(lab.get, "/entities/torus/movement")
            await stay(_FAR, 2)
            await set_up()
            touch = (await move(_FAR, _NEAR, 0.03, lambda: watcher.dented_in))[-1][1]
            assert _FAR - 0.05 > touch > _NEAR, "the hand must meet the torus on its way"
            times, watcher.depth = [], _DENTED_M
            for _ in range(hits):
                await set_up()
                sent = await move(_FAR, _NEAR, _SPEED)
                await stay(_NEAR, 0.1)
                times.append((watcher.shown_at - next(at for at, z in sent if z <= touch)) / 1e6)
    return times


def _sample(hand_z):
    return datagram(body(0, (0, 1.65, 0)), body(1, (0.2, 1.3, hand_z)))
