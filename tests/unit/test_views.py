from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cyclorama_proto.edits import Put, Update
from cyclorama_proto.values import from_angles
from tests.support.geometry import pixel_of
from tests.support.pipeline import Offline
from tests.support.sites import CAVE, cave
from tests.support.tracker import about, matrix_of

inside = st.tuples(st.floats(-1.3, 1.3), st.floats(0.2, 2.5), st.floats(-1.3, 1.3))
rotations = st.builds(from_angles, *[st.floats(-180, 180)] * 3)


def shown_at(lab, screen, eye, point):
    clip = lab.pipeline.viewer.views[screen, eye, :16].reshape(4, 4).T @ [*point, 1]
    assert clip[3] > 0 and abs(clip[2]) < clip[3]
    return np.array([1 + clip[0] / clip[3], 1 - clip[1] / clip[3]]) * 500


def beyond(corners):
    lower_left, lower_right, upper_left = np.array(corners)
    across, up = lower_right - lower_left, upper_left - lower_left
    return lower_left + 0.3 * across + 0.6 * up - 0.2 * np.cross(across, up)


@cache
def five_screens():
    return Offline(cave(1, CAVE, main=""))


@settings(max_examples=50)
@given(inside, rotations, inside, rotations)
def test_each_screen_is_a_window_for_each_eye(head, look, room, turn):
    lab = five_screens()
    lab.edit(Update("main.head", {"position": head, "rotation": look}))
    lab.edit(Update("main.room", {"position": room, "rotation": turn}))
    lab.frame()
    for screen, corners in enumerate(CAVE.values()):
        for side in (0, 1):
            eye = head + matrix_of(look)[:, 0] * 0.032 * (2 * side - 1)
            expected = pixel_of(beyond(corners), eye, corners, (1000, 1000))
            in_world = matrix_of(turn) @ beyond(corners) + room
            assert shown_at(lab, screen, side, in_world) == pytest.approx(expected, abs=0.01)


def test_in_a_room_at_ten_times_the_scale_the_world_seems_a_tenth():
    lab = Offline(cave(1, main=""))
    lab.edit(Update("main.room", {"scale": 10}))
    lab.frame()
    expected = pixel_of((1, 2, -3), np.array([0.032, 1.6, 0]), CAVE["front"], (1000, 1000))
    assert shown_at(lab, 0, 1, (10, 20, -30)) == pytest.approx(expected, abs=0.01)


def test_an_eye_in_or_behind_the_screen_gives_finite_numbers():
    lab = Offline(cave(1, main=""))
    for z in (-1.5, -2.0):
        lab.edit(Update("main.head", {"position": (0, 1, z)}))
        lab.frame()
        assert np.isfinite(lab.pipeline.viewer.views).all()


def test_the_viewpoint_can_be_the_hand():
    lab = Offline(cave(1, main="eye_separation = 0"))
    lab.edit(Update("main.wand", {"position": (1, 1, 0)}), Update("main.room", {"viewpoint": "main.wand"}))
    lab.frame()
    expected = pixel_of((0, 1, -5), np.array([1, 1, 0]), CAVE["front"], (1000, 1000))
    assert shown_at(lab, 0, 0, (0, 1, -5)) == pytest.approx(expected, abs=0.01)


def test_the_screens_go_with_a_viewpoint_outside_the_room():
    lab = Offline(cave(1, main="eye_separation = 0"))
    lab.edit(Put("drone", {"position": (50, 9, 0), "rotation": {"yaw": 90}}))
    lab.edit(Update("main.room", {"viewpoint": "drone"}))
    lab.frame()
    assert lab.pipeline.viewer.views[0, 0, 16:19] == pytest.approx((50, 9, 0))
    assert shown_at(lab, 0, 0, (40, 9, 0)) == pytest.approx((500, 1000 * 1.4 / 3), abs=0.01)


def test_a_screen_on_the_head_turns_with_it():
    lab = Offline(cave(1, main="eye_separation = 0", front='mounted_on = "head"'))
    lab.edit(Update("main.head", {"position": (0, 1, 0), "rotation": {"yaw": 70}}))
    lab.frame()
    assert shown_at(lab, 0, 0, about("y", 70) @ (0, 3, -3) + (0, 1, 0)) == pytest.approx((500, 500), abs=0.01)


def test_screens_can_have_different_viewers():
    lab = Offline(cave(1, ("front", "left"), left='viewer = "guest"', main="[participants.guest]"))
    lab.edit(Update("guest.head", {"position": (1, 1, 1)}))
    lab.frame()
    assert lab.pipeline.viewer.views[:, :, 16:19].mean(axis=1) == pytest.approx(
        np.array([(0, 1.6, 0), (1, 1, 1)])
    )
