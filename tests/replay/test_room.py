"""One lab with a local screen and a wall: a take is recorded, and then replayed in every way."""

import asyncio
import io
import os
import shutil
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from types import SimpleNamespace

import numpy as np
import psutil
import pytest
from PIL import Image
from pythonosc.osc_bundle import OscBundle

from cyclorama_core.bus.broker import Broker
from cyclorama_core.recording.following import Follower
from cyclorama_core.service.lifecycle import join
from cyclorama_proto.motion import Stream
from cyclorama_proto.subjects import REPLAY
from cyclorama_world.storage import read_snapshot
from tests.support.geometry import pixel_of
from tests.support.lab import free_port, running_lab, wait_for
from tests.support.outputs import until
from tests.support.recordings import making
from tests.support.replays import numbered_picture, show_frame, wait_until_shown
from tests.support.sites import CAVE, cave
from tests.support.tracker import Controller, body, datagram, flystick

SCREENS, SIZE, HEAD = ("front", "left"), 96, (0.2, 1.5, 0.3)
WORLD = """
from cyclorama import World

world = World("stage")
world.participant().fly()
for name, position, color in (("ahead", (0, 1.5, -3), "gold"), ("aside", (-3, 1.5, 0), "teal")):
    world.add(name, shape="box", position=position, color=color).attach("rotation", speed=70)
world.add("knob", shape="box", position=(0, 1, -2), size=0.3, grab=True)
lamp, presses = world.add("lamp"), world.add("presses")

@world.on_cue("flash")
def flash(cue):
    lamp.position = (lamp.position[0] + 1, 0, 0)

@world.participant().wand.trigger.on_press
def count(press):
    presses.position = (presses.position[0] + 1, 0, 0)

world.run()
"""


def stand(lab, head=HEAD, **wand):
    lab.art.stream(datagram(body(0, head), more=[flystick((0, 1, 0), **wand)]))
    wait_for(lambda: lab.get("/sensors/art.body0")["position"] == pytest.approx(head, abs=1e-3))
    wait_for(lambda: lab.get("/sensors/art.flystick0")["buttons"]["trigger"] == bool(wand.get("buttons")))
    lab.wait_frames(2)


def world_revision(lab):
    lab.wait_frames(3)
    return lab.status()["services"]["world"]["revision"]


def count_on(lab, name):
    return lab.get(f"/entities/{name}")["position"][0]


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    port = free_port(socket.SOCK_DGRAM)
    with Controller(port) as art, socket.socket(type=socket.SOCK_DGRAM) as lights:
        lights.bind(("127.0.0.1", 0))
        site = cave(port, SCREENS, (SIZE, SIZE), top="frame_rate = 15")
        site += f'[outputs.lights]\ndriver = "osc"\nhost = "127.0.0.1"\nport = {lights.getsockname()[1]}\n'
        with running_lab(tmp_path_factory.mktemp("lab"), site + 'publish.lamp = "lamp"', WORLD) as lab:
            lab.art, lab.lights = art, lights
            stand(lab)
            yield lab


@pytest.fixture(scope="module")
def take(running):
    """The boxes spin, a cue is given, the world is paused for a while, and a box is deleted."""
    lab, pictures = running, []
    wait_until_shown(lab, None)
    lab.post("/recorder/start", name="take")
    lamp = count_on(lab, "lamp")
    for method, path, content in (
        ("POST", "/cues/flash", None),
        ("PUT", "/time", {"rate": 0}),
        ("PUT", "/time", {"rate": 1}),
        ("PUT", "/entities/ball", {"shape": "sphere", "position": [-2, 1, -2], "color": "red"}),
        ("DELETE", "/entities/ball", None),
    ):
        lab.call(method, path, content)
        lab.wait_frames(3)
        wait_until_shown(lab, None)
        pictures += [(screen, *numbered_picture(lab, screen)) for screen in SCREENS]
    lab.post("/recorder/stop")
    wait_for(lambda: count_on(lab, "lamp") == lamp + 1)
    return SimpleNamespace(pictures=pictures)


