"""A real lab records a world with sound, and plays it on its loudspeakers while another world is live."""

import numpy as np
import pytest
import soundfile

from cyclorama_core.recording.reading import Recording
from tests.support.lab import running_lab, wait_for
from tests.support.recordings import making
from tests.support.sound import RATE, tone
from tests.support.sounding import PAIR, add_sound, audio_status, level_at, listen_for, listen_in
from tests.support.soundtracks import (
    LEFT,
    go_on,
    mixed,
    place_in_sweep,
    playing,
    put_sound,
    send,
    speak,
    sweep,
)

LIVE = 3000


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    site = f'frame_rate = 20\n{PAIR}[audio]\nfile = "played.wav"\n'
    with running_lab(tmp_path_factory.mktemp("lab"), site) as lab:
        add_sound(lab, "whine", tone(LIVE))
        wait_for(lambda: lab.http.get("/recorder").is_success)
        (lab.data / "recordings").mkdir(exist_ok=True)
        yield lab


@pytest.fixture
def lab(running):
    listen_for(running, LIVE)
    yield running
    running.http.delete("/replay")


def heard(lab, condition):
    """Waits for a piece of the output of which the condition holds."""
    wait_for(lambda: condition(listen_in(lab)[0]), what=lambda: f"{lab.status()['services']['audio']}")


def test_files_that_only_the_recording_has_are_played_from_where_the_room_stands(lab):
    with making(lab.data / "recordings" / "other.mcap", frame_rate=20) as author:
        put_sound(author, "hum", tone(500, 2), LEFT, {"playing": playing()}, loop=True)
        speak(author, tone(1500, 100, level=0.05)[:, None], go_on(author, 100))
    lab.put("/replay", recording="other", room=True, playing=True)
    heard(lab, lambda out: level_at(out, 500)[0] > 0.05 and level_at(out, 1500).min() > 0.02)
    samples = listen_in(lab)[0]
    left, right = level_at(samples, 500)
    assert left > 1.3 * right and level_at(samples, LIVE).max() < 0.001 and audio_status(lab)["replay"]
    lab.patch("/replay", viewpoint={"position": [-2, 1.6, 0]})
    heard(lab, lambda out: level_at(out, 500)[1] > 1.3 * level_at(out, 500)[0] > 0.02)
    lab.patch("/replay", playing=False)
    heard(lab, lambda out: not out.any())
    lab.patch("/replay", playing=True, speed=2)
    heard(lab, lambda out: min(level_at(out, 1000).max(), level_at(out, 3000).max()) > 0.02)
    lab.patch("/replay", room=False)
    heard(lab, lambda out: level_at(out, LIVE).max() > 0.1 and level_at(out, 1000).max() < 0.001)
    wait_for(lambda: lab.status()["faults"] == [])


def test_a_one_shot_goes_on_from_its_place_after_a_seek_and_after_a_restart(lab):
    with making(lab.data / "recordings" / "sweep.mcap", frame_rate=20) as author:
        put_sound(author, "sweep", sweep(90), speakers=["s1"])
        author.frame()
        send(author, "sweep")
        go_on(author, 90)

    def is_in_step(samples):
        is_sweep = np.abs(samples[:, 0]).max() > 0.05 and level_at(samples, LIVE).max() < 0.15
        return is_sweep and abs(place_in_sweep(samples[:, 0]) - lab.get("/replay")["seconds"]) < 0.6

    lab.put("/replay", recording="sweep", room=True, playing=True, seconds=10)
    heard(lab, is_in_step)
    lab.patch("/replay", seconds=2)
    heard(lab, is_in_step)
    (victim := lab.child("serve audio")).kill()
    audio_status(lab, lambda audio: audio["pid"] != victim.pid)
    lab.patch("/replay", playing=True)
    heard(lab, is_in_step)


def test_what_was_played_live_is_in_the_soundtrack_with_its_frame(lab):
    add_sound(lab, "bell", tone(700, 0.3), playing=False, tier="static")
    name = lab.post("/recorder/start")["name"]
    lab.post("/entities/bell/signals/play")
    wait_for(lambda: lab.get("/recorder")["recording"]["seconds"] > 1)
    seconds = lab.get("/recorder")["recording"]["seconds"]
    wait_for(lambda: lab.get("/recorder")["recording"]["seconds"] > seconds + 1)
    lab.post("/recorder/stop")
    recording = Recording(lab.data / "recordings" / f"{name}.mcap")
    (signal,) = recording.read("signals")
    frame = next(recording.read("frames", start=signal.time + 1))
    samples = mixed(recording.path, recording.seconds_at(frame.time), 0.6)
    assert (
        level_at(samples[: RATE // 4], 700).min() > 0.1 and level_at(samples[-RATE // 4 :], 700).max() < 0.01
    )
    assert level_at(samples, LIVE).min() > 0.1


def test_mute_silences_a_replay_and_holds_from_the_first_sample_after_a_restart(lab):
    with making(lab.data / "recordings" / "hum.mcap", frame_rate=20) as author:
        put_sound(author, "hum", tone(500), values={"playing": playing()}, loop=True)
        go_on(author, 100)
    lab.put("/replay", recording="hum", room=True, playing=True)
    listen_for(lab, 500)
    lab.patch("/show", mute=True)
    heard(lab, lambda out: not out.any())
    lab.call("DELETE", "/replay")
    (victim := lab.child("serve audio")).kill()
    since = audio_status(lab, lambda audio: audio["pid"] != victim.pid and audio["voices"])["clock"]["sample"]
    audio = audio_status(lab, lambda audio: audio["recording"]["seconds"] > since / RATE + 0.2)
    assert audio["muted"] and not soundfile.read(audio["recording"]["file"])[0].any()
    lab.patch("/show", mute=False)
    listen_for(lab, LIVE)
