import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from cyclorama_core.bodies import skeleton as s
from cyclorama_core.bodies.figure import bend, find_build, height_of, new_figure, settle, turn
from cyclorama_core.bodies.retarget.alignment import REQUIRED, align
from cyclorama_core.bodies.retarget.retargeting import ball_of, heel_of, retarget
from cyclorama_core.pose.algebra import from_turn
from cyclorama_proto.errors import Refusal
from tests.support.captures import clip, planted, readings_of, slide, soles, standing

ALL, FEWEST = np.ones(s.COUNT, bool), np.isin(np.arange(s.COUNT), REQUIRED)
REST = slice(s.REST, s.POSED)


def built(legs=1.0, feet=1.0, like=None):
    find_build(new_figure() if like is None else like, build := np.empty(len(s.MEASURES)))
    build[:4] *= feet, feet, legs, legs
    return new_figure(build)


def whole(figure):
    figure[:, s.POSED] = 1
    return figure


def retargeted(figures, target, pin_hands=False):
    return np.array([retarget(figure, target, pin_hands) or target.copy() for figure in figures])


def degrees_off(figure, readings, corrections, rows):
    found = Rotation.from_quat(readings[rows, 3:7]) * Rotation.from_quat(corrections[rows])
    return np.degrees((found * Rotation.from_quat(figure[rows, 3:7]).inv()).magnitude()).max()


@settings(max_examples=25, derandomize=True, deadline=None)
@given(
    st.floats(0, 1.55), st.floats(-3, 3), st.integers(0, 99), st.sampled_from([0.01, 1, 100]), st.booleans()
)
def test_the_t_pose_is_found_in_any_rest_pose_with_any_axes_and_units(arms, heading, seed, unit, is_bare):
    figure, known = standing(whole(built(0.7, 1.3)), arms, heading), FEWEST if is_bare else ALL
    readings = readings_of(figure, Rotation.random(s.COUNT, random_state=seed))
    readings[:, :3] *= unit
    corrections, found = align(readings[:, :7], known)
    assert degrees_off(figure, readings, corrections, known) < 1
    assert found[known, REST] / unit == pytest.approx(figure[known, REST], abs=0.003)
    assert (found[:, s.POSED] == known).all()


def test_missing_joints_are_filled_in():
    figure = new_figure(0.75)
    found = align(figure[:, :7], FEWEST)[1]
    assert found[:, REST] == pytest.approx(figure[:, REST], abs=0.002)
    assert height_of(found) == pytest.approx(0.75 * s.HEIGHT, abs=0.01)
    assert height_of(align(figure[:, :7], FEWEST, top=1.6)[1]) == pytest.approx(1.6)


def test_splayed_legs_a_twisted_bent_arm_and_an_upturned_palm_are_straightened():
    figure = whole(standing(whole(new_figure()), arms=0))
    for rows, turns in [
        (range(s.UPPER_LEG, s.TOES + 1), [(0, 0, -0.35)]),
        (range(s.UPPER_LEG + s.RIGHT, s.TOES + 1 + s.RIGHT), [(0, 0, 0.35)]),
        (range(s.UPPER_ARM, s.THUMB + s.FINGER_ROWS), [(0.6, 0, 0.5), (0, -0.8, 0)]),
        (range(s.UPPER_ARM + s.RIGHT, s.COUNT), [(0, 0, 0), (0, 0.6, 0)]),
    ]:
        for joint, angles in zip(rows, turns + [(0, 0, 0)] * len(rows), strict=False):
            bend(figure, joint, from_turn(angles))
    palm = Rotation.from_quat(figure[s.LOWER_ARM + s.RIGHT, 3:7]) * Rotation.from_rotvec((1.2, 0, 0))
    figure[s.LOWER_ARM + s.RIGHT :, 3:7] = palm.as_quat()
    figure[s.HIPS, :3] = 0
    settle(figure)
    corrections, found = align(figure[:, :7], ALL)
    assert degrees_off(figure, figure, corrections, ALL) < 1.5
    assert found[:, REST] == pytest.approx(figure[:, REST], abs=0.005)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda places: places[:, [0, 2, 1]], "not upright"),
        (lambda places: places * 0, "not upright"),
        (lambda places: places * (1, 1, -1), "mirrored"),
        (lambda places: places * np.nan, "not a number"),
        (
            lambda places: np.where(np.arange(s.COUNT)[:, None] == s.HAND, places[s.LOWER_ARM], places),
            "one place",
        ),
    ],
)
def test_what_is_no_rest_pose_is_refused(change, message):
    poses = new_figure()[:, :7]
    poses[:, :3] = change(poses[:, :3])
    with pytest.raises(Refusal, match=message):
        align(poses, ALL)


