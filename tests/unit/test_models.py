from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cyclorama_core.assets.mesh import Mesh, face_normals
from cyclorama_core.assets.obj import load_obj, parse_obj
from cyclorama_core.assets.primitives import primitive
from cyclorama_core.assets.store import AssetStore
from cyclorama_proto.errors import Refusal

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


def areas(mesh):
    return face_normals(mesh.vertices["position"].astype(float), mesh.indices.reshape(-1, 3)) / 2


def test_negative_indices_count_back_from_their_own_line():
    assert areas(parse_obj(TWO_SQUARES))[:, 2].tolist() == [0.5, 0.5, 2, 2]


@pytest.mark.parametrize(
    "saved",
    [
        b"\xef\xbb\xbf" + TWO_SQUARES.replace(b"\n", b"\r\n"),
        TWO_SQUARES.replace(b"\n", b"\r").upper(),
        b"# caf\xe9\n\n" + TWO_SQUARES.replace(b" ", b" \t").replace(b"\n", b" # note\n"),
        TWO_SQUARES.replace(b"-4 -3", b"-4 \\\n-3"),
    ],
)
def test_files_as_exporters_write_them(saved):
    assert parse_obj(saved).pack() == parse_obj(TWO_SQUARES).pack()


@pytest.mark.parametrize("first", range(6))
def test_a_concave_face_is_covered_exactly(first):
    outline = np.roll([(0, 0), (3, 0), (3, 1), (1, 1), (1, 3), (0, 3)], first, axis=0)
    text = "".join(f"v {x} {y} 0\n" for x, y in outline) + "f 1 2 3 4 5 6"
    assert np.abs(areas(parse_obj(text.encode()))).sum() == 5


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (TWO_SQUARES.replace(b"v 1 1 0", b"v 1,0 1,0 0"), "line 3: expected three numbers"),
        (TWO_SQUARES[:-14], "line 11: a face needs three corners"),
        (TWO_SQUARES + b"f 1 2 9", "line 12: there is no vertex 9"),
        (TWO_SQUARES.replace(b"v 1 1 0", b"v nan 1 0"), "not finite"),
        (b"<html>", "no faces"),
    ],
)
def test_a_broken_model_is_refused_by_line(content, message):
    with pytest.raises(Refusal, match=message):
        parse_obj(content)


@given(st.integers(0, len(TWO_SQUARES)), st.integers(0, 20), st.text("vfns/-0123456789 .e\n", max_size=8))
def test_damage_gives_a_sound_mesh_or_a_refusal(start, length, filler):
    with suppress(Refusal):
        mesh = Mesh.unpack(
            parse_obj(TWO_SQUARES[:start] + filler.encode() + TWO_SQUARES[start + length :]).pack()
        )
        assert np.linalg.norm(mesh.vertices["normal"], axis=1) == pytest.approx(1, abs=1e-5)


def test_materials_come_only_from_the_models_own_folder(tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "outside.mtl").write_text("newmtl paint\nKd 0 1 0")
    (tmp_path / "in" / "My Paint.MTL").write_text("newmtl paint\nKd 1 0 0")
    for library, color in ((rb"C:\work\my paint.mtl", [255, 0, 0]), (b"../outside.mtl", [255, 255, 255])):
        (tmp_path / "in" / "a.obj").write_bytes(b"mtllib " + library + b"\nusemtl paint\n" + TWO_SQUARES)
        assert load_obj(tmp_path / "in" / "a.obj").vertices["color"][0, :3].tolist() == color


@pytest.mark.parametrize(
    ("name", "triangles", "colors"), [("cornell_box", 36, 3), ("crate", 12, 1), ("spider", 1368, 3)]
)
def test_public_models(shared_data, name, triangles, colors):
    mesh = load_obj(shared_data / "models" / "obj" / name / f"{name}.obj")
    assert len(mesh.indices) == 3 * triangles
    assert len(np.unique(mesh.vertices["color"], axis=0)) >= colors


@pytest.mark.parametrize(
    ("shape", "volume"), [("box", 1), ("sphere", np.pi / 6), ("cylinder", np.pi / 4), ("cone", np.pi / 12)]
)
def test_primitives_are_closed_a_metre_across_and_face_outwards(shape, volume):
    mesh = primitive(shape)
    first = mesh.vertices[mesh.indices[::3]]
    assert (areas(mesh) * first["position"]).sum() / 3 == pytest.approx(volume, rel=0.04)
    assert ((areas(mesh) * first["normal"]).sum(axis=1) > 0).all()
    assert np.ptp(mesh.vertices["position"], axis=0) == pytest.approx(1)


def test_the_store_gives_only_what_matches_its_name(tmp_path):
    store = AssetStore(tmp_path / "assets")
    (tmp_path / "secret").write_bytes(b"x")
    digest = store.put(b"content")
    assert (store.get(digest), store.get("../secret")) == (b"content", None)
    (tmp_path / "assets" / digest).write_bytes(b"damaged")
    assert store.get(digest) is None
    assert store.get(store.put(b"content")) == b"content"
    store.trim(3)
    assert digest not in store
