"""The Scene, Bodies and Sound pages."""

import json
import re

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.support.browser import NARROW, middle_pixel, visit
from tests.support.lab import wait_for
from tests.support.sound import sound_file, tone
from tests.support.sounding import add_sound
from tests.support.video import encoded

HOSTILE = '<img src=x onerror=alert(1)>"; </script>'


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def enter(control, text):
    control.fill(text)
    control.press("Enter")


def item(page, name):
    return page.get_by_role("treeitem", name=name, exact=True)


def test_a_large_tree_is_walked_and_searched_by_keyboard_a_page_at_a_time(page, lab):
    books = {f"book {number}": {"parent": "shelf"} for number in range(5000)}
    lab.call("PATCH", "/entities?replace=true", {"shelf": {}} | books)
    assert [name for name, each in lab.get("/entities").items() if each["parent"] == "shelf"] == list(books)
    visit(page, lab, "scene")
    expect(item(page, "shelf")).to_contain_text("5,000")
    page.get_by_label("Find an entity").focus()
    for keys, focused in [
        (["Tab"], "main.room"),
        (["s"], "shelf"),
        (["ArrowRight", "book 0", "ArrowRight", "PageDown"], "book 10"),
        (["End", "Enter"], "book 100"),
        (["ArrowUp", "Enter"], "book 99"),
        (["ArrowLeft"], "shelf"),
    ]:
        for key in keys:
            item(page, key).wait_for() if " " in key else page.keyboard.press(key)
        expect(item(page, focused)).to_be_focused()
    assert page.get_by_role("treeitem").count() < 110

    page.keyboard.press("Shift+Tab")
    page.keyboard.type("K 432")
    page.keyboard.press("Enter")
    expect(item(page, "book 432")).to_be_focused()
    expect(page.get_by_text("11 names found")).to_be_visible()
    page.keyboard.press("End")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="book 4329")).to_be_visible()
    page.reload()
    expect(item(page, "book 4329")).to_have_attribute("aria-posinset", "4330")
    expect(item(page, "book 4329")).to_be_in_viewport()
    lab.call("DELETE", "/entities/shelf")
    expect(page.get_by_text("There is no entity 'book 4329'")).to_be_visible()


def test_attributes_are_edited_and_a_refusal_is_shown_in_place(page, lab):
    def wait_until(key, value):
        wait_for(lambda: lab.get("/entities/ball")[key] == value, what=lambda: lab.get("/entities/ball")[key])

    lab.put("/entities/ball", shape="sphere", size=0.2, color="gold", text=HOSTILE, position=[5.123456, 0, 0])
    visit(page, lab, "scene/ball")
    expect(page.get_by_role("textbox", name="Text")).to_have_value(HOSTILE)
    enter(page.get_by_label("Position y"), "1.5")
    wait_until("position", [5.123456, 1.5, 0])
    enter(page.get_by_label("Rotation yaw"), "90")
    wait_until("rotation", pytest.approx([0, 0.5**0.5, 0, 0.5**0.5]))

    colour = page.locator('[data-attribute="color"]')
    enter(colour.get_by_role("textbox", name="Color", exact=True), "<b>blu")
    expect(colour.get_by_role("alert")).to_contain_text("'<b>blu' is neither")
    press(page, "Discard the change to color")
    expect(colour.get_by_role("textbox", name="Color", exact=True)).to_have_value("gold")
    press(page, "Reset color")
    wait_until("color", "white")

    page.get_by_label("Attribute to add").select_option("light")
    press(page, "Add attribute")
    enter(page.get_by_label("Intensity"), "3")
    wait_for(lambda: (lab.get("/entities/ball")["light"] or {}).get("intensity") == 3)
    lab.patch("/entities/ball", scale=2)
    expect(page.get_by_role("spinbutton", name="Scale")).to_have_value("2")
    expect(page.locator("main img, main b")).to_have_count(0)