@pytest.mark.parametrize("name", ["cmu_02_01_walk", "cmu_05_20_dance", "pymo_walk_figure8"])
@pytest.mark.parametrize(("legs", "feet"), [(0.65, 1.4), (1.3, 0.8)])
def test_other_legs_add_no_slide_and_keep_to_the_floor(shared_data, name, legs, feet):
    truth = clip(shared_data, name)
    figures, contacts = retargeted(truth, built(legs, feet, truth[0])), planted(truth)
    assert contacts.sum() > 100
    assert slide(figures, contacts) < slide(truth, contacts) + 0.01
    assert abs(soles(figures) - soles(truth))[1:, :, 1][contacts].mean() < 0.002
    assert (figures[..., s.POSED] == truth[..., s.POSED]).all()


def test_a_figure_of_the_same_build_is_posed_the_same(shared_data):
    source = retargeted(clip(shared_data, "cmu_05_20_dance")[::10], new_figure())
    assert retargeted(source, new_figure(), True)[..., :3] == pytest.approx(source[..., :3], abs=1e-4)


@pytest.mark.parametrize(("end", "pitches"), [(heel_of, [0.01, 0.2, 0.5]), (ball_of, [-0.25, -0.6, -1.0])])
def test_a_larger_foot_rolls_over_its_own_heel_and_ball(end, pitches):
    source, target, gaps = new_figure(), built(0.8, 1.6), []
    for pitch in pitches:
        turn(source, s.FOOT, from_turn((pitch, 0.0, 0.0)))
        settle(source)
        retarget(source, target, False)
        gaps.append(np.subtract(end(target, s.FOOT), end(source, s.FOOT)))
    assert np.ptp(gaps, axis=0).max() < 0.001 and abs(gaps[0][1]) < 0.001


@pytest.mark.parametrize("legs", [0.6, 1.4])
def test_knees_do_not_pop_as_straight_legs_part(legs):
    source, target, knees = new_figure(), built(legs), []
    for angle in np.linspace(-0.4, 0.4, 401):
        for side, swing in ((0, angle), (s.RIGHT, -0.7 * angle)):
            turn(source, s.UPPER_LEG + side, from_turn((swing, 0.0, 0.0)))
            turn(source, s.FOOT + side, (0.0, 0.0, 0.0, 1.0))
        settle(source)
        source[:, 1] -= source[s.FOOT + s.RIGHT, 1] - s.ANKLE_HEIGHT
        retarget(source, target, False)
        knees.append(target[[s.LOWER_LEG, s.LOWER_LEG + s.RIGHT], :3])
    assert abs(np.diff(knees, axis=0)).max() < 0.004


def test_pinned_hands_go_to_the_sources_or_as_near_as_they_reach():
    source, target, tiny = standing(whole(new_figure())), new_figure(1.05), new_figure(0.3)
    bend(source, s.LOWER_ARM, from_turn((0.0, -1.5, 0.0)))
    settle(source)
    retarget(source, target, True)
    retarget(source, tiny, True)
    assert target[s.HAND, :3] == pytest.approx(source[s.HAND, :3], abs=1e-6)
    arm = tiny[s.UPPER_ARM, s.REST] - tiny[s.HAND, s.REST]
    assert np.linalg.norm(tiny[s.HAND, :3] - tiny[s.UPPER_ARM, :3]) == pytest.approx(arm, rel=0.01)
