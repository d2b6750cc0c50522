"""A replay's fixtures, for an operator who has asked that the real lights follow it."""

import asyncio
import math
from collections.abc import Callable
from functools import partial

from cyclorama_core.clock import NS
from cyclorama_core.scene.store import SceneChange
from cyclorama_core.service.lifecycle import Lab, first_of
from cyclorama_effects.mirror import SILENCE_S
from cyclorama_effects.wishes import Wishes
from cyclorama_proto import subjects


class Replay:
    def __init__(self, lab: Lab, on_change: Callable[[Wishes, SceneChange], None]) -> None:
        self._lab, self._on_change = lab, on_change
        self._asked, self._declined = asyncio.Event(), asyncio.Event()
        self._wishes: Wishes | None = None
        self._heard = -math.inf

    def ask(self, on: bool) -> None:
        (self._asked if on else self._declined).set()
        (self._declined if on else self._asked).clear()

    @property
    def is_asked(self) -> bool:
        return self._asked.is_set()

    @property
    def wishes(self) -> Wishes | None:
        """None unless it is asked for, and a replay is open."""
        is_open = (self._lab.clock.local() - self._heard) / NS < SILENCE_S
        return self._wishes if self.is_asked and is_open else None

    async def run(self) -> None:
        while True:
            await self._asked.wait()
            await first_of(self._follow(), self._declined.wait())
            self._wishes, self._heard = None, -math.inf

    async def _follow(self) -> None:
        from cyclorama_core.recording.following import Follower

        follower = Follower()
        self._wishes = Wishes(follower.tableau.scene)
        follower.replica.on_change.append(partial(self._on_change, self._wishes))
        follower.on_frame.append(self._hear)
        async with self._lab.second_bus() as bus:
            await follower.run(bus.in_world(subjects.REPLAY), subjects.REPLAY_FRAMES)

    def _hear(self, _: object) -> None:
        self._heard = self._lab.clock.local()
