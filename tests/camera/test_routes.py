"""The camera and the replay's sound in a real lab."""

import os
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from cyclorama_recorder.viewing.relay import IDLE_S
from tests.support.cameras import BLACK, BLUE, GREEN, RED, SITE, box_of, decoded, middle, square
from tests.support.lab import command_of, running_lab, wait_for
from tests.support.recordings import making
from tests.support.sound import sound_file, tone


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    with running_lab(tmp_path_factory.mktemp("lab"), SITE) as lab:
        lab.http.timeout = 90
        for name in lab.get("/entities"):
            if "." not in name:
                lab.call("DELETE", f"/entities/{name}")
        lab.put("/entities/card", shape="panel", position=[0, 1.6, -2], color="red", unlit=True)
        lab.put("/entities/ball", shape="sphere", position=[20, 0, 0], color="blue", unlit=True)
        assert viewers(lab) == []
        yield lab


def viewers(lab, role=""):
    children = lab.child("serve recorder").children()
    return [each for each in children if f"viewing.process {role}" in command_of(each)]


def ask(lab, **query):
    return lab.http.get("/camera/image.png", params={"width": 64} | query)


def look(lab, **query):
    response = ask(lab, **query)
    assert response.status_code == 200, response.text
    return decoded(response.content)


def slide_show(lab, name, colors, seconds=1, frame_rate=50):
    with making(lab.data / "recordings" / f"{name}.mcap", frame_rate=frame_rate) as author:
        hum = author.asset(sound_file(tone(440)))
        playing = {"started": 0.0, "at": 0.0, "prompt": False}
        values = {"sound": {"loop": True}, "sound_file": hum, "sound_seconds": 1.0, "playing": playing}
        author.put("hum", (-0.5, 1.6, 0), **values)
        for color in colors:
            author.put("sign", (0, 1.6, -1), model=author.asset(square(color)), unlit=True)
            for _ in range(frame_rate * seconds):
                author.frame()


def test_each_picture_has_the_edit_that_came_before_it(lab):
    for name, color in [("red", RED), ("lime", GREEN), ("blue", BLUE), ("red", RED)] * 2:
        lab.patch("/entities/card", color=name)
        assert middle(look(lab)) == color
    [process] = viewers(lab)
    assert process.nice() > lab.child("serve recorder").nice() or os.nice(0) >= 5


def test_browsers_have_their_own_viewpoints_and_sizes(lab):
    wishes = [
        ({"follow": "main.head", "width": 80, "height": 80}, (80, 80, 3), RED),
        ({"position": "20,0,3", "width": 320}, (180, 320, 3), BLUE),
        ({"follow": "ball", "position": "3,0,0", "rotation": "0,1,0,1"}, (36, 64, 3), BLUE),
        ({"follow": "", "width": 33, "height": 17}, (17, 33, 3), BLACK),
    ] * 3
    with ThreadPoolExecutor(len(wishes)) as pool:
        pictures = list(pool.map(lambda wish: look(lab, **wish[0]), wishes))
    assert [(each.shape, middle(each)) for each in pictures] == [wish[1:] for wish in wishes]
    response = lab.http.get("/camera/image.jpg")
    assert (response.headers["content-type"], decoded(response.content).shape) == (
        "image/jpeg",
        (720, 1280, 3),
    )
    assert 0 < int(response.headers["x-frame"]) <= lab.frame()


def test_from_a_spectators_camera_it_sees_what_that_screen_shows(lab):
    picture = look(lab, follow="audience.camera", stand_ins=False)
    assert np.array_equal(picture, lab.image("audience"))
    wider = look(lab, follow="audience.camera", stand_ins=False, field_of_view=90)
    assert box_of(wider, RED)[0] > box_of(picture, RED)[0]


def test_an_avatar_does_not_block_its_own_eyes(lab):
    lab.put("/entities/main.body", parent="main.room", shape="person", body={"person": "main"})
    try:
        wait_for(lambda: middle(look(lab, position="0,1,-1", rotation="0,1,0,0")) != BLACK)
        assert middle(look(lab)) == RED
        body = lab.get("/camera/entities/main.body")
        assert body["centre"][1] == pytest.approx(0.8, abs=0.15) and 0.8 < body["radius"] < 1.3
    finally:
        lab.call("DELETE", "/entities/main.body")


def test_entities_are_listed_and_measured(lab):
    assert lab.get("/camera/entities?containing=BAL") == {"names": ["ball"], "count": 1, "eyes": "main.head"}
    for name in ("tree.0", "trees"):
        lab.put(f"/entities/{name}")
    assert lab.get("/camera/entities?containing=tree")["names"] == ["trees", "tree.0"]
    ball = lab.get("/camera/entities/ball")
    assert (ball["position"], ball["centre"], ball["parent"]) == ([20, 0, 0], [20, 0, 0], None)


