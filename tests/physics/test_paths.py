import math
from itertools import pairwise

import numpy as np
import pytest
from scipy.sparse.csgraph import dijkstra

from cyclorama import Mesh, Refusal
from cyclorama_proto.edits import Update
from tests.support.queries import Stage, block, floor


def along(points, spacing=0.01):
    legs = [np.linspace(a, b, int(math.dist(a, b) / spacing) + 2) for a, b in pairwise(points)]
    return np.concatenate(legs)


def gaps(places, rectangles):
    """From each place to the nearest of some rectangles, each a low and a high x and z."""
    low, high = rectangles[:, 0], rectangles[:, 1]
    outside = np.maximum(np.maximum(low - places[:, None], places[:, None] - high), 0)
    return np.linalg.norm(outside, axis=-1).min(axis=1)


def shortest(start, goal, rectangles, radius):
    """By the graph of what sees what, among points around each corner."""
    angles = np.arange(16) * np.pi / 8
    ring = np.column_stack([np.cos(angles), np.sin(angles)]) * radius / math.cos(np.pi / 16) * 1.001
    corners = [(x, z) for each in rectangles for x in each[:, 0] for z in each[:, 1]]
    points = np.concatenate([[start, goal], *(ring + corner for corner in corners)])
    points = points[gaps(points, rectangles) >= radius]
    lengths = np.linalg.norm(points[:, None] - points, axis=-1)
    for row, point in enumerate(points):
        lines = np.linspace(point, points[:row], 80).reshape(-1, 2)
        lengths[row, :row] *= gaps(lines, rectangles).reshape(80, row).min(axis=0) >= radius
    return dijkstra(np.tril(lengths), directed=False, indices=0)[1]


def furnished(seed):
    random = np.random.default_rng(seed)
    middles, halves = random.uniform(-3, 3, (7, 2)), random.uniform(0.05, 0.8, (7, 2))
    rectangles = np.stack([middles - halves, middles + halves], axis=1)
    things = {
        f"e{n}": block(each[:, 0].tolist(), (0, 0.8), each[:, 1].tolist())
        for n, each in enumerate(rectangles)
    }
    return Stage(floor=floor((-6, 6), (-6, 6)), **things), rectangles


def storeys():
    """Stairs lead up along +x to a gallery, which reaches back over the start."""
    steps = {
        f"step{n}": block((0.28 * n - 2, 0.28 * n - 1.72), (0, 0.18 * n + 0.18), (2, 3.2), walkable=True)
        for n in range(15)
    }
    return Stage(
        ground=floor(),
        landing=floor((2.2, 4), (1, 3.2), 2.88),
        gallery=floor((-4, 4), (-2, 1), 2.88),
        **steps,
    )


def test_an_open_floor_is_crossed_in_a_straight_line():
    way = Stage(floor=floor()).path((-3.21, 0, 1.234), (4, 0, -2))
    assert (way.points, way.why) == ([(-3.21, 0, 1.234), (4, 0, -2)], None)
    assert way.length == pytest.approx(math.hypot(7.21, 3.234), abs=1e-3)


@pytest.mark.parametrize("seed", range(6))
def test_a_way_between_furniture_keeps_clear_and_is_nearly_the_shortest(seed):
    stage, rectangles = furnished(seed)
    way = stage.path((-4.5, 0, -4), (4.5, 0, 3.5), radius=0.3)
    assert gaps(along(way.points)[:, ::2], rectangles).min() > 0.29
    best = shortest((-4.5, -4), (4.5, 3.5), rectangles, 0.3)
    assert 0.995 * best < way.length < 1.04 * best
    assert len(way.points) <= 8


def test_a_door_lets_through_what_fits_and_says_why_not():
    stage = Stage(
        floor=floor(),
        left={"shape": "panel", "size": (6, 3, 1), "position": (-2, 1.5, 0)},
        right={"shape": "panel", "size": (3.2, 3, 1), "position": (3.4, 1.5, 0)},
        lintel=block((1, 1.8), (2, 3), (-0.1, 0.1)),
        sill=block((1, 1.8), (0, 0.1), (-0.1, 0.1)),
    )
    ends = (-3, 0, 2), (-3, 0, -2)
    places = along(stage.path(*ends, radius=0.3).points)
    assert 1.29 < places[np.abs(places[:, 2]).argmin(), 0] < 1.51
    assert "too narrow for a radius of 0.45 m" in stage.path(*ends, radius=0.45).why
    assert "less than 2.1 m of headroom" in stage.path(*ends, height=2.1).why
    assert "a step of over 0.05 m" in stage.path(*ends, step=0.05).why
    assert stage.path(*ends, radius=0).length > 8.9
    assert stage.path(*ends, ignoring=["left"]).length == 4


