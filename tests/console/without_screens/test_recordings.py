"""Recording, replaying and exporting, as an operator does it."""

import csv
import io
import re
import zipfile

import av
import pytest
from playwright.sync_api import expect

from tests.support.browser import NARROW, middle_pixel, visit
from tests.support.lab import wait_for

HOSTILE = "=1+1 <img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def viewport():
    return NARROW


def paint(lab, color):
    lab.patch("/entities/wall", color=color)
    lab.wait_frames(5)


@pytest.fixture(scope="module")
def colours(lab):
    lab.put("/entities/wall", shape="panel", size=50, position=[0, 1.6, -2], unlit=True)
    paint(lab, "red")
    lab.post("/recorder/start", name="colours")
    for color in ("red", "blue"):
        paint(lab, color)
        lab.post("/markers", text=f"{color} {HOSTILE}")
        lab.wait_frames(5)
    lab.post("/recorder/stop")
    paint(lab, "lime")
    yield
    lab.http.delete("/replay")


def brightest(page):
    pixel = middle_pixel(page.locator(".picture img"))[:3]
    return max(pixel) > 200 and ("red", "green", "blue")[pixel.index(max(pixel))]


def fetched(page, name):
    with page.expect_download() as arriving:
        page.get_by_role("button", name=f"Download {name}", exact=True).click()
    assert arriving.value.suggested_filename.startswith(name)
    return arriving.value.path()


def test_record_mark_and_export_by_keyboard_and_mouse(page, lab):
    visit(page, lab, "recordings")
    page.get_by_label("Name", exact=True).fill("first")
    page.keyboard.press("Enter")
    expect(page.get_by_label("Marker", exact=True)).to_be_focused()
    page.keyboard.type(HOSTILE)
    page.keyboard.press("Enter")
    expect(page.get_by_role("region", name="Recorder")).to_contain_text("1 marker")
    page.get_by_role("main").get_by_role("button", name="Stop").click()

    page.get_by_role("button", name="Export first").click()
    page.get_by_role("dialog").get_by_role("button", name="Export").click()
    with zipfile.ZipFile(fetched(page, "first.csv.zip")) as archive:
        (name,) = (each for each in archive.namelist() if each.endswith("markers.csv"))
        (marker,) = csv.DictReader(io.StringIO(archive.read(name).decode("utf-8-sig")))
    assert marker["text"] == f"'{HOSTILE}"
    assert fetched(page, "first").read_bytes() == (lab.data / "recordings" / "first.mcap").read_bytes()


def test_a_bad_name_is_explained_and_a_recording_is_renamed_and_deleted(page, lab):
    lab.post("/recorder/start", name="spare"), lab.post("/recorder/stop")
    visit(page, lab, "recordings")
    page.get_by_role("button", name="Rename spare").click()
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("Name").fill("../out")
    page.keyboard.press("Enter")
    expect(dialog).to_contain_text("cannot name a file")
    dialog.get_by_label("Name").fill("Spare, é")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Delete Spare, é").click()
    dialog.get_by_role("button", name="Delete").click()
    expect(page.get_by_role("region", name="Recordings")).not_to_contain_text("pare")


@pytest.mark.usefixtures("colours")
def test_seek_step_and_play(page, lab):
    visit(page, lab, "recordings")
    page.get_by_role("link", name="Replay colours").click()
    wait_for(lambda: brightest(page) == "red")
    page.get_by_role("button", name=f"blue {HOSTILE}").click()
    wait_for(lambda: brightest(page) == "blue")

    frame = lab.get("/replay")["frame"]
    page.get_by_role("button", name="One frame back").click()
    wait_for(lambda: lab.get("/replay")["frame"] == frame - 1)
    page.get_by_role("slider", name="Time").press("Home")
    wait_for(lambda: brightest(page) == "red")
    page.get_by_label("Speed").select_option("2")
    page.keyboard.press("Tab")
    page.get_by_role("slider", name="Time").press("Space")
    wait_for(lambda: brightest(page) == "blue")
    wait_for(lambda: lab.get("/replay")["speed"] == 2)
    assert lab.get("/entities/wall")["color"] == "lime"

    page.get_by_label("Show it in the room").click()
    wait_for(lambda: lab.get("/replay")["room"])
    page.get_by_role("button", name="Close").click()
    expect(page.get_by_text("Choose a recording")).to_be_visible()


@pytest.mark.usefixtures("colours")
def test_a_video_is_exported_from_the_view_on_the_page(page, lab):
    visit(page, lab, "replay/colours")
    wait_for(lambda: brightest(page))  # until then the page has no view to offer
    page.get_by_role("button", name="Export", exact=True).click()
    page.get_by_label("Size").select_option("640x360")
    page.get_by_role("dialog").get_by_role("button", name="Export").click()
    with av.open(str(fetched(page, "colours.mp4"))) as video:
        assert len(video.streams.audio) == 1
        pixels = [frame.to_ndarray(format="rgb24")[20, 320] for frame in video.decode(video=0)]
    assert (pixels[0].argmax(), pixels[-1].argmax()) == (0, 2)


@pytest.mark.usefixtures("colours")
def test_a_report_is_made_of_those_chosen(page, lab):
    visit(page, lab, "recordings")
    page.get_by_label("Choose colours").check()
    page.get_by_role("button", name="Report on those chosen").click()
    report = fetched(page, "colours.html").read_text()
    assert "&lt;img src=x" in report and not re.search("<img|<script", report)
