"""A simulated player. It only watches the torus and moves its own body; physics does the rest."""

import math
import numpy as np

from cyclorama import Body, Entity, World
from cyclorama_examples.worlds.kit import Array

GRAVITY, DRAG = 2.5, 0.1
HOME, ROAMS = 1.7, 3.3
HEIGHT, AHEAD, APART = 1.75, 0.45, 0.24
FLIGHT = 2.0
BACK, THROUGH = 0.15, 0.15
GAIN, RECOIL = 1.0, 0.0
GLANCE, PACE, READY = 0.1, 2.2, 0.3
UP = np.array([0.0, 1.0, 0.0])
REST = (0, 1.2, -0.35)


def descent(position: Array, velocity: Array) -> tuple[float, Array, Array]:
    seconds, step = 0.0, 0.02
    while velocity[1] > 0 or position[1] > HEIGHT:
        velocity = velocity - step * (GRAVITY * UP + DRAG * math.hypot(*velocity) * velocity)
        position, seconds = position + step * velocity, seconds + step
    return seconds, position, velocity


class Player:
    def __init__(self, world: World, body: Body, torus: Entity, end: int) -> None:
        self._world, self._body, self._torus = world, body, torus
        self._end, self._home = end, np.array([end * HOME, 0, 0])
        self._hands = world.add(f"{body.name}.hands", parent=body, position=REST)
        for side, x in (("left", -APART), ("right", APART)):
            body.reach(world.add(f"{body.name}.hands.{side}", parent=self._hands, position=(x, 0, 0)), side)
        body.look_at(torus)
        world.on_start(self._play)

    async def _play(self) -> None:
        while True:
            m = await self._torus.movement()
            here = np.subtract(m.position, self._body.parent.position)
            seconds, place, velocity = descent(here, np.array(m.velocity))
            mine = seconds > 0 and place[0] * self._end > 0 and math.hypot(*place[::2]) < ROAMS
            place = place if mine else self._home + AHEAD * np.array([-self._end, 0, 0])
            way = (-self._home * (1 - AHEAD / HOME) - place) * (1, 0, 1)
            far = math.hypot(*way)
            stand = place * (1, 0, 1) - AHEAD * way / far
            yaw = math.degrees(math.atan2(-way[0], -way[2]))
            d = math.dist(stand, self._body.position)
            self._body.tween(
                max(d / (PACE if mine else 1), 0.25), position=stand, rotation={"yaw": yaw}, ease="linear"
            )
            if mine and seconds < READY + GLANCE:
                want = np.array([0, GRAVITY * FLIGHT / 2, -far / FLIGHT]) * GAIN
                want[2] += RECOIL * (velocity @ way) / far
                speed = math.hypot(*want)
                along, meet = want / speed, np.array([0, HEIGHT - 0.14, -AHEAD])
                keys = [
                    (max(seconds - BACK / speed, 0.05), meet - BACK * along),
                    (max(seconds - BACK / speed, 0.05) + (BACK + THROUGH) / speed, meet + THROUGH * along),
                    (seconds + 0.7, REST),
                ]
                self._hands.attach("keyframes", keys=[{"time": t, "position": p} for t, p in keys])
                await self._world.sleep(seconds + 0.3)
            await self._world.sleep(GLANCE)
