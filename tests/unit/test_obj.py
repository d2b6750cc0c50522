import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cyclorama_core.assets.images import open_image, placeholder_file
from cyclorama_core.models import builder, polygons
from cyclorama_core.models.packed import pack_model
from cyclorama_core.models.reading import read_model
from cyclorama_proto.errors import Refusal
from tests.support.gltf import png
from tests.support.models import areas, corners, zipped

TWO_SQUARES = b"""v 0 0 0
v 1 0 0
v 1 1 0
v 0 1 0
f -4 -3 -2 -1
v 0 0 5
v 2 0 5
v 2 2 5
v 0 2 5
vn 0 0 1
f -4//1 -3//1 -2//1 -1//1
"""


POINTS = b"v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\n"


def obj(content):
    return read_model(content, "a.obj")


def polygon(outline):
    numbers = " ".join(map(str, range(1, len(outline) + 1)))
    return obj(("".join(f"v {x} {y} 0\n" for x, y in outline) + f"f {numbers}").encode())


def painted(library, **files):
    """A model with one face for each material."""
    names = [line[7:] for line in library.splitlines() if line.startswith("newmtl")]
    faces = "".join(f"usemtl {name}\nf 1 2 3\n" for name in names).encode()
    files = {name.replace("_", "."): content for name, content in files.items()}
    return read_model(zipped({"a.obj": b"mtllib a.mtl\n" + POINTS + faces, "a.mtl": library, **files}))


def test_negative_indices_count_back_from_their_own_line():
    assert areas(obj(TWO_SQUARES))[:, 2].tolist() == [0.5, 0.5, 2, 2]


