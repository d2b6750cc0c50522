"""What a new 720p picture costs a screen's frame, keyed and composited, on Mesa's null driver."""

import os
import time
from concurrent.futures import ProcessPoolExecutor

import numpy as np

from bench.rows import Row
from bench.senders import SPAWN
from tests.support.lab import NULL_DRIVER

_SIZE, _PICTURES, _WARM_UP = (1280, 720), 130, 10
_SITE = """[screens.view]
projection = "camera"
resolution = [1280, 720]
{}
"""


def run():
    target = "CPU of the frame's thread; target 3"
    with ProcessPoolExecutor(1, SPAWN, _choose_the_driver) as process:
        yield Row("chroma_key_720p", "ms", process.submit(_measure, "green").result(), note=target)
        yield Row("difference_key_720p", "ms", process.submit(_measure, "difference").result(), note=target)
        yield Row("see_through_720p", "ms", process.submit(_measure, None).result(), note=target)


def _choose_the_driver():
    os.environ.update(NULL_DRIVER)


def _measure(key):
    """The median of whole frames that each show a new JPEG, which another thread has decoded."""
    from cyclorama_core.video.coding import Encoder, frame_of
    from tests.pictures.mixing import clutter, sitter
    from tests.support.screens import drawn_room, image
    from tests.support.video import Feed

    empty, encoder, costs = clutter(_SIZE), Encoder(), []
    with drawn_room(_SITE.format("" if key else 'see_through = "cam"')) as room:
        feed, driver = Feed(room.stage), room.driver()
        room.wait(1)
        room.put("sky", sky={})
        room.put("floor", shape="plane", size=10, occluder=not key)
        shown = {"video": "cam", "key": key, "background": image(room, empty)} if key else {"mask": True}
        room.put("person", shape="panel", size=(3.2, 1.8, 1), position=(0, 1, -3), unlit=True, **shown)
        for number in range(_PICTURES):
            room.wait(1 / 30)
            picture = encoder.encode(
                frame_of(sitter(empty, (300 + number, 300), 200)), room.clock.now() - 50_000_000
            )
            feed.send("cam", picture)
            while driver.status()["videos"].get("cam") != picture.captured:
                time.sleep(0.005)
                started = time.thread_time()
                room.draw()
                cost = time.thread_time() - started
            costs.append(cost)
    return 1000 * float(np.median(costs[_WARM_UP:]))
