"""Videos on real GL, without a broker."""

import io

import av
import numpy as np
import pytest

from cyclorama import Movie
from cyclorama_core.video.cards import GROUND, numbered_card
from cyclorama_core.video.coding import Encoder, frame_of
from cyclorama_proto.edits import SetRate
from cyclorama_proto.video import VideoPicture
from tests.support.lab import wait_for
from tests.support.screens import AHEAD
from tests.support.video import Feed, card_number, encoded

COLORS = np.uint8([[(200, 30, 40), (20, 180, 60)], [(30, 50, 210), (235, 235, 235)]])
QUARTERS = COLORS.repeat(48, axis=0).repeat(48, axis=1)


def screen(room, **values):
    room.put("screen", **{"shape": "panel", "size": [3, 3, 1], "position": AHEAD, "unlit": True} | values)


def quarters(room):
    return room.image()[50::100, 50::100]


def counting(count, rate=10):
    return Movie((numbered_card(number, (160, 160))[..., :3] for number in range(count)), rate).content


def test_an_array_is_shown_exactly_and_the_right_way_up(room):
    feed = Feed(room.stage)
    screen(room, video="cam")
    for pixels in (QUARTERS, QUARTERS[::-1], QUARTERS[:, ::-1].repeat(2, axis=0).repeat(2, axis=1)):
        feed.show("cam", pixels)
        assert (quarters(room) == pixels[:: len(pixels) - 1, :: len(pixels) - 1]).all()


@pytest.mark.parametrize("layout", ["yuv420p", "yuv444p", "yuv420p10le"])
@pytest.mark.parametrize("matrix, levels", [(1, "MPEG"), (6, "MPEG"), (1, "JPEG"), (9, "MPEG")])
def test_a_file_s_matrix_and_range_are_heeded(room, layout, matrix, levels):
    content = encoded([QUARTERS], layout=layout, matrix=matrix, levels=levels)
    screen(room, video_file=room.assets.put(content))
    assert np.abs(quarters(room) - COLORS).max() <= 4


@pytest.mark.parametrize("matrix", [1, 6])
def test_a_stream_s_colours_survive_the_way_to_the_walls(room, matrix):
    with av.open(io.BytesIO(encoded([QUARTERS], matrix=matrix))) as container:
        picture = Encoder().encode(next(container.decode(video=0)), 5)
    Feed(room.stage).send("cam", picture)
    screen(room, video="cam")
    assert np.abs(quarters(room) - COLORS).max() <= 5


def test_a_wide_picture_gets_bars_or_is_cut_or_stretched(room):
    Feed(room.stage).show("cam", np.repeat([[(255, 0, 0), *[(0, 255, 0)] * 2, (255, 0, 0)]] * 40, 20, axis=1))
    seen = {}
    for fit in ("contain", "cover", "stretch"):
        screen(room, color="blue", video={"source": "cam", "fit": fit})
        seen[fit] = room.image()[[45, 55, 100], [100, 100, 10]].argmax(axis=1).tolist()
    assert seen == {"contain": [2, 1, 0], "cover": [1, 1, 1], "stretch": [1, 1, 0]}


def test_a_phone_s_sideways_file_stands_upright(room):
    screen(room, video_file=room.assets.put(encoded([QUARTERS], rotation=90)))
    assert np.abs(quarters(room) - np.rot90(COLORS)).max() <= 4


def test_a_file_follows_world_time_through_loops_pauses_and_seeks(room):
    room.edit(SetRate(1.0))
    screen(room, video_file=room.assets.put(counting(50)))

    def after(seconds, **video):
        if video:
            room.patch("screen", video=video)
        room.wait(seconds)
        return card_number(room.image())

    assert [after(0.05), after(1), after(3.5), after(1)] == [0, 10, 45, 5]
    assert [after(2, paused=True), after(1, speed=2), after(0, at=1.25, paused=True)] == [5, 25, 12]
    assert after(60, loop=False) == 49


def test_the_test_card_needs_no_source(room):
    room.edit(SetRate(1.0))
    screen(room, video={"source": "test", "fit": "stretch"})
    first = card_number(room.image())
    room.wait(2)
    assert card_number(room.image()) - first in (59, 60, 61)


def test_a_delayed_source_shows_the_picture_of_that_time(room):
    feed = Feed(room.stage)
    screen(room, video={"source": "cam", "delay": 0.5})
    for tenth in range(10):
        room.stage.display_time = 10**9 + tenth * 10**8
        feed.show("cam", np.full((4, 4, 3), 10 * tenth), captured=room.stage.display_time)
        image = room.image()
    assert image[100, 100, 0] == 40


def test_a_lost_source_shows_the_placeholder_and_comes_back(room):
    feed = Feed(room.stage)
    screen(room, video="cam")
    for _ in range(2):
        feed.show("cam", QUARTERS)
        assert (quarters(room) == COLORS).all()
        feed.show("cam", None)
        image = room.image()
        assert tuple(image[50, 100]) == GROUND and image[80:120].min(axis=2).max() > 200
        assert image[80:120, :, 0].std() > 20


@pytest.mark.parametrize("more", [{}, {"crop": (0, 0, 0.5, 1)}])
def test_without_the_placeholder_a_lost_source_leaves_the_entity_as_it_is(room, more):
    Feed(room.stage)
    screen(room, color="blue", video={"source": "cam", "placeholder": False}, **more)
    assert (quarters(room) == (0, 0, 255)).all()


def test_damaged_pictures_are_a_fault_until_a_good_one_comes(room):
    feed = Feed(room.stage)
    feed.send("cam", VideoPicture(1, 8, 8, "jpeg", b"\xff\xd8 nothing"))
    screen(room, video="cam")
    room.image()
    assert room.driver().faults() == ["video cam: one of its pictures is damaged"]
    feed.send("cam", Encoder().encode(frame_of(QUARTERS), 2))
    assert np.abs(quarters(room) - COLORS).max() <= 4 and not room.driver().faults()


def test_a_hidden_entity_lets_its_source_rest(room):
    feed = Feed(room.stage)
    screen(room, video="cam")
    room.image()
    assert feed.receivers
    room.patch("screen", visible=False)
    wait_for(lambda: room.draw() and not feed.receivers)