@pytest.fixture(scope="module")
def abroad(running):
    """From another site and world, with an image that this lab has never seen."""
    pixels = np.zeros((600, 600, 3), np.uint8)
    pixels[..., 1], pixels[..., 2] = 255, np.frombuffer(os.urandom(360_000), np.uint8).reshape(600, 600) // 16
    Image.fromarray(pixels).save(file := io.BytesIO(), "png", compress_level=0)  # of two parts
    with making(running.data / "recordings" / "abroad.mcap", frame_rate=20) as author:
        author.move("main.room", (100, 0, 0))
        image = author.asset(file.getvalue())
        author.put("poster", (100, 1.5, -4), shape="panel", size=0.5, unlit=True, image=image)
        for _ in range(400):
            author.frame()


@pytest.fixture
def lab(running, take, abroad):
    yield running
    running.call("DELETE", "/replay")
    stand(running)
    wait_until_shown(running, None)


def into_the_room(lab, recording="take", **controls):
    wait_until_shown(
        lab, lab.put("/replay", recording=recording, room=True, ghosts=False, **controls)["frame"]
    )


def play_through(lab, **controls):
    lab.patch("/replay", seconds=0, playing=True, speed=4, **controls)
    wait_for(lambda: not lab.get("/replay")["playing"])


def poster_at(lab):
    """The middle of what is green on the front screen."""
    picture = numbered_picture(lab, "front")[1].astype(int)
    rows, columns = np.nonzero(picture[..., 1] - picture[..., 0] - picture[..., 2] > 150)
    return (columns.mean() + 0.5, rows.mean() + 0.5) if len(rows) else None


def test_a_local_screen_and_a_wall_show_each_frame_exactly_as_they_did_live(lab, take):
    into_the_room(lab)
    assert len({picture.tobytes() for _, _, picture in take.pictures}) >= 8
    for screen, frame, live in take.pictures[::-1]:
        show_frame(lab, frame)
        assert (numbered_picture(lab, screen)[1] == live).all(), (screen, frame)


def test_played_stepped_and_sought_the_take_ends_with_one_hash(lab):
    first = lab.put("/replay", recording="take")
    assert (first["seconds"], first["playing"], first["room"], first["cues"]) == (0, False, False, False)
    start = lab.get("/replay/hash")
    assert lab.post("/replay/step", frames=1000)["seconds"] == first["length"]
    end = lab.get("/replay/hash")
    play_through(lab)
    assert lab.get("/replay/hash") == end != start
    lab.post("/replay/step", frames=-1000)
    assert lab.get("/replay/hash") == start
    lab.patch("/replay", seconds=1e6)
    assert lab.get("/replay/hash") == end
    wait_for(lambda: lab.status()["services"]["recorder"]["replay"] == lab.get("/replay"))
    assert {each["shows"] for each in lab.status()["screens"].values()} == {"live"}


def test_a_recording_from_elsewhere_brings_its_assets_and_is_seen_through_the_live_head(lab):
    into_the_room(lab, "abroad")
    for head in (HEAD, (-0.9, 1.1, 0.8)):
        stand(lab, head)
        expected = pixel_of((0, 1.5, -4), np.subtract(head, (0.032, 0, 0)), CAVE["front"], (SIZE, SIZE))
        assert poster_at(lab) == pytest.approx(expected, abs=1)
    lab.patch("/replay", viewpoint={"follow": "poster", "position": [0, 0, 2]})
    expected = pixel_of((-0.9, 1.1, -1.2), np.subtract(head, (0.032, 0, 0)), CAVE["front"], (SIZE, SIZE))
    wait_for(lambda: poster_at(lab) == pytest.approx(expected, abs=1))
    lab.patch("/replay", room=False)
    wait_until_shown(lab, None)
    assert poster_at(lab) is None


def test_neither_a_replay_nor_the_wand_changes_the_live_world_or_its_files(lab):
    def everything():
        files = list((lab.data / "broker").rglob("SCENE*/msgs/*.blk"))
        files += [path for path in lab.data.rglob("*") if path.is_file() and "assets" in path.parts]
        assert files
        return lab.get("/entities"), {path: path.read_bytes() for path in files}, saved()

    def saved():
        """Without its time, which is stamped at each checkpoint."""
        scene = read_snapshot(next(lab.data.rglob("scene.msgpack")))
        return (scene.revision, scene.entities, scene.flow)

    lab.put("/time", rate=0)
    wait_for(lambda: list(lab.data.rglob("scene.msgpack")) and saved()[0] == world_revision(lab))
    before, presses = everything(), count_on(lab, "presses")
    into_the_room(lab)
    stand(lab, buttons=1, stick=(0.5, 1))
    play_through(lab)
    stand(lab)
    into_the_room(lab, "abroad")
    lab.call("DELETE", "/replay")
    wait_until_shown(lab, None)
    assert everything() == before
    lab.put("/time", rate=1)
    stand(lab, buttons=1)
    wait_for(lambda: count_on(lab, "presses") == presses + 1)


