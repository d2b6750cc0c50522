from itertools import islice

import numpy as np
import pytest

from cyclorama import Ball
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


def count_returns(lab, seed):
    match, hits, outcomes = lab.script["match"], hits_in(lab), []
    match.seat(True)
    lab.move_wand((1.4, 0.3, 1))
    for ball in islice(serves(seed), 100):
        match.game, hits[:] = Game(), []
        match.feed(ball)
        lab.step_until(lambda: len(hits) >= 4 or not match.rally)
        outcomes.append(story(hits[:4]))
    return outcomes


def test_the_virtual_player_returns_at_least_90_of_100_serves():
    with Simulation("ping-pong") as lab:
        outcomes = count_returns(lab, seed=1)
        assert outcomes.count(["near half", "far half", "far.paddle.blade", "near half"]) >= 90
        assert not lab.faults
