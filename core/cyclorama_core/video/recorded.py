"""The live pictures that a recording holds, by time."""

from collections.abc import Callable, Iterator
from functools import partial

from cyclorama_core.clock import NS
from cyclorama_core.recording.format import VIDEOS
from cyclorama_core.recording.reading import Entry, Recording
from cyclorama_core.video.reels import SILENCE_S
from cyclorama_core.video.videos import Receive
from cyclorama_proto.video import VideoPicture

_SILENCE_NS = round(SILENCE_S * NS)


class Track:
    """One source. It is quickest if it is asked in order."""

    def __init__(self, recording: Recording, source: str) -> None:
        self._recording, self._topic = recording, f"{VIDEOS}/{source}"
        self._entries: Iterator[Entry] = iter(())
        self._current: Entry | None = None
        self._next: Entry | None = None
        self._time: int | None = None

    def at(self, time: int) -> VideoPicture | None:
        if self._time is None or not 0 <= time - self._time < _SILENCE_NS:
            self._entries = self._recording.read(self._topic, start=time - _SILENCE_NS)
            self._current, self._next = None, next(self._entries, None)
        while self._next and self._next.time <= time:
            self._current, self._next = self._next, next(self._entries, None)
        self._time, current = time, self._current
        return current.message if current and time - current.time <= _SILENCE_NS else None


class RecordedTuner:
    """For a stage that is drawn from the file itself. Call `wind` before each picture of it."""

    is_live, is_recorded = False, True

    def __init__(self, recording: Recording) -> None:
        self._recording, self._time = recording, recording.start
        self._tuned: list[tuple[Track, Receive]] = []

    def tune(self, source: str, receive: Receive) -> Callable[[], None]:
        self._tuned.append(entry := (Track(self._recording, source), receive))
        receive(entry[0].at(self._time))
        return partial(self._tuned.remove, entry)

    def wind(self, time: int) -> None:
        self._time = time
        for track, receive in self._tuned:
            receive(track.at(time))
