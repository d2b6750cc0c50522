"""Records what a screen shows. The screen itself keeps reading back to a tenth of its time."""

import asyncio
from collections import OrderedDict
from collections.abc import Callable

from cyclorama_core.bus.connection import Bus
from cyclorama_core.clock import NS
from cyclorama_core.recording.format import CAMERAS
from cyclorama_proto import subjects
from cyclorama_proto.control import Capture
from cyclorama_proto.errors import Refusal
from cyclorama_proto.recording import Photo
from cyclorama_recorder.reel import Reel
from cyclorama_recorder.score import Score

_FRAMES_KEPT = 4096
_FRAME_PATIENCE_S, _REST_S = 1.0, 0.25


class FrameTimes:
    """When the last frames are in the recording. A wall's picture can come before its frame does."""

    def __init__(self) -> None:
        self._times: OrderedDict[int, int] = OrderedDict()
        self._newest, self._came = 0, asyncio.Event()

    def add(self, frame: int, time: int) -> None:
        if frame <= self._newest:  # the participant has restarted
            self._times.clear()
        self._times[frame], self._newest = time, frame
        if len(self._times) > _FRAMES_KEPT:
            self._times.popitem(last=False)
        self._came.set()

    async def of(self, frame: int) -> int:
        try:
            async with asyncio.timeout(_FRAME_PATIENCE_S):
                while frame not in self._times:
                    self._came.clear()
                    await self._came.wait()
        except TimeoutError:
            raise Refusal(f"it shows frame {frame}, which was not recorded", "unavailable") from None
        return self._times[frame]


class Camera:
    def __init__(self, screen: str, rate: float, width: int, score: Score, times: FrameTimes) -> None:
        self._screen, self._period, self._order, self._times = screen, NS / rate, Capture(width=width), times
        self.reel = Reel(score, f"{CAMERAS}/{screen}", f"picture of {screen}", round(self._period) + NS)

    async def run(self, bus: Bus, now: Callable[[], int]) -> None:
        due, last = float(now()), 0
        while True:
            try:
                last = await self._take(bus, last)
            except Refusal as refusal:
                self.reel.why_not = str(refusal)
                await asyncio.sleep(_REST_S)
            due = max(due + self._period, now())
            await asyncio.sleep((due - now()) / NS)

    async def _take(self, bus: Bus, last: int) -> int:
        """Returns its time. A screen that has stalled gives the same frame again, which is left out."""
        from cyclorama_core.display.pictures import encoded

        picture = await bus.ask(subjects.CAPTURE, self._order, self._screen)
        if (time := await self._times.of(picture.frame)) <= last:
            raise Refusal("the screen shows no new frames", "unavailable")
        self.reel.add(Photo(picture.frame, await asyncio.to_thread(encoded, picture, "jpeg")), time, time)
        return time
