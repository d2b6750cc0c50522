"""Screens' pictures and the sound card's inputs in a recording, with JACK's dummy back end as the card."""

import asyncio
import io
import shutil
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

from cyclorama_audio import microphones
from cyclorama_core.clock import NS
from cyclorama_core.recording.reading import Recording
from cyclorama_proto.errors import Refusal
from cyclorama_proto.site import Site
from cyclorama_recorder import cameras
from cyclorama_recorder.reel import Reel
from cyclorama_recorder.take import Order
from tests.support.jack import DEVICE, Jack
from tests.support.lab import running_lab, wait_for
from tests.support.recordings import making
from tests.support.sound import BLOCK, RATE, tone
from tests.support.sounding import PAIR, audio_status, level_at, listen_for
from tests.support.soundtracks import go_on, mixed, playing, put_sound

SCREEN = """lower_left = [-1, 0.6, -1]
lower_right = [1, 0.6, -1]
upper_left = [-1, 2.6, -1]
resolution = [96, 96]
"""
SITE = (
    f"frame_rate = 20\n{PAIR}[screens.front]\n{SCREEN}[screens.wall]\n{SCREEN}"
    f'[audio]\ndevice = "{DEVICE}"\ninputs = 2\n'
)
needs_jack = pytest.mark.skipif(not shutil.which("jack_metro"), reason="needs Debian's jackd2")


@pytest.fixture(scope="module")
def jack(tmp_path_factory):
    with Jack(tmp_path_factory.mktemp("jack"), outputs=2, period=2048) as running:
        running.start()
        yield running


@pytest.fixture(scope="module")
def lab(tmp_path_factory, jack):
    with running_lab(tmp_path_factory.mktemp("lab"), SITE, environment=jack.environment) as running:
        wait_for(lambda: running.http.get("/recorder").is_success)
        yield running


def recorded(lab, key):
    return lab.get("/recorder")["recording"][key]


def more(lab, key, amount):
    before = recorded(lab, key)
    wait_for(lambda: recorded(lab, key) >= before + amount, what=lambda: f"{key}: {lab.status()['faults']}")


def stop(lab):
    return Recording(lab.data / "recordings" / f"{lab.post('/recorder/stop')['name']}.mcap")


@needs_jack
def test_a_replay_opens_no_microphone_and_a_recording_only_if_asked(lab, jack):
    """It is the first to use this lab's sound card."""

    def inputs():
        return [port for port in jack.ports() if "PortAudio:in" in port]

    lab.post("/recorder/start")
    more(lab, "frames", 5)
    assert not {"voices", "cameras/front"} & stop(lab).counts.keys() and not inputs()

    with making(lab.data / "recordings" / "hum.mcap", frame_rate=20) as author:
        put_sound(author, "hum", tone(500), values={"playing": playing()}, loop=True)
        author.put("mouth", sound={"input": [1]}, playing=playing())
        go_on(author, 100)
    lab.put("/replay", recording="hum", room=True, playing=True)
    listen_for(lab, 500)
    assert audio_status(lab)["device"] == DEVICE and not inputs()

    lab.post("/recorder/start", voices=True)
    more(lab, "voice_seconds", 0.2)
    assert len(inputs()) == 2 and stop(lab).counts["voices"]
    lab.call("DELETE", "/replay")


@needs_jack
def test_voices_are_recorded_on_the_site_clock_through_a_restart_and_heard_again(lab, jack):

    def wire():
        wait_for(lambda: "PortAudio:in_1" in jack.ports())
        jack.run("jack_connect", "source:60_bpm", "PortAudio:in_0")

    jack.spawn("jack_metro", "-n", "source", "-b", "60", "-D", "990", "-f", "1000", "-A", "0.25")
    wait_for(lambda: "source:60_bpm" in jack.ports())
    lab.post("/recorder/start", voices=True)
    wire()
    more(lab, "voice_seconds", 1.5)
    (victim := lab.child("serve audio")).kill()
    audio_status(lab, lambda audio: audio["pid"] != victim.pid)
    wire()
    more(lab, "voice_seconds", 1.5)
    assert recorded(lab, "gaps") >= 1
    recording = stop(lab)

    pieces = [each.message for each in recording.read("voices")]
    gaps = [
        (each.message.since, each.time) for each in recording.read("gaps") if each.message.topic == "voices"
    ]
    ends = [recording.start, *(each.end for each in pieces)]
    starts = [*(each.timestamp for each in pieces), recording.end]
    assert gaps == [(end, start) for end, start in zip(ends, starts, strict=True) if start - end > 2e6]
    assert max(start - end for end, start in gaps) > NS / 2 and abs(pieces[-1].end - recording.end) < NS
    samples = np.frombuffer(b"".join(each.samples for each in pieces), "<i2").reshape(-1, 2) / 32767
    assert level_at(samples[-RATE:], 1000) == pytest.approx([0.25, 0], abs=0.01)
    heard = mixed(recording.path)
    sounding = heard[np.abs(heard[:, 0]) > 0]
    assert level_at(sounding[-RATE:], 1000) == pytest.approx([0.25, 0.25], abs=0.03)


