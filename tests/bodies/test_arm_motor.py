import math
from itertools import pairwise

import numpy as np
import pytest

from cyclorama_core.bodies import skeleton as s
from cyclorama_core.bodies.figure import angles_of, bend, from_angles, new_figure, own_rotation, settle, turn
from cyclorama_core.bodies.motors.arm import wand_pose
from cyclorama_core.dataflow.processor import Tick
from cyclorama_core.pose.algebra import from_turn, rotate
from cyclorama_participant.processors.gesturing import Reach
from cyclorama_proto.sensors import TIMESTAMP, TRACKED, blank_readings

FRAME = 10_000_000
ARM = range(s.SHOULDER + s.RIGHT, s.THUMB + s.RIGHT)
SHOULDER, ELBOW, WRIST = ARM[1:]
LEVEL = (0, 0, 0, 1)


def target(position, rotation=LEVEL, tracked=True):
    reading = blank_readings(1)[0]
    reading[:7], reading[TRACKED], reading[TIMESTAMP] = (*position, *rotation), tracked, 1
    return reading


def reached(position, rotation=None, body=None):
    motor = Reach(Reach.Options(turn_right=rotation is not None))
    wand = target(position, LEVEL if rotation is None else rotation)
    return motor.evaluate(Tick(), new_figure() if body is None else body, None, wand)


def fist(figure):
    return np.array(wand_pose(figure, s.RIGHT)[:3])


def degrees_between(a, b):
    return math.degrees(2 * math.acos(min(1, abs(np.dot(a, b)))))


def is_in_trunk(point):
    return math.hypot(point[0] / 0.16, point[2] / 0.11) < 1 and point[1] < 1.5


def assert_within_limits(figure):
    for joint in ARM:
        angles = np.array(angles_of(joint, own_rotation(figure, joint)))
        assert (angles >= s.LIMITS[joint, :, 0] - 1e-6).all() and (
            angles <= s.LIMITS[joint, :, 1] + 1e-6
        ).all()


def test_a_wand_points_along_the_fingers_with_the_thumb_up():
    for side, outward in ((0, -1), (s.RIGHT, 1)):
        pose = wand_pose(new_figure(), side)
        assert rotate(pose[3:], (0, 0, -1)) == pytest.approx((outward, 0, 0))
        assert rotate(pose[3:], (0, 1, 0)) == pytest.approx((0, 0, -1))
        assert pose[:3] == pytest.approx((0.805 * outward, 1.4, 0), abs=0.01)


@pytest.mark.parametrize("build", [0.6, 1.0, 1.2])
def test_a_wand_held_in_front_is_met_exactly_on_a_turned_body(build):
    body, heading = new_figure(build), from_turn((0.2, 2.0, 0))
    turn(body, s.HIPS, heading)
    settle(body)
    place = body[SHOULDER, :3] + build * np.array(rotate(heading, (0.03, -0.25, -0.4)))
    figure = reached(place, heading, body)
    assert fist(figure) == pytest.approx(place, abs=1e-6)
    assert degrees_between(wand_pose(figure, s.RIGHT)[3:], heading) < 0.1
    assert figure[ELBOW, 1] < figure[SHOULDER, 1] - 0.2 * build
    assert (np.delete(figure, range(ARM[0], s.COUNT), 0) == body[: ARM[0]]).all()


def test_the_left_arm_mirrors_the_right():
    x, y, z, w = from_turn((0.3, 0.4, -0.9))
    wands = target((-0.1, 1.5, -0.3), (x, -y, -z, w)), target((0.1, 1.5, -0.3), (x, y, z, w))
    figure = Reach(Reach.Options()).evaluate(Tick(), new_figure(), *wands)
    assert figure[s.SHOULDER : s.EYE + s.RIGHT, :3] * (-1, 1, 1) == pytest.approx(figure[ARM[0] :, :3])


