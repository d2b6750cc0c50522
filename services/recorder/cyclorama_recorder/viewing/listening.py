"""The replay's sound as a stream, which any number of browsers share."""

import asyncio
import time
from collections.abc import Callable

import numpy as np

from cyclorama_core.clock import NS
from cyclorama_core.plugins.commands import command
from cyclorama_core.sound.soundtrack import SAMPLE_RATE, open_soundtrack
from cyclorama_recorder.library import Library
from cyclorama_recorder.viewing.cue import Cue, LastOpened

_KEPT = SAMPLE_RATE // 2
_FIRST = SAMPLE_RATE // 20
_ROW_BYTES = 4


class Listening:
    """Samples are numbered by the clock, so the stream keeps its pace whoever asks, and however often."""

    def __init__(self, library: Library, seconds: Callable[[], float] = time.monotonic) -> None:
        self._tracks, self._seconds = LastOpened(library, open_soundtrack), seconds
        self._recent, self._end = b"", 0
        self._turn = asyncio.Lock()

    @command
    async def stereo(self, after: int, cue: Cue) -> tuple[int, int, bytes]:
        """As `Heard`. Somebody who is new, or has fallen behind, goes on from now."""
        async with self._turn:
            before = await asyncio.to_thread(self._mix_to_now, cue)
            start = after if self._end - len(self._recent) // _ROW_BYTES <= after <= self._end else before
            return (
                self._end,
                SAMPLE_RATE,
                self._recent[len(self._recent) - (self._end - start) * _ROW_BYTES :],
            )

    def _mix_to_now(self, cue: Cue) -> int:
        """Returns the number of the first new sample."""
        recording, track = self._tracks.open(cue.recording)
        now = int(self._seconds() * SAMPLE_RATE)
        if now - self._end > _KEPT:
            self._recent, self._end = b"", now - _FIRST
        before, speed = self._end, cue.speed * cue.playing
        if count := now - before:
            track.viewpoint = cue.viewpoint
            first = recording.time_at(cue.seconds) - round(count * speed * NS / SAMPLE_RATE)
            samples = np.clip(track.render(max(first, recording.start), count, speed), -1, 1) * 32767
            self._recent = (self._recent + samples.astype("<i2").tobytes())[-_KEPT * _ROW_BYTES :]
            self._end = now
        return before
