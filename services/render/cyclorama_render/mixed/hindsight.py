"""Keeps the cameras' pictures coming, and finds the world as it was when each was taken."""

from collections.abc import Sequence

from cyclorama_core.display.driver import Stage
from cyclorama_proto.video import Channel
from cyclorama_render.gl.videos import VideoTextures
from cyclorama_render.mixed.camera import Camera
from cyclorama_render.mixed.history import KEPT_NS, History, Moment
from cyclorama_render.scene.framing import Framing
from cyclorama_render.scene.guises import Picture
from cyclorama_render.scene.shelf import Shelf


class Hindsight:
    def __init__(
        self,
        stage: Stage,
        cameras: Sequence[Camera],
        pictures: Shelf[Picture, int],
        videos: VideoTextures,
    ) -> None:
        self.history = History(stage)
        self._stage, self._pictures, self._videos = stage, pictures, videos
        self._framings = {camera.video: Framing(Channel(camera.video)) for camera in cameras}
        for framing in self._framings.values():
            pictures.hold(framing)

    def close(self) -> None:
        for framing in self._framings.values():
            self._pictures.let_go(framing)

    def texture(self, camera: Camera) -> int:
        return self._pictures.ready.get(self._framings[camera.video], 0)

    def moment(self, camera: Camera) -> Moment:
        """While its camera has stopped, the world goes on without it."""
        stage, taken = self._stage, self._videos.taken_at(self._framings[camera.video].channel)
        if taken is None or stage.latched - (then := taken - camera.delay_ns) > KEPT_NS:
            return Moment(stage.world_poses, stage.postures)
        return self.history.at(then)
