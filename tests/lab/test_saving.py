import io
import json
import shutil
import zipfile
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path

import psutil
import pytest

from cyclorama_core.files import cache_folder
from cyclorama_core.scene import save_file
from tests.support.lab import free_port, frozen, running_lab, wait_for
from tests.support.shell import Shell

pytestmark = pytest.mark.long
SITE = """name = "test"
frame_rate = 10
[screens.view]
lower_left = [-1, 0.9, -1]
lower_right = [1, 0.9, -1]
upper_left = [-1, 2.1, -1]
resolution = [200, 120]
[devices.gear]
driver = "scripted"
[participants.main]
wand = "gear.wand"
"""
SCREENLESS = SITE[: SITE.index("[screens")] + SITE[SITE.index("[devices") :]


def content_of(lab):
    entities = lab.get("/entities")
    for entity in entities.values():
        del entity["id"]
    return json.loads(
        json.dumps([entities, lab.get("/processors"), lab.get("/bindings")]),
        parse_float=lambda x: round(float(x), 3),
    )


def without_origins(content):
    entities, processors, bindings = content
    return (
        entities,
        {name: {**spec, "origin": ""} for name, spec in processors.items()},
        sorted((b["entity"], b["source"]) for b in bindings),
    )


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """The workshop, after somebody has been in it, and everything has been killed and has come back."""
    folder = tmp_path_factory.mktemp("saved")
    with running_lab(folder, SCREENLESS, "workshop") as lab:
        lab.post("/devices/gear/set", wand={"position": [-0.75, 1, -2.68]})
        lab.post("/devices/gear/set", buttons=[0])
        wait_for(lambda: lab.get("/entities/block")["holder"])
        lab.patch("/entities/can", color="purple")
        lab.call("DELETE", "/entities/cone")
        names, seconds = set(lab.get("/entities")), lab.put("/time", rate=1)["seconds"]
        lab.kill()
    with running_lab(folder, SITE, "workshop") as lab:
        assert (set(lab.get("/entities")), lab.get("/entities/can")["color"]) == (names, "purple")
        assert lab.get("/time")["seconds"] >= seconds
        wait_for(lambda: lab.get("/entities/block")["holder"] is None)
        assert lab.get("/entities/clock.pendulum/behaviours/pendulum")["started"] is not None

        wait_for(
            lambda: lab.get("/entities/clock.hours")["behaviours"] and lab.get("/entities/slides")["image"]
        )
        lab.put("/time", rate=0)
        lab.patch("/entities/can", position=[0, 1.5, -1.5])
        lab.wait_frames(5)
        Shell(folder, lab.url)("save", "visit.cyclorama")
        return folder / "visit.cyclorama", content_of(lab), lab.image("view")


@pytest.fixture(scope="module")
def start(tmp_path_factory):
    """Starts an empty lab, always in one folder. It has none of the workshop's assets in its cache."""
    cache, folder = tmp_path_factory.mktemp("cache"), tmp_path_factory.mktemp("other")
    (cache / "kernels").symlink_to(cache_folder("kernels"))
    site = SITE.replace("resolution", 'node = "wall"\nresolution')
    options = {"arguments": ["--broker-listen", f"127.0.0.1:{free_port()}"], "wait": False}
    return partial(running_lab, folder, site, environment={"CYCLORAMA_CACHE": str(cache)}, **options)


@pytest.fixture(scope="module")
def lab(start, saved):
    """With a wall that outlives it, and a backup of its data from before any test."""
    with start() as lab:
        wait_for(lambda: (lab.data / "address").exists())
        wall = lab.serve("render", CYCLORAMA_NODE="wall")
        lab._others.remove(wall)
        try:
            lab.wait_until_healthy()
            with ExitStack() as stopped:
                for process in psutil.Process(lab.process.pid).children():
                    stopped.enter_context(frozen(process.pid))
                    wait_for(lambda process=process: process.status() == psutil.STATUS_STOPPED)
                shutil.copytree(lab.data, lab.folder / "backup")
            lab.wait_until_healthy()
            yield lab
        finally:
            wall.kill()
            wall.wait()


