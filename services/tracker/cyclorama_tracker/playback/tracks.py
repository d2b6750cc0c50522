"""Plays a motion file: a pose for each sensor in each frame, with those between filled in."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cyclorama_core.bodies.files.looping import Frames, close_loop
from cyclorama_core.bodies.files.tables import Floats
from cyclorama_proto.sensors import HEARD, TIMESTAMP, TRACKED, blank_readings
from cyclorama_tracker.playback.player import Player, PlayerSettings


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


class TrackPlayer(Player[_Loaded]):
    @classmethod
    @abstractmethod
    def tracks_in(cls, settings: Any, content: bytes) -> Tracks:
        """Called in a thread."""

    @classmethod
    def describe_file(cls, settings: PlayerSettings, content: bytes) -> list[str]:
        tracks = cls.tracks_in(settings, content)
        return [f"{tracks.poses.shape[2] * tracks.seconds_per_frame:.4g} s", *tracks.notes]

    def init(self) -> None:
        from cyclorama_core.bodies.files.playing import play_tracks

        self._play, self._samples = play_tracks, blank_readings(len(self.sensors.readings))
        super().init()

    def _decode(self, content: bytes) -> _Loaded:
        tracks = self.tracks_in(self.settings, content)
        frames = np.ascontiguousarray(tracks.poses.transpose(2, 0, 1), np.float32)
        if self.settings.loop:
            close_loop(frames, tracks.parents, tracks.seconds_per_frame)
        return _Loaded(frames, tracks.is_tracked.T.copy(), tracks.seconds_per_frame, tracks.notes)

    def read(self) -> None:
        if loaded := self._loaded:
            now, samples = self.clock.now(), self._samples
            position = self._seconds(now) / loaded.seconds_per_frame
            frame = self._play(loaded.frames, position, self.settings.loop, samples)
            samples[:, TRACKED], samples[:, TIMESTAMP], samples[:, HEARD] = loaded.is_tracked[frame], now, now
            self.sensors.absorb(samples, len(samples))

    def status(self) -> dict[str, Any]:
        return super().status() | {"notes": self._loaded.notes if self._loaded else []}
