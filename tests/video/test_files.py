"""Video files as assets: what is taken, any picture of one, its sound, and how it is steered."""

import io
from contextlib import suppress

import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st

from cyclorama import Movie, Refusal
from cyclorama.testing import Simulation
from cyclorama_cli.check import describe_file
from cyclorama_core.video.cards import numbered_card
from cyclorama_core.video.files import is_video, video_info
from cyclorama_core.video.footage import footage_of
from cyclorama_core.video.soundtrack import soundtrack_of
from tests.support.video import card_number, encoded

CARDS = [numbered_card(number, (96, 64))[..., :3] for number in range(120)]
FILES = {
    "mp4": encoded(CARDS, 30),
    "mkv": Movie(CARDS, 29.97).content,
    "exact": Movie(CARDS, exact=True).content,
}
CLICK = np.zeros(3 * 48_000)
CLICK[48_000:48_100] = 0.9


@pytest.mark.parametrize("kind", FILES)
@settings(max_examples=15)
@given(numbers=st.lists(st.integers(0, 400), max_size=8))
def test_any_picture_can_be_had_in_any_order(kind, numbers):
    with footage_of(FILES[kind]) as still:
        seen = [card_number(np.dstack([still(number).planes[0]] * 2)) for number in [*numbers, 119, 120]]
    assert seen == [number % 120 for number in [*numbers, 119, 0]]


@pytest.mark.parametrize("kind", ["mp4", "mkv"])
@settings(max_examples=40)
@given(at=st.floats(0, 1), noise=st.binary(max_size=40), is_cut=st.booleans())
def test_a_damaged_file_is_played_or_refused(kind, at, noise, is_cut):
    content, place = FILES[kind], int(at * len(FILES[kind]))
    damaged = content[:place] + (b"" if is_cut else noise + content[place + len(noise) :])
    with suppress(Refusal), footage_of(damaged) as still:
        assert [still(number).number for number in (100, 3)] == [100, 3]


@pytest.mark.parametrize("text", ["ffconcat version 1.0\nfile '{}'\n", "#EXTM3U\n#EXTINF:4,\n{}\n"])
def test_a_playlist_is_refused_even_behind_a_video_s_signature(tmp_path, text):
    (tmp_path / "private.mp4").write_bytes(FILES["mp4"])
    playlist = text.format(tmp_path / "private.mp4").encode()
    for start in (b"", b"\0\0\0\x08ftyp", b"\x1a\x45\xdf\xa3", b"RIFF\0\0\0\0AVI "):
        with pytest.raises(Refusal):
            video_info(start + playlist)


def test_a_movie_is_the_same_file_each_time_and_takes_only_pictures():
    assert Movie(CARDS, 29.97).content == FILES["mkv"]
    assert video_info(Movie([CARDS[0][:33, :65]]).content)[:3] == (0.04, 25, 65 / 33)
    for wrong, why in (
        ([], "at least one"),
        ([CARDS[0] / 255], "uint8"),
        ([CARDS[0], CARDS[0][:8]], "one shape"),
    ):
        with pytest.raises(Refusal, match=why):
            Movie(wrong)
    with pytest.raises(Refusal, match="over the limit"):
        Movie([np.zeros((2, 5000, 3), np.uint8)])


@pytest.mark.parametrize("pictures", [60, 120])
def test_the_sound_starts_and_ends_with_the_pictures(pictures):
    content = encoded(CARDS[:pictures], 30, sound=CLICK)
    samples, rate = soundfile.read(io.BytesIO(soundtrack_of(content, video_info(content))))
    assert len(samples) == pictures * rate // 30
    assert np.argmax(samples[:, 0] > 0.3) / rate == pytest.approx(1, abs=0.002)


def test_a_script_steers_a_file_and_its_sound_keeps_step(tmp_path):
    (tmp_path / "film.mp4").write_bytes(encoded(CARDS, 30, sound=CLICK))
    lines = [
        "from cyclorama import World",
        "world = World()",
        "world.add_video('film', r'{}')",
        "world.run()",
    ]
    (tmp_path / "world.py").write_text("\n".join(lines).format(tmp_path / "film.mp4"))
    with Simulation(tmp_path / "world.py") as lab:
        film = lab.world.video("film")

        def after(seconds):
            lab.step(seconds)
            if playing := film.playing:
                heard = playing["at"] + (lab.world.time - playing["started"]) * film.pitch
                assert heard % film.sound_seconds == pytest.approx(film.seconds)
            return film.seconds

        assert film.size == (1.5, 1, 1) and film.sound["loop"]
        film.seek(1)
        film.speed = 2
        assert after(2) == pytest.approx(1, abs=0.1) and film.playing
        film.pause()
        assert after(1) == pytest.approx(1, abs=0.1) and not film.playing
        film.play()
        assert after(0.5) == pytest.approx(2, abs=0.2) and film.playing


def test_check_describes_a_file_and_a_site_s_sources(tmp_path):
    (tmp_path / "film.mp4").write_bytes(FILES["mp4"])
    (tmp_path / "lab.toml").write_text('name = "lab"\n[videos.door]\nstream = "rtsp://ann:secret@cam/1"')
    told = "video: 4 s at 30 pictures a second, 1.5 times as wide as high, without sound"
    assert describe_file(str(tmp_path / "film.mp4")) == [told]
    assert "video door: stream rtsp://cam" in describe_file(str(tmp_path / "lab.toml"))


def test_a_text_is_not_taken_for_a_video():
    assert is_video(FILES["mp4"]) and not is_video(b"# a wide table\nv 0 0 0\n")


def test_a_cue_that_names_a_video_file_reads_none(tmp_path):
    lines = [
        "from cyclorama import World",
        "world = World()",
        "sign = world.add('sign')",
        "world.on_cue('trial')(lambda signal: sign.set(text=signal.value['video_file']))",
        "world.run()",
    ]
    (tmp_path / "world.py").write_text("\n".join(lines))
    with Simulation(tmp_path / "world.py") as lab:
        lab.world.cue("trial", {"video_file": "third.mp4"})
        lab.step(0.1)
        assert lab.world.entity("sign").text == "third.mp4"
