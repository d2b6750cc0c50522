"""What a change costs does not depend on how much else there is. Work is counted here, and not timed."""

import asyncio

import numpy as np
import pytest

from cyclorama import Refusal, World
from cyclorama.testing import Simulation
from cyclorama_participant import graph
from cyclorama_world import editor


@pytest.fixture
def plans(monkeypatch):
    made, make_plan = [], editor.make_plan
    for module in (editor, graph):
        monkeypatch.setattr(module, "make_plan", lambda *given: made.append(1) or make_plan(*given))
    return made


def test_the_flow_is_not_planned_again_for_other_entities_or_a_datasets_values(lab, world, plans):
    data, lamp = world.add_dataset("data", level=1, place=(1, 0, 0)), world.add("lamp")
    lamp.bind("value", data["level"])
    lamp.bind("position", data["place"])
    lab.step(0.1)
    plans.clear()
    for step in range(2, 5):
        other = world.add(f"other{step}", parent=lamp)
        data.set(level=step, place=(step, 0, 0))
        lab.step(0.1)
        other.delete()
        assert (lamp.value, lab.run(anext(world.packets("lamp.position")))["lamp.position"][0]) == (
            step,
            step,
        )
    assert not plans


@pytest.mark.parametrize(
    "breach",
    [
        lambda world: world.add_dataset("data", level="text"),
        lambda world: world.add("dial.value"),
        lambda world: world.entity("desk").delete(),
    ],
)
def test_what_would_break_the_flow_is_still_refused(lab, world, breach):
    dial = world.add("dial", parent=world.add("desk"))
    world.add("lamp").bind("value", world.add_dataset("data", level=1)["level"])
    world.add("fan").bind("value", dial.source("value"))
    lab.step(0.1)
    breach(world)
    with pytest.raises(Refusal, match="would break binding"):
        lab.step(0.1)


def test_a_bound_entity_that_is_made_again_in_one_edit_still_follows(lab, world):
    data = world.add_dataset("data", place=(1, 0, 0))
    for step in range(1, 4):
        with world.batch():
            if step > 1:
                lab["lamp"].delete()
            world.add("lamp").bind("position", data["place"])
        lab.step(0.1)
        data.set(place=(step + 5, 0, 0))
        lab.step(1.1)
        assert lab["lamp"].position == (step + 5, 0, 0)


def test_entities_that_are_moved_in_one_turn_share_a_message(lab, world):
    things = [world.add(f"thing{number}") for number in range(50)]
    lab.step(0.1)
    scene, heard = lab._services["world"]._scene, []
    move = scene.move
    scene.move = lambda motion: (heard.append(motion), move(motion))
    for height in (1, 2):
        for number, thing in enumerate(things):
            thing.move((number, height, 0))
    lab.step(0.01)
    assert sum(not motion.bound for motion in heard) == 1
    assert [scene.placement(scene.find(each.name))[:2] for each in things] == [(n, 2) for n in range(50)]


def test_behaviours_that_act_in_one_tick_share_a_commit_and_a_refused_one_spoils_no_other(lab, world):
    doors = [world.add(f"door{number}", position=(0, 1, -30)) for number in range(20)]
    for door in doors:
        door.attach("door", slide=(1, 0, 0))
    lab.step(0.1)
    before = world._session.scene.revision
    lab.move_head((0, 1, -29))
    lab.step_until(lambda: any(door.value for door in doors))
    assert all(door.value for door in doors) and world._session.scene.revision == before + 1
    doors[7].bind("value", world.add_dataset("jam", on=1)["on"])
    lab.move_head((0, 1, 0))
    lab.step(1.5)
    assert [door.value for door in doors] == [door is doors[7] for door in doors]


def test_sleepers_share_one_timer_and_wake_in_order(lab, world):
    timers, woken = len(lab._loop._scheduled), []

    async def sleeper(seconds):
        await world.sleep(seconds)
        woken.append((seconds, world.time))

    async def sleep_all():
        tasks = [asyncio.create_task(sleeper(0.5 + number / 100)) for number in range(100, 0, -1)]
        await asyncio.sleep(0.2)
        assert sum(not each.cancelled() for each in lab._loop._scheduled) < timers + 20
        tasks.pop().cancel()
        await asyncio.wait(tasks)

    began = world.time
    lab.run(sleep_all())
    assert [seconds for seconds, _ in woken] == [0.5 + number / 100 for number in range(2, 101)]
    assert all(at - began == pytest.approx(seconds, abs=0.001) for seconds, at in woken)


def test_a_declaration_deletes_and_attaches_by_the_last_parents():
    world = World()
    flock, nest = world.add_group("flock", np.zeros((3, 3))), world.add("nest")
    flock.member(0).parent = nest
    world.add("feather", parent=flock.member(0))
    flock.member(1).parent = None
    flock.attach_members("rotation")
    nest.delete()
    with Simulation(world):
        scene = world._session.scene
        left = {name: [*each.behaviours] for name, each in scene.by_name.items() if "main" not in name}
    assert left == {"flock": [], "flock.1": [], "flock.2": ["rotation"]}


def test_a_handles_own_method_is_a_handler_that_keeps_its_defaults(lab, world):
    chime, heard = world.add_sound("chime", np.zeros(800), sample_rate=8000), []
    chime.on("play")(lambda signal=None: heard.append(signal.value["strength"]))
    (button := world.add_panel("Temple").add_button("Ring")).on_click(chime.play)
    button.send("click")
    lab.step(0.3)
    assert heard == [1.0]


def test_a_slider_starts_at_a_value_that_is_given_as_its_attribute(lab, world):
    slider = world.widgets.slider("dim", "Light", 10, 20, value=12)
    lab.step(0.2)
    assert (slider.value, lab["dim.label"].text) == (12, "Light: 12")
