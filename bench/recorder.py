"""Recording and replay, through a real lab's REST API."""

import os
import random
import socket
import statistics
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np
import psutil

from bench import stages
from bench.rows import Row
from bench.senders import SPAWN, in_background, send_crowd, send_dtrack
from cyclorama_core.recording.reading import Recording
from cyclorama_proto.motion import PoseRows
from cyclorama_proto.sensors import TRACKED
from tests.support.browser import chromium, middle_pixel, visit
from tests.support.lab import NULL_DRIVER, free_port, running_lab, wait_for
from tests.support.recordings import making, readings_at
from tests.support.sites import cave
from tests.support.worlds import swarm

_BODIES, _SENDING_S = 50, 20
_ROUNDS = 3


def run():
    yield from samples()
    yield from overhead()
    yield from seeking()
    yield from memory(float(os.environ.get("RECORDER_MINUTES", 3)))


@contextmanager
def _lab(world, screens=("front",)):
    port = free_port(socket.SOCK_DGRAM)
    site = cave(port, screens, (1280, 720), '"auto"', main='head = "art.body0"\nwand = "art.body1"')
    with tempfile.TemporaryDirectory() as folder, running_lab(folder, site, world, NULL_DRIVER) as lab:
        yield lab, port


def samples():
    """Counted in the file, against what was sent."""
    with _lab("empty") as (lab, port):
        for name, rate in (("samples", 1000), ("samples_fourfold", 4000)):
            recorder = psutil.Process(lab.child("serve", "recorder").pid)
            lab.post("/recorder/start", name=name)
            used, took = sum(recorder.cpu_times()[:2]), SPAWN.RawValue("d")
            sender = SPAWN.Process(target=send_crowd, args=(port, _BODIES, rate, rate * _SENDING_S, took))
            sender.start(), sender.join()
            cpu = 100 * (sum(recorder.cpu_times()[:2]) - used) / took.value
            size = lab.post("/recorder/stop")["bytes"] / took.value / 1e6
            batches = Recording(lab.data / "recordings" / f"{name}.mcap").samples()
            kept = sum(int(batch.readings[:, TRACKED].sum()) for batch in batches)
            note = f"{_BODIES * rate * _SENDING_S - kept} lost; {cpu:.0f}% of a core; {size:.2f} MB/s"
            yield Row(name, "a second", kept / took.value, note=note, more_is_better=True)


def overhead():
    """Turn about in one lab, since the machine drifts by more than the target."""
    with _lab(swarm(1000)) as (lab, port), in_background(send_dtrack, port, 240):
        windows = {"idle": [], "recording": [], "recording_console": []}
        for _ in range(_ROUNDS):
            for name, found in windows.items():
                with ExitStack() as stack:
                    if "recording" in name:
                        lab.post("/recorder/start")
                        stack.callback(lab.post, "/recorder/stop")
                    if "console" in name:
                        _open_console(lab, stack.enter_context(chromium(program="chromium")))
                    time.sleep(stages.WINDOW_S)
                    found.append(lab.status()["latency"]["latch_to_submit"]["p50"])
    medians = {name: statistics.median(found) for name, found in windows.items()}
    idle = medians.pop("idle")
    for name, median in medians.items():
        note = f"from {idle:.3f} to {median:.3f} ms; target 10"
        yield Row(f"latch_{name}", "% more", 100 * (median / idle - 1), note=note)


def _open_console(lab, browser):
    visit(page := browser.new_page(), lab, "overview")
    wait_for(lambda: middle_pixel(page.locator(".picture img").first)[3])


def _make_an_hour(path, entities=1000, moving=100):
    dice = np.random.default_rng(1)
    with making(path) as author:
        for number in range(entities):
            author.put(f"thing{number}", dice.uniform(-9, 9, 3), shape="box", size=0.1)
        slots = np.array([author.slot(f"thing{number}") for number in range(moving)], np.uint32).tobytes()
        poses = np.tile(np.float32([0, 0, 0, 0, 0, 0, 1, 1]), (moving, 1))
        for frame in range(3600 * 60):
            poses[:, :3] += dice.normal(0, 0.01, (moving, 3))
            if frame % 6 == 0:
                author.put(f"thing{moving + frame % 500}", shape="box", value=float(frame))
            author.samples("art", ["body0", "body1"], readings_at(author.now, poses[:2, :3]))
            author.frame(rows=PoseRows(slots, poses.tobytes()))


def seeking():
    with _lab("empty") as (lab, _):
        _make_an_hour(path := Path(lab.data) / "recordings" / "hour.mcap")
        yield Row(
            "open", "s", _timed(lab.put, "/replay", recording="hour"), note=f"{path.stat().st_size >> 20} MB"
        )
        dice = random.Random(1)
        seeks = [_timed(lab.patch, "/replay", seconds=dice.uniform(0, 3600)) for _ in range(100)]
        yield Row(
            "seek", "s", statistics.median(seeks), note=f"target 0.5; the slowest took {max(seeks):.3f}"
        )

        def seek_and_look():
            lab.patch("/replay", seconds=dice.uniform(0, 3600))
            lab.http.get("/camera/image.jpg?of=replay&width=960").raise_for_status()

        first, *later = (_timed(seek_and_look) for _ in range(31))
        yield Row("seek_to_picture", "s", statistics.median(later), note=f"the first took {first:.1f}")


def _timed(function, *arguments, **more):
    start = time.perf_counter()
    function(*arguments, **more)
    return time.perf_counter() - start


def memory(minutes):
    with _lab(swarm(100), ()) as (lab, port), in_background(send_dtrack, port, 240):
        recorder = psutil.Process(lab.child("serve", "recorder").pid)
        lab.post("/recorder/start")
        time.sleep(60)
        before = recorder.memory_info().rss
        time.sleep(60 * (minutes - 1))
        grown = recorder.memory_info().rss - before
        take = lab.post("/recorder/stop")
    lost, written = take["lost_frames"] + take["lost_samples"], take["bytes"] / 1e6
    note = f"from {before / 1e6:.0f} MB, in {minutes:g} minutes; {written:.0f} MB written, {lost} lost"
    yield Row("memory_growth", "MB", grown / 1e6, note=note)
