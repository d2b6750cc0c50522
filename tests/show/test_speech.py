"""Phrases and utterances, without the model."""

import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cyclorama import Refusal, World
from cyclorama.testing import Simulation
from cyclorama_core.speech import gist
from cyclorama_effects.speech.activity import Utterances

RATE = 8000


def sound(*stretches, noise=0.002):
    """Seconds of quiet and of syllables, in turn."""
    parts = [
        (index % 2) * 0.2 * np.sin(1000 * (time := np.arange(0, seconds, 1 / RATE))) * (time % 0.25 < 0.2)
        for index, seconds in enumerate(stretches)
    ]
    whole = np.concatenate(parts)
    return (whole + np.random.default_rng(0).normal(0, noise, len(whole))).astype(np.float32)


def lengths(samples, piece=800):
    cutter = Utterances(RATE, -50, 0.5)
    pieces = (samples[at : at + piece] for at in range(0, len(samples), piece))
    return [round(len(each) / RATE, 1) for part in pieces for each in cutter.hear(part)]


@settings(max_examples=50)
@given(st.integers(50, 20_000))
def test_utterances_are_cut_alike_however_the_sound_arrives(piece):
    assert lengths(sound(1, 0.7, 0.3, 0.2, 1, 0.2, 1), piece) == [2.0, 1.0]


def test_clicks_speeches_and_steady_noise_are_no_commands():
    assert lengths(sound(1, 0.04, 1, 9, 1, 0.2, 1)) == [1.0]
    assert lengths(sound(10, noise=0.1)) == [] and lengths(sound(1, 0.2, 1, noise=0.02)) == [1.0]


def test_only_the_manner_of_writing_is_forgiven():
    assert gist("Go to room 21, please!") == gist("go to Room twenty-one") and gist("Café") == gist("cafe")
    assert len(set(map(gist, ["lights on", "lights off", "no lights on", "light on"]))) == 4


def test_a_world_hears_its_phrases_and_no_others():
    world, heard = World(), []
    world.on_speech("open the door", "sesame")(lambda signal: heard.append(signal.value))
    world.add("rifle", phrases={"Reload!": "reload"}).on("reload")(lambda: heard.append("loaded"))
    with pytest.raises(Refusal, match="a phrase is a few words"):
        world.on_speech("?!")
    with Simulation(world) as lab:
        for words in ["Open the door.", "do not open the door", "reload", "sesame, please"]:
            lab.say(words)
    assert heard == ["open the door", "loaded", "sesame"]


@pytest.mark.parametrize(
    ("absent", "words"), [("onnxruntime", "pip install '.[speech]'"), ("nothing", "the model's folder lacks")]
)
def test_what_is_missing_is_said_in_one_line(tmp_path, absent, words):
    start = f"import runpy, sys; sys.modules[{absent!r}] = None; "
    start += "runpy.run_module('cyclorama_effects.speech.recogniser', run_name='__main__')"
    ended = subprocess.run([sys.executable, "-c", start, f'{{"folder": "{tmp_path}"}}'], capture_output=True)
    assert words in ended.stdout.decode() and ended.stdout.count(b"\n") == 1 and not ended.stderr
