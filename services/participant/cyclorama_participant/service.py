"""Puts the participant together: devices, the pipeline, local screens and the frame master."""

import asyncio
from contextlib import AsyncExitStack, suppress
from functools import partial

from cyclorama_core.assets.library import AssetLibrary
from cyclorama_core.bodies.attributes import MEASURED
from cyclorama_core.clock import NS
from cyclorama_core.display.driver import Stage
from cyclorama_core.display.host import ScreenHost
from cyclorama_core.scene.replica import Replica
from cyclorama_core.scene.store import SceneChange
from cyclorama_core.service.latency import lull_after
from cyclorama_core.service.lifecycle import Lab, Service, first_of
from cyclorama_core.service.process import favour_the_loop, settle_memory
from cyclorama_core.video.tuning import BusTuner
from cyclorama_participant.barrier import Barrier
from cyclorama_participant.ears import Ears
from cyclorama_participant.frame_loop import FrameLoop
from cyclorama_participant.herald import pass_on_events
from cyclorama_participant.outputs import Outbox, Packets
from cyclorama_participant.pacer import Pacer
from cyclorama_participant.physics import PhysicsLink
from cyclorama_participant.pipeline import Pipeline
from cyclorama_participant.presenting.timekeeper import Timekeeper
from cyclorama_participant.publisher import Publisher
from cyclorama_participant.replay.room import RoomReplay
from cyclorama_participant.sensors import SensorDatabase
from cyclorama_participant.walls import Walls
from cyclorama_participant.witness import Witness
from cyclorama_proto import subjects
from cyclorama_proto.bodies import stored
from cyclorama_proto.control import Lock, Measure, Nothing, Outcome, Report, Spread, Time
from cyclorama_proto.edits import Edit, Update
from cyclorama_proto.errors import Refusal
from cyclorama_proto.scene import Beacon, Query


