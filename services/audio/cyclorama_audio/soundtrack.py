"""Mixes a recording's sound again, for headphones, at the caller's pace."""

import gc
import tempfile
from pathlib import Path
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import NDArray

from cyclorama_audio.rendition import Rendition, headphones_for
from cyclorama_audio.sources import SoundFile
from cyclorama_core.clock import NS
from cyclorama_core.recording.reading import Recording
from cyclorama_core.sound.retelling import audible_speed
from cyclorama_core.sound.soundtrack import SAMPLE_RATE
from cyclorama_proto.errors import Refusal
from cyclorama_proto.viewpoint import Viewpoint

_RUN_UP_S = 1.5
"""Is mixed unheard before a seek's first sample, for strikes and reverberation that are still ringing."""
_SEAMLESS_NS = NS // 4
_RISE = (0.5 - 0.5 * np.cos(np.linspace(0, np.pi, SAMPLE_RATE // 100))).astype(np.float32)[:, None]
_NOTHING = np.zeros((0, 2), np.float32)


class MixedSoundtrack:
    def __init__(self, recording: Recording, viewpoint: Viewpoint | None) -> None:
        self.viewpoint, self._recording, self._site = viewpoint, recording, headphones_for(recording.site)
        self._folder = tempfile.TemporaryDirectory(prefix="cyclorama-sounds-", ignore_cleanup_errors=True)
        self._files = WeakValueDictionary[str, SoundFile]()
        self._rendition: Rendition | None = None
        self._speed, self._rising, self._falling = 0.0, _RISE, _NOTHING
        """The last two are what is left of a cross-fade: the new sound's gains, and the old sound."""

    def render(self, time: int, count: int, speed: float = 1.0) -> NDArray[np.float32]:
        speed, rendition = audible_speed(speed), self._rendition
        has_leapt = speed and rendition and abs(time - rendition.time) > _SEAMLESS_NS * max(1, speed)
        if has_leapt or speed != self._speed:
            self._cut(time, speed)
        out = np.zeros((count, 2), np.float32)
        if speed and self._rendition:
            out = self._rendition.render(count, self.viewpoint)
        out[: len(self._rising)] *= self._rising[:count]
        out[: len(self._falling)] += self._falling[:count]
        self._rising, self._falling = self._rising[count:], self._falling[count:]
        return out

    def _cut(self, time: int, speed: float) -> None:
        rendition, start = self._rendition, self._recording.start
        if rendition and self._speed:
            last = rendition.render(len(_RISE), self.viewpoint)
            last[: len(self._rising)] *= self._rising
            last[: len(self._falling)] += self._falling
            self._falling = last * _RISE[::-1]
        self._speed, self._rising = speed, _RISE[:0] if time <= start else _RISE
        if not speed:
            return
        per_sample = speed * NS / SAMPLE_RATE
        # Going a little way on is cheaper than a seek, and a caller who has fallen behind must catch up.
        if not (rendition and rendition.speed == speed and 0 <= time - rendition.time < _RUN_UP_S * NS):
            run_up = int(min(_RUN_UP_S * NS * min(1, speed), max(0, time - start + NS // 10)) / per_sample)
            begins = time - round(run_up * per_sample)
            is_another = rendition is not None
            rendition = self._rendition = Rendition(self._recording, self._site, begins, speed, self._load)
            if is_another:
                gc.collect()  # the last is a few objects in cycles that hold many megabytes, and would stay
        rendition.render(round((time - rendition.time) / per_sample), self.viewpoint)

    def _load(self, digest: str) -> SoundFile | str:
        """A file that the last rendition has is not decoded again."""
        file = self._files.get(digest)
        if file is None or (file.is_streamed and not file.path.exists()):
            try:
                content, path = self._recording.asset(digest), Path(self._folder.name) / digest
                file = self._files[digest] = SoundFile(content, path, SAMPLE_RATE, self._site.audio.block)
            except (Refusal, OSError) as error:
                return str(error)
        return file

    def faults(self) -> list[str]:
        return self._rendition.faults() if self._rendition else []

    def close(self) -> None:
        self._rendition = None
        self._folder.cleanup()
