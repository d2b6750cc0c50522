"""Muting silences every output without a click, and time runs on meanwhile."""

import numpy as np
import pytest

from cyclorama_audio.gate import Gate
from tests.support.sound import BLOCK, CUBE, HEAD, RATE, Hall, layout, rms, roughest, tone
from tests.support.soundtracks import place_in_sweep, sweep

SITE = layout([*CUBE, (0, 0, 0)], *[""] * 8, 'role = "shaker"') + "[headphones.pair]\nchannels = [10, 11]\n"


def test_every_channel_fades_out_and_in_again_without_a_click():
    hall = Hall(SITE)
    hall.loop("hum", tone(80), HEAD, tier="ambient")
    pieces = [hall.settled()]
    for is_shut, seconds in [(True, 0.2), (False, 0.2), (True, 0.005), (False, 0.005), (True, 0.2)]:
        hall.engine.gate.is_shut = is_shut
        pieces.append(hall.listen(seconds))
    assert rms(pieces[0]).min() > 0.02 and not pieces[1][RATE // 40 :].any()
    assert rms(pieces[2][-4800:]) == pytest.approx(rms(pieces[0][-4800:]), rel=0.01)
    assert roughest(np.vstack(pieces)) < 0.001


def test_the_test_noise_is_muted_too_and_a_sound_keeps_its_place():
    hall = Hall(SITE)
    hall.engine.gate.is_shut = True
    hall.listen(0.05)
    hall.stage.test("s2", 1.0)
    hall.put("sweep", sweep(3), playing={"started": hall.seconds + 0.1}, sound={"speakers": ["s1"]})
    assert not hall.listen(1.1).any()
    hall.engine.gate.is_shut = False
    samples = hall.listen(0.2)
    assert rms(samples[:, 1]) > 0.05
    assert place_in_sweep(samples[2400:-2400, 0]) == pytest.approx(1.1, abs=0.02)


def test_a_gate_that_is_shut_from_the_start_lets_no_sample_through():
    gate, channels = Gate(RATE, BLOCK), np.ones((2, BLOCK), np.float32)
    gate.is_shut = True
    gate.run(channels)
    assert not channels.any()