class ParticipantService(Service):
    goes_along = True

    def __init__(self, lab: Lab, headless: bool) -> None:
        super().__init__(lab)
        site, clock = lab.site, lab.clock
        self._sensors = SensorDatabase(site, clock)
        self._outbox, assets = Outbox(lab.bus), AssetLibrary(lab.bus)
        self._pipeline = Pipeline(site, self._sensors, self._outbox, assets.request)
        lab.on_setup.append(lambda: self._pipeline.viewer.take_site(lab.site))
        self._packets = Packets(self._pipeline, self._sensors, clock)
        self._publisher = Publisher(site, self._pipeline.graph, self._sensors, clock)
        self._ears = Ears(site, self._pipeline, lab.bus)
        self._physics = PhysicsLink(self._pipeline, lab.bus, clock, round(NS / site.frame_rate))
        self._witness = Witness(self._pipeline, self._sensors, lab.bus, clock)
        self._replay = RoomReplay(lab, self._pipeline.scene, assets)
        self._ears.follow(self._replay, assets.request)
        self._stage = Stage(self._pipeline.scene, assets, self._pipeline.world_poses)
        self._stage.streams, self._stage.calibrations = self._pipeline.streams.shown, lab.setup.calibrations
        self._stage.videos.tuner = BusTuner(lab)
        self._screens = {
            index: ScreenHost(name, screen, self._stage, clock, headless, self._sensors.window_input)
            for index, (name, screen) in enumerate(site.screens.items())
            if name in site.local_screens
        }
        self._loop: FrameLoop | None = None
        self._latency: dict[str, Spread] = {}
        self._latency_due = 0
        self._frame_over = asyncio.Event()

    async def run(self) -> None:
        lab, pipeline = self.lab, self._pipeline
        await self._sensors.catch_up(lab.bus)
        async with AsyncExitStack() as stack:
            stack.callback(self._stage.assets.close)
            stack.enter_context(self._sensors.opened())
            stack.enter_context(self._publisher.opened())
            for screen in self._screens.values():
                await stack.enter_context(screen.opened()).serve(lab.bus)
            await self._serve_sensors()
            await self._ears.listen()
            await self._witness.listen()

            await lab.bus.listen(subjects.STREAMS, lambda new: pipeline.streams.receive(new, lab.clock.now()))
            await lab.bus.listen(subjects.POSTURES, lambda new: pipeline.bodies.receive(new, lab.clock.now()))
            await lab.bus.listen(
                subjects.MOUTHS, lambda new: pipeline.bodies.mouths.receive(new, lab.clock.now())
            )

            drivers = [screen.driver for screen in self._screens.values()]
            follows_refresh, is_led = (
                any(d.waits_for_refresh for d in drivers),
                any(d.sets_the_pace for d in drivers),
            )
            self._pacer = pacer = Pacer(lab.site.frame_rate, follows_refresh, is_led)
            loose = [name for name in lab.site.walls if not lab.site.is_locked(name)]
            self._barrier = Barrier(lab.site.walls, pacer.period, loose)
            frames = await stack.enter_async_context(lab.second_bus(is_prompt=True))
            self._walls = Walls(frames, self._barrier, pipeline.scene, lab.clock, pacer.period)
            self._take_show()
            lab.on_show.append(self._take_show)
            await self._walls.listen()

            await self._physics.listen()
            self._replica = replica = Replica(pipeline.scene, lambda motion: loop.receive_motion(motion))
            replica.on_change.append(self._changed)
            hosts = self._screens.values()
            timekeeper = Timekeeper(
                lab, pipeline, self._sensors, self._stage, replica, hosts, self._walls, pacer
            )
            await timekeeper.serve()
            loop = FrameLoop(
                pipeline,
                self._stage,
                replica,
                self._sensors,
                self._screens,
                self._walls,
                self._witness,
                timekeeper,
                self._replay,
                pacer,
                lab.clock,
            )
            self._loop = loop
            await stack.enter_async_context(self._replay.leaving_on_failure())
            if lab.site.screens:
                settle_memory()
                favour_the_loop()
            await first_of(
                loop.run(self._publisher, self._ears, self._physics, partial(self._after_frame, loop)),
                replica.follow(lab.bus),
                self._outbox.run(),
                self._replay.run(),
                pass_on_events(lab, self._publisher, self._sensors),
                self._notice_silence(),
            )

    async def move_to(self, world: str) -> None:
        """The last frame of one world is followed by the first of the next. No pose goes to the wrong one."""
        lab = self.lab
        snapshot = await lab.bus.in_world(world).ask(subjects.SNAPSHOT, Nothing())
        await lab.move_to(subjects.NO_WORLD)
        self._replica.receive(snapshot)
        self._frame_over.clear()
        await self._frame_over.wait()
        await lab.move_to(world)
        with suppress(Refusal):  # or a commit made in between would be missed until the next beacon
            found = await lab.bus.ask(subjects.QUERY, Query(), timeout_s=1)
            self._replica.receive(Beacon(snapshot.scene, found.revision, found.time))

    def _take_show(self) -> None:
        """The next frame carries it, so that every screen changes in that one."""
        self._walls.blackout = self.lab.show.blackout

    async def _serve_sensors(self) -> None:
        bus = self.lab.bus

        async def tell_time(_: Nothing) -> Time:
            return Time(self.lab.clock.now())

        async def measure(order: Measure) -> Outcome:
            measures = stored(self._pipeline.bodies.measure(order.entity))
            await bus.ask(subjects.EDIT, Edit([Update(order.entity, {MEASURED.name: measures})]))
            return Outcome(measures)

        await self._sensors.serve(bus)
        await bus.answer(subjects.MEASURE, measure)
        await bus.in_world(subjects.ANY_WORLD).answer(subjects.CLOCK, tell_time)
        await bus.answer(subjects.PACKET, self._packets.answer)

    def _changed(self, change: SceneChange) -> None:
        self._publisher.changed(change)
        self._pipeline.changed(change)
        self._ears.changed(change)
        self._witness.changed(change)
        self._physics.changed(change)
        self._walls.changed_entities += len(change.entities) + len(change.removed)
        for screen in self._screens.values():
            screen.changed(change)
        self._stage.highlighted = self._pipeline.hands.highlighted

    def _after_frame(self, loop: FrameLoop) -> None:
        self._outbox.send_poses(self._pipeline, self.lab.clock.now())
        if not self._replay.showing:
            self._pipeline.hands.hover()
        self._stage.highlighted = self._pipeline.hands.highlighted
        self._packets.frame_shown(loop.frame)
        self._frame_over.set()

    async def _notice_silence(self) -> None:
        while True:
            await asyncio.sleep(0.1)
            self._sensors.read()  # after a long stall, what has arrived meanwhile is not silence
            self._sensors.expire()

    def lull_after(self, seconds: float) -> float:
        return lull_after(seconds, self._pacer.swaps, self.lab.clock.now()) if self._loop else seconds

    def report(self) -> Report:
        loop, scene = self._loop, self._pipeline.scene
        if loop is None:
            return Report("participant", "starting")
        if (now := self.lab.clock.now()) >= self._latency_due:
            self._latency = {stage: durations.spread() for stage, durations in loop.latency.items()}
            self._latency_due = now + NS // 2
        local = {screen.name: Lock("running", screen.frame) for screen in self._screens.values()}
        faults = [f"{label}: {why}" for label, why in self._pipeline.graph.faults.items()]
        faults += filter(None, [self._pipeline.streams.fault, *self._pipeline.bodies.faults()])
        faults += self._publisher.faults() if scene.revision else []
        return Report(
            "participant",
            "ready" if scene.revision and loop.frame else "starting",
            faults + [fault for screen in self._screens.values() for fault in screen.faults()],
            {
                "frame": loop.frame,
                "frame_rate": self._pacer.frame_rate(),
                "dropped_frames": self._pacer.dropped,
                "revision": scene.revision,
                "packets": self._packets.sent,
                "replayed_frame": showing.frame.frame if (showing := self._replay.showing) else None,
            },
            screens={screen.name: screen.status() for screen in self._screens.values()},
            devices={name: device.status() for name, device in self._sensors.hosts.items()},
            locks=local | self._barrier.locks(),
            latency=self._latency,
            outputs=self._publisher.status(),
        )


def simulated(lab: Lab) -> Service:
    return ParticipantService(lab, headless=True)
