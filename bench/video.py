"""All the CPU that a 720p picture costs a wall's process, from arrival to submitted, on Mesa's null driver.

That is: unpacking the message, decoding in its thread, uploading, converting colours, and a whole frame that
draws it keyed. Reading the socket is left out, and so is the GPU's work.
"""

import os
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from PIL import Image

from bench.rows import Row
from bench.senders import SPAWN
from tests.support.lab import NULL_DRIVER, wait_for

_SIZE, _PICTURES, _DECODED_WITHIN_S = (1280, 720), 100, 1 / 30


def run():
    with ProcessPoolExecutor(1, SPAWN, _choose_the_driver) as process:
        whole, in_frame, kilobytes = process.submit(_measure).result()
    note = f"{in_frame:.2f} of it in the frame loop, the rest decoding a JPEG of {kilobytes:.0f} kB; target 3"
    yield Row("video_720p", "ms", whole, note=note)


def _choose_the_driver():
    os.environ.update(NULL_DRIVER)


def _camera_pictures():
    """Half is a green screen, and half is full of detail. All has a sensor's noise."""
    pixels = np.array(Image.open(Path(__file__).parents[1] / "docs" / "metro.jpg").resize(_SIZE))
    pixels[:, : _SIZE[0] // 2], chance = (20, 170, 70), np.random.default_rng(0)
    for _ in range(10):
        yield (pixels + chance.normal(0, 4, (*_SIZE[::-1], 1))).clip(0, 255).astype(np.uint8)


def _measure():
    from cyclorama_core.video.coding import Encoder, frame_of
    from cyclorama_proto import subjects, wire
    from tests.support.screens import AHEAD, drawn_room, wall
    from tests.support.video import Feed

    pictures, costs = [Encoder().encode(frame_of(each), 0) for each in _camera_pictures()], []
    with drawn_room(wall()) as room:
        feed = Feed(room.stage)
        room.put("person", shape="panel", size=(3.2, 1.8, 1), position=AHEAD, video="cam", key="green")
        wait_for(room.draw)
        for number in range(1, _PICTURES + 1):
            picture = pictures[number % len(pictures)]
            picture.captured = picture.count = number
            message, arrived = wire.encode(picture), time.process_time()
            feed.send("cam", subjects.VIDEO.decode(message))
            time.sleep(_DECODED_WITHIN_S)
            began = time.thread_time()
            room.draw()
            cost = time.process_time() - arrived, time.thread_time() - began
            if room.driver().status()["videos"]["cam"] == number:
                costs.append(cost)
            wait_for(room.draw)
    return *(1000 * np.median(costs, axis=0)).tolist(), len(pictures[0].content) / 1000
