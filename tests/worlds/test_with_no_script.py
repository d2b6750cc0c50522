"""Actors, queries and played files over REST, in one real lab whose world is empty."""

import io

import numpy as np
import pytest
import soundfile

from tests.support.lab import running_lab, wait_for
from tests.support.motions import PLAYING_SITE, waving, with_takes
from tests.support.queries import block, floor
from tests.support.sounding import listen_for, listen_in


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    with running_lab(with_takes(tmp_path_factory.mktemp("lab")), PLAYING_SITE) as lab:
        yield lab


def test_files_play_as_devices(lab):
    def is_at(sensor, position):
        found = lab.get("/sensors").get(sensor)
        return found and found["tracked"] and found["position"] == pytest.approx(position, abs=0.005)

    wait_for(lambda: is_at("far.skeleton0_hips", [0, 0.95, -0.29]))
    wait_for(lambda: {"dots.r_heel", "dancer.skeleton0_head"} <= lab.get("/sensors").keys())
    assert "dancer.skeleton0_jaw" not in lab.get("/sensors")
    for device in ("dancer", "dots"):
        lab.post(f"/devices/{device}/pause")
        lab.post(f"/devices/{device}/seek", seconds=0.6)
    wait_for(lambda: is_at("dancer.skeleton0_hips", [0, 0.95, -0.06]))
    wait_for(lambda: is_at("dots.r_heel", [0.12, 0.04, 0.1]))
    assert "lasts only 3 s" in lab.http.post("/devices/dancer/seek", json={"seconds": 9}).text
    lab.post("/devices/dots/play")
    wait_for(lambda: not is_at("dots.r_heel", [0.12, 0.04, 0.1]))

    (lab.folder / "other.bvh").write_text(waving())
    refused = lab.http.put("/devices/more", json={"driver": "bvh", "file": "other.bvh"})
    assert "the site file does not name" in refused.text
    lab.put("/devices/more", driver="bvh", file="takes/wave.bvh", speed=0, floor=-1)
    wait_for(lambda: is_at("more.skeleton0_hips", [0, 1.95, 0]))


def test_an_actor_is_made_watched_and_heard(lab):
    tone = 0.5 * np.sin(2 * np.pi * 440 * np.arange(8000 * 300) / 8000)
    soundfile.write(file := io.BytesIO(), tone, 8000, format="FLAC")
    asset = lab.http.post("/assets", content=file.getvalue()).json()
    lab.put("/entities/hum", sound_file=asset["sound_file"])
    lab.put("/entities/porter", shape="person", body=True, position=[0, 0, -2])
    deeds = [{"do": "go_to", "to": "@visitor"}, {"do": "say", "text": "Welcome!", "sound": "hum"}]
    mind = {
        "receptors": {"visitor": {"sense": "nearest"}},
        "skills": {"greet": {"deeds": deeds, "gives": "greeted"}},
        "goals": {"welcome": {"wants": "greeted", "when": "visitor"}},
    }
    path = "/entities/porter/behaviours/actor"
    wrong = lab.http.put(path, json={"type": "actor", "settings": mind | {"receptors": {}}})
    assert wrong.status_code == 422 and "there is no receptor 'visitor'" in wrong.text
    lab.put(path, type="actor", settings=mind)

    wait_for(lambda: lab.http.get("/entities/porter.caption").is_success)
    seen = lab.get("/agents/porter")
    assert "actor" in seen["kind"] and (seen["state"]["goal"], seen["state"]["plan"]) == (
        "welcome",
        ["greet"],
    )
    listen_for(lab, 440)

    lab.patch("/entities/porter", speech=None)
    wait_for(lambda: lab.get("/agents/porter")["state"]["greeted"])
    wait_for(lambda: abs(listen_in(lab)[0]).max() < 0.001)
    lab.call("DELETE", "/entities/porter")


def test_rays_are_cast_and_paths_are_found(lab):
    lab.put("/entities/floor", **floor())
    lab.put("/entities/crate", **block((-1, 1), (0, 1), (-1, 1)))
    hits = lab.post("/rays", origin=(0, 0.5, 3), direction=(0, 0, -2), range=3)["hits"]
    hit = {"entity": "crate", "distance": 2, "point": [0, 0.5, 1], "normal": [0, 0, 1], "entering": True}
    assert hits == [{"ray": 0, **hit}]
    rays = [{"origin": (x, 3, 0), "direction": (0, -1, 0)} for x in (9, 0)]
    hits = lab.post("/rays", rays=rays, ignoring=["crate"])["hits"]
    assert [(hit["ray"], hit["entity"]) for hit in hits] == [(1, "floor")] * 2
    way = lab.post("/paths", start=(-3, 0, 0), goal=(3, 0, 0), radius=0.3)
    assert way["why"] is None and way["points"][-1] == [3, 0, 0] and 6.7 < way["length"] < 7
    for path, body, code, why in [
        ("/rays", {"origin": (0, 0, 0)}, 422, "give `origin` and `direction`"),
        ("/rays", {"origin": (0, 0, 0), "direction": (0, 0, 0)}, 422, "all zeros"),
        ("/rays", {"rays": rays, "ignoring": ["crat"]}, 404, "did you mean 'crate'"),
        ("/paths", {"start": (0, 0, 0), "goal": (1, 0, 0), "step": 2}, 422, "less than height"),
    ]:
        response = lab.http.post(path, json=body)
        assert (response.status_code, why in response.json()["detail"]) == (code, True), response.text
