"""From a trigger's datagram, through a story, to the DMX packet; and 64 universes that all change."""

import random
import socket
import tempfile
import time
from collections import Counter
from unittest.mock import patch

import numpy as np
import psutil
import sacn

from bench.rows import Row
from tests.support.lab import NULL_DRIVER, free_port, running_lab, wait_for
from tests.support.sites import cave
from tests.support.tracker import body, datagram, flystick

_WORLD = """from cyclorama import Agent, World, story

world = World()
lamp = world.fixture("lamp")

class Rifle(Agent):
    shots: int = 0

    @story.on("trigger", of="wand")
    def fire(self):
        self.shots += 1
        lamp.set(dimmer=self.shots % 2)

world.add_agent("rifle", Rifle)
world.run()
"""
_UNIVERSES, _RATE, _FIRST_LEVEL = 64, 44, 126


def _node():
    node = socket.socket(type=socket.SOCK_DGRAM)
    node.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4 << 20)
    node.bind(("127.0.0.1", 0))
    node.settimeout(10)
    return node


def _universe(number, node):
    place = f'host="127.0.0.1"\nport={node.getsockname()[1]}\nuniverse={number}'
    return f'[dmx.u{number}]\nprotocol="sacn"\n{place}\n'


def trigger_to_dmx(pulls=100):
    """Milliseconds for each pull, while a screen is drawn."""
    port, times = free_port(socket.SOCK_DGRAM), []
    with tempfile.TemporaryDirectory() as folder, _node() as node, socket.socket(type=node.type) as tracker:
        site = cave(port, ("front",), main='head = "art.body0"\nwand = "art.flystick0"')
        site += f'\n{_universe(1, node)}[fixtures.lamp]\ntype = "dimmer"\naddress = 1\n'
        released, pulled = (datagram(body(0, (0, 1.6, 0)), more=[flystick(buttons=n)]) for n in (0, 1))
        with running_lab(folder, site, _WORLD, NULL_DRIVER) as lab:
            wait_for(lambda: lab.get("/fixtures/lamp")["held"] is None)
            for pull in range(1, pulls + 4):
                tracker.sendto(released, ("127.0.0.1", port))
                time.sleep(0.12 + random.random() / 30)
                _drain(node)
                sent = time.perf_counter()
                tracker.sendto(pulled, ("127.0.0.1", port))
                while node.recv(1024)[_FIRST_LEVEL] != 255 * (pull % 2):
                    assert time.perf_counter() - sent < 10, lab.log
                times.append(1e3 * (time.perf_counter() - sent))
    return times[3:]


def _drain(node):
    node.setblocking(False)
    try:
        while True:
            node.recv(1024)
    except BlockingIOError:
        node.settimeout(10)


def many_universes(seconds=5):
    """The slowest universe's rate, and the service's share of a core, with every address fading."""
    numbers, names = range(1, _UNIVERSES + 1), [f"c{number}" for number in range(256)]
    channels = ", ".join(f'{{name="{name}", bits=16}}' for name in names)
    with tempfile.TemporaryDirectory() as folder, _node() as node:
        site = 'name = "universes"\n' + "".join(
            f'{_universe(n, node)}[fixtures.f{n}]\ndmx="u{n}"\naddress=1\nchannels=[{channels}]\n'
            for n in numbers
        )
        with running_lab(folder, site) as lab:
            for number in numbers:
                lab.patch(f"/fixtures/f{number}?fade=120", **dict.fromkeys(names, 1))
            service = psutil.Process(lab.status()["services"]["effects"]["pid"])
            time.sleep(1)
            _drain(node)
            counts, used, began = Counter(), sum(service.cpu_times()[:2]), time.perf_counter()
            while time.perf_counter() - began < seconds:
                counts[node.recv(1024)[113:115]] += 1
            assert len(counts) == _UNIVERSES
            return min(counts.values()) / seconds, 100 * (sum(service.cpu_times()[:2]) - used) / seconds


def peer(seconds=5):
    """The `sacn` package's sender, given ready-made frames, and charged for each frame that it sends.

    It has no setting for the port that it sends to, so its constant is replaced.
    """
    frames = [(level,) * 512 for level in range(256)]
    with _node() as node, patch("sacn.sending.sender_socket_udp.DEFAULT_PORT", node.getsockname()[1]):
        sender = sacn.sACNsender("127.0.0.1", 0, universeDiscovery=False)
        for number in range(1, _UNIVERSES + 1):
            sender.activate_output(number)
            sender[number].destination = "127.0.0.1"
        outputs, used = [sender[number] for number in sender.get_active_outputs()], time.process_time()
        for frame in range(seconds * _RATE):
            for output in outputs:
                output.dmx_data = frames[frame % 256]
            sender._sender_handler.on_periodic_callback(time.time())
        return 100 * (time.process_time() - used) / seconds


def run(pulls=100, seconds=5):
    times = trigger_to_dmx(pulls)
    note = f"median; 95th percentile {np.percentile(times, 95):.1f}"
    yield Row("trigger_to_dmx", "ms", float(np.median(times)), note=note)
    rate, cpu = many_universes(seconds)
    yield Row("universes_rate", "Hz", rate, note=f"the slowest of {_UNIVERSES}", more_is_better=True)
    yield Row("universes_cpu", "% core", cpu, peer(seconds), "fades included; the peer is the sacn package")
