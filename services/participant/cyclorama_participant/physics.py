"""Prompts the physics service to step just before each frame, and shows the result at once."""

import numpy as np

from cyclorama_core.bodies.attributes import BODY
from cyclorama_core.bus.connection import Bus
from cyclorama_core.clock import SiteClock
from cyclorama_core.physics.attributes import PHYSICAL, RIGID
from cyclorama_core.scene.store import SceneChange
from cyclorama_participant.pipeline import Pipeline
from cyclorama_proto import subjects
from cyclorama_proto.motion import Motion, PoseRows, Slots
from cyclorama_proto.physics import Impetus, Simulated

_SENT = PHYSICAL | {BODY.name}
_TRANSIT_NS = 2_500_000
"""There and back through the broker, and a timer's lateness."""


class PhysicsLink:
    """A frame never waits for it. A step that comes too late is shown in the next."""

    def __init__(self, pipeline: Pipeline, bus: Bus, clock: SiteClock, period: int) -> None:
        self._pipeline, self._bus, self._clock, self._period = pipeline, bus, clock, period
        self._moving: set[int] = set()
        self._watched: set[int] = set()
        """All that colliders, bodies and the targets of arms move with."""
        self._slots: Slots = np.zeros(0, np.uint32)
        self._took = 0

    async def listen(self) -> None:
        await self._bus.listen(subjects.SIMULATED, self._receive)

    @property
    def lead(self) -> int:
        """How long before a frame is prepared to prompt; or 0 if the scene has nothing to simulate."""
        return min(_TRANSIT_NS + self._took * 5 // 4, self._period * 3 // 4) if self._moving else 0

    def changed(self, change: SceneChange) -> None:
        concerned = [
            each
            for each in change.entities
            if not _SENT.isdisjoint(each.values) or each.slot in self._watched
        ]
        if self._moving:
            self._moving.difference_update(each.slot for each in change.entities + change.removed)
        if self._watched:
            self._watched.difference_update(each.slot for each in change.removed)
        scene, before = self._pipeline.scene, len(self._watched)
        for entity in concerned:
            rigid = RIGID.of(entity.values) or {}
            if not (PHYSICAL.isdisjoint(entity.values) or rigid.get("fixed")):
                self._moving.add(entity.slot)
            for each in filter(None, (entity, scene.by_name.get(rigid.get("follows", "")))):
                self._watched.update(above.slot for above in scene.lineage(each))
        if len(self._watched) != before:
            self._slots = np.fromiter(self._watched, np.uint32)

    def _receive(self, step: Simulated) -> None:
        pipeline, now = self._pipeline, self._clock.now()
        if step.took:
            self._took += (step.took - self._took) // 8
        if step.motion.rows.slots and step.motion.revision <= pipeline.scene.revision:
            pipeline.scene.move(step.motion)
        for skin in step.skins:
            pipeline.streams.receive(skin, now)

    async def prompt(self, now: int) -> None:
        """Call with the frame prepared."""
        pipeline, scene = self._pipeline, self._pipeline.scene
        moving = ((True, pipeline.hierarchy.bound), (False, pipeline.smoother.moving_among(self._slots)))
        motions = [
            Motion(scene.revision, now, bound, PoseRows.pack(slots, scene.local))
            for bound, slots in moving
            if len(slots)
        ]
        self._bus.post(subjects.IMPETUS, Impetus(scene.seconds, motions, pipeline.bodies.packed))
        await self._bus.hand_over()
