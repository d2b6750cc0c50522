"""Videos are decoded again, and compared with what was recorded."""

import io

import av
import numpy as np
import pytest
from PIL import Image

from cyclorama_core.clock import NS
from cyclorama_core.recording.reading import Recording
from cyclorama_proto.errors import Refusal
from cyclorama_proto.recording import Photo, Voices
from cyclorama_recorder.exports.kinds import KINDS
from tests.support.cameras import BLACK, BLUE, GREEN, RED, middle, square
from tests.support.recordings import making
from tests.support.sound import sound_file

RATE = 48_000
COLORS = [RED, GREEN, BLUE, (255, 255, 255), (200, 120, 40), (30, 30, 30), (0, 160, 160)]


def export(file, progress=lambda _: None, **options):
    kind, recordings, path = KINDS["mp4"], [Recording(file)], file.with_suffix(".mp4")
    kind.run(recordings, kind.check(recordings, options), path, progress)
    return path


def pictures_in(path):
    """By the matrix and the range that the file itself names."""
    with av.open(path) as movie:
        frames = list(movie.decode(video=0))
    pictures = [each.to_ndarray(format="rgb24", src_colorspace=each.colorspace) for each in frames]
    return [each.time for each in frames], pictures


def sound_in(path):
    """Left and right, from the moment of the first picture."""
    with av.open(path) as movie:
        frames = list(movie.decode(audio=0))
    assert frames[0].time == 0
    return np.concatenate([each.to_ndarray() for each in frames], axis=1)


def middles(path):
    return np.array([middle(each) for each in pictures_in(path)[1]])


def paint(author, color, **more):
    author.put(
        "wall", (0, 1.6, -2), shape="panel", size=20, unlit=True, color=[c / 255 for c in color], **more
    )


def jpeg(color, size=(65, 49)):
    Image.new("RGB", size, color).save(content := io.BytesIO(), "JPEG", quality=98)
    return content.getvalue()


@pytest.fixture(scope="module")
def slides(tmp_path_factory):
    """Another colour in each of four seconds' frames, so across a keyframe."""
    with making(file := tmp_path_factory.mktemp("slides") / "trial: one.mcap") as author:
        for number in range(241):
            paint(author, COLORS[number % 7])
            author.frame()
    return file