def test_stairs_lead_to_the_storey_overhead():
    stage = storeys()
    way = stage.path((-3, 0, 0), (-3, 2.88, 0))
    places = along(way.points)
    assert (way.points[0], way.points[-1]) == ((-3, 0, 0), (-3, 2.88, 0)) and len(way.points) <= 12
    climbing = places[(places[:, 1] > 0.4) & (places[:, 1] < 2.6)]
    assert (np.abs(climbing[:, 2] - 2.6) < 0.36).all()
    assert climbing[:, 1] == pytest.approx(0.18 * (climbing[:, 0] + 2) / 0.28 + 0.09, abs=0.2)
    assert stage.path((-3, 1.7, 0), (3, 1.7, 0)).points == [(-3, 0, 0), (3, 0, 0)]  # heads, under the gallery
    assert stage.path((-3, 0, 0), (-3, 2.88, 0), step=0.1).why


def test_a_ramp_is_followed_if_it_is_not_too_steep():
    ramp = {"shape": "plane", "size": (4, 1, 2), "position": (0, 1, 0), "rotation": {"roll": 30}}
    top = 2 * math.cos(math.radians(30))
    stage = Stage(low=floor((-5, -top)), high=floor((top, 5), level=2), ramp=ramp | {"walkable": True})
    way = stage.path((-4, 0, 0), (4, 2, 0))
    assert np.array(way.points) == pytest.approx(
        np.array([(-4, 0, 0), (-top, 0, 0), (top, 2, 0), (4, 2, 0)]), abs=0.12
    )
    stage.put(ramp=ramp | {"walkable": {"slope": 25}})
    assert "parted by" in stage.path((-4, 0, 0), (4, 2, 0)).why


@pytest.mark.parametrize(
    ("gap", "rise", "joined"),
    [(0, 0, True), (-0.5, 0.25, True), (0.02, -0.3, True), (0.2, 0, False), (0, 0.4, False)],
)
def test_floors_join_at_a_t_junction_within_a_step(gap, rise, joined):
    stage = Stage(hall=floor((-5, 0)), passage=floor((gap, 5), (1, 2), rise))
    way = stage.path((-3, 0, -3), (4, rise, 1.5))
    assert bool(way.points) == joined
    if joined:
        places = along(way.points)
        assert (np.abs(places[places[:, 0] > 0.1, 2] - 1.5) < 0.26).all()


def test_an_invisible_mesh_is_kept_to_unless_its_parent_is_hidden():
    corners = [(0, 0, 0), (0, 0, 6), (1, 0, 5), (1, 0, 0), (6, 0, 6), (6, 0, 5)]
    mesh = Mesh(corners, [(0, 1, 2), (0, 2, 3), (1, 4, 5), (1, 5, 2)])
    stage = Stage(level={}, mesh={"model": mesh, "walkable": True, "visible": False, "parent": "level"})
    way = stage.path((0.5, 0, 0.5), (5.5, 0, 5.5), radius=0.2)
    assert gaps(along(way.points)[:, ::2], np.array([[(1, 0), (6, 5)]])).min() > 0.19
    assert 9.3 < way.length < 9.7
    stage.lab.edit(Update("level", {"visible": False}))
    assert "nothing is walkable" in stage.path((0.5, 0, 0.5), (5.5, 0, 5.5)).why


@pytest.mark.parametrize("bottom", [0, -1])
def test_places_snap_out_of_solid_things_and_onto_the_floor(bottom):
    stage = Stage(floor=floor(), tower=block((-1, 1), (bottom, 4), (-1, 1)))
    way = stage.path((9, 2, 0), (0.4, 0, 0))
    assert np.array(way.points) == pytest.approx(np.array([(4.7, 0, 0), (1.3, 0, 0)]), abs=0.06)


def test_the_map_is_kept_until_what_it_was_made_from_changes():
    crate = block((-1, 1), (0, 1), (-1, 1))
    stage = Stage(floor=floor(), crate=crate, bird={"shape": "sphere", "position": (0, 9, 0)})
    ends = (-3, 0, 0), (3, 0, 0)
    assert stage.path(*ends).length > 6.5
    stage.put(bird={"shape": "sphere", "position": (1, 8, 0)}, crate=crate | {"color": "red"})
    stage.put(actor={"shape": "person", "body": True, "position": (2, 0, 0)})
    assert stage.path(*ends, radius=0.4).length > 6.5 and len(stage.queries._maps) == 1
    stage.scene.local[stage.scene.find("crate").slot, 2] = 3  # as motion does, without a commit
    assert stage.path(*ends).length == 6


def test_what_cannot_be_answered_says_why():
    ends = (0, 0, 0), (1, 0, 0)
    assert "looks up" in Stage(wall={"shape": "panel", "walkable": True}).path(*ends).why
    assert "has 2 m clear" in Stage(floor=floor((0, 3))).path(*ends, radius=2).why
    assert Stage(floor=floor()).path(ends[0], ends[0]).length == 0
    with pytest.raises(Refusal, match="spans 2000 by 2000 m"):
        Stage(floor={"shape": "plane", "size": 2000, "walkable": True}).path(*ends)
    with pytest.raises(Refusal, match="radius: input should be greater"):
        Stage().path(*ends, radius=-1)
    with pytest.raises(Refusal, match="start: numbers must be finite"):
        Stage().path((math.nan, 0, 0), ends[1])
    with pytest.raises(Refusal, match="slope"):
        Stage(floor=floor(walkable={"slope": 90}))
