"""A recording's sound, mixed again without a card, and judged by its samples."""

import gc
from contextlib import closing
from itertools import pairwise

import numpy as np
import pytest

from cyclorama_core.clock import NS
from cyclorama_core.recording.reading import Recording
from cyclorama_core.sound.attributes import Acoustics, Surface
from cyclorama_core.sound.soundtrack import open_soundtrack
from cyclorama_proto.viewpoint import Viewpoint
from tests.support.recordings import making
from tests.support.sound import RATE, click, pitch_of, rms, roughest, sound_file, tone
from tests.support.sounding import level_at
from tests.support.soundtracks import (
    AHEAD,
    LEFT,
    RIGHT,
    go_on,
    mixed,
    onset,
    place_in_sweep,
    playing,
    put_sound,
    send,
    speak,
    sweep,
)

TURNED = (0, 1, 0, 0)


@pytest.fixture
def path(tmp_path):
    yield tmp_path / "take.mcap"
    gc.collect()  # mixers are few objects but many megabytes


def sample_of(path, time):
    return (time - Recording(path).start) * RATE / NS


def peaks_of(samples, level=0.1):
    return np.flatnonzero(np.abs(samples[:, 0]) > level)


def test_what_is_played_is_heard_at_the_very_sample_of_its_frame(path):
    with making(path) as author:
        put_sound(author, "bell", click(), tier="ambient", on="hit")
        times = [go_on(author, 0.05)]
        for name in ("play", "hit", "play"):
            send(author, "bell", name)
            times.append(go_on(author, 0.55))
        put_sound(
            author, "horn", click(), values={"playing": playing(author.seconds, prompt=True)}, tier="ambient"
        )
        times.append(go_on(author, 0.2))
        send(author, "bell", "play", {"at": author.seconds + 0.1234})
        times.append(author.now + round(0.1234 * NS))
        go_on(author, 0.3)
    assert peaks_of(mixed(path), 0.15) == pytest.approx([sample_of(path, each) for each in times[1:]], abs=1)


def test_a_signal_waits_for_the_frame_that_shows_the_change_that_it_came_with(path):
    with making(path) as author:
        go_on(author, 0.2)
        send(author, "bell", ahead=1)
        go_on(author, 0.05)
        put_sound(author, "bell", click(), tier="ambient")
        shown = go_on(author, 0.2)
    assert peaks_of(mixed(path), 0.15) == pytest.approx([sample_of(path, shown)], abs=1)


def test_a_long_file_starts_whole_and_on_time(path):
    with making(path) as author:
        put_sound(author, "speech", np.pad(click(), (0, 21 * RATE)), tier="ambient")
        go_on(author, 0.5)
        send(author, "speech", "play")
        shown = go_on(author, 0.2)
    assert peaks_of(mixed(path), 0.15) == pytest.approx([sample_of(path, shown)], abs=1)


def test_it_is_heard_from_the_participants_head_or_from_any_viewpoint(path):
    with making(path) as author:
        put_sound(author, "hum", tone(3000), LEFT, {"playing": playing()}, loop=True)
        author.put("stand", (-5, 1.6, 0))
        go_on(author, 1)
        author.move("main.head", (0, 1.6, 0), TURNED)
        author.remove("stand")
        go_on(author, 1)

    def levels(start, **viewpoint):
        return rms(mixed(path, start, 0.2, Viewpoint(**viewpoint) if viewpoint else None)[1000:])

    near, far = levels(0.5)
    assert near > 2 * far and near > 0.1
    assert levels(1.5) == pytest.approx([far, near], rel=0.02)
    assert levels(1.5, position=(0, 1.6, 0)) == pytest.approx([near, far], rel=0.02)
    assert levels(0.5, follow="main.head", rotation=TURNED) == pytest.approx([far, near], rel=0.02)
    assert levels(0.5, follow="stand") == pytest.approx([far / 4, near / 4], rel=0.02)
    assert levels(1.5, follow="stand") == pytest.approx([far / 4, near / 4], rel=0.02)


def test_a_passing_sound_has_its_doppler_shift(path):
    with making(path) as author:
        put_sound(author, "car", tone(1000), (0, 1.6, -30), {"playing": playing()}, loop=True, tier="moving")
        for step in range(120):
            author.move("car", (0, 1.6, -30 + step / 6))
            author.frame()
    assert pitch_of(mixed(path, 1, 0.5)[1000:, 0]) == pytest.approx(1000 / (1 - 10 / 343), rel=0.001)


