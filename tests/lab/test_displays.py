"""Models, calibrations and shared windows, through a real lab and its render services."""

import asyncio
import io
import signal
import socket
import zipfile

import msgspec
import numpy as np
import psutil
import pytest
from PIL import Image

from cyclorama import Mesh, World
from cyclorama_core.assets.store import digest_of
from tests.pictures.test_gltf_pictures import walker
from tests.support.geometry import centre_of
from tests.support.gltf import SQUARE, SQUARE_INDICES, Gltf, png
from tests.support.lab import free_port, running_lab, wait_for
from tests.support.shell import Shell
from tests.support.sites import cave

RED = (255, 0, 0)
SPECTATOR = '[screens.spy]\nprojection = "camera"\nresolution = [96, 64]\nposition = [0, 1.5, 3]\n'
ON_THE_RIGHT = {"position": [3, 1.6, 0], "rotation": {"yaw": -90}, "unlit": True}


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    folder = tmp_path_factory.mktemp("displays")
    Image.new("L", (4, 4), 128).save(folder / "half.png")
    lines = {
        "right": "area = [0, 0, 0.5, 1]",
        "floor": 'window = "right"\narea = [0.5, 0, 0.5, 1]\nblend_mask = "half.png"',
    }
    site = cave(
        free_port(socket.SOCK_DGRAM), ("front", "right", "floor"), top="frame_rate = 10", main="", **lines
    )
    with running_lab(folder, site.replace('stereo = "side-by-side"', "") + SPECTATOR) as lab:
        yield lab


@pytest.fixture
def lab(cluster):
    before = set(cluster.get("/entities"))
    yield cluster
    for name in set(cluster.get("/entities")) - before:
        cluster.http.delete(f"/entities/{name}")


def zipped(files):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


def test_one_render_service_draws_a_shared_window_with_a_mask_that_it_never_had_as_a_file(lab):
    screens = lab.status()["screens"]
    assert screens["right"]["pid"] == screens["floor"]["pid"] != screens["spy"]["pid"]
    lab.put("/entities/all", shape="box", size=50, unlit=True)
    assert lab.image("floor", "window")[64, [64, 192], 0].tolist() == [255, 128]


def test_the_command_shows_a_pattern_on_every_screen(lab):
    for pattern, level in (("grey", 128), ("off", 0)):
        Shell(lab.folder, lab.url)("test", "screens", pattern)
        levels = [lab.image(screen)[30, 30, 0] for screen in ("front", "right", "floor", "spy")]
        assert levels == pytest.approx([level, level, level / 2, level], abs=1)
    assert lab.http.post("/screens/pattern", json={"show": "plaid"}).status_code == 422


def test_a_zipped_model_is_drawn_and_what_it_lacks_is_named(lab):
    obj = "mtllib a.mtl\nv -1 -1 0\nv 1 -1 0\nv 0 1 0\nvt 0 0\nusemtl has\nf 1/1 2/1 3/1\nusemtl lacks\nl 1 2"
    files = {"art/a.obj": obj, "art/a.mtl": "newmtl has\nmap_Kd .\\Red.PNG\nnewmtl lacks\nmap_Kd gone.jpg"}
    reply = lab.http.post("/assets", content=zipped(files | {"art/red.png": png([[RED]])})).json()
    assert "gone.jpg" in reply["faults"][0]
    lab.put("/entities/sign", model=reply["model"], **ON_THE_RIGHT)
    assert tuple(lab.image("right")[64, 64]) == RED
    assert (lab.image("right", "left") == lab.image("right", "right")).all(), "the screen is mono"
    wait_for(lambda: any("a.obj: the texture gone.jpg" in fault for fault in lab.status()["faults"]))


