"""Keeps a tableau up with the frames on a bus: the live lab's or, in its scope, a replay's."""

import asyncio
from collections import deque
from collections.abc import Callable
from itertools import count
from typing import Any

from cyclorama_core.bus.connection import Bus
from cyclorama_core.recording.tableau import Tableau
from cyclorama_core.scene.replica import Replica
from cyclorama_core.service.lifecycle import first_of
from cyclorama_proto import subjects
from cyclorama_proto.recording import Shown, Watch

_ASK_S, _ASKS_BETWEEN_RENEWALS = 0.1, 5
_MOST_WAITING = 600


class Follower:
    """Frames and commits come by different ways, so each frame waits for its revision."""

    def __init__(self, samples: bool = False) -> None:
        self.tableau = Tableau()
        self.replica = Replica(self.tableau.scene)
        self.replica.hold_at("", 0)
        self.on_frame: list[Callable[[Shown], None]] = []
        self.has_frame = False
        self.wants_whole = True
        self._samples, self._is_held = samples, False
        self._waiting: deque[Shown] = deque(maxlen=_MOST_WAITING)
        self.replica.on_receive.append(self._advance)
        self.replica.on_commit.append(lambda commit: self._lose(commit.whole))

    async def run(self, bus: Bus, frames: subjects.Topic[Any] = subjects.SHOWN) -> None:
        await bus.listen(frames, self.receive)
        await first_of(self.replica.follow(bus), self._keep_asking(bus))

    def receive(self, shown: Shown) -> None:
        self._waiting.append(shown)
        self._advance()

    def hold(self) -> None:
        """Change nothing until `release`."""
        self._is_held = True

    def release(self) -> None:
        self._is_held = False
        self._advance()

    def close(self) -> None:
        """Its scene is then freed with it, and not at some later collection of cycles."""
        replica = self.replica
        for listeners in (self.on_frame, replica.on_receive, replica.on_commit, replica.on_change):
            listeners.clear()

    def _lose(self, is_lost: bool) -> None:
        self.wants_whole |= is_lost

    def _advance(self) -> None:
        """A frame that a later one can overtake names a revision that will never come."""
        waiting, replica = self._waiting, self.replica
        while not self._is_held:
            due = (at for at, each in enumerate(waiting) if replica.can_reach(each.scene, each.revision))
            if (overtaken := next(due, None)) is None:
                return
            for _ in range(overtaken + 1):
                shown = waiting.popleft()
            if shown.whole or self.has_frame:
                replica.hold_at(shown.scene, shown.revision)
                self._lose(shown.number != self.tableau.shown.number + 1)
                self.tableau.show(shown)
                self.has_frame, self.wants_whole = True, self.wants_whole and not shown.whole
                for listener in self.on_frame:
                    listener(shown)

    async def _keep_asking(self, bus: Bus) -> None:
        for turn in count():
            if self.wants_whole or turn % _ASKS_BETWEEN_RENEWALS == 0:
                bus.post(subjects.WATCH, Watch(self.wants_whole, self._samples))
            await asyncio.sleep(_ASK_S)
