"""Networks of curves, their patches and their files."""

import json
from collections import Counter
from itertools import combinations, product

import numpy as np
import pytest
from scipy.spatial import KDTree

from cyclorama import Refusal
from cyclorama.science.surfaces import Network, read_network
from cyclorama.science.surfaces.curves import turning
from cyclorama.science.surfaces.loops import centre
from cyclorama_cli.check import describe_file
from cyclorama_core.models.mesh import face_normals, unit
from cyclorama_examples.worlds.surfaces_parts.flask import flask

TURN = np.linspace(0, 2 * np.pi, 49)
CIRCLE = np.column_stack([np.cos(TURN), np.sin(TURN), 0 * TURN])
GLOBE = [np.roll(CIRCLE, axis, axis=1) for axis in range(3)]


def line(a, b):
    return np.linspace(a, b, 40)


def polygon(sides, height=0.0):
    angles = np.arange(sides + 1) % sides * 2 * np.pi / sides
    return np.column_stack([np.cos(angles), np.sin(angles), np.full(sides + 1, height)])


def edges_of(points):
    return [points[at : at + 2] for at in range(len(points) - 1)]


def grid(count, height=lambda x, y: 0 * x):
    along = np.linspace(-1, 1, 6 * count + 1)
    rows = [(along, np.full_like(along, at)) for at in along[::6]]
    return [np.column_stack([x, y, height(x, y)]) for row in rows for x, y in (row, row[::-1])]


def sides(network):
    return Counter(map(len, network.patches))


def euler_number(triangles):
    """It must be watertight, and wound one way."""
    edges = Counter(map(tuple, triangles[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2).tolist()))
    assert set(edges.values()) == {1}
    assert all((b, a) in edges for a, b in edges)
    return len(np.unique(triangles)) - len(edges) // 2 + len(triangles)


def volume(vertices, triangles):
    return np.linalg.det(vertices[triangles]).sum() / 6


def creases(skin):
    """The angles, in degrees, between neighbouring triangles of a closed skin's different patches."""
    normals = unit(face_normals(skin.vertices, skin.triangles))
    edges = np.sort(skin.triangles[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2)) @ (len(skin.vertices), 1)
    pairs = edges.argsort().reshape(-1, 2) // 3
    pairs = pairs[skin.patches[pairs[:, 0]] != skin.patches[pairs[:, 1]]]
    return np.degrees(np.arccos((normals[pairs[:, 0]] * normals[pairs[:, 1]]).sum(axis=1).clip(-1, 1)))


@pytest.fixture(scope="module")
def vase():
    return flask()


def test_three_circles_are_skinned_as_their_sphere():
    network = Network.of(GLOBE)
    skin = network.skin(24)
    assert sides(network) == {3: 8}
    assert euler_number(skin.triangles) == 2
    assert np.linalg.norm(skin.vertices, axis=1) == pytest.approx(0.5, rel=0.025)
    assert volume(skin.vertices, skin.triangles) == pytest.approx(np.pi / 6, rel=0.04)


@pytest.mark.parametrize("count", [3, 4, 5, 6, 7, 8, 12])
def test_a_flat_loop_gets_a_flat_patch_that_fills_it(count):
    network = Network.of(edges_of(polygon(count)))
    skin = network.skin()
    areas = face_normals(skin.vertices * network.unit, skin.triangles)[:, 2] / 2
    assert sides(network) == {count: 1} and not network.is_closed
    assert np.abs(skin.vertices[:, 2]).max() < 1e-9
    assert len(set(np.sign(areas))) == 1
    assert abs(areas.sum()) == pytest.approx(count * np.sin(2 * np.pi / count) / 2, rel=1e-4)


@pytest.mark.parametrize("count", [3, 5, 7, 8])
@pytest.mark.parametrize("height", [0.2, 4])
def test_a_prism_is_closed_by_its_ends(count, height):
    low, high = polygon(count), polygon(count, height)
    network = Network.of([*edges_of(low), *edges_of(high), *np.stack([low, high], axis=1)[:-1]])
    assert sides(network) == Counter({4: count}) + Counter({count: 2})
    assert euler_number(network.skin(4).triangles) == 2


def test_patches_pass_through_their_curves_and_meet_smoothly(vase):
    assert sides(vase) == {3: 48, 4: 16, 5: 16, 6: 8, 8: 2}
    for network in (vase, vase.pulled(vase.joints[5], (0.1, 0.1, 0.05), 0.5)):
        coarse, fine = network.skin(6), network.skin(24)
        assert KDTree(fine.vertices).query(network.curves)[0].max() == 0
        assert euler_number(coarse.triangles) == 2
        # A crease would stay as the triangles shrink.
        assert creases(fine).mean() < min(2, creases(coarse).mean() / 3)
        assert np.percentile(creases(fine), 99) < 8