@pytest.mark.parametrize(("rate", "start"), [(60, 2.5), (30, 0), (20, 1), (120, 2.9)])
def test_each_frame_has_the_colour_of_its_moment(slides, rate, start):
    path = export(slides, width=64, frame_rate=rate, start=start, end=start + 1)
    times, pictures = pictures_in(path)
    assert times == pytest.approx(np.arange(rate) / rate)
    wanted = [COLORS[(round(60 * start) + number * 60 // rate) % 7] for number in range(rate)]
    assert np.abs(np.subtract([middle(each) for each in pictures], wanted)).max() <= 6


def test_the_file_is_what_ordinary_players_need(slides):
    told = []
    path = export(slides, told.append, height=50, start=3.5, end=99)
    with av.open(path) as movie:
        video, audio = movie.streams.video[0], movie.streams.audio[0]
        picture = video.codec_context
        assert (picture.name, picture.pix_fmt, picture.width, picture.height) == ("h264", "yuv420p", 88, 50)
        assert (picture.colorspace, picture.color_primaries, picture.color_trc) == (1, 1, 13)
        assert picture.color_range == 1
        assert (audio.codec_context.name, audio.profile, audio.rate, audio.channels) == ("aac", "LC", RATE, 2)
        assert (video.frames, video.average_rate, video.start_time) == (15, 30, 0)
        assert movie.duration / av.time_base == pytest.approx(0.5, abs=0.025)
    content = path.read_bytes()
    assert content.index(b"moov") < content.index(b"mdat")
    assert told == sorted(told) and len(told) == 15 and told[-1] == 1


def test_a_click_is_in_step_with_a_flash_and_comes_from_its_side(file):
    click = np.sin(np.arange(480) * 0.3) * 0.8
    with making(file) as author:
        sound = author.asset(sound_file(click))
        for number in range(120):
            paint(author, (255, 255, 255) if 90 <= number < 94 else BLACK)
            if number == 90:
                playing = {"started": author.seconds + 1 / 60, "at": 0.0, "prompt": False}
                author.put("bell", (-0.3, 1.6, 0), sound_file=sound, sound_seconds=0.01, playing=playing)
            author.frame()
    for viewpoint, near in [(None, 0), ({"position": (-0.6, 1.6, 0)}, 1)]:
        path = export(file, width=64, start=0.5, viewpoint=viewpoint)
        assert np.flatnonzero(middles(path)[:, 0] > 128).tolist() == [30, 31]
        loudness = np.abs(sound_in(path))
        assert np.argmax(loudness[near] > loudness.max() / 5) / RATE == pytest.approx(1, abs=0.005)
        assert loudness[near].max() > 1.5 * loudness[1 - near].max()


def test_a_model_is_there_in_the_very_frame_that_names_it(file):
    with making(file, frame_rate=30) as author:
        for color in COLORS:
            author.put("sign", (0, 1.6, -1), model=author.asset(square(color, 5)), unlit=True)
            author.frame()
        author.frame()
    assert np.abs(middles(export(file, width=64)) - COLORS).max() <= 6


def test_the_camera_stays_when_what_it_follows_is_removed(file):
    with making(file, frame_rate=30) as author:
        author.put("post", (9, 0, -2), shape="box", color="red", unlit=True)
        author.frame()
        author.put("drone", (0, 0, 0))
        author.frame()
        author.move("drone", (9, 0, 0))
        author.frame()
        author.remove("drone")
        for _ in range(3):
            author.frame()
    with pytest.raises(Refusal, match="viewpoint.follow, at 0.000 s: there is no entity 'drone'"):
        export(file, width=64, viewpoint={"follow": "drone"})
    path = export(file, width=64, viewpoint={"follow": "drone"}, start=0.034)
    assert np.abs(middles(path) - [BLACK, RED, RED, RED]).max() <= 6


def test_a_screens_pictures_are_held_until_the_next_and_have_the_voices(file):
    tone = (np.sin(np.arange(RATE // 4) * 0.1) * 12000).astype("<i2")
    with making(file) as author:
        for number in range(61):
            author.frame()
            if color := {6: RED, 24: GREEN, 48: BLUE}.get(number):
                author.score.event("cameras/front", Photo(number, jpeg(color)))
            if number == 30:
                author.score.event("voices", Voices(author.now, RATE, 1, tone.tobytes()))
    path = export(file, camera="front", frame_rate=10)
    assert pictures_in(path)[1][0].shape == (48, 64, 3)
    assert np.abs(middles(path) - ([RED] * 4 + [GREEN] * 4 + [BLUE] * 2)).max() <= 6
    heard = np.flatnonzero(np.abs(sound_in(path)[0]) > 0.05) / RATE
    assert (heard[0], heard[-1]) == pytest.approx((0.5, 0.75), abs=0.01)

    wide = pictures_in(export(file, camera="front", start=0.6, width=160, height=48))[1][0]
    assert np.abs(np.subtract([middle(wide), wide[24, 5]], [GREEN, BLACK])).max() <= 6


def test_a_damaged_picture_is_named(file):
    with making(file) as author:
        author.frame()
        author.score.event("cameras/front", Photo(1, b"not a picture"), author.now + NS // 10)
        author.frame()
    with pytest.raises(Refusal, match="the picture at 0.100 s: not a whole"):
        export(file, camera="front")


@pytest.mark.parametrize(
    ("options", "why"),
    [
        ({"width": 641}, "width: input should be a multiple of 2"),
        ({"width": 4096, "height": 4096}, "over the limit"),
        ({"frame_rate": 0}, "frame_rate"),
        ({"camera": "front"}, "holds no pictures of 'front'; there are none"),
        ({"viewpoint": {"rotation": [0, 0, 0, 0]}}, "viewpoint.rotation"),
    ],
)
def test_bad_options_are_refused_before_any_work(slides, options, why):
    with pytest.raises(Refusal, match=why):
        KINDS["mp4"].check([Recording(slides)], options)
