"""Loads that run in processes of their own: a DTrack controller, and REST clients."""

import http.client
import json
import math
import multiprocessing
import socket
import time
from contextlib import contextmanager
from itertools import count

import numpy as np

from cyclorama_proto.values import from_angles
from cyclorama_tracker.dtrack.writer import write_frame

SPAWN = multiprocessing.get_context("spawn")


@contextmanager
def in_background(function, *arguments):
    process = SPAWN.Process(target=function, args=arguments, daemon=True)
    process.start()
    try:
        yield
    finally:
        process.kill()
        process.join()


def send_dtrack(port, rate, sent_at=None):
    """Two moving bodies. Just before each datagram, the time goes into `sent_at`."""
    angles = [2 * math.pi * step / (2 * rate) for step in range(2 * rate)]
    poses = [(0.2 * math.sin(a), 1.7, 0.2 * math.cos(a), *from_angles(30 * math.sin(a), 5)) for a in angles]
    frames = [write_frame(n, {0: pose, 1: (0.3, 1.2, -0.4, *pose[3:])}) for n, pose in enumerate(poses)]
    udp, start = socket.socket(socket.AF_INET, socket.SOCK_DGRAM), time.monotonic()
    for number in count():
        time.sleep(max(0, start + number / rate - time.monotonic()))
        frame = frames[number % len(frames)]
        if sent_at is not None:
            sent_at.value = time.monotonic_ns()
        udp.sendto(frame, ("127.0.0.1", port))


def send_crowd(port, bodies, rate, datagrams, took):
    """So many datagrams, each of which has every body on a random walk."""
    places = np.random.default_rng(1).normal(0, 0.001, (2000, bodies, 3)).cumsum(axis=0).tolist()
    frames = [
        write_frame(
            n,
            {body: (*place, *from_angles(900 * place[0], 900 * place[1])) for body, place in enumerate(row)},
        )
        for n, row in enumerate(places)
    ]
    udp, start = socket.socket(socket.AF_INET, socket.SOCK_DGRAM), time.monotonic()
    for number in range(datagrams):
        time.sleep(max(0, start + number / rate - time.monotonic()))
        udp.sendto(frames[number % len(frames)], ("127.0.0.1", port))
    took.value = time.monotonic() - start


def hammer_rest(port, requests):
    """Reads and writes, one straight after another. `requests` counts the successful ones."""
    connection = http.client.HTTPConnection("127.0.0.1", port)
    headers = {"Content-Type": "application/json"}
    for number in count():
        entity = json.dumps({"shape": "sphere", "size": 0.1, "position": [number % 7, 1, -3]})
        for method, path, body in [
            ("GET", "/api/status", None),
            ("GET", "/api/entities/main.head", None),
            ("PUT", f"/api/entities/probe{number % 10}", entity),
            *[("GET", "/api/sensors", None)] * (number % 10 == 0),
        ]:
            connection.request(method, path, body, headers)
            response = connection.getresponse()
            response.read()
            requests.value += response.status == 200
