import math
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest

from cyclorama import Entity, Refusal, rotation
from cyclorama.testing import Simulation
from cyclorama_examples.worlds.fairy_sports_parts.glade import CENTRE

DANCE = Path(__file__).parents[3] / "shared/data/motion/bvh/cmu_05_20_dance.bvh"
needs_captures = pytest.mark.skipif(not DANCE.exists(), reason="the captures in ../shared/data are not here")


def hits_of(torus):
    heard = []
    torus.on("hit")(lambda signal: heard.append(signal.value))
    return heard


@pytest.fixture
def game(monkeypatch):
    @contextmanager
    def playing(options="", **site):
        monkeypatch.setenv("CYCLORAMA_OPTIONS", options)
        with Simulation("fairy-sports", **{"frame_rate": 30} | site) as lab:
            yield lab, lab["torus"], hits_of(lab["torus"])
            assert not lab.faults

    return playing


def is_new(torus):
    return torus.position[1] > 3.2 and abs(torus.position[2]) < 1e-3


@pytest.mark.parametrize("frame_rate", [60, 6])
def test_simulated_players_keep_up_a_rally_with_their_arms_alone(game, monkeypatch, frame_rate):
    for cheat in ("launch", "push"):
        monkeypatch.setattr(Entity, cheat, None)
    with game(frame_rate=frame_rate) as (lab, _, hits):
        lab.step_until(lambda: lab.script["referee"].passes == 4, timeout=40)
        assert lab["score"].text == "Rally 4, best 4"
        assert {hit["other"].partition(".")[0] for hit in hits} == {"left", "right"}
        assert (
            np.mean([(hit["part"] or hit["other"]).endswith(("hand", "arm", "fist")) for hit in hits]) > 0.75
        )
        assert lab["torus.wood"].sound["on"] == "hit" and max(hit["strength"] for hit in hits) > 0.5


def test_a_player_steps_to_stray_and_tumbling_balls_and_returns_them(game):
    chance, returned = np.random.default_rng(1), 0
    with game("left=main") as (lab, torus, hits):
        for _ in range(5):
            yaw, pitch, roll = chance.uniform(-180, 180, 3)
            torus.set(position=(-0.5, 2.2, 0), rotation=rotation(yaw=yaw, pitch=pitch, roll=roll))
            torus.launch(chance.uniform((0.8, 1.2, -0.9), (1.7, 2.2, 0.9)), chance.uniform(-3, 3, 3))
            hits.clear()
            lab.step_until(lambda: hits, timeout=5)
            lab.step(0.25)
            x, y, _ = lab.run(torus.movement()).velocity
            returned += hits[0]["other"] == "right" and x < -0.3 and y > 0.5
            lab.step(0.6)
    assert returned >= 4


def test_a_ball_that_lies_or_leaves_is_replaced_and_so_it_is_on_command(game):
    with game("left=main right=guest", participants=("main", "guest")) as (lab, torus, _):
        torus.position = (1, 0.5, 2)
        lab.step(1)
        assert lab.step_until(lambda: is_new(torus), timeout=5) > 0.5
        torus.launch((0, 0, 12))
        lab.step(0.1)
        assert lab.step_until(lambda: is_new(torus), timeout=5) < 1
        ends = []
        for command in (lambda: lab.world.cue("new-ball"), lambda: lab.click("new-ball")):
            lab.step(0.6)
            assert not is_new(torus)
            command()
            lab.step(0.1)
            assert is_new(torus)
            ends.append(torus.position[0])
        assert ends[0] == pytest.approx(-ends[1], abs=0.01)


