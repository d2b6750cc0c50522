"""Made-up recordings that sound, and ways to judge what is mixed from them."""

from contextlib import closing

import numpy as np

from cyclorama_core.clock import NS
from cyclorama_core.recording import format as topics
from cyclorama_core.recording.reading import Recording
from cyclorama_core.sound.attributes import Playing
from cyclorama_core.sound.soundtrack import open_soundtrack
from cyclorama_proto.recording import Voices
from cyclorama_proto.scene import Signal
from tests.support.sound import RATE, pitch_of, sound_file

AHEAD, LEFT, RIGHT = (0, 1.6, -1), (-1, 1.6, 0), (1, 1.6, 0)


def playing(started=0.0, **more):
    return dict(Playing(started=started, **more))


def put_sound(author, name, samples, position=AHEAD, values=(), **sound):
    file = {"sound_file": author.asset(sound_file(samples)), "sound_seconds": len(samples) / RATE}
    author.put(name, position, sound={"tier": "static", **sound}, **file, **dict(values))


def go_on(author, seconds):
    """Returns the time of the first of these frames."""
    end = author.now + (seconds - 0.001) * NS
    author.frame()
    first = author.now
    while author.now < end:
        author.frame()
    return first


def send(author, entity, name="play", value=None, ahead=0):
    """Between two frames. Its sender knew a scene that is so many revisions ahead."""
    signal = Signal(entity, name, value, None, author.tableau.scene.revision + ahead)
    author.score.event(topics.SIGNALS, signal, author.now + NS // 200)


def speak(author, samples, time, rate=RATE, pace=1.0):
    """`samples` have a column for each input, and the first came in at that time."""
    for first in range(0, len(samples), rate // 10):
        rows = np.rint(samples[first : first + rate // 10] * 32767).astype("<i2")
        stamp = time + round(first * NS / rate * pace)
        author.writer.add(topics.VOICES, stamp, Voices(stamp, rate, rows.shape[1], rows.tobytes()))


def sweep(seconds):
    """Its pitch rises by 100 Hz a second from 500, and so tells where it is."""
    times = np.arange(round(seconds * RATE)) / RATE
    return 0.2 * np.sin(2 * np.pi * (500 + 50 * times) * times)


def place_in_sweep(samples, speed=1.0):
    """Seconds, at the middle of these samples."""
    return (pitch_of(samples) / speed - 500) / 100


def onset(samples, level=0.01):
    return int(np.argmax(np.abs(samples).max(axis=1) > level))


def mixed(path, start=0.0, seconds=None, viewpoint=None, speed=1.0):
    recording = Recording(path)
    with closing(open_soundtrack(recording, viewpoint)) as track:
        count = round((seconds or recording.seconds - start) * RATE)
        samples = track.render(recording.time_at(start), count, speed)
        assert track.faults() == []
        return samples
