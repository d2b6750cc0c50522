"""One lab with every service is sent bad input, on the bus and by REST, and must stay whole.

It runs on a host of the test's own, so that no generated address or port can reach anything else.
"""

import asyncio
import os
import random
import sys
from collections import Counter
from pathlib import Path

import psutil
import pytest

from cyclorama_core.bus.broker import Broker
from cyclorama_core.bus.connection import Bus
from cyclorama_proto import subjects
from cyclorama_proto.control import Nothing
from cyclorama_proto.subjects import ALL, Question, Scope, Topic
from tests.support.absurdities import Absurdities
from tests.support.hosts import network
from tests.support.lab import NULL_DRIVER, clean_environment, command_of, wait_for
from tests.support.sites import cave

pytestmark = pytest.mark.long
SEED = int(os.environ.get("FUZZ_SEED", 11))
SITE = (
    cave(5000, ("front", "left"), (32, 32), top="frame_rate = 8")
    + """
[devices.far]
driver = "dtrack"
port = 5001
runs_in = "tracker"
[videos.card]
generated = true
resolution = [64, 64]
rate = 5
[audio]
block = 512
[dmx.stage]
protocol = "artnet"
host = "127.0.0.1"
[fixtures]
lamp = {type = "rgb", address = 1}
"""
)
THINGS = {
    "kept": {"shape": "box", "position": [1.5, 2.5, -3.5]},
    "decoy": {"shape": "panel", "video": "card", "sound": "noise", "playing": True, "volume": 0},
    "ball": {"shape": "sphere", "rigid": "fixed"},
    "walker": {"shape": "person", "body": True},
}
ABSURD_TURNS = 20
NAMES = ["decoy", "ball", "walker", "main", "main.head", "left", "art", "far", "card", "lamp"]
TARGETS = ["front", "left", "art", "far", "card", "deck", "player", "library", "exports"]
TOPICS = [each for each in vars(subjects).values() if isinstance(each, Topic)]
SCOPES = [Scope("test", "empty"), Scope(), Scope("test", subjects.REPLAY)]


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    with (
        network() as net,
        net.host("lab").lab(tmp_path_factory.mktemp("bad"), SITE, environment=NULL_DRIVER) as lab,
    ):
        lab.call("PATCH", "/entities?replace=true", THINGS)
        yield lab


def on_the_bus(lab, work):
    async def run():
        async with Bus.connect(Broker(*lab.broker), "tester", SCOPES[0]) as bus:
            return await work(bus)

    with lab.host.inside():
        return asyncio.run(run())


def subjects_of(topic):
    return [scope.subject(topic.name, target, "tester") for scope in SCOPES for target in (ALL, *TARGETS)]


def _maker(topic):
    """Seeded by topic, so that a new topic changes no other's messages."""
    return Absurdities(random.Random(f"{SEED} {topic.name}"), NAMES)


def malformed(topic):
    return _maker(topic).malformed(topic)


def absurd(topic):
    maker = _maker(topic)
    return [(maker.well_formed(topic), None) for _ in range(ABSURD_TURNS)]


def send(lab, messages_of, topics=TOPICS):
    async def work(bus):
        inbox = bus.client.new_inbox()
        for topic in topics:
            for payload, headers in messages_of(topic):
                for subject in subjects_of(topic):
                    await bus.client.publish(
                        subject, payload, inbox if isinstance(topic, Question) else "", headers
                    )
            await bus.client.flush(60)

    on_the_bus(lab, work)


def processes(lab):
    return {child.pid: command_of(child) for child in psutil.Process(lab.process.pid).children()}


def assert_sound(lab, before):
    """Edits are taken and reach every screen, frames go on, and no process has ended."""
    lab.wait_until_healthy()
    lab.put("/entities/probe", shape="box", position=[0, 1, -2])
    for screen in ("front", "left"):
        wait_for(
            lambda screen=screen: lab.is_up(f"/screens/{screen}/image.png"), what=lambda: lab.log[-3000:]
        )
    assert lab.get("/packet?source=probe")["values"]["probe"]["position"] == [0, 1, -2]
    lab.call("DELETE", "/entities/probe")
    lab.wait_frames(3)
    for path in ("/status", "/logs", "/entities", "/fixtures", "/videos", "/recorder", "/audio/levels"):
        lab.get(path)
    assert lab.http.get(f"{lab.url}/metrics").status_code == 200
    assert processes(lab) == before, lab.log[-3000:]


