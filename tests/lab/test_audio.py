"""The audio service in a real lab, with no sound card."""

import numpy as np
import psutil
import pytest
import soundfile

from tests.support.lab import running_lab, wait_for
from tests.support.sound import RATE, pitch_of, sound_file, tone
from tests.support.sounding import PAIR, add_sound, audio_status, level_at, listen_for, listen_in

LOOP_S, SITE = 19, f'frame_rate = 15\n{PAIR}[audio]\nfile = "take.wav"\n'


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lab")
    (folder / "take.wav").write_text("somebody's only copy")
    with running_lab(folder, SITE) as running:
        wait_for(lambda: running.status()["services"].get("audio", {}).get("state") == "standby")
        yield running


@pytest.fixture
def emptied(lab):
    yield lab
    lab.http.delete("/entities/sound")


def test_sound_files_are_told_by_their_content_and_bad_ones_are_named(lab):
    for kind, subtype in [("WAV", "PCM_24"), ("FLAC", "PCM_16"), ("OGG", "VORBIS"), ("AIFF", "PCM_16")]:
        reply = lab.http.post("/assets", content=sound_file(tone(440, 0.5, 22_050), 22_050, kind, subtype))
        assert reply.json() | {"sound_file": ""} == {
            "sound_file": "",
            "seconds": 0.5,
            "channels": 1,
            "sample_rate": 22_050,
        }
    refused = lab.http.post("/assets?name=Horn.WAV", content=b"nothing of the kind")
    assert refused.status_code == 422 and "Horn.WAV: not a WAV" in refused.json()["detail"]


def test_commands_are_described_checked_and_obeyed(lab):
    assert "noise" in lab.get("/description")["audio"]["commands"]
    assert lab.http.post("/audio/noise", json={"speaker": "s3"}).status_code == 404
    assert lab.http.post("/audio/noise", json={"speaker": "s2", "level_db": 0}).status_code == 422
    lab.post("/audio/noise", speaker="s2", seconds=600)
    audio = audio_status(lab, lambda audio: audio["peaks_db"][1] > -30)
    assert audio["peaks_db"][0] == -120 and audio["device"] is None
    lab.wait_until_faultless()
    lab.post("/audio/noise")
    audio_status(lab, lambda audio: max(audio["peaks_db"]) < -90)


def test_it_is_recorded_through_a_kill_and_a_full_disk(emptied):
    lab = emptied
    add_sound(lab, "sound", tone(500), speakers=["s2"])
    heard = audio_status(lab, lambda audio: audio["peaks_db"][1] > -20)["clock"]["sample"]
    audio = audio_status(lab, lambda audio: audio["recording"]["seconds"] > heard / RATE + 0.5)
    psutil.Process(audio["pid"]).kill()
    samples, rate = soundfile.read(lab.folder / "take-2.wav")
    assert rate == RATE and level_at(samples[heard:], 500) == pytest.approx([0, 0.2], abs=0.005)

    audio = audio_status(lab, lambda audio: audio["recording"]["file"].endswith("take-3.wav"))
    audio_status(lab, lambda audio: audio["voices"] and audio["recording"]["seconds"])
    usual = (process := psutil.Process(audio["pid"])).rlimit(psutil.RLIMIT_FSIZE)
    process.rlimit(psutil.RLIMIT_FSIZE, (1_000_001, usual[1]))
    wait_for(lambda: "take-3.wav has stopped: File too large" in str(lab.status()["faults"]))
    listen_for(lab, 500)
    process.rlimit(psutil.RLIMIT_FSIZE, usual)
    assert soundfile.info(lab.folder / "take-3.wav").frames > 0
    assert (lab.folder / "take.wav").read_text() == "somebody's only copy"


def test_a_loop_keeps_its_place_whatever_is_killed(emptied):
    """Its pitch rises by 100 Hz a second, and so tells where it is."""
    lab, seconds = emptied, np.arange(LOOP_S * RATE) / RATE
    sweep = 0.2 * np.sin(2 * np.pi * (500 + 50 * seconds) * seconds)
    add_sound(
        lab, "sound", sweep, {"started": 0}, speakers=["s1"]
    )  # with no time, it may begin a little late

    def began():
        """On the site clock, give or take whole turns."""
        before = audio_status(lab)["pid"]
        samples, _, first = listen_in(lab, 0.05)
        audio = audio_status(lab)
        if before != audio["pid"] or not np.abs(samples[:100, 0]).max() > 0.1:
            return None
        middle = audio["clock"]["leaves"] / 1e9 + (first + len(samples) / 2 - audio["clock"]["sample"]) / RATE
        return middle - (pitch_of(samples[:, 0]) - 500) / 100

    def began_at(moment):
        return (now := began()) and abs((now - moment + 1) % LOOP_S - 1) < 0.1 and now

    at_first = wait_for(lambda: began_at(wait_for(began)))  # twice, as a piece may span the loop's end
    restarts = lab.log.count("restarting it")
    for count, victim in enumerate(["serve audio", "serve participant", "nats-server"], restarts + 1):
        (process := lab.child(victim)).kill()
        wait_for(lambda count=count: lab.log.count("restarting it") == count)
        audio_status(lab, lambda audio, process=process: audio["pid"] != process.pid)
        for volume, is_right in [(0, lambda peak: peak < -90), (1, lambda peak: peak > -20)]:
            wait_for(lambda v=volume: lab.http.patch("/entities/sound", json={"volume": v}).is_success)
            audio_status(lab, lambda audio, is_right=is_right: is_right(audio["peaks_db"][0]))
        wait_for(lambda: began_at(at_first), 60, victim.__str__)


def test_a_second_service_stands_by_until_the_first_is_gone(emptied):
    lab = emptied
    add_sound(lab, "sound", tone(500))
    first, second = psutil.Process(audio_status(lab)["pid"]), lab.serve("audio")

    def standing_by():
        services = lab.status()["services"]
        return [each["pid"] for name, each in services.items() if name.startswith("audio-standby")]

    wait_for(lambda: standing_by() == [second.pid])
    first.suspend()
    try:
        audio_status(lab, lambda audio: audio["pid"] == second.pid)
    finally:
        first.resume()
    wait_for(lambda: standing_by() == [first.pid])
    listen_for(lab, 500)
    second.terminate()
    audio_status(lab, lambda audio: audio["pid"] == first.pid and audio["voices"])
