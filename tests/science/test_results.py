"""Three of the worlds in one real lab: they are drawn, and their results are kept and reach the console."""

import os
import re
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect

import cyclorama
from cyclorama.science.surfaces import Network
from cyclorama_proto.errors import Refusal
from cyclorama_proto.results import NewResult
from cyclorama_world import results
from tests.support.browser import checked_page, chromium, visit
from tests.support.lab import running_lab, wait_for
from tests.support.sites import desktop

SITE = desktop((480, 270), frame_rate=8).replace("[screens.window]", '[screens.window]\nquality = "low"')


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    with running_lab(tmp_path_factory.mktemp("lab"), SITE, "statistics") as lab:
        lab.post("/screens/window/disable")
        yield lab


def go_to(lab, world):
    if lab.status()["world"] != world:
        lab.put("/world", name=world)
        wait_for(lambda: lab.is_healthy() and lab.status()["world"] == world, what=lambda: lab.log)


@contextmanager
def drawing(lab):
    """The screen is on only while its picture is judged."""
    lab.post("/screens/window/enable")
    yield
    lab.post("/screens/window/disable")


def text_of(lab, entity):
    """Nothing, while it is not there yet."""
    return lab.http.get(f"/entities/{entity}").json().get("text", "")


def test_what_the_mouse_paints_is_drawn_and_comes_down_from_the_console(lab):
    def red_pixels():
        middle = lab.image("window")[:, 140:340].astype(int)
        return np.count_nonzero((middle[..., 0] > 120) & (middle[..., 0] > 2.5 * middle[..., 1]))

    wait_for(lambda: "1,200 rows, 0 selected" in text_of(lab, "caption"), what=lambda: lab.log)
    lab.post("/entities/tools.shape.2/signals/press")
    wait_for(
        lambda: lab.get("/entities/tools.shape.2")["color"] != lab.get("/entities/tools.shape.1")["color"]
    )
    lab.post("/devices/desktop/input", held=["mouse-left"], cursor=(0.44, 0.52))
    wait_for(lambda: " 0 selected" not in lab.get("/entities/caption")["text"])
    lab.post("/devices/desktop/input", held=[], cursor=(0.44, 0.52))
    lab.patch("/entities/brush", visible=False)
    with drawing(lab):
        wait_for(lambda: red_pixels() > 5)
    lab.post("/entities/tools.action.2/signals/press")
    with chromium() as browser, checked_page(browser) as page:
        visit(page, lab, "show")
        with page.expect_download() as download:
            page.get_by_label("Download selection.csv").click()
        content = Path(download.value.path()).read_bytes()
        assert content == (lab.data / "results" / "selection.csv").read_bytes() and b",red,cube," in content
        page.get_by_role("button", name="Delete selection.csv").click()
        page.get_by_role("dialog").get_by_role("button", name="Delete").click()
        expect(page.locator("#results")).to_be_hidden()
    assert lab.get("/results") == []
    lab.wait_until_faultless()


def test_a_large_result_comes_back_whole_and_no_other_file_does(lab):
    content = os.urandom(2_500_000)
    result = cyclorama.attach(lab.data).save_result("run 1.bin", content).wait()
    assert lab.get("/results")[0] == {
        "name": "run 1.bin",
        "bytes": 2_500_000,
        "date": result.date,
        "path": result.path,
    }
    assert lab.http.get("/results/run 1.bin").content == content
    for name in ("..%2Fsecret", "..%5Csecret", "run.bin"):
        assert (
            lab.http.get(f"/results/{name}").status_code
            == lab.http.delete(f"/results/{name}").status_code
            == 404
        )


def test_a_mouse_draws_a_network_that_outlasts_its_script(lab):
    def mouse(held, angle):
        cursor = (0.5 + 0.12 * np.cos(angle), 0.5 + 0.212 * np.sin(angle))
        lab.post("/devices/desktop/input", held=held, cursor=cursor)
        lab.wait_frames(2)

    def red_pixels():
        red, green, blue = lab.image("window")[:, 150:330].astype(int).T
        return ((red > green + 50) & (red > blue + 50) & (green < 110)).sum()

    go_to(lab, "surfaces")
    wait_for(lambda: "watertight" in text_of(lab, "notice"))
    with drawing(lab):
        wait_for(lambda: red_pixels() > 600)
    lab.post("/entities/Network-controls.Clear/signals/press")
    wait_for(lambda: text_of(lab, "notice").startswith("0 curves"))
    mouse([], 0)
    mouse(["mouse-left"], 0)
    wait_for(lambda: lab.get("/entities/skin").get("opacity", 1) < 1)  # it is inking
    for angle in np.radians(range(24, 420, 24)):
        mouse(["mouse-left"], angle)
    mouse([], angle)
    wait_for(lambda: not text_of(lab, "notice").startswith("0 curves"))
    drawn = text_of(lab, "notice")
    assert "0 patches" not in drawn
    wait_for(lambda: Network.from_json(lab.get("/entities/kept.network")["data"]).patches)
    lab.patch("/entities/notice", text="stale")
    lab.child("script_runner").kill()
    wait_for(lambda: text_of(lab, "notice") == drawn, what=lambda: lab.log)


def test_symbots_are_drawn(lab):
    def food_pixels():
        red, green, blue = lab.image("window")[45:240, 120:345].astype(int).T
        return ((green > 170) & (green > red + 25) & (green > blue + 60)).sum()

    go_to(lab, "symbots")
    wait_for(lambda: re.match("Generation [1-9]", text_of(lab, "notice")))
    with drawing(lab):
        wait_for(lambda: food_pixels() > 20)
    lab.wait_until_faultless()


def test_nothing_is_overwritten_and_a_full_shelf_refuses(tmp_path, monkeypatch):
    monkeypatch.setattr(results, "MOST_KEPT", 3)
    shelf = results.ResultShelf(tmp_path / "results")
    names = [
        shelf.put(NewResult(name, name.encode())).name for name in ("a.csv.zip", "A.csv.zip", "a.csv.zip")
    ]
    assert names == ["a.csv.zip", "A-2.csv.zip", "a-3.csv.zip"]
    with pytest.raises(Refusal, match="delete some"):
        shelf.put(NewResult("b.csv", b""))