def test_a_model_that_cannot_be_used_is_refused_by_name_and_the_walls_go_on(lab):
    squeezed = Gltf(extensionsRequired=["KHR_draco_mesh_compression"]).glb()
    for content, reason in ((walker().glb()[:-30], "cut off"), (squeezed, "KHR_draco_mesh_compression")):
        reply = lab.http.post("/assets", params={"name": "bell.glb"}, content=content)
        assert (
            reply.status_code == 422
            and reply.json()["detail"].startswith("bell.glb: ")
            and reason in reply.text
        )
    lab.wait_frames(3)
    lab.wait_until_healthy()


async def test_a_script_plays_clips_and_streams_vertices_to_a_wall(lab, tmp_path):
    async def seen(color):
        return centre_of(await asyncio.to_thread(lab.image, "right"), color)

    (tmp_path / "walker.glb").write_bytes(walker().glb())
    async with World().connect(*lab.broker) as world:
        figure = world.add_model("figure", tmp_path / "walker.glb", **ON_THE_RIGHT)
        await figure.play("right", speed=10, loop=False, fade=0)
        assert (await seen((255, 255, 255)))[0] == pytest.approx(64 + 0.45 * 128 / 3, abs=1)

        figure.stream(Mesh(np.add(SQUARE, (-1, 0, 0)), SQUARE_INDICES, colors=(1, 0, 0)))
        await asyncio.to_thread(wait_for, lambda: (lab.image("right") == RED).all(axis=-1).any())
        before = lab.status()["screens"]["right"]["pid"]
        psutil.Process(before).kill()
        await asyncio.to_thread(
            wait_for, lambda: lab.is_healthy() and lab.status()["screens"]["right"]["pid"] != before
        )
        assert (await seen(RED))[0] == pytest.approx(64 - 0.5 * 128 / 3, abs=1)


def test_a_spectator_is_steered_over_rest_and_never_waited_for(lab):
    lab.put("/entities/ball", shape="sphere", position=[-4, 1.5, 3], color="red", unlit=True)
    lab.patch("/entities/spy.camera", rotation={"yaw": 90})
    assert centre_of(lab.image("spy"), RED) == pytest.approx((48, 32), abs=1)
    spectator = psutil.Process(lab.status()["screens"]["spy"]["pid"])
    spectator.send_signal(signal.SIGSTOP)
    try:
        wait_for(lambda: lab.status()["screens"]["spy"]["state"] == "dropped")
    finally:
        spectator.send_signal(signal.SIGCONT)
    wait_for(lab.is_healthy)
    assert lab.status()["screens"]["spy"]["drops"] == 0


def test_a_saved_world_with_a_mesh_of_format_1_opens_whole(lab):
    vertices = np.zeros(4, [("position", "<f4", 3), ("normal", "<f4", 3), ("color", "u1", 4)])
    vertices["position"], vertices["normal"], vertices["color"] = SQUARE, (0, 0, 1), (255, 0, 0, 0)
    indices = np.array(SQUARE_INDICES, "<u4").tobytes()
    mesh = msgspec.msgpack.encode({"format": 1, "vertices": vertices.tobytes(), "indices": indices})
    old_sky = {"zenith": "blue", "horizon": "blue", "sun": [0, 1, 0], "visibility": 2000.0}
    entities = {"old": {"model": digest_of(mesh), **ON_THE_RIGHT}, "sky": {"sky": old_sky}}
    scene = {"format": 1, "entities": {name: {"attributes": values} for name, values in entities.items()}}
    content = zipped({"scene.json": msgspec.json.encode(scene), f"assets/{digest_of(mesh)}": mesh})
    assert lab.http.put("/scene", content=content).status_code == 200
    assert lab.image("right")[[60, 120], 64].tolist() == [list(RED), [0, 0, 255]]


def test_a_missing_mask_stops_the_start_and_is_named(tmp_path):
    site = cave(free_port(socket.SOCK_DGRAM), front=r"blend_mask = 'D:\masks\front.png'")
    with running_lab(tmp_path, site, wait=False) as lab:
        assert lab.process.wait(60) == 1
        assert r"site.toml: screens.front.blend_mask: D:\masks\front.png: there is no such file" in lab.log
