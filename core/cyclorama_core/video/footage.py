"""Any picture of a video file, by its number. It is quickest if they are asked for in order."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from cyclorama_core.video.files import DECODER_LIMITS, opened, pixel_aspect_of, video_info
from cyclorama_core.video.stills import Still, still_of
from cyclorama_proto.errors import Refusal

if TYPE_CHECKING:
    from av import VideoFrame
    from av.container import InputContainer

_WORTH_A_SEEK_S = 3.0


class Footage:
    """A number stands for a moment, so a file with an uneven rate has some pictures under several."""

    def __init__(self, container: "InputContainer", seconds: float, rate: float) -> None:
        self._container, self._stream = container, container.streams.video[0]
        self._rate, self._count = rate, round(seconds * rate)
        self._stream.codec_context.options, self._stream.thread_type = DECODER_LIMITS, "AUTO"
        self._pixel_aspect = pixel_aspect_of(self._stream)
        self._tick = float(self._stream.time_base or 1)
        self._frames: Iterator[VideoFrame] = container.decode(self._stream)
        self._current, self._next = self._first(), next(self._frames, None)
        self._origin, self._asked = self._current.pts or 0, 0.0

    def still(self, number: int) -> Still:
        """Numbers beyond its end go round."""
        moment = (number % self._count + 0.5) / self._rate
        if not 0 <= moment - self._asked < _WORTH_A_SEEK_S:
            self._seek(moment)
        while self._next and self._time_of(self._next) <= moment:
            self._current, self._next = self._next, next(self._frames, None)
        self._asked = moment
        return still_of(number, self._current, self._pixel_aspect)

    def _first(self) -> "VideoFrame":
        if (frame := next(self._frames, None)) is None:
            raise Refusal("the video is damaged or cut off")
        return frame

    def _time_of(self, frame: "VideoFrame") -> float:
        return ((frame.pts or 0) - self._origin) * self._tick

    def _seek(self, moment: float) -> None:
        """Some files are indexed by when pictures are decoded, so a seek can land a little late."""
        for earlier in (0, 1, moment):
            self._container.seek(
                self._origin + int(max(0, moment - earlier) / self._tick), stream=self._stream
            )
            self._frames = self._container.decode(self._stream)
            self._current, self._next = self._first(), next(self._frames, None)
            if self._time_of(self._current) <= moment:
                return


@contextmanager
def footage_of(content: bytes) -> Iterator[Callable[[int], Still]]:
    info = video_info(content)
    with opened(content) as container:
        yield Footage(container, info.seconds, info.rate).still
