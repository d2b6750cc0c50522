import json
import socket

import numpy as np
import pytest

from tests.support.lab import free_port, running_lab, wait_for
from tests.support.sites import cave

HEAD, ON_THE_SEAM = [0.4, 1.5, 0], [-3.4, 0, -3]
_BONES = {
    "Hips": (None, (0, 0, 0)),
    "Spine": ("Hips", (0, 20, 0)),
    "Neck": ("Spine", (0, 32, 0)),
    "Head": ("Neck", (0, 10, 0)),
} | {
    side + bone: (parent if parent in ("Hips", "Spine") else side + parent, (outward * x, y, 0))
    for side, outward in (("Left", 1), ("Right", -1))
    for bone, parent, x, y in [
        ("UpLeg", "Hips", 9, -5),
        ("Leg", "UpLeg", 0, -42),
        ("Foot", "Leg", 0, -42),
        ("Arm", "Spine", 18, 26),
        ("ForeArm", "Arm", 29, 0),
        ("Hand", "ForeArm", 25, 0),
    ]
}


def bvh(head="Head"):
    """Somebody who stands in a T pose, and nods a little."""

    def joint(name):
        parent, offset = _BONES[name]
        children = "".join(joint(child) for child, (above, _) in _BONES.items() if above == name)
        channels = "3" if parent else "6 Xposition Yposition Zposition"
        start = f"{'JOINT' if parent else 'ROOT'} {head if name == 'Head' else name}"
        body = f"OFFSET {' '.join(map(str, offset))}\nCHANNELS {channels} Zrotation Xrotation Yrotation\n"
        return f"{start}\n{{\n{body}{children}}}\n"

    rows = [[0, 97, 0, *[0] * 10, frame / 3, *[0] * (3 * len(_BONES) - 11)] for frame in range(30)]
    frames = "\n".join(" ".join(map(str, row)) for row in rows)
    return f"HIERARCHY\n{joint('Hips')}MOTION\nFrames: 30\nFrame Time: 0.033\n{frames}\n"


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bodies")
    (folder / "take.bvh").write_text(bvh())
    (folder / "me.json").write_text('{"bones": {"head": {"local": {"scale": 1.2}}}}')
    person = 'head = "gear.head"\nwand = "gear.wand"\nbody = {fit = "me.json"}'
    site = cave(free_port(socket.SOCK_DGRAM), ("front", "left"), top="frame_rate = 10", main=person)
    site += '\n[devices.gear]\ndriver = "scripted"\n[devices.take]\ndriver = "bvh"\nfile = "take.bvh"\n'
    with running_lab(folder, site) as lab:
        lab.post("/devices/gear/set", head={"position": HEAD}, wand={"position": [0.6, 1.2, -0.3]})
        yield lab


def place_of(lab, body, joint):
    return np.array(lab.get(f"/bodies/{body}")["joints"][joint]["position"])


def red_pixels(lab, screen):
    picture = lab.image(screen).astype(int)
    return int(((picture[..., 0] > 200) & (picture[..., 1:3].max(axis=2) < 40)).sum())


def test_a_participant_brings_a_body_that_follows_them_and_outlasts_a_load(lab):
    wait_for(lambda: np.allclose(place_of(lab, "main.body", "right_eye"), (0.43, 1.5, 0), atol=0.01))
    assert lab.post("/bodies/main.body/measure")["height"] == pytest.approx(1.6, abs=0.02)
    lab.http.put("/scene", content=lab.http.get("/scene").content).raise_for_status()
    fit = lab.get("/bodies/main.body/fit")
    assert (fit["format"], fit["bones"]["head"]["local"], "measures" in fit) == (1, {"scale": 1.2}, True)
    assert lab.get("/bodies")["main.body"] == {"person": "main"}


def test_a_file_device_moves_a_body_on_the_local_screen_and_on_a_wall(lab):
    lab.put(
        "/entities/take",
        shape="person",
        body="take.skeleton0",
        position=ON_THE_SEAM,
        glow="red",
        color="black",
    )
    wait_for(lambda: place_of(lab, "take", "right_hand")[1] > 1.3)
    assert lab.get("/bodies/take")["height"] == pytest.approx(1.75, abs=0.1)
    wait_for(lambda: all(red_pixels(lab, screen) > 20 for screen in ("front", "left")))
    lab.http.delete("/entities/take")


def test_a_fit_is_edited_live_and_saved(lab):
    lab.put("/entities/model", shape="person", body=True, position=ON_THE_SEAM, glow="red", color="black")
    before = [wait_for(lambda screen=screen: red_pixels(lab, screen)) for screen in ("front", "left")]
    lab.patch("/bodies/model/fit/head", pre={"scale": 4})
    fit = lab.patch("/bodies/model/fit/Head", post={"position": [0, 0.1, 0]})
    assert fit["bones"] == {"head": {"pre": {"scale": 4}, "post": {"position": [0, 0.1, 0]}}}
    wait_for(lambda: red_pixels(lab, "front") > 1.3 * before[0] and red_pixels(lab, "left") > 1.3 * before[1])
    assert lab.patch("/bodies/model/fit/head", pre=None, post=None).get("bones", {}) == {}
    assert lab.put("/bodies/model/fit", **fit) == fit
    refused = lab.http.patch("/bodies/model/fit/elbow", json={})
    assert refused.status_code == 422 and "there is no joint 'elbow'" in refused.text
    lab.http.delete("/entities/model")


def test_a_motion_is_uploaded_with_the_names_that_were_not_recognised(lab):
    refused = lab.http.post("/assets?name=take.bvh", content=bvh(head="Kopf"))
    assert refused.status_code == 422 and "head" in refused.text and "Kopf" in refused.text
    assert refused.text.count("take.bvh") == 1
    mistyped = lab.http.post("/assets", params={"overrides": '{"name": {}}'}, content=bvh())
    assert mistyped.status_code == 422 and "did you mean 'names'" in mistyped.text
    options = {"name": "take.bvh", "overrides": json.dumps({"names": {"head": "Kopf"}})}
    stored = lab.http.post("/assets", params=options, content=bvh(head="Kopf")).json()
    assert stored["seconds"] == pytest.approx(1, abs=0.05)
    lab.put("/entities/player", body=True, motion=stored["motion"])
    wait_for(lambda: place_of(lab, "player", "right_hand")[1] > 1.3)
    assert lab.http.get("/bodies/main.head").status_code == 404
    assert lab.http.post("/bodies/player/measure").status_code == 409
    wait_for(lambda: all("device art" in fault for fault in lab.status()["faults"]), what=lab.status)
