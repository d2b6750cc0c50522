"""Records a live source's pictures as they travel, without decoding them."""

import asyncio

from cyclorama_core.clock import NS
from cyclorama_core.recording.format import VIDEOS
from cyclorama_core.service.lifecycle import Lab
from cyclorama_core.video.tuning import BusTuner
from cyclorama_proto.video import VideoPicture
from cyclorama_recorder.reel import Reel
from cyclorama_recorder.score import Score

_REPEAT_NS = NS * 3 // 2
"""A picture that stays is stored again after so long, so that a seek need not look far back."""


class LiveVideo:
    def __init__(self, source: str, lab: Lab, score: Score) -> None:
        self.reel = Reel(score, f"{VIDEOS}/{source}", f"picture of the video {source}", 2 * _REPEAT_NS)
        self._source, self._lab, self._last = source, lab, -1

    async def run(self, *_: object) -> None:
        untune = BusTuner(self._lab).tune(self._source, self._take)
        try:
            await asyncio.Future()
        finally:
            untune()

    def _take(self, picture: VideoPicture | None) -> None:
        now = self._lab.clock.now()
        is_due = not self.reel.count or now - self.reel.end > _REPEAT_NS
        if picture and (picture.captured != self._last or is_due):
            self._last = picture.captured
            self.reel.add(picture, now, now)
