"""The physics service. It loads its solvers once the scene has something physical."""

import asyncio
import logging
from collections import deque
from contextlib import suppress
from importlib import import_module
from typing import TYPE_CHECKING

from cyclorama_core.assets.library import AssetLibrary
from cyclorama_core.clock import NS
from cyclorama_core.physics.attributes import PHYSICAL
from cyclorama_core.scene.replica import Replica
from cyclorama_core.scene.store import Scene, SceneChange
from cyclorama_core.scene.writers import PHYSICS
from cyclorama_core.service.latency import Durations
from cyclorama_core.service.leases import Lease
from cyclorama_core.service.lifecycle import Lab, Service, first_of
from cyclorama_core.service.process import settle_memory
from cyclorama_physics.pace import Pace
from cyclorama_proto import subjects
from cyclorama_proto.control import Nothing, Report
from cyclorama_proto.errors import Refusal
from cyclorama_proto.motion import Motion, PoseRows
from cyclorama_proto.physics import ORDERS, Impetus, Inquiry, Movement, Simulated, Stash
from cyclorama_proto.queries import Crossings, Journey, Rays, Way
from cyclorama_proto.scene import Signal

if TYPE_CHECKING:
    from cyclorama_physics.arena.arena import Arena
    from cyclorama_physics.queries.answers import Queries

log = logging.getLogger(__name__)
_PATIENCE_S = 0.2
"""Without an impetus for so long, it steps by its own timer."""
_LONGEST_WORK_NS, _REFRESH_NS, _REMEMBERED_NS = NS // 10, NS, 5 * NS
_STASH_S, _MOST_ORDERS = 1.0, 10_000


