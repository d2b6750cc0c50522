"""Fairy Sports and Hummingbird between two real labs, 60 ms apart, with jitter and 5% of packets lost."""

import asyncio
import math
import os
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from cyclorama import Posture, World
from cyclorama_core.bodies import skeleton as s
from cyclorama_core.bodies.files.bvh_writing import write_bvh
from cyclorama_examples.worlds.hummingbird_parts.stage import CENTRE
from tests.support.hosts import network
from tests.support.lab import wait_for
from tests.support.links import linked_labs

pytestmark = pytest.mark.long
SITE = """name = "{name}"
frame_rate = 15

[audio]
block = 512

[devices.take]
driver = "bvh"
file = "{take}"

[participants.main]
head = {{sensor = "take.skeleton0_head", offset = [0, 0.05, -0.08]}}
prediction = 0.0
body = "take.skeleton0"
"""
WINDOW = """
[screens.window]
mounted_on = "head"
lower_left = [-0.8, -0.45, -0.9]
lower_right = [0.8, -0.45, -0.9]
upper_left = [-0.8, 0.45, -0.9]
resolution = [640, 360]
"""
BOARDS = ("score", "right-score")
PICTURES = os.environ.get("PICTURES")
"""A folder for what both sites see, side by side. Without it they have no screen."""


def batting(seconds):
    """Both arms are out in front, and beat up and down."""
    height = 1.3 + 0.25 * math.sin(2 * math.pi * seconds)
    return Posture(places={"left_hand": (-0.2, height, -0.45), "right_hand": (0.2, height, -0.45)})


@contextmanager
def two_sites(folder, world, *options):
    figures = np.array([Posture()._figure] + [batting(frame / 30)._figure for frame in range(120)])
    with (folder / "take.bvh").open("w") as file:
        write_bvh(file, figures[0, :, s.REST : s.POSED], 120, 1 / 30, [figures[1:, :, :7]], False)
    site = SITE + WINDOW if PICTURES else SITE
    sites = [site.format(name=name, take=folder / "take.bvh") for name in ("la", "uiuc")]
    given = {"environment": {"CYCLORAMA_OPTIONS": " ".join(options)}, "arguments": ["--headless"]}
    with network() as net:
        on = net.host("near"), net.host("far", clock_ahead_s=5000)
        with linked_labs(folder, *sites, world, "uiuc", on=on, **given) as (host, guest):
            wait_for(lambda: has_the_whole_world(guest), 120)
            net.shape(on[1], delay_s=0.06, jitter_s=0.01, loss=0.05)
            host.on = on[0]
            yield host, guest
            for lab in (host, guest):
                assert "Traceback" not in lab.log, lab.log


def has_the_whole_world(guest):
    world = guest.status()["services"]["world"]
    return world.get("entities", 0) > 10 and world["link"]["linked"] and not world["link"]["assets_awaited"]


def get(lab, path):
    """A run of losses can take the guest out of the world for a moment."""
    return wait_for(lambda: (reply := lab.http.get(path)).is_success and reply.json(), what=lambda: path)


def joints(lab, body):
    return get(lab, f"/packet?source={body}.posture")["values"][f"{body}.posture"]["joints"]


def watch_the_arms_beat(lab, body):
    """At rest, a hand hangs below a metre."""
    heights = []

    def has_seen():
        heights.append(joints(lab, body)["right_hand"][1])
        return any(1 < each < 1.15 for each in heights) and any(1.45 < each < 1.6 for each in heights)

    wait_for(has_seen, what=lambda: f"{body}'s hand, which was at {heights[-20:]}")


def photograph(name, *labs):
    if PICTURES:
        Image.fromarray(np.hstack([lab.image("window") for lab in labs])).save(Path(PICTURES) / f"{name}.png")


async def score_a_pass(lab):
    """Serves to the guest until their blow counts. They cannot aim, so the torus is helped across."""
    async with World().connect(*lab.broker) as world, asyncio.timeout(180):
        torus, blows = world.entity("torus"), asyncio.Queue()
        torus.on("hit")(lambda signal: blows.put_nowait(signal.value))
        while True:
            torus.set(position=(1.4, 2.8, 0), rotation={"yaw": 0})
            torus.launch((0, 0, 0), (0, 0, 0))
            with suppress(TimeoutError):
                async with asyncio.timeout(8):
                    while (blow := await blows.get())["other"] != "uiuc.main.body":
                        pass
                    torus.launch((-3, 2, 0))
                    while world.entity("score").text.endswith("best 0"):
                        await asyncio.sleep(0.05)
                    return blow


def test_fairy_sports_is_played_between_two_sites(tmp_path):
    with two_sites(tmp_path, "fairy-sports", "right=@") as (host, guest):
        wait_for(lambda: math.dist(get(guest, "/entities/main.room")["position"], (1.7, 0, 0)) < 0.01)
        watch_the_arms_beat(host, "uiuc.main.body")
        watch_the_arms_beat(guest, "la.main.body")
        with host.on.inside():
            blow = asyncio.run(score_a_pass(host))
        assert blow["impulse"] > 0 and blow["part"]
        photograph("fairy-sports", host, guest)

        heights = []

        def has_flown():
            heights.append(get(guest, "/entities/torus")["position"][1])
            return len(set(heights)) > 10 and np.ptp(heights) > 1

        def scores():
            return [get(lab, f"/entities/{name}")["text"] for lab in (host, guest) for name in BOARDS]

        wait_for(has_flown)
        wait_for(lambda: len(set(scores())) == 1, what=scores)


def test_hummingbird_is_danced_between_two_sites(tmp_path):
    with two_sites(tmp_path, "hummingbird", "dancer=@uiuc") as (host, guest):
        wait_for(lambda: not get(host, "/entities/dancer")["visible"])
        wait_for(lambda: math.dist(get(host, "/entities/uiuc.main.room")["world_position"], CENTRE) < 0.01)
        watch_the_arms_beat(host, "uiuc.main.body")
        watch_the_arms_beat(guest, "la.main.body")

        guest.post("/devices/take/pause")

        def largest_error():
            there, here = joints(host, "uiuc.main.body"), joints(guest, "main.body")
            return max(math.dist(there[joint][:3], pose[:3]) for joint, pose in here.items())

        wait_for(lambda: largest_error() < 0.02, what=largest_error)
        first = wait_for(lambda: get(host, "/entities/uiuc.main.body").get("model"))
        wait_for(lambda: get(guest, "/entities/main.body").get("model") not in (first, None))
        photograph("hummingbird", host, guest)
