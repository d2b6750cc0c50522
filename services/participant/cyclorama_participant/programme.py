"""Names each video's picture for a frame, from what the screens have said that they hold."""

from collections.abc import Iterable
from functools import partial

from cyclorama_core.display.driver import Stage
from cyclorama_core.video.choosing import choose_pictures
from cyclorama_core.video.videos import due_of
from cyclorama_proto.frames import WallReady
from cyclorama_proto.video import Channel

_RECENT_FRAMES = 4
"""A wall that is still joining reports a little late, and counts too. One that has stalled does not."""
_FORGOTTEN_FRAMES = 120


class Programme:
    def __init__(self, walls: Iterable[str], loose: Iterable[str]) -> None:
        self._walls, self._loose = set(walls), set(loose)
        self._reports: dict[str, WallReady] = {}
        self._named: dict[Channel, int] = {}

    def hear(self, report: WallReady) -> None:
        if report.videos and report.screen in self._walls:
            self._reports[report.screen] = report
        else:
            self._reports.pop(report.screen, None)

    def name(self, stage: Stage, frame: int, display_time: int) -> dict[Channel, int]:
        """Call before the local screens prepare. Loose and late walls decide only what no other shows."""
        own = stage.videos.holdings()
        if own or self._reports or self._named:
            locked, others = [own], list[dict[Channel, list[int]]]()
            for screen, report in list(self._reports.items()):
                if frame - report.frame > _FORGOTTEN_FRAMES:
                    del self._reports[screen]
                counts = screen not in self._loose and frame - report.frame <= _RECENT_FRAMES
                (locked if counts else others).append(report.videos)
            due = partial(due_of, scene=stage.scene, display_time=display_time)
            self._named = choose_pictures(others, self._named, due) | choose_pictures(
                locked, self._named, due
            )
        stage.videos.named = self._named
        return self._named
