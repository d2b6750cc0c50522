"""A second world service stands by, takes over, and the first cannot write afterwards."""

import asyncio
import io
import shutil
import signal
from collections import Counter

import nats
import psutil
import pytest
from PIL import Image

from cyclorama_world.storage import read_snapshot
from tests.support.lab import CYCLORAMA, Rest, clean_environment, free_port, frozen, wait_for
from tests.support.nursery import start

pytestmark = pytest.mark.long
SITE = 'name = "test"\nframe_rate = 15\n'
WORLD = """
from cyclorama import World
import numpy as np

world = World()
dust = world.add_group("dust", np.zeros((2, 3)))

@world.every(0.05)
def stir():
    dust.move_members(positions=np.random.rand(2, 3))

world.run()
"""


class Parts(Rest):
    """A broker and a gateway, with no launcher to restart anything."""

    def __init__(self, folder):
        super().__init__(port := free_port())
        self.folder, self.processes, self.address = folder, [], f"127.0.0.1:{free_port()}"
        (folder / "site.toml").write_text(SITE)
        (folder / "world.py").write_text(WORLD)
        self.serve("broker", "--data", "store", "--broker-listen", self.address)
        self.serve("gateway", "--port", str(port), "--data", "store")

    def serve(self, *arguments):
        environment = clean_environment(
            CYCLORAMA_BROKER=f"nats://{self.address}",
            CYCLORAMA_SECRET_FILE=str(self.folder / "secret"),
            CYCLORAMA_SITE="site.toml",
            CYCLORAMA_WORLD="world.py",
        )
        process = start([CYCLORAMA, "serve", *arguments], self.folder, environment, self.folder / "log")
        self.processes.append(process)
        return process

    @property
    def log(self):
        return (self.folder / "log").read_text()

    def entry(self, process, **wanted):
        """Waits until the status says this of the process."""

        def found():
            services = self.http.get("/status").json().get("services", {}) if self.is_up() else {}
            mine = (each for each in services.values() if each.get("pid") == process.pid)
            return next((each for each in mine if each | wanted == each), None)

        return wait_for(found, 120, lambda: f"{wanted} of {process.pid}:\n{self.log}")

    def holder(self, process):
        self.entry(process, state="ready")
        wait_for(lambda: self.is_up("/entities"))

    def senders(self, until):
        """How many messages each sender has sent in the world's scope, by topic, when `until` them."""

        async def listen():
            secret, heard = (self.folder / "secret").read_text(), Counter()
            client = await nats.connect(
                f"nats://{self.address}", user="lab", password=secret, connect_timeout=60
            )
            subscription = await client.subscribe("cyclorama.test.>")
            while not until(heard):
                *_, topic, _, sender = (await subscription.next_msg(60)).subject.split(".")
                heard[topic, sender] += 1
            await client.close()
            return heard

        return asyncio.run(listen())


@pytest.fixture
def parts(tmp_path):
    made = Parts(tmp_path)
    yield made
    made.http.close()
    for process in made.processes:
        process.kill()
        process.wait()


def on(topic, heard):
    return {sender: count for (name, sender), count in heard.items() if name == topic}


def upload(parts, color):
    Image.new("RGB", (8, 8), color).save(file := io.BytesIO(), "PNG")
    reply = parts.http.post("/assets", content=file.getvalue(), params={"name": "picture.png"})
    assert reply.is_success, reply.text
    return reply.json()["image"]


def test_in_one_folder_a_frozen_world_and_its_script_are_fenced_out(parts):
    parts.holder(first := parts.serve("world", "--data", "data"))
    parts.entry(second := parts.serve("world", "--data", "data"), state="standby", copy="shared")
    assert not psutil.Process(second.pid).children()
    parts.put("/entities/note", position=[1, 2, 3])
    heard = parts.senders(lambda heard: on("motion", heard) and on("commits", heard))
    old_senders = on("motion", heard).keys() | on("commits", heard).keys()
    old_script = psutil.Process(parts.entry(first)["script"]["pid"])

    with frozen(first.pid):
        parts.holder(second)
        heard = parts.senders(lambda heard: sum(on("motion", heard).values()) > 20)
        assert old_script.is_running() and not old_senders & {sender for _, sender in heard}
        assert parts.get("/entities/note")["position"] == [1, 2, 3]
        parts.patch("/entities/note", position=[4, 5, 6])
        revision = parts.entry(second)["revision"]
        (file,) = parts.folder.glob("data/worlds/*/scene.msgpack")
        wait_for(lambda: read_snapshot(file).revision >= revision)

        def wakes_and_stands_by(heard):
            first.send_signal(signal.SIGCONT)
            return parts.log.count("standing by") == 2

        assert not old_senders & {sender for _, sender in parts.senders(wakes_and_stands_by)}
    parts.entry(first, state="standby")
    assert not old_script.is_running() and read_snapshot(file).revision >= revision

    second.kill()
    parts.holder(first)
    assert parts.get("/entities/note")["position"] == [4, 5, 6]
    first.kill()
    parts.holder(parts.serve("world", "--data", "data"))
    assert parts.log.count("standing by") == 2, "alone, it does not wait for the lease of the dead"
    assert "Traceback" not in parts.log and not (parts.folder / "data" / "standby.json").exists()


def test_a_standby_with_a_folder_of_its_own_waits_for_a_whole_copy_and_then_loses_nothing(parts):
    parts.holder(first := parts.serve("world", "--data", "a"))
    early = upload(parts, "red")
    parts.put("/entities/note", position=[1, 2, 3], image=early)
    first.kill()
    first.wait()
    second = parts.serve("world", "--data", "b")
    wait_for(lambda: "the lab's scenes are in another data folder" in parts.log, 120)
    parts.holder(first := parts.serve("world", "--data", "a"))
    parts.entry(second, state="standby", copy="whole")

    with frozen(second.pid):  # so all of this has to come from the broker, after the first has died
        parts.put("/entities/later", image=(late := upload(parts, "green")))
        revision = parts.get("/status")["services"]["world"]["revision"]
        (file,) = parts.folder.glob("a/worlds/*/scene.msgpack")
        wait_for(lambda: read_snapshot(file).revision >= revision)
        parts.patch("/settings", frame_rate=20)
        wait_for(lambda: parts.http.put("/entities/last", json={"color": "blue"}).is_success)
        unused = upload(parts, "blue")
        first.kill()
        first.wait()
        shutil.move(parts.folder / "a", parts.folder / "unplugged")
    parts.holder(second)
    assert parts.get("/entities").keys() >= {"note", "later", "last"}
    wait_for(lambda: parts.http.get("/status").json().get("changed_settings") == ["frame_rate"])
    assert {file.name for file in parts.folder.glob("b/worlds/*/assets/*")} >= {early, late, unused}

    parts.patch("/settings", frame_rate=None)
    wait_for(lambda: parts.http.put("/entities/meanwhile", json={"image": unused}).is_success)
    second.terminate()
    assert second.wait(60) == 0
    parts.holder(parts.serve("world", "--data", "unplugged"))
    assert "meanwhile" in parts.get("/entities")
    wait_for(lambda: parts.http.get("/status").json().get("changed_settings") == [])
    assert "Traceback" not in parts.log and not list(parts.folder.glob("*/set-aside-*"))
