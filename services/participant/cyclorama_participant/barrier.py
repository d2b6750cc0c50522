"""The swap barrier's bookkeeping: who is waited for, and for how long."""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field

from cyclorama_core.clock import NS
from cyclorama_proto.control import Lock
from cyclorama_proto.frames import WallReady

_SHORTEST_WAIT_NS, _LONGEST_WAIT_NS = NS // 20, 2 * NS
_RECENT = 120


@dataclass
class _Wall:
    lock: Lock = field(default_factory=lambda: Lock("vacant"))
    ready: WallReady | None = None
    lateness: deque[int] = field(default_factory=lambda: deque(maxlen=_RECENT))


class Barrier:
    """A wall joins by drawing two frames unwaited for, which shows how long it needs.

    A `loose` one is never waited for.
    """

    def __init__(self, screens: Iterable[str], period: int, loose: Iterable[str] = ()) -> None:
        self._walls, self.loose = {screen: _Wall() for screen in screens}, set(loose)
        self._period = period
        self._frame = 0
        self._latches: dict[int, int] = {}
        self.awaited: set[str] = set()

    @property
    def screens(self) -> list[str]:
        return list(self._walls)

    def open(self, frame: int, latched: int) -> None:
        self._frame, self._latches[frame] = frame, latched
        while next(iter(self._latches.values())) < latched - _LONGEST_WAIT_NS:
            del self._latches[next(iter(self._latches))]
        self.awaited = {screen for screen, wall in self._walls.items() if wall.lock.state == "running"}
        for screen in self.awaited & self.loose:
            if self._walls[screen].lock.frame not in self._latches:
                self._walls[screen].lock.state = "dropped"
        self.awaited -= self.loose

    def deadline(self) -> int:
        worst = max((max(self._walls[screen].lateness) for screen in self.awaited), default=0)
        wait = max(_SHORTEST_WAIT_NS, 3 * self._period, min(2 * worst + self._period, _LONGEST_WAIT_NS))
        return self._latches[self._frame] + wait

    def ready(self, report: WallReady, now: int) -> None:
        wall = self._walls.get(report.screen)
        if wall is None or report.frame not in self._latches:
            return
        if report.screen in self.loose:
            wall.lock.state, wall.lock.frame = "running", report.frame
            return
        wall.ready = report
        if wall.lock.state in ("vacant", "dropped"):
            wall.lock.state = "joining"  # this frame was its first, or its late one, so it tells us nothing
            wall.lateness.clear()
            return
        wall.lock.state = "running"
        wall.lateness.append(now - self._latches[report.frame])
        if report.frame == self._frame:
            self.awaited.discard(report.screen)

    def leave(self, screen: str) -> None:
        if screen in self._walls:
            self._walls[screen].lock.state = "vacant"
            self.awaited.discard(screen)

    def close(self) -> list[WallReady]:
        """Drop whoever is still awaited. Returns the reports of the walls that will show this frame."""
        for screen in self.awaited:
            self._walls[screen].lock.state = "dropped"
            self._walls[screen].lock.drops += 1
        self.awaited = set()
        reports = []
        for wall in self._walls.values():
            if wall.lock.state == "running" and wall.ready and wall.ready.frame == self._frame:
                wall.lock.frame = self._frame
                reports.append(wall.ready)
        return reports

    def locks(self) -> dict[str, Lock]:
        return {screen: wall.lock for screen, wall in self._walls.items()}
