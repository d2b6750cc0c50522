"""VRPN peers: one that shares no code with the product, and VRPN's own programs."""

import os
import struct
import subprocess
from contextlib import contextmanager

import pytest

SERVER, CLIENT = os.environ.get("VRPN_SERVER"), os.environ.get("VRPN_CLIENT")
needs_server = pytest.mark.skipif(not SERVER, reason="VRPN_SERVER does not name a vrpn_server")
needs_client = pytest.mark.skipif(not CLIENT, reason="VRPN_CLIENT does not name a vrpn_print_devices")
COOKIE = b"vrpn: ver. 07.38  0\0\0\0\0\0"
POSE, CHANGE, STATES = "vrpn_Tracker Pos_Quat", "vrpn_Button Change", "vrpn_Button States"
ANALOG, PING, PONG = "vrpn_Analog Channel", "vrpn_Base ping_message", "vrpn_Base pong_message"


def packed(sender, kind, payload=b"", seconds=0.0):
    header = struct.pack(">IiiiiI", 24 + len(payload), *divmod(round(seconds * 1e6), 10**6), sender, kind, 7)
    return header + payload + b"\xaa" * (-len(payload) % 8)


class Speaker:
    """Names each sender and type when it is first used, with ids unlike the product's."""

    def __init__(self):
        self._ids = {-1: {}, -2: {}}

    def say(self, sender, kind, payload=b"", seconds=0.0):
        names, ids = b"", []
        for table, name in ((-1, sender), (-2, kind)):
            known, text = self._ids[table], name.encode("latin-1") + b"\0"
            if name not in known:
                known[name] = 40 - len(known)
                names += packed(known[name], table, struct.pack(">I", len(text)) + text)
            ids.append(known[name])
        return names + packed(*ids, payload, seconds)

    def pose(self, sender, sensor, pose, seconds=0.0):
        return self.say(sender, POSE, struct.pack(">ii7d", sensor, sensor, *pose), seconds)

    def button(self, sender, button, down, seconds=0.0):
        return self.say(sender, CHANGE, struct.pack(">ii", button, down), seconds)

    def buttons(self, sender, *states):
        return self.say(sender, STATES, struct.pack(f">i{len(states)}i", len(states), *states))

    def analog(self, sender, *values):
        return self.say(sender, ANALOG, struct.pack(f">d{len(values)}d", len(values), *values))


def understood(stream):
    """The sender, type and payload of each whole message that follows the cookie."""
    names, messages, at = {}, [], 24
    while at + 24 <= len(stream):
        length, _, _, sender, kind = struct.unpack_from(">Iiiii", stream, at)
        if at + length > len(stream):
            break
        payload, at = bytes(stream[at + 24 : at + length]), at + (length + 7) // 8 * 8
        if kind < 0:
            names[kind, sender] = payload[4:-1].decode()
        else:
            messages.append((names[-1, sender], names[-2, kind], payload))
    return messages


@contextmanager
def _running(command, output):
    process = subprocess.Popen(command, stdout=output, stderr=subprocess.STDOUT)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


def real_server(folder, port, *lines):
    (config := folder / f"{port}.cfg").write_text("".join(f"{line}\n" for line in lines))
    return _running([SERVER, "-f", config, "-NIC", "127.0.0.1", str(port)], subprocess.DEVNULL)


@contextmanager
def real_client(*devices):
    """Yields a function that returns all that it has printed. On a terminal, it prints each line at once."""
    ours, theirs = os.openpty()
    os.set_blocking(ours, False)
    printed = bytearray()
    with (
        os.fdopen(ours, "rb", 0) as screen,
        os.fdopen(theirs, "wb") as output,
        _running([CLIENT, *devices], output),
    ):

        def so_far():
            while piece := screen.read(1 << 16):
                printed.extend(piece)
            return " ".join(printed.decode().split())

        yield so_far
