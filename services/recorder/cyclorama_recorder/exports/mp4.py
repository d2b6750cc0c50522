"""Writes H.264 and AAC in the form that browsers, phones and editors all play."""

from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.container import OutputContainer
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter
from numpy.typing import NDArray
from PIL import Image

from cyclorama_core.sound.soundtrack import SAMPLE_RATE

_BT709, _SRGB_CURVE = 1, 13
"""Code points of ITU-T H.273. Untagged, a small video is taken for BT.601, and its colours shift."""
_KEYFRAME_S, _SOUND_BITS_PER_S = 2, 192_000


class Movie:
    """Give it each picture, and then the sound that goes with it."""

    def __init__(self, container: OutputContainer, size: tuple[int, int], frame_rate: int) -> None:
        self.frames = self.samples = 0
        self._container, self._convert = container, VideoReformatter()
        self._video = container.add_stream("libx264", frame_rate, {"crf": "19", "preset": "veryfast"})
        codec = self._video.codec_context
        (codec.width, codec.height), codec.pix_fmt = size, "yuv420p"
        codec.colorspace = codec.color_primaries = _BT709
        codec.color_trc, codec.color_range = _SRGB_CURVE, ColorRange.MPEG
        codec.gop_size, codec.thread_type = _KEYFRAME_S * frame_rate, "FRAME"
        self._period = Fraction(1, frame_rate)
        self._audio = container.add_stream("aac", SAMPLE_RATE, layout="stereo")
        self._audio.bit_rate = _SOUND_BITS_PER_S

    def add_picture(self, image: Image.Image) -> None:
        frame = self._convert.reformat(
            av.VideoFrame.from_ndarray(np.asarray(image), "rgb24"),
            format="yuv420p",
            dst_colorspace=Colorspace.ITU709,
            dst_color_range=ColorRange.MPEG,
        )
        frame.pts, frame.time_base = self.frames, self._period
        self._container.mux(self._video.encode(frame))
        self.frames += 1

    def add_sound(self, rows: NDArray[np.float32]) -> None:
        frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(rows.T), "fltp", "stereo")
        frame.sample_rate, frame.pts, frame.time_base = SAMPLE_RATE, self.samples, Fraction(1, SAMPLE_RATE)
        self._container.mux(self._audio.encode(frame))
        self.samples += len(rows)

    def finish(self) -> None:
        self._container.mux([*self._video.encode(None), *self._audio.encode(None)])


@contextmanager
def writing(path: Path, size: tuple[int, int], frame_rate: int, title: str) -> Iterator[Movie]:
    """The index goes first in the file, so that it plays while it is still being fetched."""
    with av.open(f"file:{path}", "w", "mp4", container_options={"movflags": "+faststart"}) as container:
        container.metadata["title"] = title
        movie = Movie(container, size, frame_rate)
        yield movie
        movie.finish()
