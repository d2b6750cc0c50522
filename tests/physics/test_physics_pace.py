import numpy as np
import pytest

from cyclorama_physics.pace import Pace


@pytest.mark.parametrize(("frame_rate", "steps"), [(60, 1), (59.94, 1), (90, 1), (120, 1), (30, 2), (24, 3)])
def test_jitter_never_costs_a_frame_its_steps(frame_rate, steps):
    pace, jitter = Pace(frame_rate), np.random.default_rng(0).uniform(-0.002, 0.002, 1000)
    assert {pace.steps_to(frame / frame_rate + late) for frame, late in enumerate(jitter)} == {steps}


@pytest.mark.parametrize(("frame_rate", "really"), [(60, 11), (60, 47), (60, 63), (240, 240), (60, 600)])
def test_steps_keep_up_with_world_time_whatever_the_frames_do(frame_rate, really):
    pace = Pace(frame_rate)
    taken = sum(pace.steps_to(frame / really) for frame in range(10 * really + 1))
    assert taken * pace.step_s == pytest.approx(10, abs=3 * pace.step_s)


def test_a_pause_takes_no_steps_and_a_leap_is_not_made_up():
    pace = Pace(60)
    assert [pace.steps_to(seconds) for seconds in (5, 5, 5, 100, 2)] == [1, 0, 0, 1, 1]
