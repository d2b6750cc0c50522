"""What the devices that play a file have in common.

None of them opens a path. The world service reads the file with the site, and it comes here as an asset.
"""

from abc import abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, StrictBool

from cyclorama_core.bodies.files.looping import Frames, close_loop
from cyclorama_core.bodies.files.tables import Floats
from cyclorama_core.clock import NS
from cyclorama_core.plugins.commands import command
from cyclorama_core.sensors.driver import SensorDriver
from cyclorama_proto.errors import Refusal
from cyclorama_proto.sensors import HEARD, ROW, TIMESTAMP, TRACKED, blank_readings
from cyclorama_proto.values import Number, Settings

if TYPE_CHECKING:
    from cyclorama_core.assets.library import Fetch


class PlayerSettings(Settings):
    file: Annotated[str, Field(min_length=1, max_length=1000)]
    """Relative to the site file."""
    digest: str | None = None
    """Of the file. It is filled in as the site file is read."""
    loop: StrictBool = True
    speed: Annotated[Number, Field(ge=-100, le=100)] = 1.0


@dataclass
class Tracks:
    """A row for each of the device's sensors."""

    poses: Floats
    """(sensors, 7, frames)."""
    parents: list[int]
    is_tracked: NDArray[np.bool_]
    """(sensors, frames)."""
    seconds_per_frame: float
    notes: list[str]


@dataclass(frozen=True)
class _Loaded:
    frames: Frames
    is_tracked: NDArray[np.bool_]
    seconds_per_frame: float
    notes: list[str]

    @property
    def seconds(self) -> float:
        return len(self.frames) * self.seconds_per_frame


class Player(SensorDriver):
    settings: PlayerSettings

    @classmethod
    @abstractmethod
    def tracks_in(cls, settings: Any, content: bytes) -> Tracks:
        """Called in a thread."""

    @classmethod
    def file_of(cls, settings: PlayerSettings) -> str:
        return settings.file

    @classmethod
    def describe_file(cls, settings: PlayerSettings, content: bytes) -> list[str]:
        tracks = cls.tracks_in(settings, content)
        return [f"{tracks.poses.shape[2] * tracks.seconds_per_frame:.4g} s", *tracks.notes]

    def init(self) -> None:
        from cyclorama_core.bodies.files.playing import play_tracks

        self._play, self._samples = play_tracks, blank_readings(len(self.sensors.readings))
        self._samples[:, ROW] = range(len(self._samples))
        self._loaded: _Loaded | None = None
        self._at, self._since, self._is_paused = 0.0, self.clock.now(), False

    def load(self, fetch: "Fetch") -> None:
        in_site = (device.driver_settings for device in self.site.devices.values())
        digests = [each.get("digest") for each in in_site if each.get("file") == self.settings.file]
        if digest := next(filter(None, digests), None):
            fetch(digest, self._decode, self._start, self._refused)
        else:
            self._refused("no device in the site file plays it; add one there, and start the lab again")

    def _decode(self, content: bytes) -> _Loaded:
        tracks = self.tracks_in(self.settings, content)
        frames = np.ascontiguousarray(tracks.poses.transpose(2, 0, 1), np.float32)
        if self.settings.loop:
            close_loop(frames, tracks.parents, tracks.seconds_per_frame)
        return _Loaded(frames, tracks.is_tracked.T.copy(), tracks.seconds_per_frame, tracks.notes)

    def _start(self, loaded: _Loaded) -> None:
        self._loaded, self._since = loaded, self.clock.now()

    def _refused(self, why: str) -> None:
        self.trouble = f"{self.settings.file}: {why}"

    def _seconds(self, now: int) -> float:
        """Into the motion."""
        if not self._loaded:
            return self._at
        seconds = self._at + (0 if self._is_paused else (now - self._since) / NS * self.settings.speed)
        length = self._loaded.seconds
        return seconds % length if self.settings.loop else min(max(seconds, 0.0), length)

    def read(self) -> None:
        if loaded := self._loaded:
            now, samples = self.clock.now(), self._samples
            position = self._seconds(now) / loaded.seconds_per_frame
            frame = self._play(loaded.frames, position, self.settings.loop, samples)
            samples[:, TRACKED], samples[:, TIMESTAMP], samples[:, HEARD] = loaded.is_tracked[frame], now, now
            self.sensors.absorb(samples, len(samples))

    def shutdown(self) -> None:
        self._loaded = None

    def _go(self, seconds: float | None, is_paused: bool) -> None:
        now = self.clock.now()
        self._at = self._seconds(now) if seconds is None else seconds
        self._since, self._is_paused = now, is_paused
        self.read()

    @command
    def pause(self) -> None:
        """Hold the pose. The sensors stay tracked."""
        self._go(None, True)

    @command
    def play(self) -> None:
        """Go on from where it is."""
        self._go(None, False)

    @command
    def seek(self, seconds: Annotated[Number, Field(ge=0)]) -> None:
        """Go to so many seconds from the start. If it is paused, it stays so."""
        if self._loaded and seconds > self._loaded.seconds:
            raise Refusal(f"seconds: {self.settings.file} lasts only {self._loaded.seconds:.4g} s")
        self._go(seconds, self._is_paused)

    def source(self) -> str:
        return self.settings.file

    def status(self) -> dict[str, Any]:
        loaded = self._loaded
        return {
            "at": round(self._seconds(self.clock.now()), 3),
            "seconds": loaded and round(loaded.seconds, 3),
            "paused": self._is_paused,
            "notes": loaded.notes if loaded else [],
        }
