import io

import numpy as np
import pytest
from PIL import Image

from cyclorama_core.assets.images import image_size, is_image, open_image
from cyclorama_core.assets.radiance import read_radiance
from cyclorama_core.models import builder
from cyclorama_gateway.routes.assets import _convert
from cyclorama_proto.errors import Refusal
from tests.support.gltf import png

PACKED_ROW = bytes([2, 2, 0, 8, 136, 128, 8, *range(0, 128, 16), 136, 0, 132, 130, 132, 0])
HDR = b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 2 +X 8\n" + PACKED_ROW + bytes([128, 64, 32, 129]) * 8


def saved(image, kind, **options):
    image.save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def test_radiance_rows_may_be_packed_or_flat():
    light = read_radiance(HDR, 8)
    assert light[0].tolist() == [[2, x / 4, 0] for x in range(4)] + [[0, 0, 0]] * 4
    assert light[1].tolist() == [[1, 0.5, 0.25]] * 8
    assert (image_size(HDR), open_image(HDR).getpixel((0, 1))) == ((8, 2), (255, 188, 137, 255))


def test_a_radiance_picture_that_is_cut_off_anywhere_is_refused():
    for length in range(len(HDR)):
        with pytest.raises(Refusal):
            open_image(HDR[:length])


def test_sixteen_bits_are_scaled_and_photographs_are_turned_upright():
    assert open_image(saved(Image.fromarray(np.uint16([[0x8000]])), "PNG")).getpixel((0, 0))[0] == 128
    exif = Image.Exif()
    exif[0x0112] = 6
    assert open_image(saved(Image.new("RGB", (4, 2)), "JPEG", exif=exif)).size == (2, 4)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("side", [9000, 10_000, 60_000])
def test_a_huge_image_is_refused_from_its_header(side):
    content = bytearray(saved(Image.new("RGB", (1, 1)), "TGA"))
    content[12:16] = side.to_bytes(2, "little") * 2
    with pytest.raises(Refusal, match="8192"):
        open_image(bytes(content))


def test_broken_textures_count_against_the_limit_on_pixels_too(monkeypatch):
    monkeypatch.setattr(builder, "_MOST_PIXELS", 150)
    model, picture = builder.ModelBuilder(""), png(np.arange(300).reshape(10, 10, 3) % 251)
    assert model.add_image("a.png", picture[:50]) is None
    with pytest.raises(Refusal, match="pixels"):
        model.add_image("b.png", picture)


@pytest.mark.parametrize("name", ["", "picture.bin"])
@pytest.mark.parametrize("kind", ["PNG", "BMP", "TIFF", "TGA"])
def test_an_upload_of_any_kind_is_stored_as_a_known_one(kind, name):
    attribute, stored, _ = _convert(saved(Image.new("RGB", (3, 2), (9, 8, 7)), kind), name, {})
    assert (attribute, is_image(stored), open_image(stored).getpixel((2, 1))) == (
        "image",
        True,
        (9, 8, 7, 255),
    )


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (saved(Image.new("RGB", (3, 2)), "GIF"), "not a whole PNG, .* image, nor a glTF, .* model"),
        (b"Kaydara FBX Binary  \0\x1a\0" + bytes(200), "nor a glTF"),
        (b"; FBX 7.4.0 project file\nVertices: *3 {\n a: 1,2,3\n}", "nor a glTF"),
        (saved(Image.new("RGB", (30, 20)), "BMP")[:200], "not a whole"),
        (saved(Image.new("1", (9000, 1)), "BMP"), "the limit is 8192"),
    ],
    ids=["gif", "fbx", "text fbx", "cut off", "large"],
)
def test_other_uploads_are_refused_with_a_true_reason(content, reason):
    with pytest.raises(Refusal, match=reason):
        _convert(content, "", {})
