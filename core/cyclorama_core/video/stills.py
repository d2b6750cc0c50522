"""One decoded picture, in the planes that a GPU turns into colours."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cyclorama_core.video.files import check_picture_size

if TYPE_CHECKING:
    from av import VideoFrame

Pixels = NDArray[np.uint8]
BT601, BT709, BT2020 = (0.299, 0.114), (0.2126, 0.0722), (0.2627, 0.0593)
"""The shares of red and of blue in luma."""
_MATRICES = {1: BT709, 4: (0.30, 0.11), 5: BT601, 6: BT601, 7: (0.212, 0.087), 9: BT2020, 10: BT2020}
"""By the numbers of ITU-T H.273, which are FFmpeg's."""
_FULL_RANGE = 2
_PLANAR = {f"yuv{j}{sampling}p" for j in ("", "j") for sampling in (420, 422, 444)}


class Still(NamedTuple):
    number: int
    planes: tuple[Pixels, ...]
    """Y, Cb and Cr, or one of RGBA, from the top row down. Rows may have gaps between them."""
    weights: tuple[float, float] = BT601
    is_full_range: bool = True
    pixel_aspect: float = 1.0
    turns: int = 0
    """Quarter turns anticlockwise that stand it upright."""

    @property
    def size(self) -> tuple[int, int]:
        """Upright, and in square pixels."""
        height, width = self.planes[0].shape[:2]
        width = max(1, round(width * self.pixel_aspect))
        return (height, width) if self.turns % 2 else (width, height)

    @property
    def aspect(self) -> float:
        return self.size[0] / self.size[1]

    def to_rgb(self) -> NDArray[np.float32]:
        """Three rows, which take (Y, Cb, Cr, 1) to R', G' and B', all from 0 to 1."""
        red, blue = self.weights
        green, from_cr, from_cb = 1 - red - blue, 2 * (1 - red), 2 * (1 - blue)
        mix = np.array(
            [[1, 0, from_cr], [1, -from_cb * blue / green, -from_cr * red / green], [1, from_cb, 0]]
        )
        black, luma, chroma = (0, 255, 255) if self.is_full_range else (16, 219, 224)
        scaled = mix * 255 / (luma, chroma, chroma)
        return np.column_stack([scaled, scaled @ (black, 128, 128) / -255]).astype(np.float32)


def weights_of(frame: "VideoFrame") -> tuple[float, float]:
    """Where a picture does not say, players go by its size."""
    return _MATRICES.get(frame.colorspace, BT709 if frame.width >= 1280 or frame.height > 576 else BT601)


def still_of(number: int, frame: "VideoFrame", pixel_aspect: float = 1.0) -> Still:
    check_picture_size(frame.width, frame.height)
    layout, turns, weights = frame.format, round(frame.rotation / 90) % 4, weights_of(frame)
    if layout.name not in _PLANAR:
        if layout.is_rgb or len(layout.components) != 3:
            pixels = frame.to_ndarray(format="rgba").astype(np.uint8, copy=False)
            return Still(number, (pixels,), pixel_aspect=pixel_aspect, turns=turns)
        frame = frame.reformat(format="yuv420p")
    planes = tuple(
        np.frombuffer(memoryview(each), np.uint8, each.height * each.line_size).reshape(each.height, -1)[
            :, : each.width
        ]
        for each in frame.planes
    )
    is_full = frame.color_range == _FULL_RANGE or "j" in frame.format.name
    return Still(number, planes, weights, is_full, pixel_aspect, turns)
