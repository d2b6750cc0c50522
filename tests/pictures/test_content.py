"""Pictures of what a world can hold, drawn by real GL."""

import threading

import numpy as np
import pytest

from cyclorama import Lines, Mesh, Points, Refusal
from cyclorama_core.models.streams import to_stream
from cyclorama_proto.edits import Delete, Put
from tests.support.gltf import SQUARE_INDICES
from tests.support.screens import AHEAD, HEAD, RED, SQUARE, every_quality, image, light


@every_quality
def test_see_through_things_blend_in_linear_light_from_back_to_front(room):
    for name, z, color in (("near", -1, "red"), ("far", -3, "blue"), ("middle", -2, "lime")):
        room.put(name, shape="panel", position=(0, 1.5, z), color=color, opacity=0.5, unlit=True)
    assert light(room.at(AHEAD)) == pytest.approx((0.5, 0.25, 0.125), abs=0.01)
    room.patch("near", opacity=None)
    assert tuple(room.at(AHEAD)) == RED


def test_a_closed_shape_is_seen_from_inside_too(room):
    room.put("hall", shape="box", position=(0, 1.5, 0), size=(4, 4, 0.2), color="red", unlit=True)
    assert (room.image() == RED).all()


def test_an_image_follows_uvs_and_a_cutout_has_no_ground(room):
    picture = image(room, np.repeat(np.repeat([[(255, 0, 0, 255), (0, 0, 0, 0)]], 16, 0), 16, 1))
    mesh = Mesh(SQUARE, [(0, 1, 2), (0, 2, 3)], uvs=[(1, 1), (0, 1), (0, 0), (1, 0)])
    room.put("sign", model=room.model(mesh), position=AHEAD, image=picture, color="blue", unlit=True)
    assert [tuple(room.at((x, 1.5, -1.5))) for x in (-0.5, 0.5)] == [(0, 0, 255), RED]
    room.patch("sign", cutout=True)
    assert [tuple(room.at((x, 1.5, -1.5))) for x in (-0.5, 0.5)] == [(0, 0, 0), RED]


def test_lines_and_points_are_as_thick_as_asked_and_never_vanish(room):
    room.put("line", model=room.model(Lines([(-1, 0, 0), (1, 0, 0)])), position=AHEAD, thickness=0.15)
    assert (room.image()[:, 100, 0] == 255).sum() == 10
    room.patch("line", thickness=None, position=(0, 1.5, -40))
    assert (room.image()[:, 100, 0] == 255).sum() == 2
    room.put("line", model=room.model(Points([(0, 0, 0)], colors=(1, 0, 0))), position=AHEAD, thickness=0.3)
    assert (room.image() == RED).all(axis=-1).sum() == pytest.approx(np.pi * 100, rel=0.05)


def test_a_thick_point_whose_centre_is_on_the_next_wall_still_shows_on_this_one(room):
    dot = room.model(Points([(0, 0, 0)], colors=(1, 0, 0)))
    room.put("thing", model=dot, position=(1.55, 1.5, -1.5), thickness=0.5)
    as_a_point = (room.image() == RED).all(axis=-1).sum()
    room.put("thing", shape="sphere", position=(1.55, 1.5, -1.5), size=0.5, color="red", unlit=True)
    assert as_a_point == pytest.approx((room.image() == RED).all(axis=-1).sum(), rel=0.05)


@pytest.mark.parametrize("geometry", [Lines([(-1, 0, 0), (1, 0, 0)]), Points([(0, 0, 0)])])
def test_lines_and_points_glow(room, geometry):
    room.put("thing", model=room.model(geometry), position=AHEAD, thickness=0.2, color="red", glow="blue")
    assert tuple(room.at(AHEAD)) == (255, 0, 255)


def test_a_buffer_that_gets_a_freed_ones_name_is_not_taken_for_it(room):
    room.put("flag", position=AHEAD, unlit=True)
    for color in np.eye(3):
        for geometry in (Mesh(SQUARE, SQUARE_INDICES, colors=color), None):
            room.pipeline.streams.receive(to_stream("flag", geometry), room.clock.now())
            assert tuple(room.at(AHEAD)) == tuple(255 * color * bool(geometry))
        room.image()  # which frees it


def test_streamed_geometry_takes_the_place_of_a_shape_until_it_ends(room):
    def stream(geometry):
        room.pipeline.streams.receive(to_stream("flag", geometry), room.clock.now())
        return (room.image() == RED).all(axis=-1).sum()

    room.put("flag", shape="panel", position=AHEAD, size=1.5, color="red", unlit=True)
    assert stream(Mesh(0.5 * np.array(SQUARE), [(0, 1, 2)])) == pytest.approx(5000, rel=0.02)
    assert stream(Mesh(0.2 * np.array(SQUARE), [(0, 1, 2), (0, 2, 3)], smooth=True)) == 1600
    assert stream(Lines([(-0.5, 0, 0), (0.5, 0, 0)])) == pytest.approx(200, abs=6)
    assert stream(None) == 10_000
    stream(Points([(0, 0, 0)]))
    room.wait(20)  # its sender has gone
    assert (room.image() == RED).all(axis=-1).sum() == 10_000


def test_what_is_out_of_sight_is_not_drawn_and_nothing_in_sight_is_lost(room):
    random = np.random.default_rng(1)
    places = random.uniform(-30, 30, (3000, 3)) + HEAD
    room.edit(
        *(Put(f"b{n}", {"shape": "box", "position": p, "unlit": True}) for n, p in enumerate(places.tolist()))
    )
    room.image()
    x, y, z = (places - HEAD).T
    inside = -z - np.maximum(np.abs(x), np.abs(y))
    assert (inside > -1).sum() <= room.driver().status()["in_sight"] <= (inside > -1.3).sum()


