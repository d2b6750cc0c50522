"""A real broker, real GL, and datagrams on a real socket."""

import socket

import numpy as np
import pytest

from tests.support.geometry import centre_of, pixel_of
from tests.support.lab import free_port, running_lab, wait_for
from tests.support.sites import CAVE, cave
from tests.support.tracker import Controller, about, body, datagram

SCREENS, SIZE = ("front", "left", "right", "floor"), (400, 300)
MARKERS = {
    "front": (0.4, 1.9, -2.6),
    "left": (-2.4, 1.2, 0.3),
    "right": (1.1, 1.5, -0.1),
    "floor": (0.2, -0.8, -0.4),
}
RED = (255, 0, 0)


@pytest.fixture(scope="module")
def controller():
    with Controller(free_port(socket.SOCK_DGRAM)) as sender:
        yield sender


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, controller):
    lines = {"top": "frame_rate = 10", "left": "swap_eyes = true", "floor": "antialiasing = 4"}
    lines["left"] += '\nruns_in = "participant"'
    site = cave(controller.port, SCREENS, SIZE, '"auto"', **lines)
    with running_lab(tmp_path_factory.mktemp("cave"), site) as lab:
        yield lab


@pytest.fixture
def lab(cluster, controller):
    stand(cluster, controller, (0, 1.5, 0))
    yield cluster
    for name in cluster.get("/entities"):
        cluster.http.delete(f"/entities/{name}")


def stand(lab, controller, position, look=None, *others):
    controller.stream(datagram(body(0, position, look), *others))
    wait_for(lambda: lab.get("/sensors/art.body0")["position"] == pytest.approx(position))
    lab.wait_frames(4)  # so that prediction has seen the head at rest


@pytest.mark.parametrize(
    ("head", "look"),
    [((0, 1.6, 0), np.eye(3)), ((-0.6, 1.3, 0.5), about("y", 55) @ about("x", -20) @ about("z", 15))],
)
def test_a_datagram_puts_a_marker_within_a_pixel_on_every_wall(lab, controller, head, look):
    lab.put("/entities/marker", shape="sphere", size=0.06, color="red", unlit=True)
    lab.put("/bindings/marker/pose", source="art.body1", wait_for_sensor=True)
    for screen, marker in MARKERS.items():
        stand(lab, controller, head, look, body(1, marker))
        for eye, side in (("left", -1), ("right", 1)):
            expected = pixel_of(marker, head + look[:, 0] * 0.032 * side, CAVE[screen], SIZE)
            assert np.linalg.norm(centre_of(lab.image(screen, eye), RED) - expected) < 1, (screen, eye)


def test_a_line_across_a_seam_is_unbroken(lab, controller):
    stand(lab, controller, (0.7, 1.1, 0.6))
    lab.put("/entities/bar", shape="box", size=[9, 0.06, 0.06], position=[-3, 2, -3], color="red", unlit=True)
    lab.patch("/entities/bar", rotation={"yaw": 45, "roll": 12})
    heights = centre_of(lab.image("left")[:, -1:], RED)[1], centre_of(lab.image("front")[:, :1], RED)[1]
    assert abs(heights[0] - heights[1]) <= 1


def test_the_output_holds_both_eyes_in_the_order_that_the_site_asks_for(lab):
    lab.put("/entities/ball", shape="sphere", position=[-1.2, 1.5, -1.2], size=0.8)
    for screen, order in (("front", ("left", "right")), ("left", ("right", "left"))):
        halves = [lab.image(screen, eye) for eye in order]
        assert (halves[0] != halves[1]).any()
        assert (lab.image(screen, "both") == np.hstack(halves)).all()


def test_unlit_colours_are_exact_and_lit_ones_are_shaded(lab):
    lab.put("/entities/ball", shape="sphere", position=[0, 1.5, -3], size=2, color="#3c8a50", unlit=True)
    assert tuple(lab.image("front")[150, 200]) == pytest.approx((0x3C, 0x8A, 0x50), abs=1)
    lab.patch("/entities/ball", unlit=False)
    picture = lab.image("front").astype(int)
    assert picture[115, 215, 1] > picture[185, 185, 1] + 30 > 30


def test_near_hides_far_and_hidden_parents_hide_children(lab):
    lab.put("/entities/far", shape="box", position=[5, 1.5, 0], size=2, color="blue", unlit=True)
    lab.put("/entities/hook", position=[3, 1.5, 0])
    lab.put("/entities/near", shape="cone", parent="hook", color="red", unlit=True)
    assert tuple(lab.image("right")[150, 200]) == RED
    lab.patch("/entities/hook", visible=False)
    assert tuple(lab.image("right")[150, 200]) == (0, 0, 255)
    lab.call("DELETE", "/entities/far")
    assert not lab.image("right").any()


def test_an_uploaded_model_reaches_the_walls_however_large(lab):
    steps = np.linspace(-1, 1, 130)
    lines = [f"v 0 {y:.4f} {z:.4f} 0 1 0" for y in steps for z in steps]
    lines += [f"f {n} {n + 1} {n + 131} {n + 130}" for n in range(1, 129 * 130) if n % 130]
    model = lab.http.post("/assets", content="\n".join(lines)).json()["model"]
    lab.put("/entities/panel", model=model, position=[3, 1.5, 0], unlit=True)
    assert (lab.image("right") == (0, 255, 0)).all(axis=-1).mean() == pytest.approx(1 / 9, rel=0.03)


def test_a_screen_can_be_blanked_and_dimmed(lab):
    lab.put("/entities/wall", shape="box", position=[3, 1.5, 0], unlit=True)
    lab.post("/screens/right/disable")
    assert not lab.image("right").any()
    lab.post("/screens/right/enable")
    lab.post("/screens/right/calibrate", brightness=0.5)
    assert lab.image("right")[150, 200, 0] == pytest.approx(188, abs=1)
    lab.post("/screens/right/calibrate")


def test_latency_is_reported_for_every_stage(lab):
    latency = wait_for(lambda: (found := lab.status()["latency"])["sample_to_swap"]["samples"] and found)
    assert all(0 < stage["p50"] <= stage["p99"] for stage in latency.values())
    assert (
        latency["sample_to_latch"]["p50"]
        < latency["sample_to_submit"]["p50"]
        < latency["sample_to_swap"]["p50"]
    )


def test_one_participant_can_draw_several_screens(lab):
    screens = lab.status()["screens"]
    assert screens["front"]["pid"] == screens["left"]["pid"]
    assert len({screen["pid"] for screen in screens.values()}) == 3