def test_the_fist_gets_to_where_an_arm_could_put_it():
    random, misses = np.random.default_rng(7), []
    for _ in range(400):
        figure = new_figure()
        for joint in ARM[1:]:
            bend(figure, joint, from_angles(joint, tuple(0.8 * random.uniform(*s.LIMITS[joint].T))))
        settle(figure)
        wand = wand_pose(figure, s.RIGHT)
        if wand[0] > 0 or wand[2] < -0.15:
            solved = reached(wand[:3], wand[3:])
            misses.append(np.linalg.norm(fist(solved) - wand[:3]))
            assert not is_in_trunk(solved[ELBOW]) or is_in_trunk(wand)
    assert np.percentile(misses, 98) < 0.001


def test_any_target_at_all_gives_a_possible_arm():
    random = np.random.default_rng(1)
    places = [*random.normal((0.18, 1.43, 0), 0.4, (400, 3)), new_figure()[SHOULDER, :3], (1e9, 0, 0)]
    for place in places:
        for rotation in (None, from_turn(tuple(random.uniform(-3, 3, 3)))):
            figure = reached(place, rotation)
            assert np.isfinite(figure).all()
            assert_within_limits(figure)


def test_out_of_reach_it_stretches_and_the_shoulder_follows():
    rest, figure = new_figure(), reached((0.3, 3, -2))
    way = np.subtract((0.3, 3, -2), figure[SHOULDER, :3])
    assert (fist(figure) - figure[SHOULDER, :3]) @ way / np.linalg.norm(way) > 0.62
    assert figure[SHOULDER, 1] > rest[SHOULDER, 1] + 0.03 and figure[SHOULDER, 2] < -0.03


@pytest.mark.parametrize("rotation", [None, LEVEL])
def test_the_elbow_is_continuous_overhead_across_the_chest_and_behind_the_back(rotation):
    tour = np.array([
        (0.25, 0.85, 0), (0.05, 1.0, 0.22), (0.45, 1.1, 0.2), (0.6, 1.5, 0), (0.18, 1.95, 0.1),
        (0, 1.9, -0.1), (-0.1, 1.6, -0.3), (-0.18, 1.35, -0.2), (0.2, 1.3, -0.45), (0.25, 0.95, -0.2),
    ])  # fmt: skip
    path = np.concatenate([np.linspace(a, b, 200) for a, b in pairwise(tour)])
    elbows = np.array([reached(place, rotation)[ELBOW, :3] for place in path])
    assert np.linalg.norm(np.diff(elbows, axis=0), axis=1).max() < 0.025
    assert not any(map(is_in_trunk, elbows))


def test_rolling_the_hand_right_round_lifts_the_elbow_and_never_flips():
    figures = [reached((0.2, 1.25, -0.42), from_turn((0, 0, roll))) for roll in np.radians(range(361))]
    hands = [figure[WRIST, 3:7] for figure in figures]
    assert max(map(degrees_between, hands, hands[1:])) < 8
    assert figures[110][ELBOW, 0] > figures[0][ELBOW, 0] + 0.03  # thumb down, elbow out
    forearm, wrist = (angles_of(joint, own_rotation(figures[80], joint))[0] for joint in (ELBOW, WRIST))
    assert forearm < wrist < 0


def test_posed_fingers_keep_their_shape():
    body, finger = new_figure(), s.THUMB + s.RIGHT + 3
    bend(body, finger, from_turn((0, 0, -1)))
    settle(body)
    assert own_rotation(reached((0.2, 1.2, -0.4), LEVEL, body), finger) == pytest.approx(
        from_turn((0, 0, -1))
    )


@pytest.mark.parametrize("lost", [target((0, 0, 0), tracked=False), target((math.nan, 0, 0)), None])
def test_a_target_that_comes_and_goes_is_eased_to_and_from(lost):
    motor, body, wand = Reach(Reach.Options()), new_figure(), target((0.2, 1.2, -0.4))
    wands = [lost] * 5 + [wand] * 50 + [lost] * 5 + [wand] * 5 + [lost] * 30 + [wand] * 5 + [lost] * 70
    figures = [motor.evaluate(Tick(0, FRAME * i), body, None, each).copy() for i, each in enumerate(wands)]
    fists = np.array([fist(figure) for figure in figures])
    assert (figures[4] == body).all() and (figures[-1] == body).all() and (body == new_figure()).all()
    assert np.abs(fists[50:70] - wand[:3]).max() < 1e-6  # a blink does not show
    assert np.linalg.norm(np.diff(fists, axis=0), axis=1).max() < 0.06