@needs_jack
def test_pictures_carry_their_frames_times_and_a_lost_screen_is_a_gap(lab):
    lab.put("/entities/card", shape="box", size=4, position=[0, 1.6, -4], color="red", unlit=True)
    lab.post("/recorder/start", cameras=["front", "wall", "wall"], camera_rate=4, camera_width=48)
    more(lab, "pictures", 6)
    lab.patch("/entities/card", color="blue")
    more(lab, "pictures", 6)
    (wall := lab.child("serve render")).suspend()
    try:
        wait_for(lambda: "no picture of wall has come" in str(lab.status()["faults"]))
        more(lab, "pictures", 2)
    finally:
        wall.resume()
    wait_for(lambda: recorded(lab, "gaps") and "no picture" not in str(lab.status()["faults"]))
    recording = stop(lab)

    frames = {each.message.frame: each for each in recording.read("frames")}
    changed = next(each.time for each in recording.read("commits") if "card" in str(each.message.entities))
    for screen in ("front", "wall"):
        photos, colours = list(recording.read(f"cameras/{screen}")), set()
        assert len(photos) <= 4 * recording.seconds + 2
        for time, _, photo, _ in photos:
            image = Image.open(io.BytesIO(photo.jpeg))
            assert time == frames[photo.frame].time and image.size == (48, 48)
            colours.add(colour := int(np.argmax(image.getpixel((24, 24)))))
            assert colour == (2 if time > changed else 0)
        assert colours == {0, 2}
    gaps = [each for each in recording.read("gaps") if each.message.topic == "cameras/wall"]
    assert max(each.time - each.message.since for each in gaps) > 3 * NS


@pytest.mark.parametrize(
    ("order", "words"),
    [
        ({"voices": True}, "opens no microphone; set `inputs`"),
        ({"cameras": ["nowhere"]}, "no screen 'nowhere'"),
    ],
)
def test_what_the_site_lacks_is_refused(order, words):
    with pytest.raises(Refusal, match=words):
        Order(**order).check(Site(name="bare"))


def test_inputs_are_kept_only_while_they_are_asked_for_and_are_parted_at_a_gap(monkeypatch):
    clock = SimpleNamespace(now=0.0)
    monkeypatch.setattr(microphones, "time", SimpleNamespace(monotonic=lambda: clock.now))
    kept = microphones.Microphones(RATE, BLOCK)
    samples = np.random.default_rng(0).uniform(-1, 1, (60, BLOCK, 2)).astype("f4")

    def take(numbers):
        for number in numbers:
            kept.take(NS + number * BLOCK * NS // RATE, samples[number])

    take(range(5))
    assert kept.since(0) == (0, [])
    take([*range(5, 30), *range(40, 50)])
    end, pieces = kept.since(0)
    assert [round((each.timestamp - NS) * RATE / NS / BLOCK) for each in pieces] == [5, 23, 40]
    assert np.frombuffer(pieces[2].samples, "<i2") / 32767 == pytest.approx(samples[40:50].ravel(), abs=2e-5)
    assert kept.since(0) == (end, pieces) and kept.since(end) == (end, [])
    clock.now += 6
    take(range(50, 60))
    assert kept.since(0) == (0, [])


def test_a_source_that_gives_nothing_is_a_fault_and_then_a_gap(tmp_path):
    with making(path := tmp_path / "take.mcap") as author:
        reel = Reel(author.score, "voices", "voice", NS // 500)
        assert reel.faults() == []
        start = go_on(author, 3.1)
        reel.why_not = "there is no sound card"
        assert reel.faults() == ["no voice has come for 3 s: there is no sound card"]
        reel.note_gap(author.now)
    (gap,) = Recording(path).read("gaps")
    assert (gap.message.topic, gap.message.since, gap.time) == ("voices", start, author.now)


async def test_a_picture_waits_for_its_frame_and_takes_none_of_a_former_participant(monkeypatch):
    monkeypatch.setattr(cameras, "_FRAME_PATIENCE_S", 0.05)
    times = cameras.FrameTimes()
    waiting = asyncio.create_task(times.of(7))
    await asyncio.sleep(0)
    times.add(7, 700)
    assert await waiting == 700
    times.add(1, 900)
    with pytest.raises(Refusal, match="frame 7"):
        await times.of(7)
