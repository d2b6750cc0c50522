"""Feeds a recorded device back in: every reading, in its order and at its time."""

from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any

import msgspec
import numpy as np
from pydantic import Field

from cyclorama_core.clock import NS
from cyclorama_proto.sensors import HEARD, ROW, TIMESTAMP, Reading
from cyclorama_proto.values import Number, Positive, Token
from cyclorama_tracker.playback.player import Player, PlayerSettings
from cyclorama_tracker.playback.tape import Tape, cut_tape

_decode = msgspec.msgpack.Decoder(Tape).decode
_HELD_NS = NS // 2


class RecordedSettings(PlayerSettings):
    speed: Annotated[Positive, Field(le=100)] = 1.0
    device: Token | None = None
    """Its name in the recording, which need not be given if that has only one."""
    start: Annotated[Number, Field(ge=0)] | None = None
    end: Positive | None = None
    sensors: list[str] = Field(default_factory=list)
    """Filled in as the site file is read."""


@dataclass(frozen=True)
class _Loaded:
    readings: Reading
    times: Reading
    seconds: float

    def count_until(self, time: float) -> int:
        return int(np.searchsorted(self.times, time, "right"))


class Recorded(Player[_Loaded]):
    """Its sensors and buttons have their recorded names, and are in site coordinates already."""

    settings: RecordedSettings
    settings_type = RecordedSettings
    choosing = ("file", "device", "start", "end")

    @classmethod
    def sensor_names(cls, settings: RecordedSettings) -> list[str]:
        return settings.sensors

    @classmethod
    def excerpt(cls, settings: RecordedSettings, file: Path) -> bytes:
        from cyclorama_core.recording.reading import Recording

        tape = cut_tape(Recording(file), settings.device, settings.start, settings.end)
        return msgspec.msgpack.encode(tape)

    @classmethod
    def settings_from_file(cls, settings: RecordedSettings, content: bytes) -> dict[str, Any]:
        tape = _decode(content)
        return {"device": tape.device, "sensors": tape.sensors, "buttons": tape.buttons}

    @classmethod
    def describe_file(cls, settings: RecordedSettings, content: bytes) -> list[str]:
        tape = _decode(content)
        return [f"{tape.seconds:.4g} s", f"{len(tape.readings):,} readings of {tape.device}"]

    def init(self) -> None:
        self._fed_until: float | None = None
        """On the tape. None after a leap."""
        super().init()

    def _decode(self, content: bytes) -> _Loaded:
        tape = _decode(content)
        return _Loaded(tape.readings, tape.readings[:, HEARD].copy(), tape.seconds)

    def _go(self, seconds: float | None, is_paused: bool) -> None:
        self.read()
        if seconds is not None:
            self._fed_until = None
        super()._go(seconds, is_paused)

    def read(self) -> None:
        if loaded := self._loaded:
            now = self.clock.now()
            before, until = self._fed_until, self._seconds(now) * NS
            self._fed_until = until
            if before is None or before == until:
                self._hold(loaded, until, now)
            elif before < until:
                self._feed(loaded, before, until, until, now)
            else:
                self._feed(loaded, before, loaded.seconds * NS, loaded.seconds * NS + until, now)
                self._feed(loaded, 0, until, until, now)

    def _feed(self, loaded: _Loaded, after: float, until: float, present: float, now: int) -> None:
        """`present` is the time on the tape that is `now`. Readings that came together go in together."""
        due = loaded.readings[loaded.count_until(after) : loaded.count_until(until)].copy()
        starts = np.flatnonzero(np.diff(due[:, HEARD], prepend=-np.inf, append=np.inf)) if len(due) else ()
        due[:, [TIMESTAMP, HEARD]] = now + (due[:, [TIMESTAMP, HEARD]] - present) // self.settings.speed
        for first, last in pairwise(starts):
            self.sensors.absorb(due[first:last], int(last - first))

    def _hold(self, loaded: _Loaded, time: float, now: int) -> None:
        """Each sensor as it was at that time."""
        recent = loaded.readings[loaded.count_until(time - _HELD_NS) : loaded.count_until(time)][::-1]
        held = recent[np.unique(recent[:, ROW], return_index=True)[1]]
        held[:, TIMESTAMP] = held[:, HEARD] = now
        self.sensors.absorb(held, len(held))
