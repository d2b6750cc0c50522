"""What a camera is pointed at: the lab as it is now, or the replay where it stands."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress

from cyclorama_core.assets.library import AssetLibrary
from cyclorama_core.clock import NS
from cyclorama_core.recording.following import Follower
from cyclorama_core.recording.playback import Playback
from cyclorama_core.recording.reading import Recording
from cyclorama_core.service.lifecycle import Lab
from cyclorama_core.video.recorded import RecordedTuner
from cyclorama_core.video.tuning import BusTuner
from cyclorama_proto import subjects
from cyclorama_proto.errors import Refusal
from cyclorama_proto.scene import Query
from cyclorama_recorder.library import Library
from cyclorama_recorder.viewing.camera import Camera
from cyclorama_recorder.viewing.cue import Cue, LastOpened

_FRAME_PATIENCE_S = 10
_STEPPED_NS = NS // 2
"""A seek may start again from a keyframe, which makes the renderer look at every entity."""


class Source(ABC):
    @abstractmethod
    def held(self, cue: Cue | None) -> AbstractAsyncContextManager[Camera]:
        """A camera on a tableau that is up to date, and stands still meanwhile. One caller at a time."""


class Live(Source):
    def __init__(self, lab: Lab) -> None:
        self.follower, self._bus, self._site = Follower(), lab.bus, lab.site
        self._camera: Camera | None = None
        self._tuner = BusTuner(lab)
        self._has_news = asyncio.Event()
        self.follower.on_frame.append(lambda _: self._has_news.set())

    @asynccontextmanager
    async def held(self, cue: Cue | None) -> AsyncIterator[Camera]:
        if self._camera is None:
            self._camera = Camera(self.follower.tableau, AssetLibrary(self._bus), self._site)
            self._camera.staging.stage.videos.tuner = self._tuner
            self.follower.replica.on_change.append(self._camera.changed)
        await self._catch_up()
        self.follower.hold()
        try:
            yield self._camera
        finally:
            self.follower.release()

    async def _catch_up(self) -> None:
        """To a frame that comes from now on, and has every edit that has been acknowledged."""
        follower, revision = self.follower, 0
        self._has_news.clear()
        with suppress(Refusal):  # frames go on without the world service
            revision = (await self._bus.ask(subjects.QUERY, Query(), timeout_s=2)).revision
        try:
            async with asyncio.timeout(_FRAME_PATIENCE_S):
                await self._has_news.wait()
                while follower.wants_whole or follower.tableau.scene.revision < revision:
                    self._has_news.clear()
                    await self._has_news.wait()
        except TimeoutError:
            raise Refusal("no frames are coming; is the participant running?", "unavailable") from None


class Replayed(Source):
    """It reads the file for itself, so a picture is of exactly the frame that the player named."""

    def __init__(self, library: Library) -> None:
        self._reels = LastOpened(library, _Reel)

    @asynccontextmanager
    async def held(self, cue: Cue | None) -> AsyncIterator[Camera]:
        if cue is None:
            raise Refusal("no replay is open", "conflict")
        recording, reel = self._reels.open(cue.recording)
        reel.wind(recording.time_at(cue.seconds))
        yield reel.camera


class _Reel:
    def __init__(self, recording: Recording) -> None:
        self.playback = Playback(recording)
        self.playback.seek(recording.start)
        self.camera = Camera(self.playback.tableau, AssetLibrary(recording), recording.site)
        self.playback.on_change.append(self.camera.changed)
        self.camera.staging.stage.videos.tuner = self._tuner = RecordedTuner(recording)

    def wind(self, time: int) -> None:
        if not 0 <= time - self.playback.time < _STEPPED_NS:
            self.playback.seek(time)
        while self.playback.step(time):
            pass
        self._tuner.wind(self.playback.time)

    def close(self) -> None:
        self.camera.close()
