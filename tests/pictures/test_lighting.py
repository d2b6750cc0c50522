"""Pictures of lamps, shadows, skies and mirrors, drawn by real GL."""

import numpy as np
import pytest

from cyclorama import Mesh
from tests.support.geometry import centre_of, pixel_of
from tests.support.gltf import SQUARE_INDICES, Gltf
from tests.support.screens import AHEAD, HEAD, RED, SQUARE, every_quality, image, light
from tests.support.sites import CAVE


@every_quality
def test_a_lamp_falls_off_with_the_square_of_the_distance(room):
    room.put("sky", sky={"daylight": 0})
    across = np.linspace(-1.5, 1.5, 31)
    points = [(x, y, 0) for y in across for x in across]
    cells = [(n, n + 1, n + 32, n, n + 32, n + 31) for n in range(30 * 31) if n % 31 < 30]
    room.put("wall", model=room.model(Mesh(points, cells, smooth=True)), position=AHEAD)
    room.put("lamp", position=(0, 1.5, -0.5), light={"intensity": np.pi / 2, "color": "yellow"})
    assert light(room.at(AHEAD)) == pytest.approx((0.5, 0.5, 0), abs=0.015)
    assert light(room.at((1, 1.5, -1.5)))[0] == pytest.approx(0.5 / 2 / 2**0.5, abs=0.015)
    room.patch("lamp", visible=False)
    assert not room.image().any()


def test_a_spot_has_a_cone_and_casts_a_shadow(room):
    room.put("sky", sky={"daylight": 0})
    room.put("wall", shape="panel", size=3, position=AHEAD)
    room.put("torch", parent="main.head", position=(0.6, 0, 0), light={"kind": "spot", "angle": 60})
    room.put("ball", shape="sphere", size=0.1, position=(0.6, 1.5, -0.75))
    levels = [room.at((x, 1.5, -1.5))[0] for x in (0.6, 0.3, -0.4)]
    assert levels[0] == 0 == levels[2] and levels[1] > 200


def test_the_sun_casts_shadows_near_and_far_unless_told_not_to(room):
    room.put("sky", sky={"sun": (0, 1, 0), "visibility": 1e6})
    room.put("ground", shape="plane", size=400, position=(0, -2, 0))
    for distance in (3, 12, 50):
        room.put("roof", shape="box", size=(distance / 4, 0.1, distance), position=(0, 4, -1.4 * distance))
        shaded, sunny = (light(room.at((x, -2, -1.4 * distance)))[0] for x in (0, distance / 2))
        assert sunny - shaded > 0.4
    for name, change in (
        ("roof", {"casts_shadow": False}),
        ("sky", {"sky": {"sun": (0, 1, 0), "shadows": False}}),
    ):
        room.patch("roof", casts_shadow=None)
        room.patch(name, **change)
        assert np.abs(room.at((0, -2, -70)) - room.at((25, -2, -70))).max() <= 1


def test_fog_goes_by_distance_and_veils_the_sky(room):
    room.put("sky", sky={"fog": "red", "visibility": 10, "sun": (0, 1, 0)})
    room.put("wall", shape="panel", size=3, position=(0, 1.5, -10), color="black")
    assert light(room.at(AHEAD)) == pytest.approx((1 - 1 / np.e, 0, 0), abs=0.01)
    assert tuple(room.image()[5, 100]) == RED


@pytest.mark.parametrize("room", ["medium", "high"], indirect=True)
def test_a_mirror_shows_what_is_in_front_of_it_and_not_what_is_behind(room):
    room.put("mirror", shape="box", size=(2, 2, 0.1), position=(0, 1.5, -1.55), mirror=1)
    room.put("ball", shape="sphere", size=0.4, position=(0.8, 2, 1), color="red", unlit=True)
    room.put("hidden", shape="sphere", position=(0, 1.5, -2.2), color="lime", unlit=True)
    expected = pixel_of((0.8, 2, -4), HEAD, CAVE["front"], (200, 200))
    assert centre_of(room.image(), RED) == pytest.approx(expected, abs=1)
    assert not room.image()[..., 1].any()


