"""The Camera page, and the view that other pages use, in Chromium."""

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.support.browser import NARROW, checked_page, middle_pixel, visit
from tests.support.cameras import BLUE, GREEN, RED, decoded
from tests.support.lab import wait_for

_KEPT = "JSON.parse(sessionStorage.camera ?? '{}').viewpoint"


@pytest.fixture(scope="module")
def viewport():
    return NARROW


@pytest.fixture(scope="module", autouse=True)
def things(lab):
    lab.put("/entities/card", shape="panel", position=[0, 1.6, -2], size=4, color="red", unlit=True)
    lab.put("/entities/left", shape="box", position=[-6, 1.6, 0], size=5, color="lime", unlit=True)
    lab.put("/entities/ball", shape="sphere", position=[40, 30, 0], color="blue", unlit=True)


def opened(page, lab):
    visit(page, lab, "camera")
    sees(page, RED)
    return page.get_by_alt_text("What the camera sees")


def sees(page, color):
    picture = page.get_by_alt_text("What the camera sees")
    wait_for(lambda: np.abs(np.subtract(middle_pixel(picture), (*color, 255))).max() < 8)


def comes_to(page, condition):
    """The viewpoint, once it meets a condition in JavaScript on `p`, its position, and `q`, its rotation."""
    page.wait_for_function(f"() => {{ const {{ position: p, rotation: q }} = {_KEPT}; return {condition}; }}")
    return page.evaluate(_KEPT)


def test_it_starts_behind_the_participant_and_is_flown_by_keys_and_mouse(page, lab):
    picture = opened(page, lab)
    start = page.evaluate(_KEPT)
    assert start["follow"] == "main.room" and start["position"][1] > 1.6 and start["position"][2] > 1
    picture.focus()
    for key, condition in [("s", "p[2] > 2.5"), ("e", "p[1] > 3"), ("ArrowRight", "q[1] < -0.1")]:
        page.keyboard.down(key)
        comes_to(page, condition)
        page.keyboard.up(key)

    page.get_by_role("button", name="Eyes").click()
    expect(page.get_by_label("Follow")).to_have_value("main.head")
    box = picture.bounding_box()
    page.mouse.move(box["x"] + 10, y := box["y"] + box["height"] / 2)
    page.mouse.down()
    page.mouse.move(box["x"] + 10 + 1.36 * box["height"], y, steps=4)  # a quarter turn, at 60 degrees
    page.mouse.up()
    sees(page, GREEN)
    page.mouse.wheel(0, -200)
    assert comes_to(page, "p[0] < -1")["position"][1:] == pytest.approx([0, 0], abs=0.02)

    page.reload()
    sees(page, GREEN)


def test_fingers_turn_it_and_pinch_it_forward(browser, lab):
    with checked_page(browser, NARROW, has_touch=True) as page:
        box, session = opened(page, lab).bounding_box(), page.context.new_cdp_session(page)

        def gesture(*moments):
            y = box["y"] + box["height"] / 2
            for kind, across in zip(("touchStart", "touchMove", "touchEnd"), (*moments, ()), strict=True):
                points = [{"x": box["x"] + x, "y": y, "id": finger} for finger, x in enumerate(across)]
                session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})

        page.get_by_role("button", name="Eyes").tap()
        comes_to(page, "p[2] == 0")
        gesture([250, 350], [235, 365])
        assert comes_to(page, "p[2] < -1")["rotation"] == [0, 0, 0, 1]
        gesture([20], [20 + 1.36 * box["height"]])
        sees(page, GREEN)


def test_it_jumps_to_an_entity_follows_it_and_saves_a_still(page, lab):
    opened(page, lab)
    page.get_by_label("Find an entity").fill("bal")
    expect(page.get_by_role("button", name="card")).to_have_count(0)
    page.get_by_role("button", name="ball").click()
    sees(page, BLUE)
    expect(page.get_by_label("Follow")).to_have_value("ball")
    lab.patch("/entities/ball", position=[-40, 30, 0])
    page.get_by_label("Field of view").fill("20")
    page.wait_for_function(f"() => {_KEPT}.field_of_view == 20")
    with page.expect_download() as saving:
        page.get_by_role("button", name="Save a still").click()
    still = decoded(saving.value.path().read_bytes())
    assert saving.value.suggested_filename.endswith(".png") and still.shape == (1080, 1920, 3)
    assert tuple(still[0, 960]) == BLUE

    page.get_by_label("Follow").select_option("")
    assert comes_to(page, "p[1] > 30")["follow"] is None
    sees(page, BLUE)


def test_an_orbit_keeps_its_distance_and_a_lost_entity_is_named(page, lab):
    lab.put("/entities/statue", shape="sphere", position=[0, -30, 0], color="lime", unlit=True)
    visit(page, lab, "sound")
    page.wait_for_selector("[data-page=sound]")
    page.evaluate("""async () => {
        const { cameraView } = await import("/console/camera.js");
        const onMove = (viewpoint) => (sessionStorage.camera = JSON.stringify({ viewpoint }));
        const viewpoint = { follow: "statue", position: [0, 0, 3] };
        document.querySelector("main").prepend(cameraView({ viewpoint, orbit: [0, 0, 0], onMove }).element);
    }""")
    sees(page, GREEN)
    picture = page.get_by_alt_text("What the camera sees")
    picture.drag_to(picture, source_position={"x": 100, "y": 100}, target_position={"x": 190, "y": 145})
    assert np.linalg.norm(comes_to(page, "p[0] < -1 && p[1] > 1")["position"]) == pytest.approx(3)
    lab.call("DELETE", "/entities/statue")
    expect(page.get_by_text("There is no entity 'statue'")).to_be_visible()
    page.get_by_role("button", name="Eyes").click()
    sees(page, RED)