def test_a_torus_is_not_plugged_by_its_rings():
    def on_torus(u, v):
        reach = 1 + 0.2 * np.cos(v)
        return np.column_stack(np.broadcast_arrays(reach * np.cos(u), reach * np.sin(u), 0.2 * np.sin(v)))

    network = Network.of([on_torus(*each) for at in TURN[:-1:12] for each in ((at, TURN), (TURN, at))])
    assert sides(network) == {4: 16}
    assert euler_number(network.skin(4).triangles) == 0


@pytest.mark.parametrize("height", [lambda x, y: 0 * x, lambda x, y: 0.3 * (x * x - y * y)])
def test_a_sheet_is_not_covered_again_by_its_outline(height):
    network = Network.of(grid(3, height))
    assert sides(network) == {4: 9}
    x, y, z = (network.skin().vertices * network.unit + network.origin).T
    assert z == pytest.approx(height(x, y), abs=0.01)


def test_a_shaky_stroke_is_smoothed_and_closed():
    shaky = 0.4 * CIRCLE[:-1].repeat(3, axis=0) + np.random.default_rng(0).normal(0, 0.004, (144, 3))
    network = Network().with_stroke([*shaky, shaky[0] + 0.012])
    assert len(network.patches) == 1 and len(network.curves) == len(network.joints)
    assert np.abs(np.linalg.norm(network.curves, axis=2) - 0.4).mean() < 0.004
    assert sum(map(turning, network.curves)) < 1.25 * 2 * np.pi < turning(shaky) / 10


def test_strokes_that_pass_near_one_another_cross_at_joints():
    network = Network()
    for at, miss in ((-0.15, 0.01), (0.15, -0.01)):
        network = network.with_stroke(line((at, -0.4, 0), (at, 0.4, 0)))
        network = network.with_stroke(line((-0.4, at, miss), (0.4, at, miss)))
    assert (len(network.curves), len(network.joints), sides(network)) == (12, 12, {4: 1})
    above = network.with_stroke(line((-0.4, 0, 0.1), (0.4, 0, 0.1)))
    assert (len(above.curves), sides(above)) == (13, {4: 1})


def test_a_stroke_snaps_to_joints_and_curves_and_erasing_mends_them():
    square = Network.of(grid(1))
    diagonal = square.with_stroke(line((-0.49, -0.48, 0.01), (0.52, 0.51, 0)))
    assert sides(diagonal) == {3: 2} and np.array_equal(diagonal.joints, square.joints)
    halved = square.with_stroke(line((0, -0.48, 0), (0, 0.55, 0)))  # one end is short, and one overshoots
    assert (len(halved.curves), sides(halved)) == (7, {4: 2})
    mended = halved.without(np.abs(halved.curves[..., 0]).max(axis=1).argmin())
    assert (len(mended.curves), sides(mended)) == (4, {4: 1})


def test_an_overshoot_that_is_taken_back_leaves_no_ring():
    stroke = np.vstack([line((0, -0.5, 0), (0, 0.66, 0)), line((0, 0.66, 0), (0.01, 0.5, 0))])
    assert sides(Network.of(grid(1)).with_stroke(stroke)) == {4: 2}


def test_a_stroke_that_crosses_itself_makes_loops():
    eight = np.column_stack([0.5 * np.cos(TURN), 0.2 * np.sin(2 * TURN), 0 * TURN])
    assert len(Network().with_stroke(eight).patches) == 2


@pytest.mark.parametrize(
    ("stroke", "why"),
    [
        ([(0, 0, 0)], "too short"),
        (line((-0.5, -0.5, 0), (0.5, -0.49, 0)), "adds nothing"),
        ([(0, 0, 0), (1, np.nan, 0)], "finite"),
        ([(0, 0, 0), (1e6, 0, 0)], "too far"),
    ],
)
def test_a_useless_stroke_is_refused(stroke, why):
    with pytest.raises(Refusal, match=why):
        Network.of(grid(1)).with_stroke(stroke)


def test_a_pull_moves_what_is_near_and_nothing_else(vase):
    top = vase.joints[vase.joints[:, 1].argmax()]
    pulled = vase.pulled(top, (0.1, 0, 0), 0.3)
    assert KDTree(pulled.joints).query(top + np.array((0.1, 0, 0)))[0] < 1e-6
    before, after = (each.skin(4).vertices for each in (vase, pulled))
    assert KDTree(after).query(before[before[:, 1] < -0.1])[0].max() < 1e-6


def test_a_hole_stays_open_through_other_edits(vase):
    lid = max(vase.patches, key=lambda loop: centre(vase.curves, loop)[1])
    opened = vase.toggled(lid).without(vase.curves[..., 1].max(axis=1).argmin())
    assert not opened.is_closed and [len(hole) for hole in opened.holes] == [8]
    assert Network.from_json(opened.to_json()).toggled(opened.holes[0]).is_closed