def test_the_live_world_runs_on_unseen(lab):
    into_the_room(lab, "abroad")
    picture = numbered_picture(lab, "left")[1]
    lab.put("/entities/news", shape="box", position=[-2, 1.5, 0], size=9, color="blue", unlit=True)
    lab.patch("/entities/news", size=1)
    assert (numbered_picture(lab, "left")[1] == picture).all()
    lab.call("DELETE", "/replay")
    wait_until_shown(lab, None)
    assert tuple(numbered_picture(lab, "left")[1][SIZE // 2, SIZE // 2]) == (0, 0, 255)
    lab.call("DELETE", "/entities/news")


def test_lights_are_fired_only_with_cues_and_only_by_playing(lab):
    def sent():
        """The lamp's places in what the output has sent since the last call, and in one message more."""
        packets = []
        lab.lights.setblocking(False)
        with suppress(BlockingIOError):
            while True:
                packets.append(lab.lights.recv(2000))
        lab.lights.settimeout(30)
        lab.put("/entities/lamp", position=[count_on(lab, "lamp"), next(heights), 0])
        places = set()
        while not places:
            packets.append(lab.lights.recv(2000))
            places = {
                m.params[0] for each in packets for m in OscBundle(each) if m.address.endswith("position")
            }
        return places

    heights, lamp = iter(range(1, 10**6)), count_on(lab, "lamp")
    sent()
    into_the_room(lab)
    play_through(lab)
    lab.patch("/replay", cues=True, seconds=0)
    lab.patch("/replay", seconds=1e6)
    lab.post("/replay/step", frames=-1000)
    lab.post("/replay/step", frames=1000)
    lab.post("/cues/flash")  # it comes after any that the replay has given
    wait_for(lambda: count_on(lab, "lamp") > lamp)
    lab.wait_frames(3)
    assert count_on(lab, "lamp") == lamp + 1 and sent() <= {lamp, lamp + 1}
    play_through(lab)
    wait_for(lambda: lamp + 2 in sent())
    assert count_on(lab, "lamp") == lamp + 2


def test_a_flood_of_seeks_ends_at_the_last_without_doing_each(lab):
    lab.put("/replay", recording="abroad")
    recorder = psutil.Process(lab.status()["services"]["recorder"]["pid"])
    with ThreadPoolExecutor(20) as pool:
        recorder.suspend()  # so that they pile up, as behind a slow disk
        try:
            seeks = [pool.submit(lab.patch, "/replay", seconds=19 - at) for at in range(20)]
            lab.wait_frames(8)
        finally:
            recorder.resume()
    assert max(seek.result()["leaps"] for seek in seeks) < 10
    assert lab.patch("/replay", seconds=7.01)["seconds"] == pytest.approx(7)


async def test_a_plain_follower_follows_the_replay_in_its_scope(lab):
    lab.put("/replay", recording="take", seconds=1, ghosts=False)
    address, secret = lab.broker
    async with join(Broker(address, secret.read_text()), "test") as member:
        follower = Follower()
        following = asyncio.create_task(follower.run(member.bus.in_world(REPLAY)))
        for seconds in (1, 0, 1e6):
            lab.patch("/replay", seconds=seconds)
            wanted = lab.get("/replay/hash")["hash"]
            await until(lambda wanted=wanted: follower.tableau.digest() == wanted)
        following.cancel()


def test_a_recording_takes_the_replay_out_of_the_room_and_keeps_it_out(lab):
    into_the_room(lab)
    lab.post("/recorder/start", name="second")
    assert lab.get("/replay")["room"] is False
    wait_until_shown(lab, None)
    assert lab.http.patch("/replay", json={"room": True}).status_code == 409
    assert lab.http.put("/replay", json={"recording": "second"}).status_code == 409
    lab.post("/recorder/stop")
    assert lab.get("/replay")["recording"] == "take" and not lab.get("/replay")["room"]


def test_bad_requests_are_refused_and_leave_the_replay_as_it_was(lab):
    assert lab.get("/replay") is None
    assert lab.http.patch("/replay", json={"playing": True}).json()["detail"] == "no replay is open"
    (lab.data / "recordings" / "junk.mcap").write_bytes(b"not a recording")
    before = lab.put("/replay", recording="take", seconds=0.5)
    for method, path, content, code, words in (
        ("PUT", "/replay", {"recording": "tkae"}, 404, "take"),
        ("PUT", "/replay", {"recording": "../recordings/take"}, 404, "no recording"),
        ("PUT", "/replay", {"recording": "junk"}, 422, "junk.mcap"),
        ("PATCH", "/replay", {"speed": 0}, 422, "speed"),
        ("PATCH", "/replay", {"seconds": -1}, 422, "seconds"),
        ("PATCH", "/replay", {"sped": 2}, 422, "speed"),
        ("PATCH", "/replay", {"viewpoint": {"follow": "main.hed"}}, 422, "main.head"),
        ("POST", "/replay/step", {"frames": 10**9}, 422, "frames"),
        ("DELETE", "/recordings/take", None, 409, "close the replay"),
        ("PATCH", "/recordings/take", {"name": "other"}, 409, "close the replay"),
    ):
        response = lab.http.request(method, path, json=content)
        assert (response.status_code, words in response.text) == (code, True), response.text
        assert lab.get("/replay") == before


def test_a_file_that_is_taken_away_gives_a_fault_and_the_room_goes_on(lab):
    copy = shutil.copy(lab.data / "recordings" / "abroad.mcap", lab.data / "recordings" / "copy.mcap")
    into_the_room(lab, "copy")
    copy.unlink()
    assert "cannot read copy.mcap" in lab.patch("/replay", seconds=15)["fault"]
    wait_for(lambda: any("cannot read copy.mcap" in fault for fault in lab.status()["faults"]))
    lab.wait_frames(2)


def test_a_blackout_covers_the_replay_too(lab):
    into_the_room(lab, "abroad")
    lab.patch("/show", blackout=True)
    wait_for(lambda: not any(numbered_picture(lab, screen)[1].any() for screen in SCREENS))
    lab.patch("/show", blackout=False)
    wait_for(lambda: poster_at(lab))


@pytest.mark.parametrize("service", ["render-left", "participant"])
def test_a_service_that_restarts_rejoins_the_replay(lab, take, service):
    screen, frame, live = take.pictures[7]
    into_the_room(lab)
    show_frame(lab, frame)
    psutil.Process(pid := lab.status()["services"][service]["pid"]).kill()
    wait_for(lambda: lab.status()["services"].get(service, {}).get("pid") not in (pid, None))
    wait_until_shown(lab, frame)
    stand(lab)
    assert screen == "left" and (numbered_picture(lab, screen)[1] == live).all()


def test_a_file_that_cannot_be_drawn_is_put_out_of_the_room(lab):
    assert "Traceback" not in lab.log
    with making(lab.data / "recordings" / "forged.mcap") as author:
        author.put("sail", shape="box")
        author.frame([Stream("sail", vertices=b"odd", indices=bytes(12))])
    lab.put("/replay", recording="forged", room=True)
    wait_for(lambda: not lab.get("/replay")["room"])
    wait_for(lambda: "a damaged stream" in lab.log)
    wait_for(lambda: lab.is_up("/packet?source=main.head"))


@pytest.mark.parametrize("fate", ["suspend", "kill"])
def test_without_the_recorder_the_room_goes_back_to_the_live_world(lab, fate):
    into_the_room(lab, "abroad")
    recorder = psutil.Process(lab.status()["services"]["recorder"]["pid"])
    getattr(recorder, fate)()
    try:
        wait_until_shown(lab, None)
        assert poster_at(lab) is None
    finally:
        with suppress(psutil.NoSuchProcess):
            recorder.resume()
    wait_for(lambda: lab.is_up("/replay"))