class PhysicsService(Service):
    def __init__(self, lab: Lab, is_simulated: bool = False) -> None:
        super().__init__(lab)
        self._scene, self._assets = Scene(writer=PHYSICS), AssetLibrary(lab.bus)
        self._replica = Replica(self._scene, self._scene.move)
        self._replica.on_change.append(self._changed)
        self._pace, self._durations = Pace(lab.site.frame_rate), Durations()
        self._arena: Arena | None = None
        self._queries: Queries | None = None
        self._is_needed, self._is_loaded, self._is_prompted = (
            asyncio.Event(),
            asyncio.Event(),
            asyncio.Event(),
        )
        self._impetus: tuple[Impetus, int] | None = None
        self._orders: deque[Signal] = deque(maxlen=_MOST_ORDERS)
        self._is_simulated, self._has_lease, self._has_moved = is_simulated, is_simulated, False
        self._steps = self._refresh_due = self._behind_until = 0

    async def run(self) -> None:
        if self._is_simulated:
            await self._serve()
            return
        lease = Lease(self.lab.bus, "physics")
        await lease.acquire([], ["physics"])
        self._has_lease = True
        try:
            await first_of(lease.keep(), self._serve())
            log.info("another physics service has taken over; standing by")
        finally:
            await lease.release()

    async def _serve(self) -> None:
        bus = self.lab.bus
        await bus.listen(subjects.IMPETUS, self._prompt)
        await bus.listen(subjects.SIGNALS, self._hear)
        await bus.answer(subjects.MOVEMENT, self._movement)
        await bus.answer(subjects.RAYS, self._rays)
        await bus.answer(subjects.PATH, self._path)
        try:
            await first_of(self._replica.follow(bus), self._simulate(), self._keep_stashing())
        finally:
            self._assets.close()

    def _changed(self, change: SceneChange) -> None:
        if self._queries:
            self._queries.changed(change)
        if self._arena:
            self._arena.changed(change)
        elif any(not PHYSICAL.isdisjoint(entity.values) for entity in change.entities):
            self._is_needed.set()

    def _hear(self, signal: Signal) -> None:
        """What was done to an entity while nothing was physical must not launch it later."""
        if signal.name in ORDERS and (self._is_needed.is_set() or signal.revision > self._scene.revision):
            self._orders.append(signal)

    def _prompt(self, impetus: Impetus) -> None:
        """Only the newest counts, so a slow step leaves no backlog."""
        self._impetus = impetus, self.lab.clock.local()
        self._is_prompted.set()

    async def _load(self) -> "Arena":
        module = await asyncio.to_thread(import_module, "cyclorama_physics.arena.arena")
        stash = await self.lab.bus.insist(subjects.UNSTASH, Nothing())
        arena: Arena = module.Arena(self._scene, self._assets.request, self._orders)
        arena.roster.stashed = stash.bodies
        if not self._is_simulated:
            settle_memory()
        return arena

    async def _simulate(self) -> None:
        await self._is_needed.wait()
        self._arena = arena = await self._load()
        self._is_loaded.set()
        while True:
            is_led = self._impetus is not None or not arena.roster.members
            self._impetus = self._impetus if self._is_prompted.is_set() else None
            with suppress(TimeoutError):
                async with asyncio.timeout(_PATIENCE_S if is_led else self._pace.step_s):
                    await self._is_prompted.wait()
            self._is_prompted.clear()
            with suppress(Refusal):  # a damaged impetus
                self._advance(arena)
            await self.lab.bus.hand_over()

    def _advance(self, arena: "Arena") -> None:
        scene, clock = self._scene, self.lab.clock
        impetus, prompted = self._impetus or (None, clock.local())
        for motion in impetus.motions if impetus else ():
            self._replica.receive_motion(motion)
        steps = self._pace.steps_to(
            impetus.world_time if impetus else scene.time.at(clock.now()), scene.time.rate
        )
        scene.seconds, started = self._pace.reached, clock.local()
        taken = arena.advance(
            steps,
            self._pace.step_s,
            impetus.postures if impetus else None,
            lambda: clock.local() - started < _LONGEST_WORK_NS,
        )
        self._publish(arena, prompted)
        self._steps += taken
        if taken:
            self._durations.append((clock.local() - started) // taken)
        if taken < steps:
            self._behind_until = clock.local() + _REMEMBERED_NS

    def _publish(self, arena: "Arena", prompted: int) -> None:
        bus, clock = self.lab.bus, self.lab.clock
        if is_refresh := clock.local() >= self._refresh_due:  # for whoever has lost a message, or has joined
            self._refresh_due = clock.local() + _REFRESH_NS
        slots, skins = arena.take_changes(is_refresh)
        rows = PoseRows.pack(slots, self._scene.local)
        motion = Motion(self._scene.revision, clock.now(), False, rows, simulated=True)
        if len(slots) or skins:
            bus.post(
                subjects.SIMULATED, Simulated(motion, skins, 0 if is_refresh else clock.local() - prompted)
            )
            self._has_moved |= not is_refresh
        if len(slots):
            bus.post(subjects.MOTION, motion)
        for hit in arena.hits:
            bus.post(subjects.SIGNALS, hit)
        arena.hits.clear()

    async def _keep_stashing(self) -> None:
        while True:
            await asyncio.sleep(_STASH_S)
            if self._arena and self._has_moved:
                self._has_moved = False
                with suppress(Refusal):
                    await self.lab.bus.ask(subjects.STASH, Stash(self._arena.stash()))

    async def _movement(self, inquiry: Inquiry) -> Movement:
        await self._replica.reach(max(1, inquiry.revision))
        if PHYSICAL.isdisjoint(self._scene.find(inquiry.entity).values):
            raise Refusal(f"{inquiry.entity} is neither `rigid` nor `soft`", "conflict")
        await self._is_loaded.wait()
        assert self._arena is not None
        while True:
            self._arena.advance(
                0, self._pace.step_s, None
            )  # so that it knows of what has only just been made
            if not (self._arena.awaits(inquiry.entity) and self._assets.loading):
                return self._arena.movement(inquiry.entity)
            await asyncio.wait(self._assets.loading)

    async def _rays(self, rays: Rays) -> Crossings:
        return await (await self._ready_queries()).rays(rays)

    async def _path(self, journey: Journey) -> Way:
        return await (await self._ready_queries()).path(journey)

    async def _ready_queries(self) -> "Queries":
        if self._queries is None:
            module = await asyncio.to_thread(import_module, "cyclorama_physics.queries.answers")
            rooms = [f"{name}.room" for name in self.lab.site.participants]
            self._queries = self._queries or module.Queries(self._scene, rooms, self._assets.request)
        if not (self._arena and self._arena.roster.members):  # no step is keeping time
            self._scene.seconds = self._scene.time.at(self.lab.clock.now())
        return self._queries

    def report(self) -> Report:
        if not self._has_lease:
            return Report(f"physics-{self.lab.node}-{self.lab.bus.sender[-6:]}", "standby")
        if not self._arena:
            return Report("physics", "starting" if self._is_needed.is_set() else "ready")
        faults = self._arena.faults()
        if self.lab.clock.local() < self._behind_until:
            faults.append("it cannot keep up, so bodies move slowly; use fewer, coarser or softer ones")
        details = {
            "bodies": len(self._arena.roster.members),
            "steps": self._steps,
            "rate": round(1 / self._pace.step_s, 2),
            "step_ms": self._durations.spread().p50,
        }
        return Report("physics", "ready", faults, details)


def simulated(lab: Lab) -> Service:
    return PhysicsService(lab, is_simulated=True)