@pytest.mark.parametrize(
    ("query", "status", "why"),
    [
        ({"width": 4097}, 422, "width"),
        ({"width": 4096, "height": 4096}, 422, "over the limit"),
        ({"height": 0}, 422, "height"),
        ({"position": "1,2"}, 422, "three numbers"),
        ({"position": "1,2,nan"}, 422, "finite"),
        ({"rotation": "north"}, 422, "rotation: expected numbers with commas"),
        ({"field_of_view": 180}, 422, "field_of_view"),
        ({"follow": "<b>"}, 422, "is not a name"),
        ({"follow": "cart"}, 404, "did you mean 'card'"),
        ({"of": "dream"}, 422, "of"),
        ({"of": "replay"}, 409, "no replay is open"),
    ],
)
def test_bad_requests_are_told_why(lab, query, status, why):
    response = ask(lab, **query)
    assert (response.status_code, why in response.json()["detail"]) == (status, True), response.text


def test_a_crash_is_an_error_and_the_recording_goes_on(lab):
    look(lab)
    lab.post("/recorder/start", name="undisturbed")
    [process] = viewers(lab, "live")
    process.suspend()
    with ThreadPoolExecutor(1) as pool:
        asking = pool.submit(ask, lab)
        frames = lab.get("/recorder")["recording"]["frames"]
        wait_for(lambda: lab.get("/recorder")["recording"]["frames"] > frames + 5)
        process.kill()
        response = asking.result()
    assert response.status_code == 503
    assert "the camera has stopped: its process was ended by signal 9" in response.json()["detail"]
    assert middle(look(lab)) == RED
    assert lab.post("/recorder/stop")["lost_frames"] == 0
    lab.put("/replay", recording="undisturbed")
    assert middle(look(lab, of="replay")) == RED


@pytest.fixture(scope="module")
def left_alone(lab):
    """The seconds from a last request until the live camera has ended. The replay's tests fill them."""
    asked = time.monotonic()
    look(lab)
    [process] = viewers(lab, "live")

    def lifetime():
        wait_for(lambda: not process.is_running())
        return time.monotonic() - asked

    with ThreadPoolExecutor(1) as pool:
        yield pool.submit(lifetime)


@pytest.mark.usefixtures("left_alone")
def test_each_picture_of_a_replay_has_the_seek_that_came_before_it(lab):
    slide_show(lab, "slides", [RED, GREEN, BLUE, RED, GREEN])
    lab.put("/replay", recording="slides")
    for seconds, color in [(0, RED), (4.9, GREEN), (1.01, GREEN), (2.99, BLUE), (3.01, RED), (0.99, RED)]:
        state = lab.patch("/replay", seconds=seconds)
        response = ask(lab, of="replay")
        assert (middle(decoded(response.content)), int(response.headers["x-frame"])) == (
            color,
            state["frame"],
        )
    lab.post("/replay/step", frames=1)
    assert middle(look(lab, of="replay")) == GREEN
    lab.patch("/replay", viewpoint={"position": [9, 9, 9]})
    assert middle(look(lab, of="replay")) == BLACK
    assert middle(look(lab, of="replay", follow="main.head")) == GREEN
    assert "sign" in lab.get("/camera/entities?of=replay")["names"]

    lab.call("DELETE", "/replay")
    lab.call("DELETE", "/recordings/slides")
    slide_show(lab, "slides", [BLUE])
    lab.put("/replay", recording="slides")
    assert middle(look(lab, of="replay")) == BLUE


def test_a_replay_is_heard_from_its_viewpoint_while_it_plays(lab):
    after = 0

    def loudness():
        nonlocal after
        response = lab.http.get("/replay/stereo", params={"after": after})
        assert response.headers["x-sample-rate"] == "48000", response.text
        after = int(response.headers["x-end"])
        return np.frombuffer(response.content, "<i2").reshape(-1, 2).std(axis=0)

    slide_show(lab, "hum", [RED], seconds=200, frame_rate=10)
    lab.put("/replay", recording="hum")
    assert not loudness().any()
    lab.patch("/replay", playing=True)
    wait_for(lambda: np.subtract(*loudness()) > 500)
    lab.patch("/replay", viewpoint={"position": [-1, 1.6, 0]})
    wait_for(lambda: np.subtract(*loudness()) < -500)
    lab.patch("/replay", playing=False)
    wait_for(lambda: not loudness().any())
    lab.call("DELETE", "/replay")
    assert lab.http.get("/replay/stereo").status_code == 409


def test_the_process_ends_when_nobody_asks(left_alone):
    assert left_alone.result() > IDLE_S - 1