def placed(lab):
    return {name: each for name, each in lab.get("/entities").items() if name in THINGS}


def test_a_driver_that_draws_nothing_shows_nothing_of_its_memory(lab):
    wait_for(lambda: lab.is_up("/screens/front/image.png"))
    assert not lab.image("front").any()


def test_malformed_messages_on_every_subject_change_nothing(lab):
    before, things = processes(lab), placed(lab)
    stored = Topic(subjects.LOG, subjects.COMMITS.message, "")

    async def spoil_the_log(bus):
        for payload, headers in malformed(stored):
            await bus.client.publish(bus.scope.subject(stored.name, ALL, "world"), payload, headers=headers)
        await bus.client.flush(60)

    send(lab, malformed)
    on_the_bus(lab, spoil_the_log)
    assert_sound(lab, before)
    assert placed(lab) == things
    assert "Traceback" not in lab.log


def test_after_a_malformed_message_and_a_broker_restart_positions_survive_and_nothing_is_heard_twice(lab):
    async def replies(bus):
        """A service that had subscribed twice would answer twice."""
        counts, inbox = Counter(), bus.client.new_inbox()

        async def count(message):
            counts[message.subject.removeprefix(inbox)] += bool(message.data)

        await bus.client.subscribe(f"{inbox}.>", cb=count)
        questions = [topic for topic in TOPICS if isinstance(topic, Question)]
        for question in questions:
            for number, subject in enumerate(subjects_of(question)):
                await bus.client.publish(subject, b"?", f"{inbox}.{question.name}.{number}")
        for question in (subjects.SNAPSHOT, subjects.CLOCK):
            await bus.insist(question, Nothing())
        await asyncio.to_thread(lab.wait_frames, 8)
        await bus.client.flush(60)
        return +counts

    things = placed(lab)
    send(lab, lambda _: [(b"\x01\xc1", None)], [subjects.MOTION, subjects.COMMITS, subjects.EDIT])
    broker = next(
        each for each in psutil.Process(lab.process.pid).children(True) if each.name() == "nats-server"
    )
    broker.kill()
    psutil.wait_procs([broker], 30)
    wait_for(lambda: lab.http.put("/entities/probe", json={}).is_success and lab.is_healthy())
    assert_sound(lab, processes(lab))
    assert placed(lab) == things
    counts = on_the_bus(lab, replies)
    assert len(counts) > 20 and set(counts.values()) == {1}, counts


def test_absurd_values_on_every_subject_leave_the_lab_sound(lab):
    before = processes(lab)
    lab.post("/recorder/start")
    with_values = [topic for topic in TOPICS if topic.message is not Nothing]  # those would simply be obeyed
    messages = {topic.name: absurd(topic) for topic in with_values}
    for turn in range(ABSURD_TURNS):  # or a service that takes only the newest would see few of them
        send(lab, lambda topic, turn=turn: [messages[topic.name][turn]], with_values)
    assert_sound(lab, before)
    lab.post("/recorder/stop")


def test_no_generated_request_causes_a_server_error(lab, tmp_path):
    lab.call("PATCH", "/entities?replace=true", THINGS)
    before = processes(lab)
    command = [
        Path(sys.executable).with_name("schemathesis"),
        "--config-file",
        Path(__file__).with_name("schemathesis.toml"),
    ]
    schema = tmp_path / "openapi.json"  # it would wait only ten seconds for this
    schema.write_bytes(lab.http.get(f"{lab.url}/openapi.json").raise_for_status().content)
    command += ["run", schema, "--url", lab.url, "--seed", str(SEED), "--no-color"]
    hooks = str(Path(__file__).with_name("schemathesis_hooks.py"))
    lab.host.run(*command, cwd=tmp_path, env=clean_environment(SCHEMATHESIS_HOOKS=hooks))
    assert_sound(lab, before)
