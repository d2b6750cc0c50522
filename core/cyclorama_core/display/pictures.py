"""What a screen showed, as an image file."""

import io
from typing import Literal

from PIL import Image

from cyclorama_proto.control import Picture


def encoded(picture: Picture, kind: Literal["png", "jpeg"]) -> bytes:
    image = Image.frombytes("RGB", (picture.width, picture.height), picture.pixels, "raw", "RGBX", 0, -1)
    image.save(file := io.BytesIO(), kind, compress_level=1, quality=88)
    return file.getvalue()
