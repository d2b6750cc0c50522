"""The scene as this service knows it, and whether the world still answers."""

import asyncio
import math
from collections.abc import Callable

from cyclorama_core.clock import NS
from cyclorama_core.scene.replica import Replica
from cyclorama_core.scene.store import Scene
from cyclorama_core.service.lifecycle import Lab
from cyclorama_proto.scene import Beacon, Commit

SILENCE_S = 2.5
"""The world sends a beacon every second."""


class Mirror(Replica):
    """It holds no scene until somebody wants one, so a lab without fixtures pays nothing for it."""

    def __init__(self, lab: Lab) -> None:
        scene = Scene()
        super().__init__(scene)
        self.on_lapse: list[Callable[[], None]] = []
        """The world is heard from again, after a silence or a restart."""
        self._lab, self._wanted = lab, asyncio.Event()
        self._heard, self._speaker = -math.inf, ""

    def want(self) -> None:
        self._wanted.set()

    async def run(self) -> None:
        await self._wanted.wait()
        await self.follow(self._lab.bus)

    @property
    def is_answering(self) -> bool:
        silent_s = (self._lab.clock.local() - self._heard) / NS
        return self._lab.bus.connected and silent_s < SILENCE_S and self._speaker == self.scene.id

    def receive(self, message: Commit | Beacon) -> None:
        if not self.is_answering or message.scene != self._speaker:
            for listener in self.on_lapse:
                listener()
        self._heard, self._speaker = self._lab.clock.local(), message.scene
        super().receive(message)
