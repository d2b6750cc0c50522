"""One step of the table of things: who meets whom, and which engine moves them."""

import copy
import math
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from cyclorama_core.physics.flight import SUBSTEP
from cyclorama_physics.rigid.balls import fly_balls
from cyclorama_physics.rigid.clusters import AXIS, LARGEST, move_clusters
from cyclorama_physics.rigid.engine import Engine, compile_model
from cyclorama_physics.rigid.joints import Linkage
from cyclorama_physics.rigid.motion import end_substep
from cyclorama_physics.rigid.pairs import MOST_PAIRS, find_pairs
from cyclorama_physics.rigid.patches import ROOM
from cyclorama_physics.rigid.rules import BUSY
from cyclorama_physics.rigid.seats import gather
from cyclorama_physics.rigid.things import (
    IMPACT,
    LINKED,
    LOOSE,
    MOST_BODIES,
    MOST_TOUCHES,
    SCENE,
    TOUCH,
    Rows,
    Table,
)
from cyclorama_physics.rigid.touching import MOST_FACETS, find_touches
from cyclorama_proto.physics import Nature

_SEATS = (4, 16, 64, 128, 256, MOST_BODIES)
"""An empty seat costs too, so there are models of several sizes."""
_loose_model = cache(compile_model)


class Stepper:
    def __init__(self) -> None:
        self.linkage, self._is_busy = Linkage(), False
        self._loose = {seats: Engine(copy.copy(_loose_model(seats)), seats) for seats in _SEATS}
        self._scene: Any = np.zeros(1, SCENE)[0]
        self._pairs, self._guests = np.zeros((MOST_PAIRS, 3), np.int64), np.zeros(MOST_BODIES, np.int64)
        self._touches, self._impacts = np.zeros(MOST_TOUCHES, TOUCH), np.zeros(1024, IMPACT)
        self._room, self._facets = np.zeros(ROOM), np.zeros(MOST_FACETS, np.int64)
        self._axes = np.zeros((LARGEST, 3), AXIS)

    def step(
        self,
        things: Table,
        order: Rows,
        bodies: Rows,
        seconds: float,
        nature: Nature,
        steer: Callable[[Engine], None],
    ) -> Table:
        """Returns the impacts. `steer` sets motors and holds, once for each model of joints that is used."""
        scene, boxes = self._scene, np.empty((len(things), 7))
        substeps = math.ceil(seconds / (SUBSTEP * (1 + self._is_busy)) - 1e-6)
        scene["seconds"], scene["impacts"] = seconds / substeps, 0
        scene["gravity"], scene["wind"], scene["air"] = nature.gravity, nature.wind, nature.air
        steered, touches = None, 0
        for _ in range(substeps):
            if find_pairs(things, scene, order, bodies, boxes, self._pairs):
                fly_balls(things, scene, bodies, self._pairs, self._facets, self._impacts)
                for state in (LOOSE, LINKED):
                    if gather(things, bodies, state, self._guests) < 0:
                        continue
                    find_touches(
                        things, scene, bodies, self._pairs, state, self._touches, self._room, self._facets
                    )
                    scene["found"], touches = scene["touches"], max(touches, int(scene["touches"]))
                    if state == LOOSE:
                        move_clusters(things, scene, bodies, self._touches, self._axes, self._impacts)
                    if (count := gather(things, bodies, state, self._guests)) < 0:
                        continue
                    seated, seats = self._guests[:count], next(each for each in _SEATS if each >= count)
                    if state == LINKED:
                        seated = np.concatenate([self.linkage.rows, seated])
                    engine = self.linkage.engine(seats) if state == LINKED else self._loose[seats]
                    engine.seat(things, scene, seated)
                    if state == LINKED and engine is not steered:
                        steer(steered := engine)
                    engine.advance(things, scene, seated, self._touches, state, self._impacts)
            end_substep(things, scene, order, bodies)
        self._is_busy = touches > BUSY and steered is None  # joints always need the short substep
        return self._impacts[: scene["impacts"]]
