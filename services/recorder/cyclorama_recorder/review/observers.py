"""Each of these keeps notes on one thing, as a recording's scene goes by."""

import math
from array import array
from itertools import takewhile

import numpy as np

from cyclorama_core.pose.algebra import carry, nest, rotate, unnest
from cyclorama_core.recording.attributes import HEADROOM
from cyclorama_core.scene.solids import SHAPE, SIZE, VISIBLE
from cyclorama_core.scene.store import Scene
from cyclorama_proto.scene import Entity
from cyclorama_proto.values import UNPLACED, Placement, Quat, triple
from cyclorama_recorder.review.dwell import Footprint
from cyclorama_recorder.review.spans import Span, extend
from cyclorama_recorder.review.track import FASTEST, Cause, Track
from cyclorama_recorder.review.tracking import sensor_behind

_COLUMNS = 11


def heading_of(rotation: Quat) -> float:
    """The crown shows the way of somebody who looks straight down."""
    (x, rise, z), (up_x, _, up_z) = rotate(rotation, (0.0, 0.0, -1.0)), rotate(rotation, (0.0, 1.0, 0.0))
    return math.atan2(rise * up_x - x, rise * up_z - z)


class PersonObserver:
    def __init__(self, name: str, simulated: bool) -> None:
        self.name, self.simulated = name, simulated
        self.sensors: list[tuple[float, str | None]] = []
        """What carries the head, from each of these times on."""
        self._rows = array("d")
        self._absent: list[Span] = []
        self._lineage: list[Entity] = []
        self._room: Entity | None = None
        self._room_was: Placement | None = None
        self._seen_until = 0.0
        self._was_missed = False

    def follow(self, scene: Scene, head: Entity | None, rooms: set[str], seconds: float) -> None:
        """Call after each commit."""
        self._lineage = list(scene.lineage(head)) if head else []
        self._room = next((each for each in self._lineage if each.name in rooms), None)
        is_worn = self._room is not None and self._lineage[0].name == f"{self.name}.head"
        if not is_worn and not all(VISIBLE.of(each.values) for each in self._lineage):
            self._lineage = []
        worn = takewhile(lambda each: each is not self._room, self._lineage)
        sensor = next(filter(None, (sensor_behind(scene, each.name) for each in worn)), None)
        if not self.sensors or self.sensors[-1][1] != sensor:
            self.sensors.append((seconds, sensor))

    def sample(self, scene: Scene, seconds: float) -> None:
        if not self._lineage or self._was_missed or (seconds > 0 and not self._rows):
            extend(self._absent, Span(self._seen_until, seconds))
        self._seen_until, self._was_missed = seconds, not self._lineage
        if not self._lineage:
            if self._rows:
                self._rows.extend((seconds, *self._rows[1 - _COLUMNS :]))
            return
        head = scene.world_placement(self._lineage[0].slot)
        room = scene.world_placement(self._room.slot) if self._room else UNPLACED
        own = carry(unnest(room), head[:3])
        before = carry(self._room_was or room, own)
        ground = room if self._room or len(self._lineage) == 1 else self._ground(scene, head)
        carried = head[0] - before[0], head[2] - before[2]
        self._rows.extend(
            (seconds, own[0], own[2], *head[:3], heading_of(head[3:7]), *carried, ground[1], ground[7])
        )
        self._room_was = room

    def _ground(self, scene: Scene, head: Placement) -> Placement:
        """The head's parent, such as a body, stands on it."""
        return nest(head, unnest(scene.placement(self._lineage[0])))

    def track(self, source: str, doubts: dict[Cause, list[Span]], pace: float) -> Track | None:
        """None if they were never there. `pace` is the most by which world time ran fast."""
        rows = np.frombuffer(self._rows).reshape(-1, _COLUMNS)
        if not len(rows):
            return None
        if rows[0, 0] > 0:
            rows = np.concatenate([rows[:1], rows])
            rows[0, 0] = 0
        floor, scale = np.median(rows[:, 9:], axis=0).tolist()
        arrays = rows[:, 0], rows[:, 1:3], rows[:, 3:6], rows[:, 6], rows[:, 7:9]
        doubts, fastest = doubts | {Cause.ABSENT: self._absent}, FASTEST * (pace if self.simulated else 1)
        return Track(self.name, self.simulated, source, *arrays, floor, scale, doubts, fastest)


class RegionObserver:
    """Few regions move, so it looks again only when something that carries this one has."""

    def __init__(self) -> None:
        self.history: list[Footprint] = []
        self._entity: Entity | None = None
        self._slots: list[int] = []
        self._placements, self._is_driven = b"", False

    def follow(self, scene: Scene, entity: Entity | None, seconds: float) -> None:
        """Call after each commit."""
        lineage = list(scene.lineage(entity)) if entity else []
        self._entity, self._slots, self._placements = entity, [each.slot for each in lineage], b""
        self._is_driven = any(spec.run for each in lineage for spec in each.behaviours.values())
        if entity is None:
            self._note(Footprint(seconds))

    def sample(self, scene: Scene, seconds: float) -> None:
        placements = scene.local.take(self._slots, axis=0).tobytes() if self._slots else b""
        if self._entity and (self._is_driven or placements != self._placements):
            self._placements, values = placements, scene.values(self._entity)
            x, y, z, *_, scale = placement = scene.world_placement(self._entity.slot)
            width, height, depth = (scale * abs(each) for each in triple(SIZE.of(values)))
            is_round = SHAPE.of(values) in ("cylinder", "sphere", "cone")
            levels = y - height / 2, y - height / 2 + max(height, HEADROOM * scale)
            self._note(Footprint(seconds, x, z, heading_of(placement[3:7]), width, depth, *levels, is_round))

    def _note(self, footprint: Footprint) -> None:
        if not self.history or self.history[-1][1:] != footprint[1:]:
            self.history.append(footprint)
