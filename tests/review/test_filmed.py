"""The SDK with the recorder's own deck, on the virtual clock, where figures can be exact."""

import math

import pytest

from cyclorama import World
from cyclorama_proto.recording import Marker
from cyclorama_recorder.review.trial import analyse
from cyclorama_recorder.take import Order
from tests.review.filming import filming


def test_the_figures_of_a_kitchen_trial_are_what_the_subject_did(tmp_path):
    with filming("kitchen", tmp_path, frame_rate=20) as lab:
        lab["Breakfast.Simulate five trials"].send("click")
        breakfast, body = lab.script["breakfast"], lab["subject"]
        lab.step_until(lambda: breakfast.task)
        walked = by_the_fridge = 0
        while lab.deck.path:
            before = body.position
            lab.step(0.1)
            walked, (x, _, z) = walked + math.dist(before, body.position), body.position
            by_the_fridge += 0.1 * (x < -0.55 and 0 < z < 1.1)
        trial = analyse(lab.library.open("simulated trial 1"))
    assert trial.is_simulated and trial.outcome == "done" and not trial.person.left_out
    assert trial.seconds == pytest.approx(breakfast.task.seconds, abs=0.001)
    assert len(trial.log.errors) == breakfast.task.errors > 0
    assert walked <= trial.person.walked <= 1.07 * walked  # its head leans towards what it reaches for
    assert trial.person.dwell["By the fridge"].seconds == pytest.approx(by_the_fridge, abs=0.3)
    assert [(each.track.name, each.walked) for each in trial.others] == [("main", 0)]


def test_an_operators_markers_give_the_same_tasks_as_a_scripts(tmp_path):
    with filming(world := World(), tmp_path, frame_rate=20) as lab:
        tasks = {}
        steps = [
            (lambda: tasks.update(tea=world.task("Tea")), Marker("Tea", "begin")),
            (lambda: tasks.update(toast=world.task("Toast")), Marker("Toast", "begin")),
            (
                lambda: tasks["tea"].error("spilt", type="Slip"),
                Marker("spilt", "error", "Tea", {"type": "Slip"}),
            ),
            (lambda: tasks["tea"].end("failed"), Marker("Tea", "end", None, {"outcome": "failed"})),
        ]
        for name in ("script", "operator"):
            recording = lab.run(world.recording(name))
            for call, marker in steps:
                call() if name == "script" else lab.run(lab.deck.mark(marker))
                lab.step(2)
            lab.run(recording.stop())
    for name in ("script", "operator"):
        log = analyse(lab.library.open(name)).log
        assert [(each.name, round(each.seconds), each.errors, each.outcome) for each in log.tasks] == [
            ("Tea", 6, 1, "failed"),
            ("Toast", 6, 0, "unfinished"),
        ]
        assert [(each.text, each.type) for each in log.errors] == [("spilt", "Slip")]


def test_a_script_does_not_stop_the_operators_recording(tmp_path):
    with filming(world := World(), tmp_path, frame_rate=20) as lab:
        own = lab.run(world.recording("trial"))
        lab.run(lab.deck.stop())
        lab.run(lab.deck.start(Order(name="trial")))
        lab.run(own.stop())
        assert lab.deck.path.stem == "trial-2"
        lab.run(lab.deck.stop())
