"""The peer for tracking: a real `vrpn_server`, named by VRPN_SERVER, read by a blocking client."""

import socket
import struct
import subprocess
import tempfile
import time
from pathlib import Path

import psutil

from bench.senders import SPAWN, in_background, send_dtrack
from tests.support.lab import free_port, wait_for

_HEADER = struct.Struct(">IIIii4x")  # length, seconds, microseconds, sender, type
_COOKIE_BYTES, _TYPE_DESCRIPTION = 24, -2


def measure(program, rate, samples, options=()):
    """Nanoseconds from sending each datagram until the client has body 0's pose, and the server's CPU."""
    udp_port, tcp_port, sent_at = free_port(socket.SOCK_DGRAM), free_port(), SPAWN.RawValue("q")
    with tempfile.TemporaryDirectory() as folder:
        config = Path(folder, "vrpn.cfg")
        config.write_text(f"vrpn_Tracker_DTrack DTrack {udp_port}\n")
        command = [program, "-f", config, "-NIC", "127.0.0.1", *options, str(tcp_port)]
        server = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        try:
            with (
                wait_for(lambda: _connect(tcp_port)) as client,
                in_background(send_dtrack, udp_port, rate, sent_at),
            ):
                poses = _poses(client)
                next(poses), server.cpu_percent()
                latencies = [
                    arrived - sent_at.value for _, arrived in zip(range(samples), poses, strict=False)
                ]
                return latencies, server.cpu_percent()
        finally:
            server.kill()
            server.wait()


def _connect(port):
    try:
        return socket.create_connection(("127.0.0.1", port), timeout=30)
    except ConnectionRefusedError:
        return None


def _poses(client):
    """Yields the time at which each pose of sensor 0 came off the socket, before any parsing."""
    client.sendall(client.recv(_COOKIE_BYTES, socket.MSG_WAITALL))
    client.settimeout(None)
    pose_type, data = None, b""
    while more := client.recv(65536):
        arrived, data = time.monotonic_ns(), data + more
        while len(data) >= _HEADER.size:
            length, _, _, sender, kind = _HEADER.unpack_from(data)
            if len(data) < (padded := (length + 7) // 8 * 8):
                break
            payload, data = data[_HEADER.size : length], data[padded:]
            if kind == _TYPE_DESCRIPTION and b"vrpn_Tracker Pos_Quat" in payload:
                pose_type = sender
            elif kind == pose_type and payload[:4] == bytes(4):
                yield arrived
