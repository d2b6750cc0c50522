"""The statistics world in a real lab: it is drawn, and its export reaches the console."""

import os
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect

import cyclorama
from cyclorama_proto.errors import Refusal
from cyclorama_proto.results import NewResult
from cyclorama_world import results
from tests.support.browser import checked_page, chromium, visit
from tests.support.lab import running_lab, wait_for
from tests.support.sites import desktop

SITE = desktop((480, 270), frame_rate=10)


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    with running_lab(tmp_path_factory.mktemp("lab"), SITE, "statistics") as lab:
        yield lab


def test_what_the_mouse_paints_is_drawn_and_comes_down_from_the_console(lab):
    def red_pixels():
        middle = lab.image("window")[:, 140:340].astype(int)
        return np.count_nonzero((middle[..., 0] > 120) & (middle[..., 0] > 2.5 * middle[..., 1]))

    wait_for(lambda: "1,200 rows, 0 selected" in lab.get("/entities/caption")["text"])
    lab.post("/entities/tools.shape.2/signals/press")
    wait_for(
        lambda: lab.get("/entities/tools.shape.2")["color"] != lab.get("/entities/tools.shape.1")["color"]
    )
    lab.post("/devices/desktop/input", held=["mouse-left"], cursor=(0.44, 0.52))
    wait_for(lambda: " 0 selected" not in lab.get("/entities/caption")["text"])
    lab.post("/devices/desktop/input", held=[], cursor=(0.44, 0.52))
    lab.patch("/entities/brush", visible=False)
    wait_for(lambda: red_pixels() > 5)
    lab.post("/screens/window/disable")  # to leave the browser the processor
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


def test_nothing_is_overwritten_and_a_full_shelf_refuses(tmp_path, monkeypatch):
    monkeypatch.setattr(results, "MOST_KEPT", 3)
    shelf = results.ResultShelf(tmp_path / "results")
    names = [
        shelf.put(NewResult(name, name.encode())).name for name in ("a.csv.zip", "A.csv.zip", "a.csv.zip")
    ]
    assert names == ["a.csv.zip", "A-2.csv.zip", "a-3.csv.zip"]
    with pytest.raises(Refusal, match="delete some"):
        shelf.put(NewResult("b.csv", b""))