@pytest.mark.parametrize("how", ["loop", "signal", "beat", "long"])
def test_after_a_seek_a_sound_goes_on_from_its_place(path, how):
    """It began at 1 s; or every 50 s from then."""
    seek, seconds = (41, 45) if how == "long" else (6, 8)
    with making(path) as author:
        go_on(author, 1)
        values = {"playing": playing(author.seconds + 1 / 60)} if how in ("loop", "beat") else {}
        sound = {"loop": how == "loop", "every": 50 if how == "beat" else None}
        put_sound(author, "sweep", sweep(seconds), values=values, tier="ambient", **sound)
        if not values:
            send(author, "sweep", "play")
        go_on(author, seek)
    samples = mixed(path, seek, 0.2)
    assert place_in_sweep(samples[960:-960, 0]) == pytest.approx(seek - 1 + 0.1, abs=0.002)
    assert rms(samples[960:, 0]) == pytest.approx(0.2 / 2**0.5, rel=0.02)


def test_a_seek_brings_back_nothing_that_was_stopped_or_is_over(path):
    with making(path) as author:
        put_sound(author, "stopped", sweep(10))
        put_sound(author, "over", tone(500, 0.3))
        author.put("block", AHEAD, sound={"synth": "wood", "settings": {}})
        go_on(author, 0.1)
        for name in ("stopped", "over", "block"):
            send(author, name, "play")
        go_on(author, 1)
        send(author, "stopped", "stop")
        go_on(author, 6)
    assert np.abs(mixed(path, 0, 1)).max() > 0.1
    assert np.abs(mixed(path, 6)).max() < 1e-6


@pytest.fixture(scope="module")
def busy(tmp_path_factory):
    """Something of every kind."""
    random = np.random.default_rng(1)
    with making(path := tmp_path_factory.mktemp("busy") / "busy.mcap") as author:
        author.put("hall", size=[20, 8, 20], acoustics=dict(Acoustics(decay=0.5)))
        author.put("block", LEFT, sound={"synth": "wood", "settings": {}, "on": "hit"})
        for number in range(6):
            put_sound(
                author,
                f"chime{number}",
                tone(900 + number, 0.1, level=0.02),
                values={"parent": "block"},
                on="hit",
            )
        author.put("fan", RIGHT, sound={"synth": "motor", "settings": {}}, playing=playing(), volume=0.3)
        put_sound(author, "radio", sweep(22), AHEAD, {"playing": playing()}, tier="full")
        speak(author, tone(700, 3)[:, None], author.now)
        for step in range(180):
            author.move("radio", (np.sin(step / 30), 1.6, -2))
            if random.random() < 0.1:
                send(author, "block", "hit", random.random())
            author.frame()
    return path


def test_two_renderings_are_equal_however_they_are_asked_for(busy):
    whole, recording = mixed(busy, 0.5, 2), Recording(busy)
    edges = [0, *sorted(np.random.default_rng(2).integers(0, len(whole), 200).tolist()), len(whole)]
    with closing(open_soundtrack(recording)) as track:
        pieces = [track.render(recording.time_at(0.5 + a / RATE), b - a) for a, b in pairwise(edges)]
    assert rms(whole).min() > 0.05 and np.array_equal(np.vstack(pieces), whole)


