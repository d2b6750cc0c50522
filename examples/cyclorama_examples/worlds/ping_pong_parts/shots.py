"""Where the ball will go, and how to hit it. All is as seen from the near end."""

from collections.abc import Iterator
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np

from cyclorama import Ball, Flight
from cyclorama_examples.worlds.kit import Array
from cyclorama_examples.worlds.ping_pong_parts import hall

FLIGHT = Flight(hall.DIAMETER, hall.BALL)
UP = np.array([0.0, 1.0, 0.0])
FASTEST_SWING = 5.0
"""Metres a second, as the paddle meets the ball."""
_CLEARANCE = hall.HEIGHT + hall.NET_HEIGHT + hall.DIAMETER / 2 + 0.04


class Stroke(NamedTuple):
    name: str
    pace: float
    """The ball's mean speed over the table, in metres a second."""
    brush: float
    """How fast the rubber moves up across the ball. Upwards gives topspin, and downwards backspin."""


PUSH, DRIVE, LOB = Stroke("push", 3.9, -0.5), Stroke("drive", 5.6, 2.2), Stroke("lob", 2.5, 1.2)
SERVE, SERVED_FROM = Stroke("serve", 5.0, 0.0), hall.HEIGHT + 0.33


class Shot(NamedTuple):
    ball: Ball
    """As it leaves."""
    normal: Array
    swing: Array
    """The paddle's velocity."""


def arcs(ball: Ball) -> Iterator[list[Ball]]:
    """Its flight from bounce to bounce. The last arc ends beside the table, or beyond it."""
    while True:
        arc = FLIGHT.path(ball, 2.0, down_to=hall.HEIGHT)
        x, _, z = arc[-1].position
        if not hall.is_over_table(x, z, 0.005):
            yield arc + FLIGHT.path(arc[-1], 0.1)[1:]
            return
        yield arc
        ball = FLIGHT.rebound(arc[-1], UP, hall.TOP)


def is_good(ball: Ball, is_serve: bool) -> bool:
    """It clears the net with room to spare, and bounces where it must."""
    halves = [1, -1] if is_serve else [-1]
    for half, arc in zip(halves, islice(arcs(ball), len(halves)), strict=False):
        x, _, z = arc[-1].position
        over_net = [a.position[1] for a, b in pairwise(arc) if a.position[2] * b.position[2] <= 0]
        if z * half < 0.2 or not hall.is_over_table(x, z, -0.05) or min(over_net, default=9) < _CLEARANCE:
            return False
    return True


def _strike(ball: Ball, outcome: Array, brush: float) -> Shot:
    """With the paddle that would give the ball this velocity, if rubber had no grip."""
    normal = (outcome - ball.velocity) / np.linalg.norm(outcome - ball.velocity)
    bounce = hall.BALL["bounce"] * hall.RUBBER["bounce"]
    forward = (outcome + bounce * ball.velocity) @ normal / (1 + bounce)
    swing = forward * normal + brush * (UP - normal[1] * normal)
    return Shot(FLIGHT.rebound(ball, normal, hall.RUBBER, swing), normal, swing)


def _aim(ball: Ball, x: float, z: float, stroke: Stroke) -> Shot:
    """Imagine a shot, see where it goes, and correct it."""
    target = np.array([x, hall.HEIGHT + hall.DIAMETER / 2, z])
    seconds = float(np.linalg.norm(target - ball.position)) / stroke.pace
    outcome = (target - ball.position) / seconds + 4.9 * seconds * UP
    for _ in range(12):
        shot = _strike(ball, outcome, stroke.brush)
        miss = target - FLIGHT.path(shot.ball, seconds)[-1].position
        if np.linalg.norm(miss) < 0.02:
            break
        outcome = outcome + 1.2 * miss / seconds
    return shot


def choose_return(ball: Ball, chance: np.random.Generator) -> Shot:
    """A high ball is driven, a low one pushed, and one far back lobbed. Slower is safer."""
    _, y, z = ball.position
    odds = np.array([1.0, 4.0 if y > hall.HEIGHT + 0.18 else 0.5, 1.5 if z > 2 else 0.4])
    stroke = (PUSH, DRIVE, LOB)[chance.choice(3, p=odds / odds.sum())]
    target = chance.uniform(-0.5, 0.5), chance.uniform(-1.1, -0.8)
    for care in (1.0, 0.88, 0.76, 0.64):
        shot = _aim(ball, *target, stroke._replace(pace=care * stroke.pace))
        if np.linalg.norm(shot.swing) < FASTEST_SWING and is_good(shot.ball, is_serve=False):
            break
    return shot


def choose_serve(ball: Ball, chance: np.random.Generator) -> Shot:
    """It is aimed at the server's own half, on the way to a place on the other."""
    x, _, z = ball.position
    for _ in range(30):
        across, first = chance.uniform(-0.5, 0.5), chance.uniform(0.5, 0.8)
        stroke = SERVE._replace(pace=SERVE.pace * chance.uniform(0.9, 1.1), brush=chance.uniform(-0.5, 1.5))
        shot = _aim(ball, x + (across - x) * (z - first) / (z + 0.9), first, stroke)
        if is_good(shot.ball, is_serve=True):
            break
    return shot