def test_of_many_mirrors_those_that_look_largest_show_the_scene(room):
    for number in range(12):  # small ones in sight, and large ones behind the viewer
        room.put(f"tile{number}", shape="panel", size=0.1, position=(number / 5 - 1, 0.2, -1.5), mirror=1)
        room.put(f"back{number}", shape="panel", size=3, position=(0, 1.5, 4 + number / 10), mirror=1)
    room.put("mirror", shape="panel", size=2, position=AHEAD, mirror=1)
    room.put("ball", shape="sphere", size=0.4, position=(0.8, 2, 1), color="red", unlit=True)
    expected = pixel_of((0.8, 2, -4), HEAD, CAVE["front"], (200, 200))
    assert centre_of(room.image(), RED) == pytest.approx(expected, abs=1)
    for name in [name for name, each in room.editor.scene.by_name.items() if "mirror" in each.values]:
        room.patch(name, visible=False)
    assert not room.image().any()


def test_a_panorama_is_the_backdrop_the_light_and_what_metal_reflects(room):
    pixels = np.zeros((64, 128, 3))
    pixels[:, :64], pixels[:, 64:] = (255, 0, 0), (0, 0, 255)  # to the left and to the right
    room.put("sky", sky={}, image=image(room, pixels))
    assert [tuple(room.image()[100, x]) for x in (5, 195)] == [RED, (0, 0, 255)]
    room.put("ball", shape="sphere", position=AHEAD)
    assert light(room.at(AHEAD)) == pytest.approx((0.5, 0, 0.5), abs=0.04)
    matte = light(room.at((0.15, 1.5, -1.02)))
    room.patch("ball", metallic=1, roughness=0)
    assert 0.2 < matte[0] < 0.45 and tuple(room.at((0.15, 1.5, -1.02))) == pytest.approx((0, 0, 255), abs=3)


def test_an_hdr_panorama_gives_more_light_than_a_screen_can_show(room):
    exponent, row = 130, [128, 128, 128]  # 2.0
    hdr = b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 2 +X 4\n" + bytes([*row, exponent] * 8)
    room.put("sky", sky={}, image=room.assets.put(hdr))
    room.put("ball", shape="sphere", position=AHEAD, color="#808080")
    assert light(room.at(AHEAD)) == pytest.approx(2 * light([128] * 3), rel=0.02)


@pytest.mark.parametrize("kind", ["model", "echo", "billboard"])
def test_every_kind_of_thing_mirrors_in_its_broad_side(room, kind):
    if kind == "model":  # upright, and away from its origin
        room.put("mirror", model=room.model(Mesh(np.add(SQUARE, AHEAD), SQUARE_INDICES)), mirror=1)
    elif kind == "echo":
        room.put("store", visible=False)
        room.put("mirror", parent="store", shape="panel", size=2, mirror=1)
        room.put("place", position=AHEAD, shows="mirror")
    else:
        room.put("mirror", shape="panel", size=2, position=AHEAD, mirror=1, billboard=True)
        room.patch("mirror", rotation={"yaw": 60})
    room.put("ball", shape="sphere", size=0.4, position=(0.8, 2, 1), color="red", unlit=True)
    expected = pixel_of((0.8, 2, -4), HEAD, CAVE["front"], (200, 200))
    assert centre_of(room.image(), RED) == pytest.approx(expected, abs=1)


def test_a_models_own_lamps_follow_its_scale_its_parts_and_their_strength(room):
    file = Gltf()
    file.node(name="wall", mesh=file.mesh(file.primitive(SQUARE, SQUARE_INDICES)))
    file.node(name="bulb", extensions=file.light(type="point", intensity=1), translation=[0, 0, 1])
    room.put("sky", sky={"daylight": 0})
    room.put("hall", model=room.model(file.glb()), position=AHEAD, metallic=0)
    usual = light(room.at(AHEAD))[0]
    assert usual == pytest.approx(1 / np.pi, abs=0.02)
    for change, share in (({"scale": 0.1}, 1), ({"lamps": 0.5}, 0.5), ({"parts": "wall"}, 0)):
        room.patch("hall", **change)
        assert light(room.at(AHEAD))[0] == pytest.approx(share * usual, abs=0.02)
