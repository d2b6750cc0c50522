import numpy as np
import pytest

from cyclorama_proto.edits import Delete
from cyclorama_proto.errors import Refusal
from tests.pictures.mixing import (
    BLUE_SCREEN,
    GREEN_SCREEN,
    SHIRT,
    SKIN,
    ball,
    clutter,
    is_near,
    noisy,
    panel,
)
from tests.support.screens import HEAD, drawn_room, image, light, wall

BEHIND = (255, 0, 255)


def stripes(room, *colors):
    return image(room, np.repeat([colors], 40, axis=1).repeat(8, axis=0))


def seen(room, count):
    return room.image()[100, (np.arange(count) * 200 + 100) // count]


@pytest.fixture
def stage(room):
    panel(room, "behind", size=9, position=(0, 1.5, -3), color="magenta")
    return room


@pytest.mark.parametrize(("key", "screen"), [("green", GREEN_SCREEN), ("blue", BLUE_SCREEN)])
def test_a_colour_is_cleared_in_light_and_in_shade(stage, key, screen):
    kept = [SKIN, SHIRT, (255, 255, 255), (12, 14, 12), (230, 210, 40)]
    panel(stage, image=stripes(stage, screen, np.multiply(screen, 0.45), *kept), key=key)
    assert is_near(seen(stage, 7), [BEHIND, BEHIND, *kept])
    stage.patch("panel", key=None)
    assert is_near(seen(stage, 7)[0], screen)


def test_an_edge_is_as_soft_as_it_is_asked_to_be(stage):
    ramp = image(stage, np.linspace((0, 200, 0), (200, 200, 200), 200)[None])
    stage.patch("behind", color="black")

    def partly_shown(softness):
        panel(stage, image=ramp, key={"color": "green", "tolerance": 0.4, "softness": softness, "spill": 0})
        green = stage.image()[100, :, 1]
        assert (green[0], green[-1]) == (0, 200)
        return np.count_nonzero((green > 5) & (green < 195))

    assert partly_shown(0) <= 1
    assert 45 < partly_shown(0.3) <= 60


def test_spill_is_taken_out_of_what_stays(stage):
    panel(stage, image=stripes(stage, tinged := (190, 215, 180)), key="green")
    assert is_near(seen(stage, 1), (190, 190, 180))
    stage.patch("panel", key={"color": "green", "spill": 0})
    assert is_near(seen(stage, 1), tinged)


def test_a_difference_from_the_empty_room_stays_despite_noise(stage):
    empty = clutter((200, 200))
    visited = empty.copy()
    visited[50:150, 80:120] = SHIRT
    panel(stage, image=image(stage, noisy(visited, 1)), key="difference")
    assert is_near(stage.image()[10, 10], empty[10, 10], 20)  # nothing to compare with yet
    stage.patch("panel", background=image(stage, noisy(empty, 2)))
    cleared = (np.abs(stage.image() - BEHIND) < 12).all(axis=2)
    assert not cleared[50:150, 80:120].any()
    cleared[48:152, 78:122] = True
    assert cleared.all()


def test_a_crop_fills_the_side_and_keeps_the_background_in_step(stage):
    panel(stage, image=stripes(stage, SHIRT, SKIN, BLUE_SCREEN, SHIRT), crop=(0.25, 0, 0.5, 1))
    assert is_near(seen(stage, 2), [SKIN, BLUE_SCREEN])
    stage.patch("panel", key="difference", background=stripes(stage, SKIN, SHIRT, BLUE_SCREEN, SKIN))
    assert is_near(seen(stage, 2), [SKIN, BEHIND])


@pytest.mark.parametrize(
    ("values", "why"),
    [
        ({"key": "white"}, "no hue"),
        ({"key": "gren"}, "green"),
        ({"key": {"tolerence": 0.2}}, "tolerance"),
        ({"crop": (0.5, 0, 0.6, 1)}, "within 0 to 1"),
        ({"overlay": {"area": (0, 0, 0, 1)}}, "within 0 to 1"),
        ({"background": "0" * 64}, "asset"),
    ],
)
def test_bad_values_are_refused_with_their_cause(room, values, why):
    with pytest.raises(Refusal, match=why):
        room.put("bad", **values)


def test_an_overlay_is_fitted_into_its_screens_area_and_is_translucent():
    with drawn_room(wall() + wall('window = "front"', name="other")) as room:
        room.edit_head(HEAD)
        ball(room, "near", (0, 1.5, -0.3), 0.5, "blue")
        wide = image(room, np.full((10, 20, 3), (255, 0, 0)))
        room.put("notes", image=wide, opacity=0.5, overlay={"screen": "front", "area": (0.5, 0, 0.5, 1)})
        picture = room.image("front")
        rows, columns = np.nonzero(picture[..., 0])
        assert (columns.min(), columns.max(), rows.min(), rows.max()) == (100, 199, 75, 124)
        assert np.allclose(light(picture[100, 110]), (0.5, 0, 0.5), atol=0.01)
        assert not room.image("other")[..., 0].any()
        room.patch("notes", visible=False)
        assert not room.image("front")[..., 0].any()


def test_an_overlay_on_the_head_goes_with_the_view_and_over_what_is_nearer(room):
    keyed = {"image": stripes(room, SHIRT, GREEN_SCREEN), "key": "green"}
    room.put("hud", parent="main.head", position=(0, 0, -1.5), size=(1.5, 0.6, 1), overlay=True, **keyed)
    ball(room, "near", (0, 1.5, -0.4), 0.5, "blue")
    assert is_near(room.image()[100, [75, 125]], [SHIRT, (0, 0, 255)])
    room.edit_head(np.add(HEAD, (0, 0.6, 0)))
    assert is_near(room.image()[60, 75], SHIRT)
    room.edit(Delete("hud"))
    assert not room.image()[..., 0].any()
