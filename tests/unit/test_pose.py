import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cyclorama_core.pose import algebra
from cyclorama_proto.values import IDENTITY, from_angles, to_rotation
from tests.support.tracker import about, matrix_of

angles = st.floats(-360, 360)
rotations = st.builds(from_angles, angles, angles, angles)
points = st.tuples(*[st.floats(-100, 100)] * 3)
poses = st.builds(lambda position, rotation: position + rotation, points, rotations)


@given(angles, angles, angles)
def test_angles_are_yaw_then_pitch_then_roll(yaw, pitch, roll):
    expected = about("y", yaw) @ about("x", pitch) @ about("z", roll)
    assert matrix_of(from_angles(yaw, pitch, roll)) == pytest.approx(expected, abs=1e-9)


def test_yaw_turns_left():
    assert algebra.rotate(to_rotation({"yaw": 90}), (0, 0, -1)) == pytest.approx((-1, 0, 0))


@given(poses, poses, points)
def test_composing_agrees_with_matrices(parent, child, point):
    inner = matrix_of(child[3:]) @ point + child[:3]
    expected = matrix_of(parent[3:]) @ inner + parent[:3]
    assert algebra.apply(algebra.compose(parent, child), point) == pytest.approx(expected, abs=1e-9)


@given(poses)
def test_a_pose_and_its_inverse_cancel(pose):
    assert algebra.compose(pose, algebra.invert(pose)) == pytest.approx(IDENTITY, abs=1e-9)


@given(rotations)
def test_matrices_and_turns_convert_back(rotation):
    matrix = matrix_of(rotation)
    assert matrix_of(algebra.from_axes(*map(tuple, matrix.T))) == pytest.approx(matrix, abs=1e-9)
    assert matrix_of(algebra.from_turn(algebra.to_turn(rotation))) == pytest.approx(matrix, abs=1e-9)


def test_blending_turns_the_short_way():
    start, end = (0, 0, 0, *from_angles(10)), (2, 0, 0, *-np.array(from_angles(30)))
    assert algebra.blend(start, end, 0.5) == pytest.approx((1, 0, 0, *from_angles(20)))
