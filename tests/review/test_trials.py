"""Whole recordings, whose figures are known beforehand."""

import numpy as np
import pytest

from cyclorama_proto.errors import Refusal
from cyclorama_proto.values import from_angles
from cyclorama_recorder.review.track import Cause
from cyclorama_recorder.review.trial import analyse
from tests.review.acting import acting


@pytest.fixture
def path(tmp_path):
    return tmp_path / "trial.mcap"


def near(value, by=0.11):
    return pytest.approx(value, abs=by)


def dwell(movement):
    return {name: (each.seconds, each.visits) for name, each in movement.dwell.items()}


def left_out(movement):
    return {cause: np.ravel(spans).tolist() for cause, spans in movement.left_out.items()}


def test_walking_flying_and_teleporting_are_counted_apart(path):
    with acting(path) as actor:
        actor.frame()
        actor.go(2, head=(2, 0))
        actor.go(2, room=(0, -10))
        actor.go(1)
        actor.go(0.05, room=(7, 0))
        actor.go(1)
        actor.go(2, head=(-2, 0), room=(3, 0))
        for actor.room_yaw in range(0, 360, 6):  # the stick turns the room about the head
            actor.frame()
    person = analyse(actor.recording).person
    assert (person.walked, person.flown) == near((4, 13), 0.01)
    assert (person.teleports, person.teleported_metres) == near((1, 7), 0.001)
    assert person.track.place[-1] == near((10, 1.6, -10), 0.001) and not person.left_out
    assert person.walked_between(1, 7) == near(1.95) and person.track.source == "art.body0 (dtrack)"


def test_head_direction_is_in_the_world_even_when_looking_straight_down(path):
    with acting(path) as actor:
        actor.go(2)
        actor.yaw, actor.pitch = 90, -90
        actor.go(3)
        actor.room_yaw, actor.pitch = 90, 30
        actor.go(1.05)
    facing = analyse(actor.recording).person.facing
    assert facing[[0, 4, 8]] == near([2, 3, 1], 0.001) and facing.sum() == near(6, 0.001)


def test_dwell_and_visits(path):
    with acting(path) as actor:
        actor.region("Sink", 2.002, 0, 1, 1)
        actor.region("Doorway", 1, 0, 0.3, 1)
        actor.region("Upstairs", 2, 0, 9, 9, y=3)
        actor.frame()
        for _ in range(2):
            actor.go(2, head=(2, 0))
            actor.go(3)
            actor.go(2, head=(-2, 0))
        actor.go(1.5, head=(1.46, 0))
        for sway in [0.08, -0.08] * 10:  # on the very edge
            actor.go(0.5, head=(sway, 0))
    found = dwell(analyse(actor.recording).person)
    assert found["Sink"] == near((2 * 3.95 + 4.5, 3), 0.001) and found["Upstairs"] == (0, 0)
    assert found["Doorway"] == near((5 * 0.3, 0), 0.26)


def test_regions_may_be_turned_round_in_parts_carried_and_short_lived(path):
    with acting(path) as actor:
        actor.region("Along", 1, -1, 4, 0.2, rotation=from_angles(45))
        actor.region("Across", 1, -1, 4, 0.2, rotation=from_angles(-45))
        actor.region("Round", 0.9, 0.9, 2, 2, shape="cylinder")
        actor.region("Aboard", 0, 0, 0.5, 0.5, parent="main.room")
        actor.region("Ends", 0, 0, 1, 1, entity="near end")
        actor.region("Ends", 0, 20, 1, 1, entity="far end")
        actor.go(2.05)
        actor.go(1, room=(0, 20))
        actor.region("Brief", 0, 20, 1, 1)
        actor.go(1)
        actor.author.remove("Brief")
        actor.go(1)
    found = dwell(analyse(actor.recording).person)
    expected = {"Along": (2, 1), "Across": (0, 0), "Aboard": (5, 1), "Ends": (4, 2), "Brief": (1, 1)}
    assert found.pop("Round")[1] == 0 and found == {name: near(each) for name, each in expected.items()}


@pytest.mark.parametrize("cause", [Cause.LOST, Cause.GAP, Cause.PAUSE])
def test_what_is_doubtful_is_left_out_and_not_bridged(path, cause):
    with acting(path) as actor:
        actor.region("Hall", 0, 0, 20, 20)
        actor.frame()
        actor.mark("Cross", "begin")
        actor.go(2, head=(1, 0))
        for is_amiss in (True, False):
            actor.is_tracked = not (is_amiss and cause == Cause.LOST)
            actor.loses_frames = is_amiss and cause == Cause.GAP
            actor.author.rate = float(not (is_amiss and cause == Cause.PAUSE))
            actor.go(3, head=(1.5, 0))
        actor.mark("Cross", "end")
    trial = analyse(actor.recording)
    assert left_out(trial.person) == {cause: near([2, 5], 0.06)}
    assert trial.person.walked == near(2.5, 0.03) and dwell(trial.person) == {"Hall": near((5, 1), 0.06)}
    assert trial.seconds == trial.log.tasks[0].seconds == near(5 if cause == Cause.PAUSE else 8, 0.001)
    assert trial.person.place_at(3) is None and trial.person.place_at(1) == near((0.5, 1.6, 0), 0.03)


def test_a_tracker_that_mistakes_one_body_for_another_adds_nothing(path):
    with acting(path) as actor:
        actor.go(1)
        for jump in (2, -2):
            actor.go(0.05, head=(jump, 0))
            actor.go(1)
    person = analyse(actor.recording).person
    assert person.walked == 0 and len(person.left_out[Cause.JUMP]) == 2


def test_each_participant_has_their_own_figures_tasks_and_losses(path):
    with acting(path) as actor:
        actor.frame()
        actor.mark("Watch", "begin", by="main")
        for name in ("Tea", "Toast"):
            actor.mark(name, "begin", by="guest")
        actor.mark("spilt", "error", "Tea")
        for actor.guest_is in ("tracked", "lost", "tracked", "silent", "tracked"):
            actor.go(1, head=(0.2, 0), guest=(0, 1))
    trial = analyse(actor.recording)
    guest, (main,) = trial.person, trial.others
    assert guest.track.name == "guest" and guest.walked == near(2.9, 0.06)
    assert left_out(guest) == {Cause.LOST: near([1, 2.05, 3, 4.05], 0.001)}
    assert main.walked == near(1, 0.01) and not main.left_out
    assert (len(trial.log.tasks), len(trial.log.errors), trial.outcome) == (2, 1, "unfinished")
    trial = analyse(actor.recording, "main")
    assert (len(trial.log.tasks), len(trial.log.errors), len(trial.others_logs[0].errors)) == (1, 0, 1)
    with pytest.raises(Refusal, match="trial has no 'gest'; did you mean 'guest'"):
        analyse(actor.recording, "gest")


def test_a_subject_counts_only_while_it_is_in_the_scene(path):
    with acting(path) as actor:
        actor.put("unused", subject={"name": "Nobody", "simulated": True}, visible=False)
        actor.go(1)
        for step in range(120):
            if step % 40 == 0:
                actor.put("doll", subject={"name": "Doll", "simulated": True}, visible=step != 40)
            actor.author.move("doll", (step / 20, 1.6, 0))
            actor.frame()
    trial = analyse(actor.recording, "Doll")
    assert trial.is_simulated and [each.track.name for each in trial.others] == ["main", "guest"]
    assert left_out(trial.person) == {Cause.ABSENT: near([0, 1, 2.95, 5], 0.001)}
    assert trial.person.walked == near(3.9, 0.01)