@pytest.mark.parametrize("seed", range(3))
def test_any_scribbling_leaves_a_sound_network(seed):
    chance, network = np.random.default_rng(seed), Network.of(GLOBE)
    for _ in range(8):
        ends = network.curves.reshape(-1, 3)[chance.integers(0, network.curves.size // 3, 2)]
        bends = np.sin(np.outer(np.linspace(0, np.pi, 40), (1, 2, 3))) @ chance.normal(0, 0.1, (3, 3))
        try:
            network = network.with_stroke(line(*ends) + bends)
        except Refusal as refusal:
            assert "that stroke" in str(refusal)
        if chance.random() < 0.3:
            network = network.without(chance.integers(len(network.curves)))
        network = network.pulled(ends[0], chance.normal(0, 0.05, 3), 0.4)
        network = Network.from_json(network.to_json())  # which checks its loops
        assert np.abs(network.skin(4).vertices).max() < 3


def test_the_export_is_watertight_in_the_files_own_units(tmp_path):
    (path := tmp_path / "ball.obj").write_text(Network.of([200 * each + 1000 for each in GLOBE]).to_obj())
    rows = [row.replace("//", " ").split() for row in path.read_text().splitlines()]
    vertices = np.array([row[1:] for row in rows if row[0] == "v"], float) - 1000
    triangles = np.array([row[1::2] for row in rows if row[0] == "f"], int) - 1
    assert euler_number(triangles) == 2
    assert volume(vertices, triangles) == pytest.approx(4 / 3 * np.pi * 200**3, rel=0.04)
    assert describe_file(str(path))[0].startswith("model: 13824 triangles, 400")


def test_a_saved_network_opens_as_it_was(vase, tmp_path):
    (path := tmp_path / "vase.curves").write_text(vase.to_json(), "utf-8-sig")
    assert np.array_equal(read_network(path).skin(4).vertices, vase.skin(4).vertices)
    assert describe_file(str(path))[0] == "network of curves: 88 joints, 176 curves, 90 patches, watertight"


@pytest.mark.parametrize(("separator", "mark"), [(",", "."), (";", ",")])
def test_curves_are_read_from_a_table(tmp_path, separator, mark):
    rows = [
        separator.join([name if not at else "", *(f"{value:.5f}".replace(".", mark) for value in point)])
        for name, curve in zip("abc", GLOBE, strict=True)
        for at, point in enumerate(curve)
    ]
    (path := tmp_path / "globe.csv").write_text("\n".join([separator.join(["Curve", *"XYZ"]), *rows]))
    assert describe_file(str(path))[-1] == "patches: 8 with 3 sides"


def test_curves_are_read_from_loose_segments(tmp_path):
    corners = list(product((0, 1), repeat=3))
    cube = [pair for pair in combinations(corners, 2) if np.abs(np.subtract(*pair)).sum() == 1]
    globe = [edge for curve in GLOBE for edge in edges_of(curve.round(6))]
    for segments, patches in ((cube, "6 with 4"), (globe, "8 with 3")):
        shuffled = np.random.default_rng(0).permutation(segments)
        text = "".join("v {} {} {}\nv {} {} {}\nl -1 -2\n".format(*each.ravel()) for each in shuffled)
        (path := tmp_path / "wires.obj").write_text(text)
        assert f"patches: {patches} sides" in describe_file(str(path))


def spoilt(**changes):
    return json.dumps(json.loads(Network.of(grid(1)).to_json()) | changes)


@pytest.mark.parametrize(
    ("name", "text", "why"),
    [
        ("a.curves", "{", "not a saved network"),
        ("a.curves", '{"format": 2}', "has format 2"),
        ("a.curves", spoilt(patches=[[0, 2, 99]]), "numbered below 8"),
        ("a.curves", spoilt(patches=[[0, 0, 0]]), "do not meet"),
        ("a.curves", spoilt(curves=[[[0, 0, 0]]]), "25 points"),
        ("a.curves", spoilt(unit=0), "above 0"),
        ("a.csv", "x,y,z\n0,0,0\n1,1,1\n", "curve is missing"),
        ("a.csv", "curve,x,y,z\na,0,0,0\na,1,,1\na,2,2,2\n", "line 3 needs a number"),
        ("a.csv", "curve,x,y,z\na,0,0,0\na,1,1,1\nb,2,2,2\n", "line 4 has only one point"),
        ("a.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n", "line segments, and this has 0"),
        ("a.dxf", "", "are read from"),
    ],
    ids=range(11),
)
def test_a_bad_file_is_refused_by_name_and_cause(tmp_path, name, text, why):
    (path := tmp_path / name).write_text(text)
    with pytest.raises(Refusal, match=f"{name}: .*{why}"):
        read_network(path)


def test_too_much_is_refused():
    with pytest.raises(Refusal, match="at most 1000 curves"):
        Network.of([(0, at, 0), (1, at, 0)] for at in range(1001))
    with pytest.raises(Refusal, match="on top of one another"):
        Network.of([[(0, 0, 0), (1, 0, 0)]] * 100)