def bumpy_ball(rings=120):
    up, around = np.meshgrid(np.linspace(0, np.pi, rings), np.linspace(0, 2 * np.pi, rings), indexing="ij")
    radius = 1 + 0.1 * np.sin(5 * up) * np.sin(4 * around)
    points = radius[..., None] * np.stack(
        [np.sin(up) * np.sin(around), np.cos(up), np.sin(up) * np.cos(around)], -1
    )
    first = (np.arange(rings - 1)[:, None] * rings + np.arange(rings - 1)).reshape(-1, 1)
    return Mesh(points, first + [0, rings, 1, 1, rings, rings + 1], smooth=True)


def test_far_things_get_fewer_triangles_and_look_the_same(room):
    ball = bumpy_ball()
    gatherer = room.driver()._painter._passes.gatherer
    room.put("ball", model=room.model(ball), position=(0, 1.5, -1.4))
    room.image()
    assert gatherer.commands[0, 0] == len(ball.indices)
    room.patch("ball", position=(0, 1.5, -20))
    coarse = room.image()
    assert gatherer.commands[0, 0] < len(ball.indices) / 5
    room.pipeline.streams.receive(to_stream("ball", ball), room.clock.now())  # which has no levels
    assert np.abs(room.image() - coarse)[94:106, 94:106].mean() < 8


def test_an_entity_keeps_its_look_until_the_next_has_loaded_and_all_is_freed(room):
    room.put("sign", shape="panel", position=AHEAD, color="red", unlit=True, text="0")
    painter = room.driver()._painter
    for number in range(1, 40):
        assert (room.image() if number == 1 else room.last_image())[70, 70, 0] == 255
        room.patch("sign", text=str(number))
        room.draw()
    final = room.image()
    room.put("sign", shape="panel", position=AHEAD, color="red", unlit=True, text="39")
    assert (room.image() == final).all() and len(painter._wardrobe.guises.keys) == 1
    room.edit(Delete("sign"))
    assert not room.image().any()
    assert not (painter.supplies.pictures.ready or painter._passes.calls.interned.keys)


def test_a_missing_texture_is_a_placeholder_that_is_named(room, tmp_path):
    (tmp_path / "sign.mtl").write_text("newmtl m\nmap_Kd art\\poster.png")
    corners = "".join(f"v {x} {y} 0\nvt {(x + 1) / 2} {(y + 1) / 2}\n" for x, y, _ in SQUARE)
    (tmp_path / "sign.obj").write_text(f"mtllib sign.mtl\nusemtl m\n{corners}f 1/1 2/2 3/3 4/4")
    room.put("sign", model=room.model(tmp_path / "sign.obj"), position=AHEAD, unlit=True)
    assert (room.image() == (255, 0, 255)).all(axis=-1).mean() > 0.1
    (fault,) = room.driver().faults()
    assert "sign.obj" in fault and "poster.png" in fault
    room.edit(Delete("sign"))
    assert not room.image().any() and room.driver().faults() == []


def test_an_asset_that_cannot_be_used_is_reported_and_the_rest_is_drawn(room):
    room.put("broken", model=room.assets.put(b"Cyclorama model 2\n cut off"))
    room.put("ball", shape="sphere", position=AHEAD, color="red", unlit=True)
    assert tuple(room.at(AHEAD)) == RED
    assert "not a packed model" in room.driver().faults()[0]
    room.edit(Delete("broken"))
    room.image()
    assert not room.driver().faults()


def test_only_the_named_groups_are_shown_and_met(room):
    obj = "".join(
        f"g {name}\nv {x} 0 0\nv {x + 1} 0 0\nv {x} 1 0\nf -3 -2 -1\n"
        for name, x in (("arm", -1), ("leg", 0))
    )
    room.put("doll", model=room.model(obj.encode()), position=AHEAD, parts="leg", unlit=True)
    for x, shown in ((-0.8, False), (0.2, True)):
        assert (
            room.at((x, 1.7, -1.5)).any() == shown == bool(room.pipeline.rays.cast((x, 1.7, 0), (0, 0, -1)))
        )
    with pytest.raises(Refusal, match="parts: its model has no part 'legs'; did you mean 'leg'"):
        room.patch("doll", parts=["legs"])


def test_a_billboard_is_met_where_it_is_seen(room):
    room.put("sign", shape="panel", position=(5, 1.5, 0), billboard="upright")
    room.frame()
    assert room.pipeline.rays.cast((0, 1.5, 0), (0.9975, 0, 0.0707)).distance == pytest.approx(5.01, abs=0.01)


def test_a_short_job_passes_a_long_one_but_only_a_few_are_begun_at_once(room):
    from cyclorama_render.gl.loader import MOST_BEGUN

    loader, begun, counts, done, go = room.driver()._studio.loader, set(), [], [], threading.Event()

    def job(name, steps):
        go.wait()
        begun.add(name)
        for _ in range(steps):
            counts.append(len(begun))
            yield
        begun.remove(name)
        return name

    for name, steps in enumerate([100, 1, *[10] * 20]):
        loader.submit(job(name, steps), done.append, pytest.fail)
    go.set()
    room.image()
    assert (done[0], sorted(done), max(counts)) == (1, list(range(22)), MOST_BEGUN)
