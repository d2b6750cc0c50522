import math

import numpy as np
import pytest

from cyclorama_core.bodies import skeleton as s
from cyclorama_core.bodies.figure import angles_of, bend, from_angles, new_figure, own_rotation, settle
from cyclorama_core.dataflow.processor import Tick
from cyclorama_participant.processors.gesturing import Emotion, Grasp
from cyclorama_proto.sensors import AXES, AXIS_COUNT, HEARD, blank_readings

FRAME = 10_000_000
HAND, THUMB = s.HAND + s.RIGHT, s.THUMB + s.RIGHT
EMOTIONS = ["attentive", "tired", "surprised"]
FEET = [s.FOOT, s.TOES, s.FOOT + s.RIGHT, s.TOES + s.RIGHT]


def standing(knees=0.3):
    figure = new_figure()
    for side, outward in ((0, -1), (s.RIGHT, 1)):
        angles = {
            s.UPPER_ARM: (0, 0, -1.4 * outward),
            s.UPPER_LEG: (knees / 2, 0, 0),
            s.LOWER_LEG: (-knees, 0, 0),
        }
        for joint, each in angles.items():
            bend(figure, joint + side, from_angles(joint, each))
    settle(figure)
    return figure


def played(motor, body, inputs):
    return np.array([motor.evaluate(Tick(0, FRAME * i), body, *each).copy() for i, each in enumerate(inputs)])


def grasped(right):
    return Grasp(None).evaluate(Tick(), new_figure(), None, right)


def curls(figure):
    return [-angles_of(row, own_rotation(figure, row))[2] for row in range(THUMB + 4, s.COUNT, 3)]


def assert_possible(figure):
    whole = figure.copy()
    settle(whole)
    assert whole == pytest.approx(figure, abs=1e-6)
    for joint in range(1, s.COUNT):
        angles = np.array(angles_of(joint, own_rotation(figure, joint)))
        assert angles == pytest.approx(angles.clip(*s.LIMITS[joint].T), abs=1e-6)


def test_a_hand_closes_steadily_to_a_fist_with_the_thumb_across_it():
    figures = [grasped(grip) for grip in np.linspace(0, 1, 11)]
    assert (np.diff([curls(figure) for figure in figures], axis=0) > 0).all()
    for figure in figures:
        assert_possible(figure)
    thumb, index = figures[-1][THUMB + 2, :3], figures[-1][THUMB + 5, :3]
    assert 0.01 < np.linalg.norm(thumb - index) < 0.03 and thumb[1] < index[1]
    assert (figures[-1][:THUMB] == new_figure()[:THUMB]).all()  # the other hand is not connected


def test_the_hands_mirror_each_other():
    figure = Grasp(None).evaluate(Tick(), new_figure(), 0.7, 0.7)
    assert figure[s.THUMB : s.EYE + s.RIGHT, :3] * (-1, 1, 1) == pytest.approx(figure[THUMB:, :3])


def test_a_button_closes_it_smoothly():
    figures = played(Grasp(None), new_figure(), [(None, False)] + [(None, True)] * 80)
    assert np.diff([curls(figure)[0] for figure in figures]).max() < 0.2
    assert figures[-1] == pytest.approx(grasped(1))


def test_a_glove_bends_each_finger_until_it_falls_silent():
    glove = blank_readings(1)[0]
    glove[AXES : AXES + 5], glove[AXIS_COUNT], glove[HEARD] = (1, 0, 1, 1, 0), 7, 1
    figures = played(Grasp(None), new_figure(), [(None, glove)] * 150)
    assert np.degrees(curls(figures[0])) == pytest.approx([6, 102, 102, 6])
    assert figures[-1] == pytest.approx(grasped(math.nan))


def test_each_hand_takes_its_own_kind_of_source():
    ports = Grasp.inputs_for(None, {"body": "body", "left": "pose", "right": "text"})
    assert [port.kind for port in ports.values()] == ["body", "pose", "number"]


@pytest.mark.parametrize(("given", "meant"), [(-3, 0), (math.inf, 1)])
def test_a_grip_beyond_its_range_is_clipped(given, meant):
    assert (grasped(given) == grasped(meant)).all()


def felt(emotion, body, **settings):
    return played(Emotion(Emotion.Options(**settings)), body, [(emotion,)] * 300)[-1]


def test_the_postures_are_what_they_are_called():
    body = standing()
    attentive, tired, surprised = (felt(emotion, body) - body for emotion in EMOTIONS)
    assert attentive[s.HEAD, 2] < -0.05 and abs(attentive[s.EYE, 1]) < 0.03
    assert tired[s.EYE, 1] < -0.08 and tired[s.UPPER_ARM, 1] < -0.03
    assert surprised[s.HEAD, 2] > 0.05 and surprised[HAND, 1] > 0.3
    assert angles_of(s.JAW, own_rotation(body + surprised, s.JAW))[0] < -0.3


@pytest.mark.parametrize("keep_head", [False, True])
@pytest.mark.parametrize("knees", [0, 0.1, 1])
def test_emotions_ease_into_each_other_over_feet_that_stay(keep_head, knees):
    body, names = standing(knees), np.repeat([*EMOTIONS, "neutral"], [80, 80, 80, 300])
    figures = played(Emotion(Emotion.Options(keep_head=keep_head)), body, [(str(name),) for name in names])
    still = FEET + [s.EYE, s.EYE + s.RIGHT] * keep_head
    assert np.abs(figures[:, still, :7] - body[still, :7]).max() < 1e-4
    assert 0.001 < np.linalg.norm(np.diff(figures[:, :, :3], axis=0), axis=2).max() < 0.07
    assert (
        figures[0] == pytest.approx(body) and (figures[-1] == body).all() and (body == standing(knees)).all()
    )
    for figure in figures[::40]:
        assert_possible(figure)


def test_a_second_evaluation_of_a_frame_changes_nothing():
    motor, body = Emotion(Emotion.Options()), standing()
    last = played(motor, body, [("surprised",)] * 5)[-1]
    assert motor.evaluate(Tick(0, 4 * FRAME), body, "surprised") == pytest.approx(last)


def test_an_unknown_emotion_is_named_and_counts_as_neutral():
    motor, body = Emotion(Emotion.Options()), standing()
    assert (played(motor, body, [("tierd",)] * 5) == body).all()
    assert "'tierd'" in motor.fault and "tired" in motor.fault
    motor.evaluate(Tick(), body, "Tired")
    assert motor.fault is None