@pytest.mark.parametrize("source", ["wood", "motor", "surface"])
def test_sound_models_and_surfaces_come_back(path, source):
    with making(path) as author:
        if source == "surface":
            author.put("table", (0, 0.5, 0), shape="box", size=[4, 1, 4], surface=dict(Surface()))
        else:
            author.put("thing", AHEAD, sound={"synth": source, "settings": {}, "on": "hit", "tier": "static"})
        go_on(author, 0.5)
        if source == "motor":
            sound = {"synth": source, "settings": {}, "tier": "static"}
            author.put("thing", AHEAD, sound=sound, playing=playing(author.seconds, prompt=True))
        send(author, "thing", "hit", 1.0)
        for step in range(30):
            author.move("main.wand", (step / 100, 1.02, -0.3))
            author.frame()
    samples = mixed(path)
    assert np.abs(samples[: RATE // 2 - 48]).max() < 1e-5 and np.abs(samples).max() > 0.02
    assert onset(samples, 0.002) / RATE < (0.6 if source == "surface" else 0.51)


def test_a_region_rings_on_and_does_so_after_a_seek_too(path):
    with making(path) as author:
        author.put("hall", size=[20, 8, 20], acoustics=dict(Acoustics(decay=2, treble=1)))
        put_sound(author, "clap", np.random.default_rng(0).uniform(-0.3, 0.3, 2000))
        go_on(author, 2)
        send(author, "clap", "play")
        go_on(author, 1.5)
    whole = mixed(path)
    early, late = (rms(whole[round(at * RATE) :][:9600]).mean() for at in (2.4, 2.9))
    assert 20 * np.log10(early / late) == pytest.approx(15, abs=2)
    assert rms(mixed(path, 2.9, 0.2)).mean() == pytest.approx(late, rel=0.15)


@pytest.fixture(scope="module")
def humming(tmp_path_factory):
    with making(path := tmp_path_factory.mktemp("hum") / "hum.mcap") as author:
        put_sound(author, "loop", tone(110), values={"playing": playing()}, loop=True)
        put_sound(author, "once", tone(170, 15, level=0.1))
        author.frame()
        send(author, "once", "play")
        speak(author, tone(230, 10, level=0.1)[:, None], author.now)
        go_on(author, 10)
    return Recording(path)


def test_pauses_seeks_and_other_speeds_make_no_click(humming):
    random, pieces, seconds = np.random.default_rng(3), [], 1.0
    with closing(open_soundtrack(humming)) as track:
        for speed in (1, 0, 1, 1, 1, 0.5, 8, 1, 0.1, 0, 1, 1):
            seconds = seconds if random.random() < 0.5 else random.uniform(1, 8)
            count = int(random.choice([100, 3000, 5000]))
            pieces.append(track.render(humming.time_at(seconds), count, speed))
            seconds += speed * count / RATE
            assert 0.25 <= speed <= 4 or not pieces[-1][480:].any()
    assert roughest(np.vstack(pieces)) < 0.001 and np.abs(np.vstack(pieces)).max() > 0.2


@pytest.mark.parametrize("speed", [0.25, 0.5, 2, 4])
def test_at_another_speed_all_of_it_goes_as_a_tape_would(humming, speed):
    samples = mixed(humming.path, 3, 1.2, speed=speed)[-RATE:, 0]
    spectrum = np.abs(np.fft.rfft(samples * np.hanning(RATE), 4 * RATE)) * 4 / RATE
    assert min(spectrum[round(4 * hertz * speed)] for hertz in (110, 170, 230)) > 0.04


def test_a_world_that_was_paused_is_silent_but_for_what_is_struck(path):
    with making(path) as author:
        put_sound(author, "loop", sweep(5), values={"playing": playing()}, tier="ambient")
        put_sound(author, "bell", click(), tier="ambient")
        go_on(author, 0.5)
        author.rate = 0.0
        go_on(author, 0.5)
        send(author, "bell", "play")
        struck = go_on(author, 0.5)
        author.rate = 1.0
        go_on(author, 0.5)
    samples = mixed(path)
    assert peaks_of(samples[28_800:70_000], 0.15) + 28_800 == pytest.approx([sample_of(path, struck)], abs=1)
    assert place_in_sweep(samples[round(1.7 * RATE) :][:9600, 0]) == pytest.approx(0.82, abs=0.02)


def test_sounds_for_certain_loudspeakers_come_from_their_side_and_those_for_shakers_from_none(path):
    speakers = {"port": LEFT, "starboard": RIGHT, "floor": (0, 0, 0)}
    site = {"name": "made-up", "participants": {"main": {}}, "loudspeakers": {}}
    for channel, (name, position) in enumerate(speakers.items(), 1):
        role = "shaker" if name == "floor" else "main"
        site["loudspeakers"][name] = {"position": position, "channel": channel, "role": role}
    with making(path, site=site) as author:
        for hertz, name in zip((3000, 4000, 500), speakers, strict=True):
            put_sound(author, name, tone(hertz, level=0.1), values={"playing": playing()}, speakers=[name])
        go_on(author, 0.5)
    samples = mixed(path)
    port, starboard, floor = (level_at(samples, hertz) for hertz in (3000, 4000, 500))
    assert port[0] > 2 * port[1] and starboard[1] > 2 * starboard[0] and floor.max() < 1e-4


def test_a_file_that_the_recording_lacks_is_named_and_the_rest_plays(path):
    with making(path) as author:
        author.put("lost", sound_file="0" * 64, playing=playing())
        author.put("spoilt", sound_file=author.asset(b"no sound"), playing=playing())
        put_sound(author, "hum", tone(500), values={"playing": playing()})
        go_on(author, 0.5)
    with closing(open_soundtrack(recording := Recording(path))) as track:
        assert level_at(track.render(recording.start, 9600), 500).min() > 0.1
        lost, spoilt = sorted(track.faults())
    assert "lost" in lost and "does not hold it" in lost and "spoilt" in spoilt and "not a WAV" in spoilt


@pytest.mark.parametrize(
    "wild", [{"pitch": -3.0}, {"pitch": 0}, {"volume": float("nan")}, {"sound_seconds": "long"}, {"sound": 7}]
)
def test_a_value_that_no_world_would_have_taken_is_named_and_the_rest_plays(path, wild):
    with making(path) as author:
        usual = {
            "sound_file": author.asset(sound_file(tone(900))),
            "sound_seconds": 1.0,
            "playing": playing(),
        }
        author.put("wild", **usual | wild)
        put_sound(author, "hum", tone(500), values={"playing": playing()})
        go_on(author, 0.5)
    with closing(open_soundtrack(recording := Recording(path))) as track:
        samples, (fault,) = track.render(recording.start, 9600), track.faults()
    assert level_at(samples, 500).min() > 0.1 and level_at(samples, 900).max() < 0.001
    assert fault.startswith(f"sound wild: {next(iter(wild))}")


def test_voices_go_on_while_no_frames_were_recorded(path):
    with making(path) as author:
        speak(author, tone(500, 5)[:, None], go_on(author, 0.2))
        author.now += 4 * NS
        go_on(author, 0.2)
    assert level_at(mixed(path)[3 * RATE : 4 * RATE], 500) == pytest.approx([0.2, 0.2], rel=0.02)


@pytest.mark.parametrize(("rate", "pace"), [(48_000, 1.0), (44_100, 1.0003)])
def test_voices_are_heard_when_they_were_spoken_whatever_the_cards_clock(path, rate, pace):
    with making(path) as author:
        voice, begins = tone(300, 6, rate, 0.1), go_on(author, 0.5)
        voice[5 * rate :][:4] = 0.6
        speak(author, voice[:, None], begins + NS // 5, rate, pace)
        go_on(author, 6)
    samples = mixed(path)
    assert onset(samples, 0.2) == pytest.approx((0.2 + 5 * pace) * RATE, abs=2)
    assert level_at(samples[RATE : 4 * RATE], 300) == pytest.approx([0.1] * 2, rel=0.05)
    assert roughest(samples[: 5 * RATE]) < 0.001


def test_a_voice_comes_through_the_entity_that_played_it_or_else_plainly_and_gaps_are_silent(path):
    with making(path) as author:
        voices, begins = (
            np.transpose([tone(3000, 2, level=0.1), tone(4000, 2, level=0.1)]),
            go_on(author, 0.1),
        )
        speak(author, voices, begins)
        speak(author, voices, begins + 3 * NS)
        author.put("mouth", LEFT, sound={"input": [2], "tier": "static"}, playing=playing())
        go_on(author, 1)
        author.put("mouth", LEFT, sound={"input": [2], "tier": "static"}, playing=playing(), muted=True)
        go_on(author, 3)
    placed, muted, gap, after = (mixed(path, start, 0.4) for start in (0.5, 1.5, 2.1, 3.1))
    assert level_at(placed, 3000) == pytest.approx([0.1] * 2, rel=0.05)
    assert level_at(placed, 4000)[0] > 2 * level_at(placed, 4000)[1]
    assert level_at(muted, 4000) == pytest.approx([0.1] * 2, rel=0.05)
    assert np.abs(gap).max() < 1e-6 and level_at(after, 3000).min() > 0.06
