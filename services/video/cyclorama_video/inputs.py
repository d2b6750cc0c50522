"""A source's pictures, as FFmpeg gives them. These block, so each runs in a thread of its own."""

import sys
import time
from collections.abc import Generator, Iterator
from contextlib import suppress
from itertools import count
from typing import NamedTuple

import av

from cyclorama_core.video.cards import SIZE, numbered_card
from cyclorama_core.video.coding import frame_of
from cyclorama_core.video.files import DECODER_LIMITS, pixel_aspect_of
from cyclorama_proto.errors import Refusal
from cyclorama_proto.video import STREAM_SCHEMES, TEST_CARD_RATE, VideoSource

Pictures = Generator[tuple[av.VideoFrame, float], None, None]
"""Each with its pixels' width over their height."""
_OPENING_S, _READING_S = 10.0, 5.0
_OF_A_STREAM = {
    "protocol_whitelist": ",".join([*STREAM_SCHEMES, "rtp", "tls"]),
    # No playlist and no redirection, since those name addresses that the site file does not.
    "format_whitelist": "rtsp,mpjpeg,mjpeg,jpeg_pipe,mpegts,flv,live_flv,matroska,mov,h264,hevc",
    "max_redirects": "0",
    "rtsp_transport": "tcp",
    "allowed_media_types": "video",
    "analyzeduration": "500000",
}


class Opening(NamedTuple):
    file: str
    format: str | None
    options: dict[str, str]


def camera_opening(source: VideoSource, platform: str = sys.platform) -> Opening:
    options, name = {}, source.camera or ""
    if source.resolution:
        options["video_size"] = "{}x{}".format(*source.resolution)
    if source.rate or platform == "darwin":  # AVFoundation's default of 29.97 suits few cameras
        options["framerate"] = f"{source.rate or 30:g}"
    if source.format:
        is_compressed = platform == "win32" and source.format in ("mjpeg", "h264")
        key = "input_format" if platform == "linux" else "vcodec" if is_compressed else "pixel_format"
        options[key] = source.format
    if platform == "win32":
        return Opening(f"video={name}", "dshow", options)
    return Opening(name, "avfoundation" if platform == "darwin" else "v4l2", options)


def pictures_of(source: VideoSource, address: str | None) -> Pictures:
    """Raises `Refusal`, whose words never hold the address."""
    if source.generated:
        yield from _generated(source)
    opening = Opening(address, None, _OF_A_STREAM) if address else camera_opening(source)
    try:
        yield from _decoded(opening)
    except av.FFmpegError as error:
        raise Refusal(
            "it does not answer" if isinstance(error, av.ExitError) else str(error.strerror)
        ) from None
    raise Refusal("it has ended")


def _generated(source: VideoSource) -> Pictures:
    period = 1 / (source.rate or TEST_CARD_RATE)
    for number in count():
        yield frame_of(numbered_card(number, source.resolution or SIZE)), 1.0
        time.sleep(period - time.monotonic() % period)


def _decoded(opening: Opening) -> Pictures:
    options, patience = opening.options | DECODER_LIMITS, (_OPENING_S, _READING_S)
    with av.open(
        opening.file, "r", opening.format, options, metadata_errors="replace", timeout=patience
    ) as opened:
        stream = next(iter(opened.streams.video), None)
        if stream is None or stream.codec_context is None:
            raise Refusal("it has no video that FFmpeg can decode")
        stream.codec_context.options, began = DECODER_LIMITS, None
        for packet in _packets(opened, stream):
            frames = []
            with suppress(av.InvalidDataError):  # as when joining between two keyframes
                frames = stream.decode(packet)
            for frame in frames:
                if opened.duration and frame.time is not None:  # a file on a server comes all at once
                    began = time.monotonic() - frame.time if began is None else began
                    time.sleep(min(max(0, began + frame.time - time.monotonic()), _READING_S))
                yield frame, pixel_aspect_of(stream)


def _packets(
    container: av.container.InputContainer, stream: av.VideoStream
) -> Iterator["av.Packet[av.VideoStream]"]:
    waiting_since = time.monotonic()
    while time.monotonic() - waiting_since < _READING_S:
        try:
            for packet in container.demux(stream):
                yield packet
                waiting_since = time.monotonic()
            return
        except av.BlockingIOError:  # AVFoundation says so until its next picture
            time.sleep(0.002)
    raise Refusal("it does not answer")
