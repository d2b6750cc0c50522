"""Watching and running the machines: a participant's screen, a wall and a spectator camera."""

import json
import re

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.console.with_screens.conftest import HOSTILE
from tests.support.browser import NARROW, TABLET, middle_pixel, shows_for_a_while, visit
from tests.support.cameras import BLUE, middle
from tests.support.lab import wait_for

KEPT = "JSON.parse(sessionStorage.camera ?? '{}').viewpoint"
HIDE = """hidden => {
    Object.defineProperty(document, "hidden", {value: hidden, configurable: true});
    document.dispatchEvent(new Event("visibilitychange"));
}"""


def is_red(picture):
    red, green, *_ = middle_pixel(picture)
    return red > 240 and green < 20


def is_black(picture):
    return middle_pixel(picture) == [0, 0, 0, 255]


def restart(page, button):
    page.get_by_role("button", name=button, exact=True).click()
    page.get_by_role("dialog").get_by_role("button", name="Restart").click()


def test_the_overview_shows_screens_latency_and_faults_and_keeps_text_as_text(lab, page):
    visit(page, lab)
    expect(page.locator("figure")).to_have_count(3)
    expect(page.locator("[data-screen=right]")).to_contain_text(re.compile(r"runningright\d+ fps"))
    wait_for(lambda: is_red(page.get_by_alt_text("screen right")))
    expect(page.locator(".figures")).to_contain_text(re.compile(r"Screens3 of 3.*Swap skew\d"))
    expect(page.locator("path[data-stage=latch_to_walls]")).to_have_attribute("d", re.compile("M.*L.*L"))
    page.get_by_label("Latch to walls").uncheck()
    expect(page.locator("path[data-stage=latch_to_walls]")).to_have_count(0)
    for place in (page.get_by_role("region", name="Faults"), page.locator("#where"), page.get_by_role("log")):
        expect(place).to_contain_text(HOSTILE)

    visit(page, lab, "settings")
    page.get_by_role("button", name=re.compile(r"\d faults?")).click()
    expect(page.get_by_label("What is wrong").get_by_text(HOSTILE)).to_be_visible()
    assert page.locator("img[src=x]").count() == 0


def test_logs_are_filtered_by_service_level_and_text_and_saved(lab, page):
    visit(page, lab)
    log = page.get_by_role("log")
    page.get_by_role("button", name="Logs of participant").click()
    expect(log).not_to_contain_text(HOSTILE)
    page.get_by_label("Service", exact=True).select_option("script")
    expect(log).to_contain_text(re.compile("a plain line.*ValueError", re.DOTALL))
    page.get_by_label("Find text").fill("PLAIN L")
    expect(log.get_by_role("listitem")).to_have_count(1)
    with page.expect_download() as saving:
        page.get_by_role("button", name="Save these lines").click()
    assert saving.value.path().read_text().endswith("script info: a plain line\n")
    page.get_by_role("button", name="Errors").click()
    expect(log).to_have_text("No lines match.")


def test_a_wall_is_restarted_and_seen_to_come_back(lab, page):
    before = lab.status()["screens"]
    visit(page, lab)
    tile = page.locator("[data-screen=right]")
    page.get_by_role("button", name="Restart the screen right").click()
    page.get_by_role("button", name="Cancel").click()
    expect(page.locator("#toasts")).to_be_empty()
    with shows_for_a_while(page, "Service render-right is restarting"):
        restart(page, "Restart the screen right")
    wait_for(lambda: lab.status()["screens"]["right"]["pid"] not in (None, before["right"]["pid"]), 120)
    expect(tile).to_contain_text("running")
    lab.patch("/entities/ball", color="lime")
    wait_for(lambda: middle_pixel(tile.get_by_role("img"))[1] > 240)
    lab.patch("/entities/ball", color="red")
    assert lab.status()["screens"]["front"]["pid"] == before["front"]["pid"]


def test_mute_and_blackout_act_on_the_lab_and_follow_it(lab, page):
    visit(page, lab, "screens/right")
    picture = page.get_by_alt_text("large")
    wait_for(lambda: is_red(picture))
    for name in ("Mute", "Blackout"):
        page.get_by_role("button", name=name).click()
        expect(page.get_by_role("button", name=name, pressed=True)).to_be_visible()
    wait_for(lambda: lab.get("/show") == {"mute": True, "blackout": True})
    wait_for(lambda: is_black(picture))
    lab.patch("/show", mute=False)
    expect(page.get_by_role("button", name="Mute", pressed=False)).to_be_visible()
    page.keyboard.press("Alt+b")
    wait_for(lambda: is_red(picture))


def test_a_screen_is_chosen_switched_off_patterned_and_dimmed(lab, page):
    visit(page, lab, "screens")
    page.get_by_role("figure").get_by_role("button", name="right").click()
    expect(page).to_have_url(f"{lab.url}/#/screens/right")
    picture, controls = page.get_by_alt_text("right, large"), page.get_by_role("region", name="Controls")
    wait_for(lambda: is_red(picture))
    page.get_by_role("button", name="Both").click()
    wait_for(lambda: picture.evaluate("image => image.naturalWidth") == 128)
    page.get_by_role("button", name="Right eye").click()

    controls.get_by_label("Switched on").click()
    wait_for(lambda: is_black(picture))
    expect(controls).to_contain_text("switched off")
    page.get_by_role("button", name="All on").click()
    controls.get_by_role("button", name="White").click()
    wait_for(lambda: min(middle_pixel(picture)) > 250)
    controls.get_by_label("Brightness").fill("0.5")
    wait_for(lambda: 170 < middle_pixel(picture)[1] < 200)
    controls.get_by_label("Brightness").fill("1")

    every = page.get_by_role("group", name="Pattern on every screen")
    every.get_by_role("button", name="Grid").click()
    expect(page.locator("figure").get_by_text("grid pattern")).to_have_count(3)
    every.get_by_role("button", name="World").click()
    wait_for(lambda: is_red(picture))


