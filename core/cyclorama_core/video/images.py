"""A live source's picture as an image."""

import io

from PIL import Image

from cyclorama_core.video.files import check_picture_size
from cyclorama_proto.errors import Refusal
from cyclorama_proto.video import VideoPicture


def open_jpeg(content: bytes) -> Image.Image:
    """Only its header is read."""
    try:
        image = Image.open(io.BytesIO(content), formats=["JPEG"])
    except (OSError, Image.DecompressionBombError):
        raise Refusal("the picture is not a JPEG file of a size that can be shown") from None
    check_picture_size(*image.size)
    return image


def image_of(picture: VideoPicture, most_width: int | None = None) -> Image.Image:
    size = picture.width, picture.height
    is_raw = picture.coding == "rgba"
    image = Image.frombytes("RGBA", size, picture.content) if is_raw else open_jpeg(picture.content)
    try:
        if most_width:
            image.thumbnail((most_width, picture.height))
        return image.convert("RGB")
    except OSError:
        raise Refusal("the source's picture is damaged", "unavailable") from None