def rewritten(content, change):
    source, file = zipfile.ZipFile(io.BytesIO(content)), io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name in source.namelist():
            if (data := change(name, source.read(name))) is not None:
                archive.writestr(name, data)
    return file.getvalue()


def test_a_damaged_file_is_refused_and_the_scene_is_untouched(lab, tmp_path, saved):
    whole = saved[0].read_bytes()
    damaged = {
        "cut off": whole[: len(whole) // 2],
        "damaged": whole[:200] + bytes(50) + whole[250:],
        "this zip file has none": rewritten(whole, lambda name, data: None if name == "scene.json" else data),
        "has format 2": rewritten(whole, lambda _, data: data.replace(b'"format": 1', b'"format": 2')),
        "no asset has the id": rewritten(whole, lambda name, data: data if name == "scene.json" else None),
        "does not match its name": rewritten(
            whole, lambda name, data: data if name == "scene.json" else b"x"
        ),
        "did you mean 'color'": rewritten(whole, lambda _, data: data.replace(b'"color"', b'"colour"')),
    }
    lab.put("/entities/keepsake")
    before = lab.get("/entities")
    for message, content in damaged.items():
        refused = lab.http.put("/scene", content=content)
        assert refused.is_client_error and message in refused.json()["detail"]
        assert lab.get("/entities") == before
    (tmp_path / "bad.cyclorama").write_bytes(damaged["cut off"])
    said = Shell(tmp_path, lab.url)("load", "bad.cyclorama", status=1)
    assert "bad.cyclorama: " in said and "cut off" in said


def test_a_world_that_outlasted_a_kill_is_saved_and_opens_whole_in_another_lab(lab, saved):
    file, content, picture = saved
    lab.put("/entities/leftover")
    lab.put("/time", rate=0)
    assert "Loaded" in Shell(lab.folder, lab.url)("load", file)
    assert without_origins(content_of(lab)) == without_origins(content)
    wait_for(lambda: (abs(lab.image("view").astype(int) - picture) > 8).mean() < 0.002)
    lab.put("/time", rate=1)
    lab.post("/entities/can/signals/release")
    wait_for(lambda: lab.get("/entities/can")["position"][1] == pytest.approx(1.02, abs=1e-3))


def test_a_saved_world_that_was_unpacked_and_zipped_again_with_its_folder_is_the_same(tmp_path, saved):
    shutil.unpack_archive(saved[0], tmp_path / "visit", "zip")
    again = Path(shutil.make_archive(tmp_path / "again", "zip", tmp_path, "visit"))
    scene, assets = save_file.unpack(saved[0].read_bytes())
    assert assets and save_file.unpack(again.read_bytes()) == (scene, assets)


def test_the_log_is_cut_back(lab):
    def log_bytes():
        while True:
            with suppress(FileNotFoundError):  # the broker is deleting some of it
                return sum(file.stat().st_size for file in (lab.data / "broker").rglob("*.blk"))

    for round_ in range(12):
        lab.call(
            "PATCH", "/entities?replace=true", {f"e{n}": {"data": f"{round_}" * 1000} for n in range(2000)}
        )
    wait_for(lambda: log_bytes() < 9_000_000)
    assert len(list((lab.data / "worlds" / "empty").glob("*.msgpack"))) == 1


def test_a_wall_that_outlives_a_restored_backup_shows_the_restored_scene(lab, start):
    lab.put("/entities/box", shape="box", position=[0, 1.5, -3])
    assert lab.image("view").any()
    lab.stop()
    shutil.rmtree(lab.data)
    shutil.move(lab.folder / "backup", lab.data)
    with start() as restored:
        restored.wait_until_healthy()
        assert not restored.image("view").any()
