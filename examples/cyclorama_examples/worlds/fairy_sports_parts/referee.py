"""Counts the passes of a rally, and drops a new ball when it is over."""

import math

from cyclorama import Entity, Signal, World
from cyclorama_examples.worlds.fairy_sports_parts.glade import RADIUS
from cyclorama_examples.worlds.fairy_sports_parts.player import AHEAD, HOME

_SKY = 3.6
_STILL_M, _STILL_S = 0.3, 1.5
"""A torus that has gone no farther in this time is lying, or is hanging on someone."""
_LONGEST_ON_ONE_SIDE_S = 15.0


class Referee:
    def __init__(self, world: World, torus: Entity, board: Entity) -> None:
        self.passes = self.best = 0
        self._world, self._torus, self._board = world, torus, board
        self._serves_to = self._side = 1
        self._was_struck = False
        self._seen_at, self._moved, self._crossed = torus.position, 0.0, 0.0
        torus.on("hit")(self._hit)
        world.every(0.2)(self._watch)

    def drop(self) -> None:
        """Over each end in turn."""
        self._side = self._serves_to = -self._serves_to
        self._torus.set(position=(self._side * (HOME - AHEAD), _SKY, 0), rotation={"yaw": 0})
        self._moved = self._crossed = self._world.time
        self._was_struck = False
        self._count(0)

    def _hit(self, signal: Signal) -> None:
        self._was_struck = signal.value["other"] is not None
        if not self._was_struck:
            self._count(0)

    def _watch(self, now: float) -> None:
        x, _, z = place = self._torus.position
        if math.dist(place, self._seen_at) > _STILL_M:
            self._seen_at, self._moved = place, now
        if x * self._side < 0:
            self._count(self.passes + self._was_struck)
            self._side, self._crossed, self._was_struck = -self._side, now, False
        is_stuck = now - self._moved > _STILL_S or now - self._crossed > _LONGEST_ON_ONE_SIDE_S
        if is_stuck or math.hypot(x, z) > RADIUS + 0.5:
            self.drop()

    def _count(self, passes: int) -> None:
        self.passes, self.best = passes, max(self.best, passes)
        self._board.text = f"Rally {passes}, best {self.best}"
