"""Any service dies, and rejoins with the current state."""

import asyncio
import io
import socket
from contextlib import suppress

import httpx
import nats
import pytest
from PIL import Image

from cyclorama import World
from cyclorama_proto import subjects, wire
from cyclorama_proto.control import Nothing
from tests.support.lab import free_port, frozen, is_alive, running_lab, wait_for
from tests.support.plugin import swaps, with_plugin
from tests.support.sites import cave
from tests.support.tracker import Controller, body, datagram

WORLD = """
import numpy as np
from cyclorama import World

world = World()
world.add("ball", shape="sphere", position=(3, 1.6, 0), color="red", unlit=True)
world.add_group("dust", np.zeros((12_000, 3)))
world.run()
"""
pytestmark = pytest.mark.long


def site_with(controller, *screens):
    return cave(controller.port, screens, top="frame_rate = 20", every_screen='renderer = "logging"')


@pytest.fixture(scope="module")
def controller():
    with Controller(free_port(socket.SOCK_DGRAM)) as sender:
        yield sender


@pytest.fixture(scope="module")
def running(tmp_path_factory, controller):
    """The first tests need a log with no trouble in it, and the last one ends the lab."""
    folder = tmp_path_factory.mktemp("recovery")
    with running_lab(folder, site_with(controller, "front", "right"), WORLD, with_plugin(folder)) as lab:
        yield lab


@pytest.fixture
def lab(running, controller):
    controller.stream(datagram(body(0, (0, 1.6, 0))))
    wait_for(lambda: script_of(running) and not status_of(running)["faults"], what=running.status)
    answer(running, "PUT", "/entities/note", position=[1, 2, 3])
    answer(running, "PATCH", "/entities/ball", color="blue")
    return running


def script_of(lab):
    """Its pid, once it has declared its world. A status may still name the one before."""
    pid = (report_of(lab, "world").get("script") or {}).get("pid")
    return is_alive(pid) and pid


def answer(lab, method, path, **body):
    """Services rejoin one by one, and the health may still be from before the kill."""
    response = None

    def is_served():
        nonlocal response
        with suppress(httpx.TransportError):
            response = lab.http.request(method, path, json=body or None)
            return response.status_code != 503

    wait_for(is_served, what=lambda: f"{path}: {response and response.text}")
    assert response.is_success, response.text
    return response


def color_of_ball(lab):
    return Image.open(io.BytesIO(answer(lab, "GET", "/screens/right/image.png").content)).getpixel((64, 60))


def status_of(lab):
    return answer(lab, "GET", "/status").json()


def report_of(lab, service):
    return status_of(lab)["services"].get(service, {})


def assert_whole(lab):
    assert answer(lab, "GET", "/entities/note").json()["position"] == [1, 2, 3]
    wait_for(lambda: report_of(lab, "world").get("entities") == 12_006)
    wait_for(lambda: color_of_ball(lab) == (0, 0, 255), what=lambda: color_of_ball(lab))
    answer(lab, "PATCH", "/entities/ball", color="lime")
    wait_for(lambda: color_of_ball(lab) == (0, 255, 0), what=lambda: color_of_ball(lab))
    lab.wait_until_healthy()


def test_malformed_messages_on_every_subject_change_nothing(lab):
    world = lab.status()["world"]

    async def send():
        address, secret = lab.broker
        client = await nats.connect(address, user="lab", password=secret.read_text())
        for topic in (each for each in vars(subjects).values() if isinstance(each, subjects.Topic)):
            for target in () if topic is subjects.RESET else ("_", "right", "art"):
                subject = subjects.Scope("test", world).subject(topic.name, target, "stranger")
                for payload in (b"", b"\x01\xc1", b"\x07abc", wire.encode([1, 2]), wire.encode(Nothing())):
                    await client.publish(subject, payload, reply="nobody")
        await client.drain()

    asyncio.run(send())
    assert_whole(lab)
    assert "Traceback" not in lab.log and "restarting" not in lab.log


def test_the_broker_wants_its_secret(lab):
    intruder = lab.serve("render", CYCLORAMA_SECRET="guess")
    assert intruder.wait(60) == 1
    assert "refused the secret" in lab.log and "Traceback" not in lab.log


@pytest.mark.parametrize(
    "victim", ["nats-server", "serve world", "serve participant", "serve gateway", "script_runner"]
)
def test_a_killed_process_comes_back_and_nothing_is_lost(lab, victim):
    process, earlier = lab.child(victim), len(lab.log)
    process.kill()
    wait_for(lambda: any(words in lab.log[earlier:] for words in ("restarting it", "the scene stays")))
    service = victim.removeprefix("serve ")
    if service != victim:
        wait_for(lambda: report_of(lab, service).get("pid") not in (None, process.pid))
    assert_whole(lab)
    lab.wait_until_faultless()


@pytest.mark.parametrize("victim", ["nats-server", "serve world"])
def test_the_local_screen_tracks_on_without(lab, controller, victim):
    with frozen(lab.child(victim).pid):
        for x in (0.3, 0.6):
            before = swaps(lab.folder, "front")[-1]
            controller.stream(datagram(body(0, (x, 1.6, 0))))
            wait_for(lambda before=before: swaps(lab.folder, "front")[-1]["frame"] > before["frame"] + 20)
            wait_for(lambda before=before: swaps(lab.folder, "front")[-1]["poses"] != before["poses"])
    assert_whole(lab)
    head = pytest.approx([0.6, 1.6, 0])
    wait_for(lambda: answer(lab, "GET", "/entities/main.head").json()["position"] == head)


async def test_an_edit_that_the_broker_died_with_is_sent_again_at_once(lab):
    async with World().connect(*lab.broker) as world:
        broker = lab.child("nats-server")
        broker.suspend()
        world.entity("note").delete()
        sending = asyncio.ensure_future(world.flush())
        await asyncio.sleep(0)
        broker.kill()
        await asyncio.wait_for(sending, 30)
    assert "note" not in answer(lab, "GET", "/entities").json()


def test_walls_follow_the_site_file_when_the_world_restarts(lab, controller):
    (lab.folder / "site.toml").write_text(site_with(controller, "front", "left", "floor"))
    lab.child("serve world").kill()
    wait_for(lambda: list(status_of(lab)["screens"]) == ["front", "left", "floor"] and lab.is_healthy())
    assert answer(lab, "GET", "/entities/note").json()["position"] == [1, 2, 3]


def test_killing_everything_loses_no_acknowledged_change(lab, controller):
    lab.kill()
    site = site_with(controller, "front", "right")
    with running_lab(lab.folder, site, "world.py", with_plugin(lab.folder)) as again:
        assert_whole(again)
