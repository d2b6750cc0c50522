"""Video assets are kept as the files that they came as. FFmpeg only ever sees their bytes."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, NamedTuple

from cyclorama_core.assets.packing import MAX_ASSET_BYTES
from cyclorama_proto.errors import Refusal
from cyclorama_proto.video import LONGEST_SIDE, MOST_PIXELS

if TYPE_CHECKING:
    from av import VideoStream
    from av.container import InputContainer

SUFFIXES = (".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi")
HIGHEST_RATE, LONGEST_S = 240, 86_400
DECODER_LIMITS = {"max_pixels": str(MOST_PIXELS + 64 * LONGEST_SIDE)}  # codecs pad their pictures
_STARTS = {
    "mov": rb"[\0-\x1f]...(ftyp|moov|mdat|wide)",  # a length comes first, so no text is taken for one
    "matroska": rb"\x1a\x45\xdf\xa3",
    "avi": rb"RIFF....AVI ",
}
"""FFmpeg is told which it is. Left to guess, it would take a playlist, and open what that names."""


class VideoInfo(NamedTuple):
    seconds: float
    """A whole number of pictures."""
    rate: float
    aspect: float
    """Width over height, as it is shown."""
    has_sound: bool


def _format_of(content: bytes) -> str | None:
    return next((name for name, start in _STARTS.items() if re.match(start, content, re.DOTALL)), None)


def is_video(content: bytes) -> bool:
    return _format_of(content) is not None


def check_picture_size(width: int, height: int) -> None:
    if max(width, height) > LONGEST_SIDE or width * height > MOST_PIXELS:
        limit = f"{LONGEST_SIDE} by {MOST_PIXELS // LONGEST_SIDE}"
        raise Refusal(f"a picture of {width} by {height} pixels is over the limit of {limit}", "too_large")


def pixel_aspect_of(stream: "VideoStream") -> float:
    return min(4.0, max(0.25, float(stream.sample_aspect_ratio or 1)))


@contextmanager
def opened(content: bytes) -> Iterator["InputContainer"]:
    """Whatever FFmpeg objects to within the block becomes a `Refusal`."""
    import av

    if (kind := _format_of(content)) is None:
        raise Refusal("not an MP4, MOV, MKV, WebM or AVI file")
    options = {"protocol_whitelist": "none", **DECODER_LIMITS}
    try:
        with av.open(io.BytesIO(content), "r", kind, options, metadata_errors="replace") as container:
            yield container
    except av.FFmpegError as error:
        raise Refusal(f"the video is damaged, cut off or too large: {error.strerror}") from None


def video_info(content: bytes) -> VideoInfo:
    """It reads every packet, since a file need not state its length, and decodes the first picture."""
    if len(content) > MAX_ASSET_BYTES:
        raise Refusal(f"it is over {MAX_ASSET_BYTES // 10**6} MB; shorten or compress it", "too_large")
    with opened(content) as container:
        stream = next(iter(container.streams.video), None)
        if stream is None or stream.codec_context is None or not stream.time_base:
            raise Refusal("it has no video that FFmpeg can decode")
        check_picture_size(stream.width, stream.height)
        stream.codec_context.options = DECODER_LIMITS
        first, count, earliest, latest = None, 0, 2**63, -(2**63)
        for packet in container.demux(stream):
            first = first or next(iter(stream.decode(packet)), None)
            if (
                stamp := packet.dts if packet.pts is None else packet.pts
            ) is not None and not packet.is_discard:
                count, earliest, latest = count + 1, min(earliest, stamp), max(latest, stamp)
        if first is None or not count:
            raise Refusal("it has no picture that FFmpeg can decode")
        span = float((latest - earliest) * stream.time_base)
        rate = min(max(float(stream.guessed_rate or 25), 1), HIGHEST_RATE)
        if span > LONGEST_S:
            raise Refusal(f"it lasts over {LONGEST_S // 3600} hours", "too_large")
        pictures = round(span * rate) + 1
        aspect = first.width * pixel_aspect_of(stream) / first.height
        aspect = 1 / aspect if round(first.rotation / 90) % 2 else aspect
        return VideoInfo(pictures / rate, rate, aspect, bool(container.streams.audio))
