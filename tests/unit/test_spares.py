"""Putting a participant's head or wand on a spare sensor, and back."""

from pathlib import Path

import pytest

from cyclorama_core.scene import save_file
from cyclorama_core.site_file import parse_site
from cyclorama_proto.edits import Bind, Clear, Put, SetDevice, SetProcessor, Wear
from cyclorama_proto.errors import Refusal
from cyclorama_proto.scene import ProcessorSpec, Signal
from cyclorama_proto.values import Transform
from cyclorama_world.editor import Editor
from cyclorama_world.site_declaration import declare_site
from tests.support.pipeline import Offline

SITE = """
name = "test"
[devices.own]
driver = "scripted"
buttons = ["trigger", "menu"]
[devices.spare]
driver = "scripted"
[participants.main]
head = { sensor = "own.head", offset = [0, -0.1, 0], filters = ["hemisphere"] }
wand = "own.wand"
prediction = 0.01
"""


@pytest.fixture
def lab():
    lab = Offline(SITE)
    for host in lab.sensors.hosts.values():
        host.driver.init()
    give(lab, "own", head=at(1, 1.5, 0), wand=at(3, 1, 0))
    give(lab, "spare", head=at(2, 1.7, 0), wand=at(0, 1, 0))
    return lab


def at(*position):
    return Transform(position=position)


def give(lab, device, **state):
    lab.sensors.hosts[device].driver.set(**state)


def restarted(lab, text):
    """The flow once the world service has read this site file over the stored scene."""
    editor = Editor(site := parse_site(text, Path("site.toml")), lab.assets)
    editor.apply(lab.editor.scene.snapshot())
    editor.apply(editor.prepare(declare_site(site), lab.editor.scene.time)[0])
    return editor.scene.flow


def test_the_head_keeps_its_filter_prediction_and_offset_there_and_back(lab):
    before = lab.editor.scene.flow
    lab.edit(Wear("main.head", "spare.head"))
    give(lab, "spare")
    lab.frame()
    assert lab.world_pose("main.head")[:3] == pytest.approx((2, 1.6, 0))
    processors = lab.editor.scene.flow.processors
    assert processors.keys() == before.processors.keys()
    assert all(source.startswith("spare.head") for source in processors["main.head-filter0"].inputs.values())
    lab.edit(Wear("main.head", None))
    after = lab.editor.scene.flow
    assert (after.processors, set(after.bindings), after.spares) == (
        before.processors,
        set(before.bindings),
        {},
    )


def test_settings_that_were_tuned_are_kept(lab):
    tuned = ProcessorSpec("prediction", {"pose": "main.head-filter0"}, {"horizon": 0.05})
    lab.edit(SetProcessor("main.head-prediction", tuned), Wear("main.head", "spare.head"))
    assert lab.editor.scene.flow.processors["main.head-prediction"].settings == {"horizon": 0.05}


def test_the_buttons_go_with_the_wand_and_keep_their_names(lab):
    lab.edit(Put("lamp", {}), Bind("lamp", "unlit", "main.wand.menu"), Wear("main.wand", "spare.wand"))
    give(lab, "own", buttons=[1])
    assert not lab.derived
    give(lab, "spare", buttons=[1])
    assert [change.value for change in lab.derived] == [True]


def test_only_the_spare_presses_and_a_press_ends_when_the_wand_is_changed(lab):
    def signals():
        return [event.name for event in lab.events if isinstance(event, Signal)]

    bell = {"shape": "box", "position": (0, 1, -2), "interactive": True}
    lab.edit(Put("bell", bell), Wear("main.wand", "spare.wand"))
    lab.frame()
    give(lab, "own", buttons=[0])
    assert signals() == []
    give(lab, "spare", buttons=[0])
    lab.edit(Wear("main.wand", None))
    assert signals() == ["press", "unpress"]


def test_it_is_no_part_of_a_saved_world_and_outlasts_a_load(lab):
    saved = save_file.describe(lab.editor.scene)
    lab.edit(Wear("main.wand", "spare.wand"))
    assert save_file.describe(lab.editor.scene).entities == saved.entities
    lab.edit(Clear())
    assert lab.editor.scene.bindings["main.wand", "position"].source == "spare.wand"


def test_it_outlasts_other_changes_to_the_site_file(lab):
    lab.edit(Wear("main.head", "spare.head"))
    flow = restarted(lab, SITE.replace(', filters = ["hemisphere"]', "").replace("0.01", "0.03"))
    assert flow.processors["main.head-prediction"].inputs == {"pose": "spare.head"}
    assert flow.processors["main.head-prediction"].settings == {"horizon": 0.03}


def test_it_takes_up_a_prediction_that_is_set_while_the_lab_runs():
    lab = Offline(SITE.replace("0.01", "0").replace(', filters = ["hemisphere"]', ""))
    lab.edit(Wear("main.head", "spare.head"))
    lab.submit(declare_site(parse_site(SITE.replace(', filters = ["hemisphere"]', ""), Path("site.toml"))))
    processors = lab.editor.scene.flow.processors
    assert processors["main.head-prediction"].inputs == {"pose": "spare.head"}
    assert processors["main.head-offset"].inputs["parent"] == "main.head-prediction"


@pytest.mark.parametrize(
    ("text", "sensor"),
    [
        (SITE.replace('wand = "own.wand"', 'wand = "own.head"'), "own.head"),
        (SITE.replace('[devices.spare]\ndriver = "scripted"', ""), "own.wand"),
        (SITE.replace('wand = "own.wand"', ""), None),
    ],
)
def test_it_lapses_when_the_site_file_overtakes_it(lab, text, sensor):
    lab.edit(Wear("main.wand", "spare.wand"))
    flow = restarted(lab, text)
    assert not flow.spares
    assert {binding.entity: binding.source for binding in flow.bindings}.get("main.wand") == sensor


def test_putting_back_mends_a_head_that_was_unbound(lab):
    lab.edit(Bind("main.head", "pose", None), SetProcessor("main.head-offset", None))
    lab.edit(Wear("main.head", None))
    assert lab.editor.scene.bindings["main.head", "position"].source == "main.head-offset"


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (Wear("main.room", "spare.head"), "no sensor to replace"),
        (Wear("main.head", "spare.hed"), "did you mean 'head'"),
        (Wear("main.head", "spare.wand.trigger"), "a whole sensor is needed"),
        (Wear("main.head", "main.wand"), "no sensor"),
        (SetDevice("spare", None), "would break"),
    ],
)
def test_refusals(lab, change, words):
    lab.edit(Wear("main.wand", "spare.wand"))
    with pytest.raises(Refusal, match=words):
        lab.edit(change)