@pytest.mark.parametrize(
    "saved",
    [
        b"\xef\xbb\xbf" + TWO_SQUARES.replace(b"\n", b"\r\n"),
        TWO_SQUARES.replace(b"\n", b"\r").upper(),
        b"# caf\xe9\n\n" + TWO_SQUARES.replace(b" ", b" \t").replace(b"\n", b" # note\n"),
        b"# from C:\\models\\\n" + TWO_SQUARES.replace(b"\n", b"#note\n\t "),
        TWO_SQUARES.replace(b"-4 -3", b"-4 \\\n-3"),
        TWO_SQUARES.replace(b"-4 -3 -2 -1", b"1/ 2// +3 4/0/0")
        .replace(b"v 1 1 0", b"v 1E0 +1. .0 1")
        .strip(),
        TWO_SQUARES + b"\x1a",
    ],
)
def test_files_as_exporters_write_them(saved):
    assert pack_model(obj(saved)) == pack_model(obj(TWO_SQUARES))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (TWO_SQUARES.replace(b"v 1 1 0", b"v 1,0 1,0 0"), "line 3: expected three numbers"),
        (TWO_SQUARES.replace(b"v 1 1 0", b"v 1 1"), "line 3: expected three numbers"),
        (TWO_SQUARES[:-14], "line 11: .* cut off"),
        (TWO_SQUARES + b"f 1 2 9", "line 12: there is no vertex 9"),
        (TWO_SQUARES + b"f 1 \\\n 2 3\nf 0 1 2", "line 14: there is no vertex 0"),
        (TWO_SQUARES + b"f 1//2 2//1 3//1", "line 12: there is no normal 2"),
        (TWO_SQUARES + b"f 1 2 3.5", "line 12: expected corners"),
        (TWO_SQUARES + b"f /1 2 3 4", "line 12: expected corners"),
        (TWO_SQUARES.replace(b"f -4 ", b"f -5 "), "line 5: there is no vertex -5"),
        (TWO_SQUARES.replace(b"v 1 1 0", b"v nan 1 0"), "line 3: a number is not finite"),
        (b"v 0.12345 0 0\n" * 20_000 + b"v 0 0 zero", "line 20001: expected three numbers"),
        (b"<html>", "no faces"),
        (POINTS + b"vt 0 0\n", "cut off"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_broken_model_is_refused_by_line(content, message):
    with pytest.raises(Refusal, match=message):
        obj(content)


@pytest.mark.parametrize("first", range(6))
@pytest.mark.parametrize(
    ("outline", "area"),
    [([(0, 0), (3, 0), (3, 1), (1, 1), (1, 3), (0, 3)], 5), ([(0, 0), (3, 0), (1, 1), (0, 3)], 3)],
)
def test_a_concave_face_is_covered_exactly(outline, area, first):
    assert np.abs(areas(polygon(np.roll(outline, first, axis=0)))).sum() == area


@settings(max_examples=50)
@given(st.lists(st.integers(1, 9), min_size=4, max_size=40), st.sampled_from([1, -1]))
def test_any_star_is_covered_exactly(radii, way):
    outline = radii * np.exp(way * 2j * np.pi * np.arange(len(radii)) / len(radii))
    area = abs((outline.conj() * np.roll(outline, -1)).imag.sum()) / 2
    cut = way * areas(polygon(np.column_stack([outline.real, outline.imag])))[:, 2]
    assert (cut.sum(), np.abs(cut).sum()) == pytest.approx((area, area), rel=1e-4)


def test_only_concave_faces_have_a_limit_on_their_corners(monkeypatch):
    monkeypatch.setattr(polygons, "_MOST_COMPARISONS", 10_000)
    circle = np.exp(2j * np.pi * np.arange(2000) / 2000).view(float).reshape(-1, 2)
    assert areas(polygon(circle))[:, 2].sum() == pytest.approx(np.pi, rel=1e-4)
    with pytest.raises(Refusal, match="export it as triangles"):
        polygon(circle * np.resize([1, 2], (2000, 1)))


def test_smoothing_runs_across_groups_until_it_is_turned_off():
    model = obj(POINTS + b"s 1\ng a\nf 1 2 3\ng b\nf 1 4 2\ns off\ng c\nf 1 3 4")
    normals = np.array([corners(model, part)["normal"][0] for part in range(3)])
    assert normals == pytest.approx(np.array([(0, 0.5**0.5, 0.5**0.5)] * 2 + [(1, 0, 0)]))


def test_objects_groups_lines_and_points():
    model = obj(POINTS + b"o car\ng door\nf 1 2 3\ng roof\nl 1 2 3\ng door\nf 1 2 4\no dust\np 1 2 3 4")
    assert [model.primitives(kind) for kind in (1, 2, 3)] == [4, 2, 2]
    assert [len(model.parts_under([name])) for name in ("car", "door", "dust")] == [2, 1, 1]
    assert [model.materials[number].shading for number in model.parts[:, 2]] == ["matte", "unlit", "unlit"]


@pytest.mark.parametrize("full", [1, 255])
def test_vertex_colours_and_texture_coordinates(full):
    shown = corners(obj(b"v 0 0 0 %d 0 0\nv 1 0 0 9\nv 0 1 0\nvt .25 .25\nvt 1\nf 1/1 2/2 3/1" % full))
    assert shown["color"].tolist() == [[255, 0, 0, 255], [255] * 4, [255] * 4]
    assert shown["uv"][:2, :2].tolist() == [[0.25, 0.75], [1, 1]]


def test_too_many_groups_are_refused_before_any_is_made(monkeypatch):
    monkeypatch.delattr(builder.ModelBuilder, "add_geometry")
    with pytest.raises(Refusal, match="over 200,000 objects and groups"):
        obj(POINTS + b"".join(b"o %d\ng a\np 1\n" % number for number in range(100_001)))


def test_material_names_may_hold_a_hash():
    first, second = painted(
        "newmtl Material #1\nKd 1 0 0 # red\nnewmtl Material #2\nKd 0.5\nTr 0.25"
    ).materials
    assert (first.color, first.alpha, second.alpha) == ((1, 0, 0, 1), "opaque", "blend")
    assert second.color == pytest.approx((0.214, 0.214, 0.214, 0.75), abs=1e-3)


def test_a_missing_texture_is_named_and_shows_even_on_black():
    model = painted("newmtl a\nKd 0 0 .1\nmap_Kd -s 2 2 1 maps\\old oak.png\nbump dents.png")
    assert [fault.split(" cannot")[0] for fault in model.faults] == [
        "the texture maps\\old oak.png",
        "the texture dents.png",
    ]
    assert (model.materials[0].color, list(model.materials[0].maps)) == ((1, 1, 1, 1), ["color"])
    assert model.images[0].tobytes() == placeholder_file()
    assert open_image(placeholder_file()).getpixel((0, 0)) == (255, 0, 255, 255)


def test_maps_with_options_masks_and_heights():
    library = "newmtl a\nKd 0 0 0\nmap_Kd -o .5 .25 -s 2 3 -clamp on c.png\nmap_d d.png\n"
    library += "bump -bm 2 n.png\nnewmtl b\nbump d.png"
    model = painted(
        library, c_png=png([[(9, 8, 7)]]), d_png=png([[(40, 40, 40)]]), n_png=png([[(128, 128, 255)]])
    )
    first, second = model.materials
    assert (first.color, first.alpha, first.maps["normal"].strength, second.maps) == (
        (1, 1, 1, 1),
        "mask",
        2,
        {},
    )
    assert first.maps["color"].transform == ((2, 0, 0.5), (0, 3, -2.25))
    assert open_image(model.images[first.maps["color"].image].tobytes()).getpixel((0, 0)) == (9, 8, 7, 40)
    assert model.notes == ["d.png is a height map, and only normal maps are drawn"]


@pytest.mark.parametrize("line", ["Kd 1,0 0 0", "Ns 1e999"])
def test_a_broken_library_is_refused_by_line(line):
    with pytest.raises(Refusal, match="a.mtl, line 2: expected a number"):
        painted(f"newmtl a\n{line}")


def test_textures_are_found_beside_their_library():
    files = {"m/a.mtl": "newmtl a\nmap_Kd maps/c.png", "m/maps/c.png": png([[(1, 2, 3)]])}
    assert read_model(zipped({"a.obj": b"mtllib m\\a.mtl\nusemtl a\n" + TWO_SQUARES, **files})).faults == []


@pytest.mark.parametrize("picture", [png([[(1, 2, 3)]]), b"broken"], ids=["whole", "broken"])
def test_a_texture_is_decoded_once_for_all_materials(monkeypatch, picture):
    opened = []
    monkeypatch.setattr(builder, "open_image", lambda content: opened.append(content) or open_image(content))
    model = painted("".join(f"newmtl {number}\nmap_Kd c.png\n" for number in range(50)), c_png=picture)
    assert (len(model.materials), len(model.images), len(opened)) == (50, 1, 1)


def test_vertices_alone_are_a_cloud():
    model = obj(b"v 0 0 0 1 0 0\nv nan 0 0 1 1 1\nv 1 2 3 0 1 0")
    assert corners(model)["position"].tolist() == [[0, 0, 0], [1, 2, 3]]
    assert corners(model)["color"][:, :2].tolist() == [[255, 0], [0, 255]]
    assert (model.primitives(1), model.notes) == (2, ["it has no faces, so its vertices are shown as points"])


@pytest.mark.parametrize("nan", [b"-1.#IND00", b"1.#QNAN0", b"-nan(ind)", b"-1.#IND00e+000"])
def test_nan_as_microsoft_prints_it(nan):
    content = POINTS + b"vn nan nan nan\nf 1//1 2//1 3//1\n"
    assert pack_model(obj(content.replace(b"nan", nan))) == pack_model(obj(content))


def test_a_face_with_two_corners_is_left_out():
    model = obj(POINTS + b"f 1 2 3\nf 1 2\nf 4\nf 1 2 4\n")
    assert areas(model).tolist() == [[0, 0, 0.5], [0, -0.5, 0]]
    assert model.notes == ["line 6: 'f' statements with too few corners are left out, 2 in all"]


@pytest.mark.parametrize(
    "end",
    [
        "v",
        "v 1 2",
        "v 1 2 -",
        "vn 1 2 3e",
        "vt 0 0\nvt 1",
        "f 1 2\n",
        "f 1//1 2//1 3",
        "f 1//1 2//1 3/",
        "usem",
    ],
)
def test_a_file_that_stops_within_a_statement_is_cut_off(end):
    with pytest.raises(Refusal, match="line 1[23]: .*cut off"):
        obj(TWO_SQUARES + end.encode())


@pytest.mark.parametrize(
    "end", ["f 1 2 3", "f 1//1 2//1 3//1", "g", "s off", "# the e", "l 1 2", "v 1 2 3\n"]
)
def test_a_whole_file_needs_no_last_line_end(end):
    assert obj(TWO_SQUARES + end.encode()).notes == []


def test_a_file_that_stops_among_vertices_is_suspect():
    assert "may be cut off" in obj(TWO_SQUARES + b"v 1 2 3").notes[0]


@pytest.mark.parametrize("line", ["a -b c.png -s 2 3 -clamp on", "-s 2 3 a -b c.png -clamp on"])
def test_options_may_follow_the_name(line):
    def read(written):
        return painted(f"newmtl a\nmap_Kd {written}", **{"a -b c_png": png([[(9, 8, 7)]])})

    assert read(line).faults == []
    assert read(line).materials == read("-s 2 3 -clamp on a -b c.png").materials


def test_a_mask_alone_and_maps_of_roughness_and_metal():
    library = "newmtl a\nKd 0 1 0\nmap_d d.png\nmap_Pr d.png\nmap_Pm m.png\nmap_Ks m.png\n"
    library += "newmtl b\nPr 0.25\nmap_Pm m.png"
    model = painted(library, d_png=png([[(40, 40, 40)]]), m_png=png([[(200, 200, 200)]]))
    first, second = model.materials

    def pixel(material, role):
        return open_image(model.images[material.maps[role].image].tobytes()).getpixel((0, 0))

    assert (first.color, first.alpha, pixel(first, "color")) == ((0, 1, 0, 1), "mask", (255, 255, 255, 40))
    assert (first.shading, first.roughness, first.metallic) == ("shiny", 1, 1)
    assert (pixel(first, "metal_rough")[1:3], pixel(second, "metal_rough")[1:3]) == ((40, 200), (255, 200))
    assert (second.roughness, model.notes) == (0.25, ["its map_ks textures are left out"])
