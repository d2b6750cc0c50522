"""The audio service's clocks, recording and recovery, each by itself."""

import asyncio
import threading
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile

from cyclorama_audio import recording, service
from cyclorama_audio.engine import Engine
from cyclorama_audio.recording import Recording, header
from cyclorama_audio.sample_clock import SampleClock, StreamClock
from cyclorama_audio.tap import Tap
from cyclorama_core.clock import NS, SiteClock
from cyclorama_proto.control import Command, Setup, Show
from cyclorama_proto.site import Site
from tests.support.sound import BLOCK, RATE, Hall, click


@pytest.mark.parametrize("drift", [-200e-6, 0, 200e-6])
def test_a_cards_time_is_followed_through_drift_and_late_callbacks(drift):
    random, stream, samples = np.random.default_rng(0), StreamClock(0.5), SampleClock(RATE, BLOCK)
    errors = []
    for number in range(6000):
        own = 7 + number * BLOCK / RATE
        now = round((1000 + own * (1 + drift)) * NS)
        reported = stream.leaves(now + round(random.exponential(0.001) * NS), own, own + 0.03)
        errors.append(samples.block_leaves(reported) - now - 0.03 * NS)
    assert np.abs(errors[200:]).max() < 0.0005 * NS
    assert samples.pace == pytest.approx(1 + drift, abs=20e-6) and abs(samples.slip) < 0.005


def test_a_gap_is_counted_and_a_driver_without_times_is_taken_at_its_word():
    samples = SampleClock(RATE, BLOCK)
    for number in [*range(100), *range(200, 300)]:
        samples.block_leaves(NS + number * BLOCK * NS // RATE)
    assert samples.slip == pytest.approx(100 * BLOCK / RATE)
    assert StreamClock(0.5).leaves(NS, 0, 0) == 1.5 * NS


def test_a_file_past_four_gigabytes_is_rf64(tmp_path):
    frames = 20_000_000
    with (tmp_path / "long.wav").open("wb") as file:
        file.write(header(64, RATE, frames))
        file.truncate(file.tell() + 4 * 64 * frames)  # sparse
    info = soundfile.info(tmp_path / "long.wav")
    (tmp_path / "long.wav").unlink()
    assert (info.format, info.frames, info.channels, info.subtype) == ("RF64", frames, 64, "FLOAT")


def record(path, blocks):
    tap, stopping = Tap(3, 8 * BLOCK, BLOCK), threading.Event()
    samples = np.random.default_rng(0).uniform(-1, 1, (blocks, BLOCK, 3)).astype("f4")
    for block in samples:
        tap.write(block)
    stopping.set()
    (made := Recording(str(path), tap, 3, RATE)).run(stopping)
    return made, samples.reshape(-1, 3)


def test_a_recording_is_exact_or_says_why_not(tmp_path, monkeypatch):
    made, samples = record(tmp_path / "take", 5)
    assert not made.fault and (soundfile.read(tmp_path / "take.wav")[0] == samples).all()
    made, samples = record(tmp_path / "slow.wav", 11)
    assert "has gaps" in made.fault and (soundfile.read(made.path)[0] == samples[-6 * BLOCK :]).all()
    assert "No such file or directory" in record(tmp_path / "nowhere" / "take.wav", 1)[0].fault
    monkeypatch.setattr(recording, "_SPARE_BYTES", 2**62)
    assert "nearly full" in record(tmp_path / "full.wav", 1)[0].fault


def test_a_mixer_that_raises_is_reported_and_replaced(monkeypatch):
    render, broken = Engine.render, []

    def render_badly(engine, *arguments):
        broken[:] = broken or [engine]
        if engine is broken[0]:
            raise ZeroDivisionError
        render(engine, *arguments)

    monkeypatch.setattr(Engine, "render", render_badly)
    monkeypatch.setattr(service, "clear_the_way", lambda: None)
    monkeypatch.setattr(service, "_REST_S", 0.3)
    monkeypatch.setenv("CYCLORAMA_QUIET", "1")
    bus = SimpleNamespace(post=lambda *_: None, in_world=lambda _: None)
    audio = service.AudioService(
        SimpleNamespace(
            bus=bus, site=Site(name="test"), setup=Setup("", ""), clock=SiteClock(), show=Show(), on_show=[]
        )
    )

    async def until(condition):
        while not condition(report := audio.report()):
            await asyncio.sleep(0.01)
        return report

    async def play():
        audio._has_lease, playing = True, asyncio.create_task(audio._keep_playing())
        await service.Commands(audio).run(Command("noise", {"speaker": "headphones-left", "seconds": 600}))
        await until(lambda report: report.state == "failed")
        report = await until(lambda report: max(report.details.get("peaks_db", [-120])) > -60)
        playing.cancel()
        return report

    report = asyncio.run(asyncio.wait_for(play(), 120))
    assert report.state == "ready" and "ZeroDivisionError" in report.faults[0]


def test_revisions_are_told_even_while_more_sounds_change_than_a_frame_tells():
    hall = Hall()
    for number in range(150):
        hall.put(f"s{number}", click())
    told = []
    for step in range(6):
        for number in range(150):
            hall.patch(f"s{number}", volume=step / 10)
        hall.frame()
        told.append((hall.ears.hearing(0).revision, hall.editor.scene.revision))
    assert all(revision < now for revision, now in told)
    assert told[-1][0] >= told[-3][1]
