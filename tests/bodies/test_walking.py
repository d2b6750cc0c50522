"""The walking motor, through its processor."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cyclorama_core.bodies import skeleton as s
from cyclorama_core.bodies.figure import angles_of, find_build, height_of, new_figure, own_rotation
from cyclorama_core.bodies.walking.state import about_x, about_y, yaw_of
from cyclorama_core.bodies.walking.trunk import eyes_of
from cyclorama_core.clock import NS
from cyclorama_core.dataflow.processor import Tick
from cyclorama_core.pose.algebra import carry, from_turn, length, rotate, subtract
from cyclorama_participant.processors.walking import Walk
from cyclorama_proto.bodies import Measures
from cyclorama_proto.errors import Refusal
from cyclorama_proto.sensors import SCALE, TIMESTAMP, TRACKED, blank_readings

FEET, TOES = [s.FOOT, s.FOOT + s.RIGHT], [s.TOES, s.TOES + s.RIGHT]
STANDARD = Measures(height=s.HEIGHT)


def pose(x=0.0, y=0.0, z=0.0, rotation=(0, 0, 0, 1), scale=1.0, tracked=True):
    reading = blank_readings(1)[0]
    reading[:7], reading[SCALE], reading[TRACKED], reading[TIMESTAMP] = (
        (x, y, z, *rotation),
        scale,
        tracked,
        1,
    )
    return reading


def play(script, seconds, rate=60, measures=STANDARD):
    """The figures, and where their joints are on the ground. The script gives the inputs at a time."""
    walk, figures, on_ground = Walk(Walk.Options(measures=measures)), [], []
    for frame in range(round(seconds * rate) + 1):
        inputs = {"place": pose()} | script(frame / rate)
        figures.append(walk.evaluate(Tick(0, NS + frame * NS // rate), **inputs).copy())
        on_ground.append(np.transpose(carry(tuple(inputs["place"][:8]), figures[-1][:, :3].T)))
    return np.array(figures), np.array(on_ground)


def going(x=0.0, z=0.0, y=0.0, turn=0.0, until=math.inf, scale=1.0, **others):
    def script(t):
        t = min(t, until)
        return {"place": pose(x * t, y * t, z * t, about_y(turn * t), scale)} | others

    return script


def footfalls(on_ground, toes=s.TOES):
    """The frames at which a foot comes to rest."""
    still = np.linalg.norm(np.diff(on_ground[:, toes, ::2], axis=0), axis=1) < 1e-3
    return np.flatnonzero(still[3:] & still[2:-1] & ~still[1:-2] & ~still[:-3]) + 2


def assert_within_limits(figure):
    assert np.isfinite(figure).all()
    angles = np.array([angles_of(joint, own_rotation(figure, joint)) for joint in range(1, s.COUNT)])
    assert (angles > s.LIMITS[1:, :, 0] - 1e-6).all()
    assert (angles < s.LIMITS[1:, :, 1] + 1e-6).all()


def test_an_actor_stands_on_the_origin_with_its_arms_down_and_breathes():
    figures, _ = play(going(), 4)
    assert figures[-1, s.HIPS, :3] == pytest.approx(figures[-1, s.HIPS, s.REST : s.POSED], abs=0.005)
    assert figures[:, FEET, 1] == pytest.approx(s.ANKLE_HEIGHT, abs=1e-3)
    assert np.ptp(figures[:, TOES, :3], axis=0).max() < 1e-6
    assert (figures[-1, TOES, 2] < -0.1).all()
    assert figures[-1, s.HAND, 1] < figures[-1, s.HIPS, 1]
    assert 0.001 < np.ptp(figures[:, s.UPPER_ARM, :3], axis=0).max() < 0.01


GAITS = {
    "shuffle": going(z=-0.2),
    "walk": going(z=-1.4),
    "backwards": going(z=0.8),
    "sideways": going(x=0.5),
    "turning": going(turn=1.5),
    "crouched": going(z=-0.5, crouch=0.6),
    "giant": going(z=-4.2, scale=3.0),
    "navigating": going(z=-1.2, head=pose(0.5, 1.62, 0.3)),
    "on foot": lambda t: {"head": pose(0, 1.61, -t)},
}


@pytest.mark.parametrize("gait", GAITS)
def test_a_foot_is_always_planted_and_both_take_steps(gait):
    figures, on_ground = play(GAITS[gait], 6)
    figures, on_ground = figures[60:], on_ground[60:]
    moved = np.linalg.norm(np.diff(on_ground[:, TOES, ::2], axis=0), axis=2)
    assert np.median(moved.min(axis=1)) < 1e-4
    assert moved.min(axis=1).max() < 0.004 * GAITS[gait](0).get("place", pose())[SCALE]  # rolling off a heel
    assert all(len(footfalls(on_ground, toes)) >= 3 for toes in TOES)
    assert figures[:, TOES, 1].min() > 0.015
    assert (figures[:, FEET[1], 0] - figures[:, FEET[0], 0]).min() > 0.03
    for figure in figures[::7]:
        assert_within_limits(figure)


@pytest.mark.parametrize(("speed", "height"), [(0.9, 1.75), (1.4, 1.75), (1.8, 1.75), (1.0, 1.2)])
def test_the_stride_follows_from_the_speed_and_the_leg(speed, height):
    figures, on_ground = play(going(z=-speed), 8, measures=Measures(height=height))
    leg, strides = figures[0, s.UPPER_LEG, s.REST + 1], np.diff(on_ground[footfalls(on_ground), s.TOES, 2])
    assert -np.median(strides) / leg == pytest.approx(1.346 * math.sqrt(speed / leg), rel=0.05)


def test_a_walk_rolls_from_heel_to_toe_and_the_upper_body_swings_against_the_legs():
    figures = play(going(z=-1.4), 6)[0][120:]
    pitch = np.degrees([math.asin(rotate(each[s.FOOT, 3:7], (0, 0, -1))[1]) for each in figures])
    assert 12 < pitch.max() < 30
    assert -80 < pitch.min() < -45
    ahead = figures[:, FEET[1], 2] - figures[:, FEET[0], 2]
    hips, chest = ([yaw_of(each[joint, 3:7]) for each in figures] for joint in (s.HIPS, s.UPPER_CHEST))
    assert np.corrcoef(ahead, figures[:, s.HAND, 2])[0, 1] > 0.9
    assert np.corrcoef(ahead, hips)[0, 1] < -0.9
    assert np.corrcoef(ahead, chest)[0, 1] > 0.9
    assert 0.02 < np.ptp(figures[:, s.HIPS, 1]) < 0.065
    assert 0.02 < np.ptp(figures[:, s.HIPS, 0]) < 0.06


def test_a_run_leaves_the_ground():
    figures, on_ground = play(going(z=-4), 4)
    assert 0.15 < np.mean(figures[120:, TOES, 1].min(axis=1) > 0.045) < 0.6
    assert len(footfalls(on_ground[120:])) in (3, 4)


@pytest.mark.parametrize(
    "motion", [{"z": -1.4}, {"x": 0.5}, {"turn": 2}, {"z": -4}, {"z": -1, "y": 0.4}, {"z": -30}]
)
def test_it_stops_with_its_feet_together(motion):
    figures, _ = play(going(until=2.3, **motion), 6)
    assert figures[-1, FEET, :3] == pytest.approx(figures[0, FEET, :3], abs=0.03)
    assert np.ptp(figures[-30:, TOES, :3], axis=0).max() < 1e-4


def test_planted_feet_stay_on_a_slope():
    _, on_ground = play(going(z=-1, y=0.3), 6)
    over_slope = on_ground[120:, TOES, 1] + 0.3 * on_ground[120:, TOES, 2]
    assert np.abs(over_slope.min(axis=1)).max() < 0.07


@pytest.mark.parametrize("there", [pose(5), pose(0, 3, 0.5), pose(rotation=about_y(0.8)), pose(scale=10)])
def test_a_jump_of_the_place_takes_no_step(there):
    figures, _ = play(lambda t: {"place": there if t > 0.5 else pose()}, 2)
    assert np.ptp(figures[:, FEET, :3], axis=0).max() < 1e-3


def test_legs_hang_in_flight():
    figures = play(going(z=-25), 3)[0][90:]
    assert np.ptp(figures[:, FEET, :3], axis=0).max() < 0.01
    assert (figures[-1, FEET, 1] - figures[-1, TOES, 1] > 0.1).all()


@pytest.mark.parametrize("gait", ["walk", "sideways", "turning", "on foot"])
def test_the_frame_rate_makes_little_difference(gait):
    slow, quick = (play(GAITS[gait], 4, rate)[0][:: rate // 30, :, :3] for rate in (30, 240))
    assert np.linalg.norm(slow - quick, axis=2).mean() < 0.025


def test_a_frame_can_be_evaluated_twice():
    once, twice = Walk(Walk.Options()), Walk(Walk.Options())
    for frame in range(120):
        inputs = Tick(0, frame * NS // 60), pose(z=-frame / 60), pose(y=1.6 + frame / 9000)
        twice.evaluate(*inputs)
        assert twice.evaluate(*inputs) == pytest.approx(once.evaluate(*inputs), abs=1e-9)


def test_an_actor_turns_smoothly_to_what_it_looks_at():
    target = pose(-2, 2.2, -0.3)
    figures, _ = play(lambda t: {"look_at": target if t > 0.2 else None}, 3)
    towards = subtract(target[:3], eyes_of(figures[-1]))
    assert rotate(figures[-1, s.EYE, 3:7], (0, 0, -length(towards))) == pytest.approx(towards, abs=0.03)
    head = [yaw_of(each[s.HEAD, 3:7]) for each in figures]
    assert 0.2 < yaw_of(figures[-1, s.UPPER_CHEST, 3:7]) < head[-1]
    assert np.abs(np.diff(head)).max() < 0.08


def test_a_level_head_that_sinks_crouches_and_one_that_looks_down_bows():
    crouched, bowed = (
        play(
            lambda t, pitch=pitch: {"head": pose(0, 1.645 - 0.4 * min(t, 1), 0, about_x(pitch * min(t, 1)))},
            3,
        )[0][-1]
        for pitch in (0.0, -1.3)
    )
    assert bowed[s.HIPS, 1] > crouched[s.HIPS, 1] + 0.2
    assert bowed[s.HIPS, 2] > crouched[s.HIPS, 2] + 0.1


@pytest.mark.parametrize("lowest", [1.0, 0.75, 0.5])
def test_the_body_stays_above_the_floor_under_a_low_head(lowest):
    figures, _ = play(lambda t: {"head": pose(y=max(lowest, 1.645 - 0.5 * t), rotation=about_x(-0.3))}, 4)
    assert figures[:, :, 1].min() > -0.04


def test_the_body_lags_behind_the_head_and_stays_for_a_glance():
    glance, turn = (
        play(lambda t, yaw=yaw: {"head": pose(y=1.64, rotation=about_y(yaw * min(1, 3 * t)))}, 3)[0]
        for yaw in (0.35, 2.5)
    )
    assert np.ptp(glance[:60, TOES, :3], axis=0).max() < 0.005
    assert yaw_of(turn[20, s.HIPS, 3:7]) < 2.0 < yaw_of(turn[-1, s.HIPS, 3:7])


def test_the_hands_and_the_way_tell_where_the_hips_face():
    aside = about_y(0.9)
    hands = {"left_hand": pose(-0.5, 1.1, 0), "right_hand": pose(0.5, 1.1, 0)}
    by_hands, _ = play(going(head=pose(y=1.64, rotation=aside), **hands), 2)
    by_way, _ = play(lambda t: {"head": pose(0, 1.62, -1.3 * t, aside)}, 2)
    assert abs(yaw_of(by_hands[-1, s.HIPS, 3:7])) < 0.45
    assert abs(yaw_of(by_way[-1, s.HIPS, 3:7])) < 0.3


@pytest.mark.parametrize("delay", [0.0, 0.3, 0.6, 0.9])
def test_the_steps_fall_in_with_the_arms(delay):
    def script(t):
        z, swing = -1.2 * t, 0.2 * math.sin(math.tau * (t - delay) / 1.05)
        hands = {"left_hand": pose(-0.25, 0.85, z + swing), "right_hand": pose(0.25, 0.85, z - swing)}
        return {"head": pose(0, 1.61, z)} | hands

    figures, _ = play(script, 6)
    swing = np.sin(math.tau * (np.arange(120, len(figures)) / 60 - delay) / 1.05)
    assert np.corrcoef(swing, figures[120:, FEET[1], 2] - figures[120:, FEET[0], 2])[0, 1] > 0.85


@pytest.mark.parametrize("side", [-1, 1])
def test_one_who_is_first_seen_walking_is_in_mid_stride(side):
    def script(t):
        z, swing = -1.3 * t, 0.2 * side * math.cos(math.tau * t / 1.05)
        hands = {"left_hand": pose(-0.25, 0.85, z + swing), "right_hand": pose(0.25, 0.85, z - swing)}
        return {"head": pose(0, 1.61, z)} | hands

    figure = play(script, 0.1)[0][-1]
    assert side * (figure[FEET[1], 2] - figure[FEET[0], 2]) > 0.3


def test_a_person_leans_into_a_bend():
    def script(t):
        return {"head": pose(2 * math.cos(t), 1.6, -2 * math.sin(t), about_y(t))}

    figures, _ = play(script, 5)
    assert np.linalg.norm(figures[120:, s.HIPS, :3:2], axis=1).mean() > 2.025


def test_a_bouncing_head_runs_at_the_speed_of_a_brisk_walk():
    level, bouncing = (
        play(lambda t, rise=rise: {"head": pose(0, 1.6 + rise * math.sin(17 * t), -2.0 * t)}, 4)[0][120:]
        for rise in (0.0, 0.05)
    )
    assert bouncing[:, FEET, 1].max() > level[:, FEET, 1].max() + 0.02


def test_a_lost_head_holds():
    figures, _ = play(lambda t: {"head": pose(1, 1.6, 2) if t < 1 else pose(tracked=False)}, 2)
    assert eyes_of(figures[-1]) == pytest.approx((1, 1.6, 2))


def test_the_height_is_learnt_smoothly_and_not_from_a_jump_or_a_crouch():
    def script(t):
        jump = max(0.0, 0.35 - 4.9 * (t - 8) ** 2)
        return {"head": pose(y=1.3 if t < 2 or t > 9 else 1.55 + jump)}

    figures, _ = play(script, 12, measures=None)
    eyes = figures[:, s.EYE, s.REST + 1]
    assert eyes[[0, 7 * 60, -1]] == pytest.approx([1.3, 1.55, 1.55], abs=0.003)
    assert np.abs(np.diff(eyes)).max() < 0.008
    assert figures[8 * 60, TOES, 1].min() > 0.2


def test_its_build_is_one_that_travels_unchanged():
    figure = play(going(), 0, measures=Measures(height=1.6, lengths={"forearm": 0.3}))[0][0]
    find_build(figure, build := np.zeros(len(s.MEASURES)))
    assert new_figure(build)[:, s.REST : s.POSED] == pytest.approx(figure[:, s.REST : s.POSED])
    assert height_of(figure) == pytest.approx(1.6, abs=0.005)
    assert abs(figure[s.HAND, s.REST] - figure[s.LOWER_ARM, s.REST]) == pytest.approx(0.3, abs=0.002)


def test_measuring_takes_the_span_only_from_arms_that_are_out():
    measure, head = Walk(Walk.Options()).measure, pose(y=s.EYE_HEIGHT)
    assert measure(pose(), head, pose(-0.25, 0.8), pose(0.25, 0.8), None, None) == STANDARD
    long_armed = measure(pose(), head, pose(-0.885, 1.42), pose(0.885, 1.42), None, None)
    assert long_armed.lengths["upper_arm"] == pytest.approx(0.29 * 1.1, abs=0.002)


@pytest.mark.parametrize(
    ("head", "why"),
    [
        (None, "no head sensor"),
        (pose(y=1.6, tracked=False), "not tracked"),
        (pose(y=0.3), "0.30 m above the floor"),
        (pose(y=1.6, rotation=about_x(-0.8)), "look straight ahead"),
    ],
)
def test_measuring_says_what_is_wrong(head, why):
    with pytest.raises(Refusal, match=why):
        Walk(Walk.Options()).measure(pose(), head, None, None, None, None)


_near = st.floats(-3, 3)
_poses = st.builds(pose, _near, _near, _near, st.tuples(_near, _near, _near).map(from_turn))
_broken = st.builds(pose, st.floats(), st.floats(), _near, st.tuples(*[st.floats()] * 4), st.floats())
_any = _poses | _broken
_frames = st.tuples(st.floats(-0.05, 0.4), _any, _poses | st.none(), _any, _any, _any, st.floats())


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.lists(_frames, min_size=2, max_size=8))
def test_whatever_comes_in_the_joints_keep_their_limits_and_the_eyes_their_pose(frames):
    walk, now = Walk(Walk.Options()), NS
    for wait, place, head, *others in frames:
        for _ in range(3):
            now += round(wait * NS)
            figure = walk.evaluate(Tick(now, now), place, head, *others)
        assert_within_limits(figure)
        if head is not None:
            assert eyes_of(figure) == pytest.approx(head[:3], abs=1e-9)
            assert abs(figure[s.HEAD, 3:7] @ head[3:7]) == pytest.approx(1)
