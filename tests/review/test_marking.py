"""What a script marks and records, as a Simulation shows it."""

import asyncio
import logging
from pathlib import Path

import numpy as np
import pytest

from cyclorama import Refusal, World
from cyclorama.testing import Simulation


@pytest.fixture
def lab():
    with Simulation(World(), participants=("main", "guest"), frame_rate=10) as simulation:
        yield simulation


def told(markers):
    return [(each.kind, each.text, each.details.get("outcome")) for each in markers]


def test_markers_go_into_the_recording_that_they_were_made_in(lab):
    world = lab.world

    async def session():
        world.mark("before")
        for name in ("trial 1", "trial 2"):
            async with world.recording(name) as recording:
                await world.sleep(2)
                world.mark(f"in {recording.name}", weight=np.float32(1.5), who=world.participant())
        world.mark("after")

    lab.run(session())
    lab.step()
    assert [each.text for each in lab.markers] == ["before", "in trial 1", "in trial 2", "after"]
    assert [(each.name, len(each.markers)) for each in lab.recordings] == [("trial 1", 1), ("trial 2", 1)]
    (marker,) = lab.recordings[1].markers
    assert marker.details == {"weight": 1.5, "who": "main"}
    assert marker.seconds == pytest.approx(2, abs=0.01) == lab.recordings[1].seconds


def test_a_marker_has_the_time_of_its_call_however_late_it_arrives(lab):
    lab.run(lab.world.recording("trial"))
    lab.world._recorder.later(lambda: asyncio.sleep(3))
    lab.step(1)
    lab.world.mark("now")
    lab.step(3)
    assert lab.markers[0].seconds == pytest.approx(1)


def test_a_recording_can_be_declared_before_the_world_runs():
    world = World()
    world.recording("whole session")
    world.mark("loaded")
    with pytest.raises(Refusal, match="not running yet"):
        world.task("too soon")
    with Simulation(world, frame_rate=10) as lab:
        lab.step(1)
    assert told(lab.recordings[0].markers) == [("note", "loaded", None)]
    assert lab.recordings[0].seconds > 1  # leaving the lab has stopped it


def test_a_block_gives_its_task_an_outcome(lab):
    world = lab.world

    async def attempt(name, work):
        async with world.recording(name):
            with world.task(name):
                await work

    lab.run(attempt("well", world.sleep(1)))
    with pytest.raises(Refusal, match="no entity"):
        lab.run(attempt("badly", world.cast(world.entity("ghost"), (0, 1, 0))))
    with pytest.raises(TimeoutError):
        lab.run(asyncio.wait_for(attempt("slowly", world.sleep(9)), 1))
    outcomes = [each.markers[-1].details["outcome"] for each in lab.recordings if each.seconds is not None]
    assert outcomes == ["done", "failed", "abandoned"]


def test_steps_and_overlapping_tasks(lab):
    world = lab.world
    oven = world.add("oven", position=(1, 0.5, -2))
    tea, toast = world.task("Tea", by=world.participant("guest")), world.task("Toast")
    boil = tea.step("Boil")
    lab.step(2)
    boil.error("Opened the oven", type="Wrong place", at=oven)
    world.pause()
    lab.step(5)
    tea.end("too slow")
    tea.end()
    lab.step()
    assert (tea.errors, boil.errors, toast.errors) == (1, 1, 0)
    assert (tea.outcome, boil.outcome, toast.outcome) == ("too slow", "abandoned", None)
    assert tea.seconds == pytest.approx(2, abs=0.01)
    began, _, step, error, *ends = lab.markers
    assert step.details["within"] == began.details["id"] and step.details["by"] == "guest"
    assert error.details == {"type": "Wrong place", "position": [1, 0.5, -2], "id": step.details["id"]}
    assert told(ends) == [("end", "Boil", "abandoned"), ("end", "Tea", "too slow")]
    with pytest.raises(Refusal, match="has ended already"):
        tea.error("late")


def test_a_second_recording_leaves_the_first_running(lab, caplog):
    first = lab.run(lab.world.recording("first"))
    with caplog.at_level(logging.WARNING):
        second = lab.run(lab.world.recording("second"))
    lab.run(second.stop())
    assert second.name is None and "first is being recorded" in str(second.fault)
    assert "second has not begun" in caplog.text and lab.recordings[0].seconds is None
    lab.run(first.stop())
    lab.run(lab.world.recording("third"))
    lab.run(first.stop())
    assert [each.seconds is None for each in lab.recordings] == [False, True]


def test_without_a_recorder_the_script_goes_on(lab):
    lab._tasks["recorder"].cancel()
    lab.step()

    async def trial():
        async with lab.world.recording("trial") as recording:
            with lab.world.task("Tea") as task:
                task.error("spilt")
        return recording, task

    recording, task = lab.run(trial())
    assert "not running" in str(recording.fault) and (task.outcome, task.errors) == ("done", 1)
    with pytest.raises(Refusal, match="not running"):
        lab.run(lab.world.recording("trial", required=True))


@pytest.mark.parametrize(
    ("call", "why"),
    [
        (lambda world: world.recording("../trial"), "cannot name a file"),
        (lambda world: world.recording(cameras="front"), "give a list"),
        (lambda world: world.mark("x" * 2001), "1 to 2,000 characters"),
        (lambda world: world.mark(3), "not 3"),
        (lambda world: world.mark("\ud800"), "cannot be recorded"),
        (lambda world: world.mark("a", what=object()), "object cannot be recorded"),
        (lambda world: world.mark("a", what=2**70), "cannot be recorded"),
        (lambda world: world.mark("a", what=np.zeros(10**5)), "100,000 bytes"),
        (lambda world: world.task("a", by=world.add("cup")), "cup is no subject"),
        (lambda world: world.task("a").end(""), "give a text"),
        (lambda world: world.task("a").error("b", at=(1, 2)), "at: "),
        (lambda world: world.add_region("Sink", (0, 0, 0), 0, 1), "above zero"),
    ],
)
def test_a_mistake_is_refused_at_its_line(lab, call, why):
    with pytest.raises(Refusal, match=why):
        call(lab.world)


def test_a_region_is_an_entity(lab):
    sink = lab.world.add_region("At the sink", (1, 0, -2), 0.8, 0.6, rotation={"yaw": 30})
    lab.world.add_region("Tea & toast", (0, 0, 0), 1, 1)
    lab.step()
    assert lab["region.At the sink"] is sink and sink.region == "At the sink"
    assert sink.size[::2] == (0.8, 0.6) and sink.shape is None


def test_the_example_in_the_manual(tmp_path):
    page = (Path(__file__).parents[2] / "docs" / "review.md").read_text()
    (script := tmp_path / "tea.py").write_text(page.split("```python\n")[1].split("```")[0])
    with Simulation(script, frame_rate=20) as lab:
        lab.world.cue("go")
        lab.step(0.2)
        for name in ("oven", "kettle", "oven"):
            lab.click(name)
    assert [each.kind for each in lab.recordings[0].markers] == ["begin", "error", "end"]


def test_the_labs_script_waits_for_a_recorder_that_starts_after_it():
    lab = Simulation(World(), frame_rate=10)
    serve = lab._recorder.serve

    async def serve_late(joined):
        await asyncio.sleep(5)
        await serve(joined)

    lab._recorder.serve = serve_late
    with lab:
        assert lab.run(lab.world.recording("early", required=True)).name == "early"
