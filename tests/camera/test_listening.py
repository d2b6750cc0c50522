"""The replay's stream of sound, on a clock that the test moves."""

import numpy as np
import pytest

from cyclorama_recorder.library import Library
from cyclorama_recorder.viewing.cue import Cue
from cyclorama_recorder.viewing.listening import Listening
from tests.support.recordings import making
from tests.support.sound import sound_file, tone


@pytest.fixture
def listen(file):
    with making(file) as author:
        playing = {"started": 0.0, "at": 0.0, "prompt": False}
        hum = author.asset(sound_file(tone(200, seconds=4)))
        author.put("hum", (0, 1.6, -1), sound_file=hum, sound_seconds=4.0, playing=playing)
        for _ in range(240):
            author.frame()
    now = [0.0]
    listening = Listening(Library(file.parent), lambda: 1000 + now[0])

    async def listen(seconds, after):
        now[0] = seconds
        cue = Cue(recording="trial", seconds=int(seconds * 60) / 60, playing=True, speed=1, viewpoint=None)
        end, _, samples = await listening.stereo(after, cue)
        return end, np.frombuffer(samples, "<i2")[::2].astype(float)

    return listen


async def test_uneven_requests_of_two_listeners_join_without_a_seam(listen):
    ends, heard = [0, 0], ([], [])
    for turn, seconds in enumerate(np.random.default_rng(1).uniform(0.005, 0.09, 50).cumsum() + 0.5):
        who = turn % 3 // 2
        end, samples = await listen(seconds, ends[who])
        assert not ends[who] or len(samples) == end - ends[who]
        ends[who] = end
        heard[who].append(samples)
    for pieces in heard:
        wave = np.concatenate(pieces)[4800:]
        steepest = np.abs(wave).max() * 2 * np.pi * 200 / 48_000
        assert steepest > 20 and np.abs(np.diff(wave)).max() < 1.1 * steepest + 2


async def test_a_listener_who_fell_behind_goes_on_from_now(listen):
    first, _ = await listen(0.5, 0)
    end, samples = await listen(3.0, first)
    assert (end - first, len(samples)) == (120_000, 2400)