def test_a_spectator_camera_is_placed(lab, page):
    def camera():
        return lab.get("/entities/spectator.camera")

    visit(page, lab, "screens/spectator")
    page.get_by_role("button", name="Their eyes").click()
    expect(page.get_by_label("Carried by")).to_have_value("main.head")
    page.get_by_label("Turn yaw").fill("-90")
    page.keyboard.press("Enter")
    wait_for(lambda: is_red(page.get_by_alt_text("spectator, large")))
    page.get_by_role("button", name="As in the site file").click()
    expect(page.get_by_label("Position z")).to_have_value("3")
    wait_for(lambda: (camera()["parent"], camera()["position"]) == ("main.room", [0, 2, 3]))

    page.get_by_role("button", name="Fly it").click()
    page.get_by_alt_text("What the camera sees").focus()
    page.keyboard.down("w")
    wait_for(lambda: camera()["position"][2] < 2.9)
    page.keyboard.up("w")
    page.get_by_role("button", name="Cancel").click()
    wait_for(lambda: camera()["position"] == [0, 2, 3])


def test_a_spectators_camera_is_put_where_the_free_one_is(lab, page):
    lab.patch("/entities/main.room", position=[0.5, 0, 0], rotation={"yaw": 10}, scale=1.2)
    lab.put("/entities/moon", shape="sphere", position=[40, 30, 0], color="blue", unlit=True)
    page.set_viewport_size(NARROW)
    visit(page, lab, "camera")
    page.get_by_role("button", name="moon").click()
    expect(page.get_by_label("Follow")).to_have_value("moon")
    with shows_for_a_while(page, "now shows the world from here"):
        page.get_by_role("button", name="Put spectator here").click()
    assert middle(lab.image("spectator")) == BLUE
    page.wait_for_function(f"() => {KEPT}?.follow == 'moon'")
    here = np.add(page.evaluate(KEPT)["position"], (40, 30, 0))
    assert lab.get("/entities/spectator.camera")["world_position"] == pytest.approx(here, abs=1e-3)
    lab.patch("/entities/main.room", position=[0, 0, 0], rotation={"yaw": 0}, scale=1)


def test_pictures_are_watched_only_while_they_can_be_seen(lab, fresh_page):
    page, watched = fresh_page, {}

    def note(frame):
        order = json.loads(frame)
        if order["type"] in ("watch", "stop"):
            watched[order["id"]] = order.get("path", "")

    def wait_for_pictures(count):
        wait_for(lambda: page.title() and sum("image.jpg" in path for path in watched.values()) == count)

    page.on("websocket", lambda socket: socket.on("framesent", note))
    visit(page, lab)
    wait_for_pictures(3)
    page.evaluate(HIDE, True)
    wait_for(lambda: page.title() and not any(watched.values()))
    page.evaluate(HIDE, False)
    wait_for_pictures(3)
    page.set_viewport_size({"width": 1440, "height": 400})
    page.get_by_role("log").scroll_into_view_if_needed()
    wait_for_pictures(0)
    page.locator("[data-screen=front]").scroll_into_view_if_needed()
    wait_for(lambda: page.title() and any("front/image" in path for path in watched.values()))
    visit(page, lab, "settings")
    wait_for(lambda: page.title() and set(watched.values()) == {"", "/status", "/settings"})


def test_every_page_opens_fits_a_tablet_and_names_its_controls(lab, page):
    page.set_viewport_size(TABLET)
    visit(page, lab, "no/such%page")
    expect(page.get_by_role("heading", level=1)).to_have_text("Overview")
    links = page.locator("#pages a[href^='#']").all()
    assert len(links) == 20
    for link in links:
        link.click()
        expect(page.get_by_role("heading", level=1)).to_have_text(link.inner_text())
        expect(page.locator("main :is(.card, .empty, .notice):visible").first).to_be_visible()
        expect(page.locator("main")).not_to_contain_text("could not be opened")
        assert page.evaluate("document.documentElement.scrollWidth") <= TABLET["width"], page.url
        unnamed = re.findall(
            r"- (?:button|textbox|combobox|switch|slider)(?::|$)", page.locator("main").aria_snapshot(), re.M
        )
        assert not unnamed, page.url


def test_it_says_when_the_gateway_is_away_and_reconnects(lab, page):
    visit(page, lab)
    with shows_for_a_while(page, "Restarting gateway."), shows_for_a_while(page, "reconnects by itself"):
        restart(page, "Restart gateway")
    expect(page.get_by_text("the console reconnects by itself")).to_be_hidden(timeout=120_000)
    lab.patch("/entities/ball", color="blue")
    page.get_by_alt_text("screen right").scroll_into_view_if_needed()
    wait_for(lambda: middle_pixel(page.get_by_alt_text("screen right"))[2] > 240)
    lab.patch("/entities/ball", color="red")


def test_it_loads_again_if_a_file_does_not_arrive(lab, fresh_page):
    fresh_page.route("**/shell/header.js", lambda route: route.abort("connectionreset"), times=1)
    visit(fresh_page, lab, "settings")
    expect(fresh_page.get_by_label("Frame rate")).to_be_visible()
