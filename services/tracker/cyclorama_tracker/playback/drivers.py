"""BVH and HTR files play as a skeleton, and C3D and TRC files as a sensor for each marker."""

from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import Field

from cyclorama_core.bodies import skeleton as s
from cyclorama_core.bodies.files import markers
from cyclorama_core.bodies.files.overrides import Overrides, SkeletonOverrides
from cyclorama_core.bodies.files.tables import MOST_TRACKS
from cyclorama_proto.errors import Refusal, suggest
from cyclorama_proto.skeleton import skeleton_sensors
from cyclorama_proto.values import Token
from cyclorama_tracker.playback.player import PlayerSettings
from cyclorama_tracker.playback.tracks import TrackPlayer, Tracks


class SkeletonSettings(PlayerSettings, SkeletonOverrides):
    pass


class SkeletonPlayer(TrackPlayer):
    """Its sensors are `skeleton0_hips` and so on. Unrotated, they are in a T pose that faces -Z."""

    settings_type = SkeletonSettings

    @classmethod
    def sensor_names(cls, settings: SkeletonSettings) -> list[str]:
        return skeleton_sensors(1)

    @classmethod
    def tracks_in(cls, settings: SkeletonSettings, content: bytes) -> Tracks:
        from cyclorama_core.bodies.files.reading import read_capture

        capture = read_capture(content, settings.file, settings)
        is_tracked = np.repeat(capture.at_rest[:, s.POSED, None] > 0, capture.poses.shape[2], axis=1)
        return Tracks(capture.poses, s.PARENTS.tolist(), is_tracked, capture.seconds_per_frame, capture.notes)


class MarkerSettings(PlayerSettings, Overrides):
    markers: Annotated[list[Token], Field(max_length=MOST_TRACKS)] = Field(default_factory=list)
    """The sensors to have. The default is all of the file's."""


class MarkerPlayer(TrackPlayer):
    settings_type = MarkerSettings
    suffix: ClassVar[str]

    @classmethod
    def sensor_names(cls, settings: MarkerSettings) -> list[str]:
        return list(dict.fromkeys(settings.markers))

    @classmethod
    def settings_from_file(cls, settings: MarkerSettings, content: bytes) -> dict[str, Any]:
        return {
            "markers": settings.markers or markers.sensor_names(markers.READERS[cls.suffix](content).labels)
        }

    @classmethod
    def tracks_in(cls, settings: MarkerSettings, content: bytes) -> Tracks:
        found, wanted = markers.read_markers(content, cls.suffix, settings), cls.sensor_names(settings)
        names = markers.sensor_names(found.labels)
        if not wanted:
            raise Refusal(f"give `markers`, the sensors that it is to have; {suggest('', names)}")
        if lacking := [name for name in wanted if name not in names]:
            raise Refusal(f"it has no marker {lacking[0]!r}; {suggest(lacking[0].lower(), names)}")
        rows = [names.index(name) for name in wanted]
        poses = np.zeros((len(rows), 7, found.places.shape[2]))
        poses[:, :3], poses[:, 6] = found.places[rows], 1.0
        return Tracks(poses, [-1] * len(rows), found.is_seen[rows], found.seconds_per_frame, found.notes)


class C3dPlayer(MarkerPlayer):
    """A sensor for each marker."""

    suffix = ".c3d"


class TrcPlayer(MarkerPlayer):
    """A sensor for each marker."""

    suffix = ".trc"
