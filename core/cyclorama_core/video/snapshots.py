"""A live source's picture as an image."""

import asyncio
import io

from PIL import Image

from cyclorama_core.service.lifecycle import Lab
from cyclorama_core.video.files import check_picture_size
from cyclorama_core.video.tuning import BusTuner
from cyclorama_proto.errors import Refusal
from cyclorama_proto.video import VideoPicture

PATIENCE_S = 8.0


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


async def snapshot(lab: Lab, source: str) -> Image.Image:
    """The next picture. It opens a camera that nothing shows."""
    pictures: asyncio.Queue[VideoPicture | None] = asyncio.Queue()
    untune = BusTuner(lab).tune(source, pictures.put_nowait)
    try:
        picture = await asyncio.wait_for(pictures.get(), PATIENCE_S)
    except TimeoutError:
        picture = None
    finally:
        untune()
    if picture is None:
        raise Refusal(f"no picture comes from the video {source!r}", "unavailable")
    return await asyncio.to_thread(image_of, picture)