def test_an_entity_is_made_given_writers_and_a_file_and_deleted(page, lab):
    visit(page, lab, "scene")
    dialog = page.get_by_role("dialog")
    press(page, "Add an entity")
    enter(dialog.get_by_label("Name"), "main.head")
    expect(dialog.get_by_role("alert")).to_contain_text("already")
    enter(dialog.get_by_label("Name"), "Spinning top")
    expect(item(page, "Spinning top")).to_have_attribute("aria-selected", "true")

    press(page, "Add a behaviour")
    dialog.get_by_label("Type").select_option("rotation")
    enter(dialog.get_by_label("Speed"), "30")
    rotation = page.locator('[data-attribute="rotation"]')
    expect(rotation).to_contain_text("driven by its behaviour rotation")
    assert lab.get("/entities/Spinning top")["behaviours"]["rotation"]["settings"]["speed"] == 30
    enter(page.get_by_label("Rotation pitch"), "10")
    expect(rotation.get_by_role("alert")).to_contain_text("first detach that")

    lab.put("/bindings/Spinning top/position", source="desk.wand")
    expect(page.locator('[data-attribute="position"]')).to_contain_text("follows desk.wand")
    expect(page.get_by_label("Position x")).to_be_disabled()
    press(page, "Unbind position")
    dialog.get_by_role("button", name="Unbind").click()
    expect(page.get_by_label("Position x")).to_be_enabled()

    hum = {"name": "hum.wav", "mimeType": "audio/wav", "buffer": sound_file(tone(500))}
    page.locator("input[type=file]").set_input_files(hum)
    wait_for(lambda: lab.get("/entities/Spinning top")["sound_file"])
    film = {
        "name": "film.mp4",
        "mimeType": "video/mp4",
        "buffer": encoded([np.zeros((16, 16, 3), np.uint8)] * 2),
    }
    page.locator("input[type=file]").set_input_files(film)
    wait_for(lambda: lab.get("/entities/Spinning top")["video_file"])
    press(page, "Delete")
    dialog.get_by_role("button", name="Delete").click()
    expect(item(page, "Spinning top")).to_have_count(0)
    assert lab.http.get("/entities/Spinning top").status_code == 404


def test_a_person_is_measured_and_fitted_beside_their_picture(page, lab, tmp_path):
    def wait_until(bones):
        wait_for(lambda: lab.get("/bodies/main.body/fit").get("bones", {}) == bones)

    lab.put("/entities/main.body", parent="main.room", shape="person", body={"person": "main"}, visible=False)
    page.set_viewport_size(NARROW)
    visit(page, lab, "bodies")
    expect(page.get_by_text("is hidden")).to_be_visible()
    lab.patch("/entities/main.body", visible=True)
    picture = page.locator(".picture img")
    press(page, "Face")
    wait_for(lambda: (pixel := middle_pixel(picture))[0] > pixel[2] + 15, 120)  # skin
    press(page, "Measure now")
    expect(page.get_by_role("region", name="Person")).to_contain_text(re.compile(r"1\.7\d m, measured"))

    page.get_by_label("Joint").select_option("left_upper_arm")
    press(page, "Place")
    enter(page.get_by_label("Shift x in cm"), "-3")
    page.get_by_role("slider", name="Size all").press("ArrowRight")
    sides = {"left_upper_arm": -0.03, "right_upper_arm": 0.03}
    fitted = {joint: {"post": {"position": [x, 0, 0], "scale": 1.01}} for joint, x in sides.items()}
    wait_until(fitted)

    with page.expect_download() as saving:
        press(page, "Download")
    saving.value.save_as(saved := tmp_path / saving.value.suggested_filename)
    assert json.loads(saved.read_text())["bones"] == fitted
    press(page, "Reset this joint")
    wait_until({})
    page.locator("input[type=file]").set_input_files(saved)
    expect(page.get_by_label("Shift x in cm")).to_have_value("-3")
    press(page, "Reset all")
    page.get_by_role("dialog").get_by_role("button", name="Reset").click()
    wait_until({})
    assert "measures" in lab.get("/bodies/main.body/fit")
    lab.call("DELETE", "/entities/main.body")


def test_the_meters_follow_a_sound_the_limiter_and_the_test_noise(page, lab):
    def level(name):
        return float(page.get_by_role("meter", name=name).get_attribute("aria-valuenow"))

    visit(page, lab, "sound")
    add_sound(lab, "hum", tone(500), speakers=["s2"])
    wait_for(lambda: level("s2") > -20)
    assert level("s1") == -60
    expect(page.get_by_role("region", name="Voices").get_by_role("link", name="hum")).to_be_visible()
    expect(page.get_by_text("nothing is heard")).to_be_visible()

    lab.patch("/entities/hum", volume=50)
    wait_for(lambda: level("Limiting") > 6)
    lab.call("DELETE", "/entities/hum")
    wait_for(lambda: level("s2") == -60)
    held = page.locator(".meter .highest").nth(1)
    expect(held).to_have_text("\N{MINUS SIGN}6.0")
    wait_for(lambda: press(page, "Reset peaks") or held.text_content() == "\N{EN DASH}")

    page.get_by_label("Length").select_option("60")
    page.get_by_role("button", name="Test s1").press("Enter")
    wait_for(lambda: level("s1") > -30)
    wait_for(lambda: -34 < lab.get("/audio/levels")["rms_db"][0] < -26)
    page.get_by_role("button", name="Test s1", pressed=True).press("Enter")
    wait_for(lambda: level("s1") == -60)
