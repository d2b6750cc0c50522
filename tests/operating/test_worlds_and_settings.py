"""Changing the world and the site's settings in a real lab."""

import json

import pytest

from tests.support.lab import clean_environment, running_lab, wait_for
from tests.support.shell import run_command

HOME = """from cyclorama import World
world = World()
world.add("ball", shape="sphere", position=(0, 1.6, -1), size=world.option("size", 0.1), unlit=True)
world.run()
"""
ORCHARD = '''"""Trees in rows."""
from cyclorama import World
world = World()
world.add("tree", shape="cone")
world.run()
'''
ARGUMENTS = ["--worlds", "more", "--set", "size=0.5"]
TRACKED = '[devices.art]\ndriver = "scripted"\n[participants.main]\nhead = "art.head"\n'


@pytest.fixture(scope="module")
def lab(tmp_path_factory, small_cave):
    folder = tmp_path_factory.mktemp("settings")
    (folder / "more").mkdir()
    (folder / "more" / "orchard.py").write_text(ORCHARD)
    (folder / "more" / "damaged.py").write_text(ORCHARD)
    (folder / "data" / "worlds" / "more-damaged").mkdir(parents=True)
    (folder / "data" / "worlds" / "more-damaged" / "scene.msgpack").write_bytes(b"\xc1")
    site = small_cave("front", "left").replace("[participants.main]\n", TRACKED)
    with running_lab(folder, site, HOME, arguments=ARGUMENTS) as running:
        running.home = running.status()["world"]
        yield running


@pytest.fixture(autouse=True)
def healthy(lab):
    lab.wait_until_healthy()


def shell(lab, *arguments):
    environment = clean_environment(CYCLORAMA_URL=lab.url)
    return run_command(lab.folder, environment, *arguments)


def change(lab, values):
    lab.call("PATCH", "/settings", values)
    lab.wait_until_healthy()


def who_starts_over(lab, values, at_least=1):
    def found():
        lines = lab.get(f"/logs?after={before}")["lines"]
        return {line["service"] for line in lines if "starting over" in line["text"]}

    before = lab.get("/logs")["last"]
    change(lab, values)
    wait_for(lambda: len(found()) >= at_least)
    return found()


def test_each_world_keeps_its_own_state_and_the_room_keeps_its_devices(lab):
    assert {"name": "more-orchard", "about": "Trees in rows."} in lab.get("/worlds")["worlds"]
    lab.put("/entities/note", shape="box")
    lab.put("/devices/spare", driver="scripted")
    assert shell(lab, "world", "more-orchard").stdout == "more-orchard is running\n"
    assert {"tree", "note", "ball"} & set(lab.get("/entities")) == {"tree"}
    wait_for(lambda: not lab.status()["faults"], what=lab.status)
    wait_for(lambda: "spare" in lab.get("/devices"))
    lab.call("DELETE", "/devices/spare")

    pid = lab.child("serve world").pid
    lab.post("/services/world/restart")
    wait_for(lambda: lab.status()["services"]["world"].get("pid") not in (None, pid) and lab.is_healthy())
    assert lab.get("/worlds")["current"] == "more-orchard"

    assert lab.put("/world", name=lab.home)["current"] == lab.status()["world"] == lab.home
    lab.wait_until_healthy()
    assert {"tree", "note", "ball"} & set(lab.get("/entities")) == {"note", "ball"}
    assert lab.get("/entities/ball")["size"] == 0.5 and lab.image("front").any()
    wait_for(lambda: "spare" not in lab.get("/devices"))


@pytest.mark.parametrize("name", ["more/orchard.py", "world.py", "", "orchard"])
def test_only_a_listed_name_is_a_world(lab, name):
    refused = lab.http.put("/world", json={"name": name})
    assert refused.status_code == 422 and "is not among this lab's worlds" in refused.text


def test_a_world_that_cannot_be_loaded_gives_way_to_the_first(lab):
    lab.put("/world", name="more-damaged")
    wait_for(lambda: "more-damaged cannot run" in lab.http.get("/status").text and lab.is_healthy())
    assert lab.status()["world"] == lab.home and not (lab.data / "world.json").exists()


def test_only_the_services_concerned_start_over(lab):
    script = lab.status()["services"]["world"]["script"]["pid"]
    assert who_starts_over(lab, {"screens.left.quality": "LOW"}) == {"render-left"}
    assert (
        lab.status()["screens"]["left"]["quality"] == lab.get("/site")["screens"]["left"]["quality"] == "low"
    )
    assert who_starts_over(lab, {"audio.block": 512}) == {"audio"}
    assert lab.status()["changed_settings"] == ["screens.left.quality", "audio.block"]
    assert lab.status()["services"]["world"]["script"]["pid"] == script
    assert shell(lab, "settings", "--reset").returncode == 0
    assert lab.status()["changed_settings"] == [] and not (lab.data / "settings.json").exists()


def test_eye_separation_and_prediction_change_with_no_interruption(lab):
    change(lab, {"participants.main.eye_separation": 0.2})
    assert (lab.image("front", "left") != lab.image("front", "right")).any()
    values = {"participants.main.eye_separation": 0, "participants.main.prediction": 0.02}
    assert who_starts_over(lab, values, at_least=0) == set()
    assert (lab.image("front", "left") == lab.image("front", "right")).all()
    assert lab.get("/processors/main.head-prediction")["settings"]["horizon"] == 0.02
    change(lab, dict.fromkeys(values))
    assert "main.head-prediction" not in lab.get("/processors")


@pytest.mark.parametrize("screen", ["front", "left"])
def test_a_setting_that_a_service_cannot_start_with_is_undone(lab, screen):
    said = shell(lab, "settings", f"screens.{screen}.stereo=quad-buffer")
    assert said.returncode == 1 and "needs a stereo display" in said.stderr and "undo" in said.stderr
    assert shell(lab, "settings", f"screens.{screen}.stereo=null").returncode == 0
    lab.wait_until_healthy()


def test_nothing_is_changed_during_a_recording(lab):
    lab.post("/recorder/start")
    try:
        assert lab.http.put("/world", json={"name": "empty"}).status_code == 409
        assert lab.http.patch("/settings", json={"frame_rate": 10}).status_code == 409
    finally:
        lab.post("/recorder/stop")
    assert (lab.status()["world"], lab.status()["changed_settings"]) == (lab.home, [])


def test_the_next_up_keeps_settings_that_the_file_has_not_overtaken_and_runs_its_own_world(lab):
    change(lab, {"frame_rate": 12, "screens.left.swap_eyes": True})
    lab.patch("/show", mute=True)
    lab.put("/world", name="empty")
    lab.stop()
    assert json.loads((lab.data / "settings.json").read_text())["format"] == 1
    site = (lab.folder / "site.toml").read_text().replace("frame_rate = 15", "frame_rate = 16")
    with running_lab(lab.folder, site, "world.py", arguments=ARGUMENTS) as again:
        assert again.post("/recorder/start", name="at once")["name"] == "at once"
        status = again.status()
        assert (status["world"], status["changed_settings"]) == (lab.home, ["screens.left.swap_eyes"])
        assert again.get("/site")["frame_rate"] == 16 and status["mute"]
        wait_for(lambda: "The mute is still on" in again.log)
