import socket

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from cyclorama_core.bodies import skeleton as s
from cyclorama_core.bodies.figure import height_of, new_figure
from cyclorama_participant.processors.capturing import Capture
from cyclorama_proto.errors import Refusal
from cyclorama_proto.sensors import TIMESTAMP, TRACKED, blank_readings
from cyclorama_proto.skeleton import JOINTS
from tests.support.captures import (
    FEET,
    MAIN,
    RATE,
    clip,
    errors,
    planted,
    play,
    readings_of,
    slide,
    standing,
    tick_at,
)
from tests.support.devices import device, emulating
from tests.support.lab import free_port

ANY_AXES = Rotation.random(s.COUNT, random_state=1)


def capture(**settings):
    return Capture(Capture.Options.model_validate(settings))


def person(size=1.0, **pose):
    figure = new_figure(size)
    figure[:, s.POSED] = 1
    return standing(figure, **pose)


def streamed(figures, **how):
    return [(readings_of(figure, **how),) for figure in figures]


@pytest.mark.parametrize("driver", ["natnet", "vmc"])
async def test_an_emulated_performer_is_followed_from_the_first_sample(driver):
    port = 0 if driver == "natnet" else free_port(socket.SOCK_DGRAM)
    async with emulating(driver, port=port) as emulator:
        with device(driver, port=port or emulator.port) as rig:
            moment = await rig.follow(emulator, "skeleton0_right_hand")
            readings = rig.bank.readings[rig.bank.row("skeleton0_hips") :][: s.COUNT]
            figure = (processor := capture()).evaluate(tick_at(0), readings)
    truth = np.array([moment.skeleton[joint] for joint in JOINTS])
    assert processor.fault is None and errors(figure, truth).max() < 0.03


@pytest.mark.parametrize("name", ["fair_zombie", "pymo_walk_figure8"])
def test_bones_with_axes_of_their_own_wait_for_a_standing_pose(shared_data, name):
    truth, processor = clip(shared_data, name)[::3], capture()
    play(processor, streamed(truth[:60], axes=ANY_AXES))
    assert "waiting for the performer to stand" in processor.fault
    play(processor, streamed([standing(truth[0], heading=2.0)] * RATE, axes=ANY_AXES), 60)
    assert processor.fault is None
    assert errors(play(processor, streamed(truth, axes=ANY_AXES), 120), truth).mean() < 0.03


def test_measures_spare_the_standing_pose(shared_data):
    truth = clip(shared_data, "pymo_walk_figure8")[:60]
    measures = capture().measure(readings_of(standing(truth[0], arms=0), ANY_AXES))
    assert measures.height == pytest.approx(height_of(truth[0]), abs=0.05)
    figures = play(capture(measures=measures.model_dump(mode="json")), streamed(truth, axes=ANY_AXES))
    assert errors(figures, truth).mean() < 0.03
    assert not capture().measure(readings_of(person())).mounts
    with pytest.raises(Refusal, match="arms are neither down nor out; stand upright"):
        capture().measure(readings_of(person(arms=-1.2)))


@pytest.mark.parametrize("axes", [None, ANY_AXES])
def test_another_performer_is_noticed_without_standing_again(axes):
    processor = capture()
    tall = play(processor, streamed([person(1.1)] * RATE, axes=axes))
    short = play(processor, streamed([person(0.9, arms=-1, sway=0.2)] * 20, axes=axes), RATE)
    assert (height_of(tall[-1]), height_of(short[-1])) == pytest.approx((1.925, 1.575), abs=0.02)


def test_fingers_that_come_later_are_taken_up():
    processor, without = capture(), readings_of(person())
    without[s.THUMB : s.THUMB + s.FINGER_ROWS, TIMESTAMP] = 0
    assert not play(processor, [(without,)])[0, s.THUMB, s.POSED]
    assert play(processor, streamed([person()] * 20), 1)[-1, s.THUMB, s.POSED]


@pytest.mark.parametrize("lost", [[s.LOWER_ARM, s.HAND], [s.HIPS], list(range(s.COUNT))])
def test_a_gap_is_bridged_without_a_jump(shared_data, lost):
    truth = clip(shared_data, "cmu_02_01_walk")
    frames = streamed(truth)
    for (readings,) in frames[40:60]:
        readings[lost, :7], readings[lost, TRACKED] = np.nan, 0
    figures, unbroken = play(capture(), frames), play(capture(), streamed(truth))
    if len(lost) == s.COUNT:
        assert errors(figures[59], figures[39]).max() < 0.031
    else:
        assert errors(figures, unbroken).max() < 0.25
    assert np.linalg.norm(np.diff(figures[:, MAIN, :3], axis=0), axis=2).max() < 0.15
    assert errors(figures[120:], unbroken[120:]).max() < 0.005


def test_faults_say_what_is_wrong():
    handless, huge = readings_of(person()), readings_of(person())
    handless[[s.HAND, s.FOOT + s.RIGHT], TIMESTAMP] = 0
    huge[:, :3] *= 100
    for readings, rest, fault in [
        (blank_readings(s.COUNT), "auto", "not tracked"),
        (handless, "auto", "lacks left_hand, right_foot"),
        (huge, "auto", "175 m tall, so check the device's units"),
        (readings_of(person(), ANY_AXES), "unrotated", 'try rest = "standing"'),
    ]:
        assert np.isfinite((processor := capture(rest=rest)).evaluate(tick_at(0), readings)).all()
        assert fault in processor.fault


@pytest.mark.parametrize("name", ["cmu_12_01_walk", "cmu_05_20_dance"])
@pytest.mark.parametrize("legs", [1.0, 0.7, 1.25])
def test_planted_feet_stay_still_through_noise(shared_data, name, legs):
    truth = clip(shared_data, name)
    measures = {"lengths": {"thigh": 0.4 * legs, "shin": 0.42 * legs}}
    frames, contacts = streamed(truth, noise=0.002, random=np.random.default_rng(0)), planted(truth)
    held, loose = (play(capture(plant_feet=plants, measures=measures), frames) for plants in (True, False))
    assert slide(held, contacts) < 0.02 < 0.15 < slide(loose, contacts)
    assert errors(held, loose, FEET).max() < 0.035


def test_a_real_slide_is_followed_and_a_frame_may_be_repeated():
    truth, processor = np.array([person()] * RATE), capture()
    truth[:, :, 0] += np.linspace(0, 0.25, RATE)[:, None]
    figures = play(processor, frames := streamed(truth))
    assert errors(figures[5], truth[0], FEET).max() < 0.002 and errors(figures, truth, FEET).max() < 0.032
    assert play(processor, frames[-1:], RATE - 1)[0] == pytest.approx(figures[-1])
