import math
from itertools import islice

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from cyclorama import Ball, Flight, Refusal
from cyclorama.testing import Simulation
from cyclorama_examples.worlds.ping_pong_parts import hall, player, shots
from cyclorama_examples.worlds.ping_pong_parts.rules import Game, Rally

TOUCHES = {"P": "paddle", "V": "paddle", "T": "table", "N": "net", "F": "other"}


@pytest.mark.parametrize(
    ("touches", "verdict"),
    [
        ("P0 T0 T1 P1 T0 P0 T1", None),
        ("P0 T0 T1 P1 N0 T0 P0", None),
        ("P0 P0 T0 T1", None),
        ("F0", (1, "Missed the serve")),
        ("P0 T1", (1, "Bad serve")),
        ("P0 T0 F0", (1, "Bad serve")),
        ("P0 T0 N0 T1", (None, "Let")),
        ("P0 T0 N0 T0", (1, "Net")),
        ("P0 T0 T1 T1", (0, "Two bounces")),
        ("P0 T0 T1 F0", (0, "Not returned")),
        ("P0 T0 T1 P0", (0, "Not returned")),
        ("P0 T0 T1 P1 F0", (0, "Out")),
        ("P0 T0 T1 P1 T1", (0, "Out")),
        ("P0 T0 T1 P1 N0 T1", (0, "Net")),
        ("P0 T0 T1 P1 P0", (0, "Out")),
        ("P0 T0 T1 P1 V0", (1, "Volley")),
    ],
)
def test_a_rally_is_judged(touches, verdict):
    """A paddle behind the table, a volley over it, the table, the net or the floor; and at which end."""
    rally = Rally(0)
    verdicts = [rally.touch(TOUCHES[what], int(end), what == "V") for what, end in touches.split()]
    assert verdicts[-1] == verdict and not any(verdicts[:-1])


def test_service_changes_every_two_points_and_from_ten_all_every_one():
    game, servers = Game(first_server=1), ""
    for point in range(24):
        servers += str(game.server)
        game.points[point % 2] += 1
    assert servers == "1100" * 5 + "1010"


@pytest.mark.parametrize(
    ("points", "winner"), [([10, 0], None), ([11, 9], 0), ([10, 11], None), ([12, 14], 1), ([14, 13], None)]
)
def test_a_game_is_won_at_eleven_by_two(points, winner):
    assert Game(points=points).winner == winner


def hits_in(lab):
    heard = []
    lab["ball"].on("hit")(lambda signal: heard.append(signal.value))
    return heard


def story(hits):
    """What the ball met, with the table's halves told apart."""
    halves = ("near half", "far half")
    return [halves[hit["point"][2] < 0] if hit["other"] == "table" else hit["other"] for hit in hits]


def serves(seed):
    """Drawn blindly, and kept if they are legal: short or long, slow or fast, with any spin."""
    chance = np.random.default_rng(seed)
    while True:
        place, velocity = chance.uniform([(-0.7, 0.92, 1.4), (-2, -3, -8)], [(0.7, 1.15, 1.6), (2, 0.5, -3)])
        ball = Ball(0.0, place, velocity, chance.uniform((-120, -120, -40), (120, 120, 40)))
        arcs = list(islice(shots.arcs(ball), 3))
        if len(arcs) == 3 and arcs[0][-1].position[2] > 0 > arcs[1][-1].position[2]:
            near_net = [each.position[1] for each in arcs[1] if abs(each.position[2]) < 0.08]
            if min(near_net) > hall.HEIGHT + hall.NET_HEIGHT + 0.03:
                yield ball


def outcomes(lab, seed):
    match, hits = lab.script["match"], hits_in(lab)
    match.seat(True)
    lab.move_wand((1.4, 0.3, 1))
    for ball in islice(serves(seed), 100):
        match.game, hits[:] = Game(), []
        match.feed(ball)
        while match.rally and len(hits) < 4:
            lab.step(0.1)
        yield story(hits[:4])


def test_the_virtual_player_returns_at_least_90_of_100_serves():
    with Simulation("ping-pong", frame_rate=6) as lab:  # physics still takes sixty steps a second
        returned = ["near half", "far half", "far.paddle.blade", "near half"]
        assert len(list(islice(filter(returned.__eq__, outcomes(lab, seed=1)), 90))) == 90
        assert not lab.faults


