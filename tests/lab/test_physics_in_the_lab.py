import os
import signal
import socket

import numpy as np
import pytest

from tests.support.lab import free_port, running_lab, wait_for
from tests.support.sites import cave


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    site = cave(free_port(socket.SOCK_DGRAM), ("front", "left"), top="frame_rate = 15")
    site = site.replace('stereo = "side-by-side"', "")
    with running_lab(tmp_path_factory.mktemp("physics"), site) as lab:
        yield lab


def movement(lab, name):
    reply = lab.http.get(f"/entities/{name}/movement", timeout=60)
    return reply.json() if reply.is_success else {}


def red_rows(lab, screen):
    picture = lab.image(screen).astype(int)
    return np.flatnonzero(((picture[..., 0] > 200) & (picture[..., 1] < 40)).any(axis=1))


def restart(lab, service):
    before = lab.status()["services"][service]["pid"]
    os.kill(before, signal.SIGKILL)  # by name, it could be any process whose path has that word
    wait_for(lambda: (now := lab.status()["services"][service])["pid"] != before and now["state"] == "ready")


def test_bodies_are_made_pushed_and_read_over_rest(lab):
    lab.put("/entities/nature", nature={"gravity": [0, 0, 0], "air": 0})
    lab.put("/entities/crate", shape="box", size=0.5, position=[0, 5, -9], rigid={"mass": 4})
    wait_for(lambda: movement(lab, "crate"), timeout=300)
    lab.post("/entities/crate/push", impulse=[0, 0, -2])
    lab.post("/entities/crate/launch", spin=[0, 1, 0])
    wait_for(lambda: movement(lab, "crate")["spin"] == pytest.approx([0, 1, 0], abs=0.01))
    assert movement(lab, "crate")["velocity"] == pytest.approx([0, 0, -0.5], abs=0.01)
    wait_for(lambda: lab.get("/entities/crate")["position"][2] < -9.2)

    assert lab.http.post("/entities/main.head/push", json={"impulse": [1, 0, 0]}).status_code == 409
    assert lab.http.post("/entities/crate/launch", json={"velocity": [1e5, 0, 0]}).status_code == 422
    refused = lab.http.put("/entities/void", json={"shape": "torus", "soft": {"mass": 0}})
    assert refused.status_code == 422 and "mass" in refused.text
    lab.http.delete("/entities/nature")
    lab.http.delete("/entities/crate")


@pytest.mark.parametrize("service", ["physics", "participant", "world"])
def test_a_draped_cloth_is_on_every_screen_and_outlasts_a_restart(lab, service):
    if "cloth" not in lab.get("/entities"):
        lab.put(
            "/entities/post", shape="box", size=[0.6, 1.6, 0.6], position=[-2.5, 0.8, -2.5], rigid="fixed"
        )
        look = {"shape": "plane", "size": 1.6, "color": "red", "unlit": True}
        lab.put("/entities/cloth", **look, position=[-2.5, 1.7, -2.5], soft={"resolution": 14, "friction": 2})
        wait_for(lambda: movement(lab, "cloth").get("resting"), timeout=300)
        stashed = lab.status()["services"]["physics"]["steps"] + 150
        wait_for(lambda: lab.status()["services"]["physics"]["steps"] > stashed)
    place, rows = lab.get("/entities/cloth")["position"], red_rows(lab, "front")
    assert len(rows) > 8 and len(red_rows(lab, "left")) > 8  # undeformed, it would be seen edge on

    restart(lab, service)
    wait_for(lambda: lab.is_healthy() and movement(lab, "cloth"))
    assert movement(lab, "cloth")["position"] == pytest.approx(place, abs=0.03)
    wait_for(lambda: abs(len(red_rows(lab, "left")) - len(rows)) <= 2)
