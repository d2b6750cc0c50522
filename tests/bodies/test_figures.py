import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from cyclorama_core.bodies import figure as f
from cyclorama_core.bodies import skeleton as s
from cyclorama_core.bodies.wire import Unpacker, pack_figures
from cyclorama_core.clock import NS
from cyclorama_participant.bodies.receiver import Receiver
from cyclorama_proto import wire
from cyclorama_proto.errors import Refusal
from cyclorama_proto.motion import Postures

SLOT = np.array([7], np.uint32)
seeds = st.integers(0, 2**32 - 1)


def random_figure(seed):
    random = np.random.default_rng(seed)
    figure = f.new_figure(random.uniform(0.4, 1.7, 12))
    figure[0, :3] = random.uniform(-50, 50, 3)
    figure[:, 3:7], figure[:, s.POSED] = Rotation.random(s.COUNT, random).as_quat(), 1
    f.settle(figure)
    return figure


def degrees_between(a, b):
    return np.degrees((Rotation.from_quat(a[:, 3:7]) * Rotation.from_quat(b[:, 3:7]).inv()).magnitude())


def test_it_has_the_freedom_of_vlnets_humanoid():
    freedom = (s.LIMITS[..., 1] > s.LIMITS[..., 0]).sum(axis=1)
    hands = [freedom[side + s.THUMB :][: s.FINGER_ROWS].sum() for side in (0, s.RIGHT)]
    assert min(hands) >= 30 and freedom.sum() - sum(hands) >= 74
    assert f.height_of(f.new_figure()) == pytest.approx(1.75)


@given(seeds)
def test_a_whole_body_comes_through_in_one_small_packet(seed):
    figure = random_figure(seed)
    records = pack_figures(SLOT, figure[None])
    slots, (back,) = Unpacker()(records)
    assert len(wire.encode(Postures(2**40, 2**62, True, records))) < 300 and slots.tolist() == [7]
    assert degrees_between(figure, back).max() < 0.3
    assert back[:, s.REST : s.POSED] == pytest.approx(figure[:, s.REST : s.POSED])
    assert np.abs(back[:, :3] - figure[:, :3]).max() < 0.01


def test_fingers_that_nothing_poses_are_not_sent_and_come_out_relaxed():
    figure = f.new_figure()
    records = pack_figures(SLOT, figure[None])
    assert len(records) == 116 and Unpacker()(records)[1][0, :, :7] == pytest.approx(figure[:, :7], abs=1e-6)


@settings(max_examples=50)
@given(seeds, st.lists(st.tuples(st.integers(0, 495), st.integers(0, 255))), st.integers(0, 496))
def test_a_damaged_record_is_refused_or_finite(seed, changes, length):
    records = bytearray(pack_figures(SLOT, random_figure(seed)[None]) * 2)
    for place, byte in changes:
        records[place] = byte
    for content in (records, records[:length]):
        try:
            _, figures = Unpacker()(bytes(content))
        except Refusal:
            continue
        assert np.isfinite(figures).all() and np.linalg.norm(figures[..., 3:7], axis=2) == pytest.approx(1)


@given(seeds, st.sampled_from([s.UPPER_ARM, s.UPPER_LEG + s.RIGHT]), st.floats(0, 3))
def test_a_limb_gets_to_its_goal_or_points_straight_at_it(seed, upper, distance):
    figure, way = f.new_figure(), Rotation.random(None, seed).apply((1, 0, 0))
    first, second = np.linalg.norm(np.diff(figure[upper : upper + 3, :3], axis=0), axis=1)
    root = figure[upper, :3].copy()
    f.reach_for(figure, upper, tuple(root + way * distance))
    f.settle(figure)
    assert np.isfinite(figure).all()
    if distance > 0.2:
        assert figure[upper + 2, :3] == pytest.approx(root + way * min(distance, first + second), abs=1e-3)


def swaying(seconds):
    figure = f.new_figure()
    figure[0, 0] = np.sin(2 * seconds)
    return figure


@pytest.mark.parametrize(
    ("loss", "jitter", "offset"), [(0, 0, 0), (0.1, 0.04, 0), (0.1, 0.04, 2), (0.3, 0, -2)]
)
def test_loss_and_jitter_do_not_show(loss, jitter, offset):
    random, receiver = np.random.default_rng(1), Receiver(swaying(0))
    sent = [seconds for seconds in np.arange(0, 20, 1 / 60) if random.random() >= loss]
    on_the_way = sorted((seconds + 0.02 + random.uniform(0, jitter), seconds) for seconds in sent)
    shown = []
    for now in np.arange(0, 20, 1 / 90):
        while on_the_way and on_the_way[0][0] <= now:
            arrived, seconds = on_the_way.pop(0)
            receiver.receive(int((10 + offset + seconds) * NS), swaying(seconds), int((10 + arrived) * NS))
        shown.append(receiver.show(int((10 + now) * NS))[0, 0])
    settled, times = np.array(shown[450:]), np.arange(450, len(shown)) / 90
    jerks = np.abs(np.diff(settled, 2))
    assert np.percentile(jerks, 99) < 0.003 and np.abs(np.diff(settled)).max() < 1.1 * 2 / 90
    lag = min(np.arange(0, 0.5, 0.002), key=lambda lag: np.abs(settled - np.sin(2 * (times - lag))).mean())
    assert lag < (0.2 if loss else 0.05)
