"""Live pictures as they travel: each a JPEG of its own, so that any can be dropped, or else raw."""

from fractions import Fraction
from typing import TYPE_CHECKING

import numpy as np

from cyclorama_core.video.files import DECODER_LIMITS, check_picture_size
from cyclorama_core.video.stills import BT709, BT2020, Pixels, Still, still_of, weights_of
from cyclorama_proto.errors import Refusal
from cyclorama_proto.video import VideoPicture

if TYPE_CHECKING:
    from av import VideoCodecContext, VideoFrame

_QUANTISER = "3"
_MATRIX_NAMES = {BT709: "ITU709", BT2020: "BT2020"}


def checked_pixels(pixels: object) -> Pixels:
    is_array = isinstance(pixels, np.ndarray) and pixels.dtype == np.uint8 and pixels.size
    if not (isinstance(pixels, np.ndarray) and is_array and pixels.shape[2:] in ((3,), (4,))):
        raise Refusal("a picture is a uint8 array of rows, columns and 3 or 4 channels (RGB or RGBA)")
    check_picture_size(pixels.shape[1], pixels.shape[0])
    return pixels


def frame_of(pixels: Pixels) -> "VideoFrame":
    import av

    return av.VideoFrame.from_ndarray(
        np.ascontiguousarray(pixels), "rgba" if pixels.shape[2] == 4 else "rgb24"
    )


def raw_picture(pixels: Pixels, captured: int) -> VideoPicture:
    height, width, channels = pixels.shape
    rgba = pixels if channels == 4 else np.dstack([pixels, np.full((height, width), 255, np.uint8)])
    return VideoPicture(captured, width, height, "rgba", rgba.tobytes())


class Encoder:
    """For one thread at a time."""

    def __init__(self) -> None:
        from av.video.reformatter import VideoReformatter

        self._reformatter = VideoReformatter()
        self._codec: VideoCodecContext | None = None

    def encode(self, frame: "VideoFrame", captured: int, size: tuple[int, int] | None = None) -> VideoPicture:
        from av.video.reformatter import ColorRange, Colorspace

        width, height = size or (frame.width, frame.height)
        matrix = None if frame.format.is_rgb else Colorspace[_MATRIX_NAMES.get(weights_of(frame), "ITU601")]
        frame = self._reformatter.reformat(  # JPEG has one matrix and one range
            frame,
            width,
            height,
            "yuvj420p",
            matrix,
            Colorspace.ITU601,
            dst_color_range=ColorRange.JPEG,
            threads=1,
        )
        frame.pts = None
        (packet,) = self._codec_for(width, height).encode(frame)
        return VideoPicture(captured, width, height, "jpeg", bytes(packet))

    def _codec_for(self, width: int, height: int) -> "VideoCodecContext":
        import av

        if self._codec is None or (self._codec.width, self._codec.height) != (width, height):
            codec = self._codec = av.CodecContext.create("mjpeg", "w")
            assert isinstance(codec, av.VideoCodecContext)
            codec.width, codec.height, codec.pix_fmt = width, height, "yuvj420p"
            codec.time_base, codec.thread_count = Fraction(1, 30), 1
            codec.options = {"qmin": _QUANTISER, "qmax": _QUANTISER}
            return codec
        return self._codec


class Decoder:
    """For one thread at a time."""

    def __init__(self) -> None:
        self._codec: VideoCodecContext | None = None

    def decode(self, picture: VideoPicture) -> Still:
        if picture.coding == "rgba":
            pixels = np.frombuffer(picture.content, np.uint8).reshape(picture.height, picture.width, 4)
            return Still(picture.captured, (pixels,))
        import av

        if self._codec is None:
            codec = av.CodecContext.create("mjpeg", "r")
            assert isinstance(codec, av.VideoCodecContext)
            self._codec, codec.thread_count, codec.options = codec, 1, DECODER_LIMITS
        try:
            (frame,) = self._codec.decode(av.Packet(picture.content))
        except (av.FFmpegError, ValueError):
            self._codec = None
            raise Refusal("one of its pictures is damaged") from None
        return still_of(picture.captured, frame)
