"""Bodies: on the wire, solved from three points, and in a crowd."""

import asyncio
import socket
import tempfile

import numpy as np
import uvloop
from scipy.spatial.transform import Rotation

from bench import body_accuracy, stages
from bench.rows import Row
from cyclorama_core.bodies import skeleton
from cyclorama_core.bodies.figure import new_figure
from cyclorama_core.bodies.wire import Unpacker, pack_figures
from cyclorama_core.bus.broker import Broker
from cyclorama_core.bus.connection import Bus
from cyclorama_proto import subjects
from tests.support.lab import NULL_DRIVER, free_port, running_lab
from tests.support.sites import cave

_TCP_AND_IP_BYTES = 52
_DANCE = """import math
from cyclorama import Motion, Person, Posture, World
world = World()

def dance(seconds):
    swing = math.sin(2 * seconds)
    turns = {"hips": {"yaw": 30 * swing}, "chest": {"roll": 10 * swing}}
    turns["right_upper_arm"] = {"roll": 50 * swing}
    places = {"hips": (0.1 * swing, 0.9, 0), "left_foot": (-0.2, 0.08, 0), "right_foot": (0.2, 0.08, 0)}
    return Posture(turns, places)

motion = Motion(dance, math.pi)
"""
_CROWD = """
for number in range(COUNT):
    x, z = 1.2 * (number % 10) - 5.4, -7 - 1.2 * (number // 10)
    look = Person(shirt=(number / COUNT, 0.3, 0.6), hair_style=["short", "bob", "bun"][number % 3])
    body = world.add_body(f"actor {number}", look if DISTINCT else None, height=1.5 + 0.4 * number / COUNT)
    body.position = (x, 0, z)
    if WALKING:
        round = [(x + math.cos(turn), 0, z + math.sin(turn)) for turn in range(6)]
        body.attach("path", points=round, speed=0.6 + number / COUNT, face="level", repeat="loop")
    else:
        body.perform(motion, at=0.1 * number, speed=0.7 + 0.5 * number / COUNT)
world.run()
"""


def run():
    yield uvloop.run(_bandwidth())
    yield Row("solve", "ms", body_accuracy.solve_seconds() * 1000, note="target 0.1")
    if errors := body_accuracy.accuracy():
        ours, mannequin = (100 * error for error in errors)
        yield Row("accuracy", "cm", ours, mannequin, "a rigid mannequin; target 10, and 2 times")
    for name, count, walking, distinct in (
        ("crowd", 100, False, True),
        ("crowd_walking", 100, True, True),
        ("crowd_1000", 1000, False, False),
    ):
        settings = f"COUNT, WALKING, DISTINCT = {count}, {walking}, {distinct}"
        status = stages.measure(_DANCE + settings + _CROWD, ["front"])
        assert status["screens"]["front"]["instances"] == count
        yield Row(name, "ms", status["latency"]["frame_work"]["p50"], note="target 3" * (count == 100))


async def _bandwidth():
    """What the participant writes to the broker's socket, for one performer."""
    world, sizes = _DANCE + 'world.add_body("dancer").perform(motion)\nworld.run()', []

    async def count(message):
        sizes.append(len(f"PUB {message.subject} {len(message.data)}\r\n\r\n") + len(message.data))

    site = cave(free_port(socket.SOCK_DGRAM))
    with tempfile.TemporaryDirectory() as folder, running_lab(folder, site, world, NULL_DRIVER) as lab:
        scope = subjects.Scope("test", lab.status()["world"])
        async with Bus.connect(Broker(*lab.broker), "bench", scope) as bus:
            await asyncio.sleep(2)
            await bus.client.subscribe(scope.subject(subjects.POSTURES.name, "*", "*"), cb=count)
            await asyncio.sleep(5)
    size = float(np.mean(sizes))
    with_tcp = (size + _TCP_AND_IP_BYTES) * 60 * 8 / 1000
    note = f"{size:.0f} bytes, {len(sizes) / 5:.0f} a second, within {_worst_degrees():.2f}°"
    return Row(
        "bandwidth", "kbit/s", size * 60 * 8 / 1000, note=f"{note}; {with_tcp:.0f} with TCP; target 100"
    )


def _worst_degrees():
    figures = np.array([new_figure()] * 2000)
    turns = Rotation.random(figures[..., 0].size, 0)
    figures[..., 3:7], figures[..., skeleton.POSED] = turns.as_quat().reshape(2000, -1, 4), 1
    _, back = Unpacker()(pack_figures(np.ones(2000, np.uint32), figures))
    return np.degrees((Rotation.from_quat(back[..., 3:7].reshape(-1, 4)) * turns.inv()).magnitude().max())