def test_two_players_rally_with_paddles_in_their_hands_at_human_speeds():
    with Simulation("ping-pong", frame_rate=30) as lab:
        hits, far, trail, gaps = hits_in(lab), lab.script["players"][1], [], []
        while len(hits) < 14:
            assert lab.world.time < 30
            lab.world.pause()
            lab.step(0.05)
            hand = lab.run(far.body.joints())["right_middle_proximal"]
            gaps.append(math.dist(hand, lab["far.paddle.grip"].world_position))
            trail.append((lab.world.time, *far.paddle.position, *far.body.position))
            lab.world.resume()
            lab.step(0.06)
        there_and_back = ["far half", "far.paddle.blade", "near half", "near.paddle.blade"]
        assert story(hits[:14]) == ["near.paddle.blade", "near half", *there_and_back * 3]
        steps = np.diff(trail, axis=0)
        swings, strides = np.linalg.norm(steps[:, 1:].reshape(-1, 2, 3), axis=2).T / steps[:, 0]
        assert 2 < swings.max() < 1.01 * player.FASTEST_PADDLE
        assert 0.5 < strides.max() < 1.01 * player.FASTEST_STEP
        assert max(gaps[10:]) < 0.08 and not lab.faults


def test_the_visitor_takes_the_near_end_serves_and_meets_the_return():
    with Simulation("ping-pong", frame_rate=30) as lab:
        match, hits = lab.script["match"], hits_in(lab)
        lab.click(button=1)
        lab.move_wand((1.2, 1, 0))
        lab.step(2)
        assert not match.rally and not lab["near"].visible and "You" in lab["score.name0"].text
        hits.clear()
        lab.click()
        lab.step_until(lambda: len(hits) == 3)
        assert story(hits) == ["near half", "far half", "far.paddle.blade"]

        coming = next(each for each in list(shots.arcs(Ball.of(hits[2])))[1] if each.velocity[1] < 0)
        lab.move_wand((0, 1, 0), {"yaw": -90})
        lab.move_wand(coming.position - lab["paddle"].world_position + (0, 1, 0), {"yaw": -90})
        lab.step_until(lambda: not match.rally)
        assert story(hits[3:5]) == ["near half", "paddle.blade"]
        assert [lab[f"score.points{end}"].text for end in (0, 1)] == ["0", "1"]  # a block falls short

        lab.click(button=1)
        lab.step_until(lambda: story(hits[-2:]) == ["far half", "far.paddle.blade"], timeout=6)
        assert match.game.points == [0, 0] and not lab.faults


def test_a_swing_of_the_wand_returns_the_ball(monkeypatch):
    monkeypatch.setenv("CYCLORAMA_OPTIONS", "play=true")
    with Simulation("ping-pong", frame_rate=20) as lab:  # so that the wand moves in every frame
        hits = hits_in(lab)
        lab.move_wand((1.2, 1, 0))
        hits.clear()
        lab.click()
        lab.step_until(lambda: "far.paddle.blade" in story(hits))
        coming = next(each for each in list(shots.arcs(Ball.of(hits[-1])))[1] if each.velocity[1] < 0)
        shot = shots.choose_return(coming, np.random.default_rng(0))
        x, y, z = shot.normal
        turn = Rotation.from_euler("YX", (math.atan2(-x, -z), math.asin(y))) * Rotation.from_euler(
            "Y", -math.pi / 2
        )
        meeting = coming.position - 0.026 * shot.normal - turn.apply(lab["paddle"].position) - (0, 0, 2.2)
        hits.clear()
        while (ahead := lab.world.time + 0.05 - coming.time) < 0.15:
            lab.move_wand(meeting + max(ahead, -0.15) * shot.swing, turn.as_quat())
        lab.step_until(lambda: len(hits) == 5, timeout=4)
        assert story(hits) == ["near half", "paddle.blade", "far half", "far.paddle.blade", "near half"]


def test_a_script_predicts_a_spinning_ball_through_its_bounce(lab, world):
    world.set_nature(wind=(1, 0, 0))
    flight = Flight(hall.DIAMETER, hall.BALL, wind=(1, 0, 0))
    ball = world.add("ball", shape="sphere", size=hall.DIAMETER, position=(0, 1, 0), rigid=hall.BALL)
    ball.launch((0, 2, -8), spin=(-100, 80, 0))
    lab.step(0.1)
    landing = flight.path(Ball.of(lab.run(ball.movement())), 2, down_to=0)[-1]
    lab.step(landing.time + 0.3 - world.time)
    seen = Ball.of(lab.run(ball.movement()))
    expected = flight.path(flight.rebound(landing, (0, 1, 0)), seen.time - landing.time)[-1]
    assert landing.position[1] == pytest.approx(hall.DIAMETER / 2) and expected.time == pytest.approx(
        seen.time
    )
    assert math.dist(expected.position, seen.position) < 0.01


@pytest.mark.parametrize(
    ("attempt", "complaint"),
    [
        (lambda: Flight(0.04, True), "mass"),
        (lambda: Flight(0.04, {"mass": 1, "bounse": 1}), "bounse"),
        (lambda: Flight(0.04, hall.BALL, aire=1), "aire"),
        (lambda: shots.FLIGHT.path(next(serves(0)), math.inf), "60 seconds"),
        (lambda: shots.FLIGHT.rebound(next(serves(0)), (0, 0, 0)), "normal"),
    ],
)
def test_a_prediction_that_cannot_be_made_is_refused(attempt, complaint):
    with pytest.raises(Refusal, match=complaint):
        attempt()
