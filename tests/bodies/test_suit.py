import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cyclorama_core.bodies import skeleton as s
from cyclorama_core.bodies.figure import angles_of, height_of, new_figure, own_rotation
from cyclorama_participant.processors.capturing import Suit
from cyclorama_proto.errors import Refusal
from cyclorama_proto.sensors import TIMESTAMP, TRACKED
from cyclorama_proto.skeleton import JOINT_ROWS
from tests.support.captures import (
    RATE,
    clip,
    errors,
    layout,
    planted,
    play,
    readings_of,
    slide,
    standing,
    straps,
)

TEN = layout("lower_arm", "hand", "lower_leg", "foot")
LAYOUTS = [
    (TEN, 0.06),
    (layout("chest", "upper_arm", "hand", "upper_leg", "foot"), 0.06),
    (layout("upper_arm", "lower_arm", "upper_leg", "lower_leg"), 0.07),
    (layout("chest", "hand", "foot"), 0.06),
    (layout("upper_arm", "upper_leg"), 0.11),
    (layout(), 0.22),
]


class Strapped:
    def __init__(self, figure, joints, seed=0):
        self.joints, self._straps = joints, straps(figure, seed)

    def suit(self, measures=None):
        suit = Suit(Suit.settings_type.model_validate({"measures": measures}))
        ports = Suit.inputs_for(suit.settings, dict.fromkeys(self.joints, "pose"))
        suit.connect({name: port.kind for name, port in ports.items()})
        return suit

    def sensors(self, figure, **noise):
        readings = readings_of(figure, *self._straps, **noise)
        readings[:, [TIMESTAMP, TRACKED]] = 1
        return readings[[JOINT_ROWS[joint] for joint in self.joints]]

    def measured(self, figure):
        return self.suit(self.suit().measure(*self.sensors(figure)).model_dump(mode="json"))


@pytest.mark.parametrize(("joints", "most"), LAYOUTS)
def test_sensors_strapped_on_at_random_give_the_body(shared_data, joints, most):
    found = []
    for seed, name in enumerate(["cmu_02_01_walk", "cmu_05_20_dance", "fair_zombie", "pymo_walk_figure8"]):
        truth = clip(shared_data, name)[: 3 * RATE]
        worn = Strapped(truth[0], joints, seed)
        suit = worn.measured(
            standing(truth[0], 1.45 * (seed % 2), 1.5 * seed * (len(joints) > 2), 0.04, seed)
        )
        found.append(errors(play(suit, map(worn.sensors, truth)), truth).mean())
    assert np.mean(found) < most


def test_it_measures_by_itself_once_the_person_stands_still(shared_data):
    truth = clip(shared_data, "pymo_walk_figure8")
    suit = (worn := Strapped(truth[0], TEN)).suit()
    play(suit, map(worn.sensors, truth[2 * RATE : 4 * RATE]))
    assert "stand upright and still" in suit.fault
    figures = play(suit, [worn.sensors(standing(truth[0], heading=-2))] * RATE, 2 * RATE)
    assert suit.fault is None and height_of(figures[-1]) == pytest.approx(height_of(truth[0]), abs=0.06)
    noise = {"noise": 0.002, "random": np.random.default_rng(0)}
    figures = play(suit, [worn.sensors(figure, **noise) for figure in truth], 3 * RATE)
    assert errors(figures, truth).mean() < 0.06 and slide(figures, planted(truth)) < 0.04


@pytest.mark.parametrize("joints", [TEN, layout("upper_arm", "hand", "upper_leg", "lower_leg")])
def test_sensors_may_sit_right_on_their_joints(joints):
    figure = standing(new_figure())
    readings = readings_of(figure)[[JOINT_ROWS[joint] for joint in joints]]
    readings[:, [TIMESTAMP, TRACKED]] = 1
    assert Strapped(figure, joints).suit().measure(*readings).height == pytest.approx(s.HEIGHT, abs=0.12)


def test_a_pose_that_will_not_do_is_refused_with_the_reason():
    figure, worn = standing(new_figure()), Strapped(new_figure(), TEN)
    sitting, stepping, hidden = (worn.sensors(figure) for _ in range(3))
    sitting[:6, 1] -= 0.45
    stepping[TEN.index("left_foot"), 1] += 0.3
    hidden[TEN.index("right_hand"), TRACKED] = 0
    raised = standing(np.hstack([figure[:, : s.POSED], np.ones((s.COUNT, 1))]), arms=-1.2)
    for sensors, reason in [
        (sitting, "head and the hips"),
        (stepping, "left_foot"),
        (hidden, "no pose comes from the sensor on right_hand"),
        (worn.sensors(raised), "left arm is neither down nor out"),
    ]:
        with pytest.raises(Refusal, match=reason):
            worn.suit().measure(*sensors)
    with pytest.raises(Refusal, match="did you mean 'left_foot'"):
        Suit.inputs_for(None, {"left_fot": "pose"})


def test_a_lost_sensor_goes_with_the_body(shared_data):
    truth = clip(shared_data, "cmu_02_01_walk")
    worn = Strapped(truth[0], TEN)
    frames = [worn.sensors(figure) for figure in truth]
    for sensors in frames[30:]:
        sensors[TEN.index("left_hand"), TRACKED] = 0
    assert errors(play(worn.measured(standing(truth[0])), frames), truth, [s.HAND]).max() < 0.15


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.sampled_from(LAYOUTS), st.integers(0, 999), st.sampled_from([0, 1, 1e4]))
def test_wild_readings_give_no_nan_and_keep_the_spine_within_its_limits(choice, seed, spread):
    figure, random = new_figure(), np.random.default_rng(seed)
    worn = Strapped(figure, choice[0])
    suit, frames = worn.measured(figure), np.array([worn.sensors(figure)] * 5)
    frames[..., :3] = random.normal(0, 1, frames[..., :3].shape) * spread
    turns = random.normal(size=frames[..., 3:7].shape)
    frames[..., 3:7] = turns / np.linalg.norm(turns, axis=2, keepdims=True)
    frames[3, 0, 0] = np.inf
    figures = play(suit, frames)
    assert np.isfinite(figures).all()
    for joint in (s.SPINE, s.UPPER_CHEST, s.NECK):
        angles = angles_of(joint, own_rotation(figures[-1], joint))
        assert angles == pytest.approx(np.clip(angles, *s.LIMITS[joint].T), abs=1e-6)