def test_a_participant_takes_an_end_and_bats_with_the_wand(game):
    with game("right=guest", participants=("main", "guest")) as (lab, torus, hits):
        assert lab["guest.room"].world_position == pytest.approx((1.7, 0, CENTRE[2]), abs=0.01)
        assert not lab.world.entity("right").exists and lab["guest.body"].model == lab["left"].model
        lab.move_head((-0.5, 1.6, 0.1), by="guest")
        lab.move_wand((-0.3, 1.1, -0.45), {"yaw": -90}, by="guest")
        lab.world.cue("new-ball")
        lab.step_until(lambda: torus.position[0] > 1 and torus.position[1] < 1.8, timeout=3)
        for height in np.arange(1.2, 1.7, 0.1):
            lab.move_wand((-0.3, height, -0.45), {"yaw": -90}, by="guest")
        assert hits[0]["other"].startswith("guest.b") and lab.run(torus.movement()).velocity[1] > 0.3


def test_the_visitors_own_body_is_in_the_game(game):
    with game() as (lab, torus, hits):
        lab.world.participant().place((0, 0, 2), on=lab["court"])
        torus.position = (0.28, 2.3, 2)
        lab.step_until(lambda: hits, timeout=2)
        assert (hits[0]["other"], hits[0]["part"]) == ("main.body", "head")


@pytest.mark.parametrize(("options", "behind"), [("", -1), ("right=main", 1)])
def test_the_views_show_the_court_from_the_side_and_from_behind(game, options, behind):
    with game(options) as (lab, _, _):
        for view, towards_the_eyes in (("side", (0, 0, 1)), ("rear", (behind, 0, 0))):
            small = lab[f"{view}-view.court"]
            mark = lab.world.add("mark", parent=small, position=towards_the_eyes)
            sight = np.subtract(lab["main.head"].world_position, small.world_position)
            way = np.subtract(mark.world_position, small.world_position)
            assert small.shows is lab["court"] and way @ sight > 0.9 * math.hypot(*way) * math.hypot(*sight)


@needs_captures
def test_a_file_or_a_skeleton_takes_a_players_place(game):
    with game(f"left={DANCE} right=left.posture") as (lab, _, _):
        lab.step(2)
        left, right = (lab.run(lab.world.body(name).joints())["left_hand"] for name in ("left", "right"))
        assert left[1] == pytest.approx(right[1], abs=0.02) and lab["left"]["motion"]
        assert not lab.world.entity("left.left-aim").exists and not lab.world.entity("right.left-aim").exists


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ("left=suit.skeleton0", "is called 'suit.skeleton0'"),
        ("left=nobody", "no participant 'nobody'"),
        ("left=absent.bvh", "absent.bvh"),
        ("left=main right=main", "both ends"),
    ],
)
def test_options_that_cannot_work_are_refused(game, options, complaint):
    with pytest.raises(Refusal, match=complaint), game(options):
        pass


@needs_captures
def test_a_captured_dancer_strikes_the_torus(lab, world):
    world.set_nature(gravity=(0, 0, 0), air=0)
    dancer, times, hands = world.add_body("dancer"), [], []
    dancer.perform(DANCE, loop=False)
    lab.step(0.5)
    for _ in range(180):
        lab.step(1 / 30)
        hands.append(lab.run(dancer.joints())["right_hand"])
        times.append(world.time - dancer.playback["started"])
    velocities = np.gradient(hands, times, axis=0)
    fastest = np.linalg.norm(velocities, axis=1).argmax()
    swing = velocities[fastest]

    dancer.perform(DANCE, loop=False, at=times[fastest] - 0.7)
    lab.step(0.6)
    # Edge on, with its rim where the hand is about to be.
    ahead = swing / np.linalg.norm(swing)
    facing = {
        "yaw": math.degrees(math.atan2(-ahead[0], -ahead[2])),
        "pitch": math.degrees(math.asin(ahead[1])),
    }
    torus = world.add(
        "torus", shape="torus", size=0.6, position=hands[fastest] + 0.35 * ahead, rotation=facing, soft=True
    )
    hits = hits_of(torus)
    lab.step(0.35)
    velocity = np.array(lab.run(torus.movement()).velocity)
    assert hits[0]["other"] == "dancer" and hits[0]["part"] in ("right_hand", "right_lower_arm")
    assert hits[0]["impulse"] > 0 and 0.3 < velocity @ swing / (swing @ swing) < 2 and not lab.faults
