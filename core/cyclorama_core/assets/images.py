"""Image assets are kept as the PNG or JPEG files that they came as."""

import io

from PIL import Image, ImageOps

from cyclorama_proto.errors import Refusal

LARGEST_SIDE = 8192
_SIGNATURES = (b"\x89PNG", b"\xff\xd8\xff")


def is_image(content: bytes) -> bool:
    return content.startswith(_SIGNATURES)


def open_image(content: bytes) -> Image.Image:
    """RGBA, the right way up."""
    try:
        image = Image.open(io.BytesIO(content), formats=["PNG", "JPEG"])
        if max(image.size) > LARGEST_SIDE:
            raise Refusal(
                f"the image is {image.width} x {image.height}; the limit is {LARGEST_SIDE}", "too_large"
            )
        return ImageOps.exif_transpose(image).convert("RGBA")
    except Refusal:
        raise
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise Refusal("not a whole PNG or JPEG image") from error
