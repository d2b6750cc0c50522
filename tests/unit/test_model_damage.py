"""Whatever is done to a file, it gives a sound model or a refusal."""

import json
import math
import zipfile
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace
from PIL import Image

from cyclorama_core.assets.images import open_image
from cyclorama_core.models.packed import pack_model, unpack_model
from cyclorama_core.models.posing import Rig
from cyclorama_proto.errors import Refusal
from tests.support.gltf import SQUARE, SQUARE_INDICES, SQUARE_UVS, TRIANGLE, Gltf, png
from tests.support.models import assert_sound, assert_sound_or_refused, zipped
from tests.unit.test_images import HDR, saved
from tests.unit.test_obj import TWO_SQUARES
from tests.unit.test_ply_stl import TEXT_STL, binary_stl, mixed

pytestmark = pytest.mark.filterwarnings("error")

OBJ = (
    b"mtllib a.mtl\nusemtl a\ns 1\nvt 0 1\n"
    + TWO_SQUARES
    + b"g b\nv 1 1 5 1 0 0\nf 5/1 6/1 7/1 9/1 8/1\nl 1 2\np 1"
)
MTL = b"newmtl a\nKd 1 0 0\nKs 1 1 1\nNs 9\nd .5\nmap_Kd -s 2 2 -o 1 c.png\nmap_d c.png\nbump -bm 2 c.png\n"
FILES = {"a.obj": OBJ, "a.mtl": MTL, "c.png": png([[(1, 2, 200)]])}
WORDS = b"nan inf -1 0 1e39 1e-44 99999999999999999999 / // \\ # - .".split()
WORDS += [b"\xff\xff\xff\x7f", b"\0\0\x80\x7f", b"\1\0\x80\x7f"]  # two kinds of NaN, and infinity
FILLERS = st.one_of(st.sampled_from([*WORDS, b" ", b"\n", b"\r"]), st.binary(max_size=4))
EDITS = st.lists(
    st.tuples(st.integers(0, 999), st.none() | st.integers(0, 9), FILLERS), min_size=1, max_size=3
)
"""A place in thousandths, the bytes to take out (or as many as go in), and what goes in."""
ODD_VALUES = [None, -1, 0, 1, 3, 2**32, 1e9, 1e-40, "", [], {}]


def everything():
    file = Gltf(scene=0, scenes=[{"nodes": [1, 2, 3]}], extensionsUsed=["KHR_texture_transform"])
    moved = {"KHR_texture_transform": {"rotation": 1, "scale": [1, 2], "texCoord": 0}}
    use = {"index": file.texture([[(1, 2, 3)]], wrapS=33071), "extensions": moved}
    paint = file.add("materials", pbrMetallicRoughness={"baseColorTexture": use}, alphaMode="MASK")
    indices = {"bufferView": file.view(b"\1"), "componentType": 5121}
    bulge = file.accessor(SQUARE, sparse={"count": 1, "indices": indices, "values": {"bufferView": 2}})
    fours = file.accessor([(255, 0, 0, 0)] * 4, "uint8", normalized=True)
    looks = {"NORMAL": bulge, "TANGENT": fours, "COLOR_0": fours, "TEXCOORD_0": SQUARE_UVS, "material": paint}
    skinned = file.primitive(
        SQUARE, SQUARE_INDICES, [{"POSITION": bulge}], JOINTS_0=np.zeros((4, 4)), WEIGHTS_0=fours, **looks
    )
    joint = file.node(rotation=[0, 0, 0, 1], extensions=file.light(type="spot", spot={"outerConeAngle": 1}))
    file.node(children=[joint], matrix=np.diag([2, 2, 2, 1]).ravel().tolist())
    body = file.node(
        mesh=file.mesh(skinned, weights=[1], extras={"targetNames": ["a"]}),
        skin=file.skin([joint], [np.eye(4)]),
    )
    copies = {"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": bulge}}}
    file.node(mesh=file.mesh(file.primitive(TRIANGLE, mode=5)), extensions=copies)
    file.animation((joint, "rotation", [0, 1, 2, 3], fours), (body, "weights", [0], [1]))
    file.document["bufferViews"][2]["byteStride"] = 12
    return file


def damaged(content, edits):
    for place, length, filler in edits:
        start = place * len(content) // 1000
        content = content[:start] + filler + content[start + (len(filler) if length is None else length) :]
    return content


def change_each_field(value):
    """Yields after each change, and then undoes it."""
    for key in list(value) if isinstance(value, dict) else range(len(value)):
        original = value[key]
        for value[key] in ODD_VALUES:
            yield
        if isinstance(value, dict):
            del value[key]
            yield
        value[key] = original
        if isinstance(original, dict | list):
            yield from change_each_field(original)


SAMPLES = {
    "a.glb": everything().glb(),
    "a.gltf": everything().gltf(),
    "a.obj": OBJ,
    "text.ply": mixed(),
    "binary.ply": mixed("binary_big_endian"),
    "text.stl": TEXT_STL,
    "binary.stl": binary_stl(),
    "a.zip": zipped(FILES),
}
PACKED = pack_model(everything().model())


@pytest.mark.parametrize("name", SAMPLES)
@settings(max_examples=50)
@given(edits=EDITS)
def test_damaged_files(name, edits):
    assert_sound_or_refused(damaged(SAMPLES[name], edits), name)


@settings(max_examples=50)
@given(st.sampled_from(["a.mtl", "c.png"]), EDITS)
def test_damaged_files_beside_a_model(name, edits):
    assert_sound_or_refused(zipped({**FILES, name: damaged(FILES[name], edits)}, zipfile.ZIP_STORED), "a.zip")


def test_each_field_of_a_gltf():
    assert_sound(everything().model())
    document = json.loads(everything().gltf())
    for _ in change_each_field(document):
        assert_sound_or_refused(json.dumps(document).encode(), "a.gltf")


@pytest.mark.parametrize("number", [math.nan, math.inf, -3e38, 1e-44])
def test_each_number_of_a_gltf(number):
    file = everything()
    whole = file.binary
    for start in range(0, len(whole), 4):
        file.binary = whole[:start] + np.float32(number).tobytes() + whole[start + 4 :]
        assert_sound_or_refused(file.glb(), "a.glb")


@given(st.sampled_from(["PNG", "JPEG", "WEBP", "BMP", "TIFF", "TGA", "HDR"]), EDITS)
def test_damaged_images(kind, edits):
    whole = HDR if kind == "HDR" else saved(Image.new("RGB", (5, 4), "teal"), kind)
    with suppress(Refusal):
        assert open_image(damaged(whole, edits)).mode == "RGBA"


@given(EDITS)
def test_damaged_packed_models(edits):
    with suppress(Refusal):
        Rig(unpack_model(damaged(PACKED, edits)))


@pytest.mark.parametrize("number", [-2, 2**31 - 1])
@pytest.mark.parametrize("name", ["indices", "geometries", "parents", "parts", "joints", "channels"])
def test_no_packed_table_can_point_outside_another(name, number):
    model = unpack_model(PACKED)
    for place in range(getattr(model, name).size):
        table = getattr(model, name).copy()
        table.view("i4").flat[place] = number
        with pytest.raises(Refusal, match="damaged"):
            unpack_model(pack_model(replace(model, **{name: table})))
