"""`cyclorama up story.xml`, with the operator's panel and an author who saves components."""

import pytest

from tests.support.lab import running_lab, wait_for
from tests.support.panels import SITE
from tests.support.story_files import copy_gallery


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    copy_gallery(folder := tmp_path_factory.mktemp("story"))
    with running_lab(folder, SITE, "gallery/story.xml") as lab:
        wait_for(lambda: lab.is_up("/agents/sentry"), what=lambda: lab.log)
        yield lab


def shown(lab):
    (panel,) = lab.get("/panels")
    return {control["label"]: control["value"] for control in panel["controls"]}


def test_the_panel_shows_and_sets_state(running):
    running.post("/controls/Gallery.Rounds", value=12)
    running.post("/controls/Gallery.Lantern", value="out")
    wait_for(lambda: running.get("/entities/lantern")["color"] == "black")
    assert shown(running)["Rounds"] == 12
    running.post("/controls/Gallery.Reload")
    wait_for(lambda: shown(running)["Rounds"] == 3)


def test_a_saved_component_is_loaded_and_a_broken_one_is_named(running):
    component = running.folder / "gallery" / "parts" / "maskable.xml"
    text = component.read_text()
    running.post("/controls/Gallery.Rounds", value=7)
    component.write_text(text.replace("</prototype>", "</agent>"))
    fault = "parts/maskable.xml, line 5, agent maskable: <prototype> is closed by </agent>"
    wait_for(lambda: fault in "".join(running.status()["faults"]), what=lambda: running.log)
    component.write_text(text.replace("maskOn", "vanish"))
    wait_for(lambda: "vanish" in running.get("/agents/sentry")["signals"], what=lambda: running.log)
    assert shown(running)["Rounds"] == 7
