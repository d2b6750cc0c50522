"""Real PortAudio streams, with JACK's dummy back end as the sound card."""

import shutil

import numpy as np
import pytest

from tests.support.jack import DEVICE, Jack
from tests.support.lab import running_lab, wait_for
from tests.support.sound import CUBE, layout, tone
from tests.support.sounding import add_sound, audio_status, level_at, listen_for

pytestmark = pytest.mark.skipif(not shutil.which("jack_rec"), reason="needs Debian's jackd2")
LAB = 'name = "test"\nframe_rate = 15\n'
SITE = f'{LAB}{layout(CUBE)}[audio]\ndevice = "{DEVICE}"\n'
HERTZ = np.arange(1, 9) * 300


def wait_to_hear(levels, expected, tolerance):
    """On a busy machine the card may run dry for much of a capture."""
    wait_for(lambda: levels() == pytest.approx(expected, abs=tolerance), what=levels)


def wait_until_played_without_a_card(lab, hertz):
    wait_for(lambda: f"there is no sound card {DEVICE!r}" in str(lab.status()["faults"]))
    listen_for(lab, hertz)


class TestWithInputs:
    @pytest.fixture(scope="class")
    @classmethod
    def jack(cls, tmp_path_factory):
        with Jack(tmp_path_factory.mktemp("jack")) as jack:
            jack.start()
            yield jack

    @pytest.fixture(scope="class")
    @classmethod
    def lab(cls, tmp_path_factory, jack):
        folder = tmp_path_factory.mktemp("lab")
        with running_lab(folder, SITE + "inputs = 2\n", environment=jack.environment) as lab:
            yield lab

    def test_eight_channels_each_have_their_own_sound_and_an_input_is_played(self, jack, lab):
        tones = np.transpose([tone(hertz) for hertz in HERTZ])
        add_sound(lab, "tones", tones, speakers=[f"s{n}" for n in range(1, 9)])
        audio = audio_status(lab, lambda audio: min(audio["peaks_db"]) > -15)
        assert (audio["device"], audio["notes"]) == (DEVICE, [])
        assert 10 < audio["latency_ms"] < 100
        lab.wait_until_faultless()

        def every_tone():
            captured = jack.capture(8)
            return np.array([level_at(captured, hertz) for hertz in HERTZ])

        wait_to_hear(every_tone, 0.2 * np.eye(8), 0.005)

        lab.call("DELETE", "/entities/tones")
        lab.put("/entities/microphone", sound={"input": 2, "speakers": ["s5"]}, playing=True)
        jack.spawn("jack_metro", "-n", "source", "-b", "60", "-D", "900", "-f", "1000", "-A", "0.25")
        wait_for(lambda: "source:60_bpm" in jack.ports())
        jack.run("jack_connect", "source:60_bpm", "PortAudio:in_1")
        listen_for(lab, 1000)
        wait_to_hear(lambda: level_at(jack.capture(8), 1000), 0.25 * np.eye(8)[4], 0.01)
        lab.call("DELETE", "/entities/microphone")

    def test_a_lost_card_is_replaced_by_a_stereo_one_which_plays_a_mix_down_at_its_own_rate(self, jack, lab):
        add_sound(lab, "hum", tone(1000, level=0.45), speakers=["s5", "s6", "s7", "s8"])
        audio_status(lab, lambda audio: audio["device"])
        jack.server.kill()
        jack.server.wait()
        wait_until_played_without_a_card(lab, 1000)
        jack.start("-C", "1", "-P", "2", "-r", "44100")
        audio = audio_status(lab, lambda audio: audio["device"] and audio["peaks_db"][7] > -10)
        assert audio["sample_rate"] == 44_100
        assert all(words in str(audio["notes"]) for words in ("mix-down", "1 of 2 inputs", "44100 Hz"))

        def is_on_the_right():
            captured = jack.capture(2)
            assert np.abs(captured).max() <= 0.5001
            left, right = level_at(captured, 1000, 44_100)
            return right == pytest.approx(0.5, abs=0.02) and left < 0.6 * right

        wait_for(is_on_the_right)


def test_a_card_that_comes_late_is_found_and_no_input_is_opened_unasked(tmp_path):
    with Jack(tmp_path) as jack, running_lab(tmp_path, SITE, environment=jack.environment) as lab:
        add_sound(lab, "hum", tone(500), speakers=["s1"])
        wait_until_played_without_a_card(lab, 500)
        jack.start()
        audio_status(lab, lambda audio: audio["device"] and audio["peaks_db"][0] > -15)
        lab.wait_until_faultless()
        assert not [port for port in jack.ports() if "PortAudio:in" in port]
        wait_to_hear(lambda: level_at(jack.capture(1), 500), [0.2], 0.005)


def test_a_headless_lab_leaves_the_default_card_alone(tmp_path):
    with Jack(tmp_path) as jack:
        jack.start()
        environment = jack.environment | {"CYCLORAMA_QUIET": ""}
        with running_lab(tmp_path, LAB, "empty", environment, ["--headless"]) as lab:
            add_sound(lab, "silence", np.zeros(100))
            audio = audio_status(lab)
            assert audio["device"] is None and "headless" in audio["notes"][0]
            assert lab.status()["faults"] == [] and "PortAudio" not in str(jack.ports())
