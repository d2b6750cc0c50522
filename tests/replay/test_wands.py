"""While the room shows a replay, the wands do not work the live world."""

import pytest

from cyclorama_proto.edits import Bind, Grab, Put, Release
from cyclorama_proto.sensors import ButtonEvent
from cyclorama_proto.values import IDENTITY
from tests.support.pipeline import Offline
from tests.support.sites import cave


@pytest.fixture
def lab():
    lab = Offline(cave(1))
    lab.edit(Put("cup", {"shape": "box", "position": (0, 0, -2), "grab": True}))
    lab.edit(Bind("cup", "opacity", "main.wand.y"), Bind("cup", "unlit", "main.wand.trigger"))
    lab.frame()
    return lab


def work(lab, trigger, stick=1.0, sensor="flystick0"):
    """Returns what the world is told."""
    for told in (lab.events, lab.claims, lab.derived):
        told.clear()
    lab.sensors.banks["art"].report(sensor, lab.clock.now(), (0, 0, 0, *IDENTITY[3:]), [trigger], [0, stick])
    lab.frame()
    presses = [each.pressed for each in lab.events if isinstance(each, ButtonEvent)]
    return (
        presses,
        [type(claim) for claim, _ in lab.claims],
        {each.attribute: each.value for each in lab.derived},
    )


def test_a_muted_wand_presses_grabs_and_steers_nothing_but_is_still_tracked(lab):
    lab.pipeline.mute_wands(True)
    assert work(lab, True, 0.5) == ([], [], {"opacity": 0.0})
    assert lab.world_pose("main.wand")[:3] == pytest.approx((0, 0, 0))
    assert lab.sensors.view("art.flystick0").buttons["trigger"]
    assert work(lab, False, 0.5) == ([], [], {})
    lab.pipeline.mute_wands(False)
    assert work(lab, True, 0.5) == ([True], [Grab], {"opacity": 0.5, "unlit": True})


def test_a_press_from_before_the_replay_still_ends(lab):
    work(lab, True)
    lab.pipeline.mute_wands(True)
    assert work(lab, False)[:2] == ([False], [Release])


def test_a_press_from_during_the_replay_does_not_end_in_the_live_world(lab):
    lab.pipeline.mute_wands(True)
    work(lab, True)
    lab.pipeline.mute_wands(False)
    assert work(lab, False)[:2] == ([], [])


def test_other_buttons_go_on_working(lab):
    lab.pipeline.mute_wands(True)
    assert work(lab, True, sensor="flystick1")[0] == [True]
