"""Distances, against paths whose length is known."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cyclorama_recorder.review.distance import distance_along, teleports
from cyclorama_recorder.review.outlines import loops_around, simplified

RATE = 20


def walk(*corners, speed=1.0, rest=0.5):
    points = [corners[0]]
    for corner in corners[1:]:
        count = max(1, round(np.hypot(*np.subtract(corner, points[-1])) / speed * RATE))
        points += [*np.linspace(points[-1], corner, count + 1)[1:], *[corner] * round(rest * RATE)]
    return np.array(points, float)


def gone(points):
    return distance_along(np.diff(points, axis=0))[-1]


def jitter(points, metres=0.004):
    return points + np.random.default_rng(1).normal(0, metres, points.shape)


@pytest.mark.parametrize(
    ("corners", "metres"),
    [
        ([(0, 0), (3, 4)], 5),
        ([(0, 0), (2, 0), (2, 2), (0, 2), (0, 0)], 8),
        ([(0, 0), (1.1, 0)] * 10, 20.9),
        ([(0, 0), (0.6, 0)] * 10, 11.4),
    ],
)
def test_corners_and_turns_about_are_not_cut(corners, metres):
    assert gone(walk(*corners)) == pytest.approx(metres, rel=0.005)
    assert gone(jitter(walk(*corners))) == pytest.approx(metres, rel=0.025)


def test_a_curve_is_followed():
    angles = np.linspace(0, 6 * np.pi, 400)
    assert gone(np.stack([np.cos(angles), np.sin(angles)], 1)) == pytest.approx(6 * np.pi, rel=0.01)


def test_the_sway_of_a_gait_adds_little():
    ahead = np.arange(0, 20.01, 1.3 / RATE)
    points = np.stack([ahead, 0.03 * np.sin(2 * np.pi * ahead / 1.4)], 1)
    assert gone(jitter(points)) == pytest.approx(20, rel=0.01)


def test_an_hour_of_standing_swaying_and_looking_about_is_no_distance():
    seconds = np.arange(3600 * RATE) / RATE
    yaw = 1.3 * np.sin(seconds * 0.7)
    eyes = 0.09 * np.stack([np.sin(yaw), np.cos(yaw)], 1)
    points = jitter(eyes + 0.025 * np.stack([np.sin(seconds * 1.9), np.cos(seconds * 1.3)], 1))
    points[5000::5000] += 0.4  # single bad samples
    assert np.hypot(*np.diff(points, axis=0).T).sum() > 500
    assert gone(points) == 0


def test_the_distance_is_gained_while_walking_and_not_while_resting():
    until = distance_along(np.diff(walk((0, 0), (2.1, 0), (2.1, 3), rest=10), axis=0))
    assert until[[RATE, 3 * RATE, 12 * RATE, -1]] == pytest.approx([1, 2.1, 2.1, 5.1], abs=0.01)


@given(st.lists(st.tuples(st.floats(-1, 1), st.floats(-1, 1)), max_size=60))
def test_it_never_falls_and_never_passes_the_sum_of_the_steps(steps):
    steps = np.array(steps).reshape(-1, 2)
    until = distance_along(steps)
    assert len(until) == len(steps) + 1 and (np.diff(until) >= -1e-9).all()
    assert until[-1] <= abs(steps).sum() + 1e-9


def test_a_teleport_is_told_from_a_fast_flight_and_from_a_slow_frame():
    lengths = np.array([0, 2, 0, 0, 1, 1, 1, 0, 0.15, 1.5, 0.15, 0.15, 6, 0.15])
    seconds = np.where(np.arange(14) == 9, 0.5, 0.05)
    assert np.flatnonzero(teleports(np.stack([lengths, 0 * lengths], 1), seconds)).tolist() == [1, 12]


def test_a_simplified_line_keeps_its_corners_and_its_turns_about():
    corners = [(0, 0), (5, 0), (2, 0), (2, 3)]
    assert simplified(walk(*corners), 0.01).tolist() == [list(each) for each in corners]


@given(st.lists(st.booleans(), min_size=36, max_size=36))
def test_loops_enclose_exactly_what_is_set(cells):
    mask = np.array(cells).reshape(6, 6)
    areas = [(x[:-1] * y[1:] - x[1:] * y[:-1]).sum() / 2 for x, y in (loop.T for loop in loops_around(mask))]
    assert sum(areas) == mask.sum()
