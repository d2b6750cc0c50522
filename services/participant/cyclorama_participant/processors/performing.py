"""Plays a stored motion."""

from functools import partial
from typing import TYPE_CHECKING, Annotated, ClassVar

from pydantic import Field

from cyclorama_core.assets.store import DIGEST
from cyclorama_core.bodies.skeleton import Figure
from cyclorama_core.dataflow.processor import Processor, Tick
from cyclorama_proto.bodies import Playback

if TYPE_CHECKING:
    from cyclorama_core.bodies.files.playing import Reel


class Perform(Processor):
    """A body that is `at` so many seconds into a motion at the world time `started`."""

    class Options(Playback):
        motion: Annotated[str, Field(pattern=f"^{DIGEST.pattern}$")]
        """The digest of the asset."""

    inputs: ClassVar = {}
    output = "body"
    settings_type = Options
    fault: str | None = None

    def __init__(self, settings: Options) -> None:
        from cyclorama_core.bodies.figure import new_figure
        from cyclorama_core.bodies.files.playing import load_reel, play_figure, reel_in_use

        self.settings, self._play, self._load = settings, play_figure, partial(load_reel, loops=settings.loop)
        self._figure, self._is_asked_for = new_figure(), False
        self._reel: Reel | None = None
        if reel := reel_in_use(settings.motion, settings.loop):  # so a change of speed waits for nothing
            self._take(reel)

    def evaluate(self, tick: Tick) -> Figure:
        if self._reel is None and not self._is_asked_for and tick.fetch:
            self._is_asked_for = True
            tick.fetch(self.settings.motion, self._load, self._take, self._refused)
        if reel := self._reel:
            settings = self.settings
            seconds = (settings.at or 0.0) + (tick.seconds - (settings.started or 0.0)) * settings.speed
            self._play(reel.frames, seconds / reel.seconds_per_frame, settings.loop, self._figure)
        return self._figure

    def _take(self, reel: "Reel") -> None:
        self._reel, self._figure = reel, reel.first.copy()

    def _refused(self, why: str) -> None:
        self.fault = f"its motion cannot be played: {why}"
