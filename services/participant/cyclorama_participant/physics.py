"""Prompts the physics service to step just before each frame, and shows the result at once."""

import numpy as np

from cyclorama_core.bus.connection import Bus
from cyclorama_core.clock import SiteClock
from cyclorama_core.physics.attributes import PHYSICAL, RIGID
from cyclorama_core.scene.store import SceneChange
from cyclorama_participant.pipeline import Pipeline
from cyclorama_proto import subjects
from cyclorama_proto.motion import Motion, PoseRows, Slots
from cyclorama_proto.physics import Impetus, Simulated

_TRANSIT_NS = 2_500_000
"""There and back through the broker, and a timer's lateness."""


class PhysicsLink:
    """A frame never waits for it. A step that comes too late is shown in the next."""

    def __init__(self, pipeline: Pipeline, bus: Bus, clock: SiteClock, period: int) -> None:
        self._pipeline, self._bus, self._clock, self._period = pipeline, bus, clock, period
        self._physical: set[int] = set()
        self._moving: set[int] = set()
        self._watched: Slots | None = None
        self._took = 0

    async def listen(self) -> None:
        await self._bus.listen(subjects.SIMULATED, self._receive)

    @property
    def lead(self) -> int:
        """How long before a frame is prepared to prompt; or 0 if the scene has nothing to simulate."""
        return min(_TRANSIT_NS + self._took * 5 // 4, self._period * 3 // 4) if self._moving else 0

    def changed(self, change: SceneChange) -> None:
        physical = {each.slot for each in change.entities if not PHYSICAL.isdisjoint(each.values)}
        if physical or self._physical:
            touched, by_slot = (
                {each.slot for each in change.entities + change.removed},
                self._pipeline.scene.by_slot,
            )
            self._physical = self._physical - touched | physical
            self._moving -= touched
            self._moving |= {
                slot for slot in physical if not (RIGID.of(by_slot[slot].values) or {}).get("fixed")
            }
            if physical or change.reshaped:
                self._watched = None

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
        if self._watched is None:
            self._watched = self._find_watched()
        moving = ((True, pipeline.hierarchy.bound), (False, pipeline.smoother.moving_among(self._watched)))
        motions = [
            Motion(scene.revision, now, bound, PoseRows.pack(slots, scene.local))
            for bound, slots in moving
            if len(slots)
        ]
        self._bus.post(subjects.IMPETUS, Impetus(scene.seconds, motions, pipeline.bodies.packed))
        await self._bus.hand_over()

    def _find_watched(self) -> Slots:
        """All that colliders, bodies and the targets of arms move with."""
        scene = self._pipeline.scene
        entities = [scene.by_slot[slot] for slot in (*self._physical, *self._pipeline.graph.readers.bodies)]
        targets = (scene.by_name.get((RIGID.of(each.values) or {}).get("follows", "")) for each in entities)
        slots = {above.slot for each in [*entities, *filter(None, targets)] for above in scene.lineage(each)}
        return np.array(sorted(slots), np.uint32)
