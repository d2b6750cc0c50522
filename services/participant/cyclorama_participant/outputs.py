"""What the participant tells the rest of the lab: bound values, grabs, events and data packets."""

import asyncio
import logging
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from cyclorama_core.bodies.figure import height_of
from cyclorama_core.bus.connection import Bus
from cyclorama_core.clock import NS, SiteClock
from cyclorama_core.sensors.bank import sensor_view
from cyclorama_participant.pipeline import Pipeline
from cyclorama_participant.sensors import SensorDatabase
from cyclorama_proto import subjects
from cyclorama_proto.edits import Derive, Edit, Grab, Release
from cyclorama_proto.errors import Refusal
from cyclorama_proto.motion import Motion, PoseRows, Postures
from cyclorama_proto.scene import Signal
from cyclorama_proto.sensors import ButtonEvent, Packet, PacketOrder
from cyclorama_proto.skeleton import JOINTS, BodyView

log = logging.getLogger(__name__)
_MOST_SOURCES, _LONGEST_WAIT_S = 256, 30


class Outbox:
    """While the world is busy, only the newest value of each binding waits. Grabs all wait, in order."""

    def __init__(self, bus: Bus) -> None:
        self._bus = bus
        self._waiting: dict[tuple[str, str], Derive] = {}
        self._claims: deque[tuple[Grab | Release, Callable[[], None] | None]] = deque()
        self._any_waiting = asyncio.Event()
        self._sent: tuple[int, PoseRows] | None = None
        self._sent_at = 0

    def send_poses(self, pipeline: Pipeline, now: int) -> None:
        revision, rows = (
            pipeline.scene.revision,
            PoseRows.pack(pipeline.hierarchy.bound, pipeline.scene.local),
        )
        if rows.slots and ((revision, rows) != self._sent or now - self._sent_at > NS):
            self._sent, self._sent_at = (revision, rows), now
            self._bus.post(subjects.MOTION, Motion(revision, now, True, rows))
        if pipeline.bodies.packed:
            self._bus.post(subjects.POSTURES, Postures(revision, now, True, pipeline.bodies.packed))

    def derive(self, change: Derive) -> None:
        self._waiting[change.entity, change.attribute] = change
        self._any_waiting.set()

    def claim(self, change: Grab | Release, if_refused: Callable[[], None] | None = None) -> None:
        self._claims.append((change, if_refused))
        self._any_waiting.set()

    def signal(self, signal: Signal) -> None:
        self._bus.post(subjects.SIGNALS, signal)

    def button(self, event: ButtonEvent) -> None:
        self._bus.post(subjects.BUTTONS, event)

    async def run(self) -> None:
        while True:
            await self._any_waiting.wait()
            self._any_waiting.clear()
            while self._claims:
                claim, if_refused = self._claims.popleft()
                await self._send(Edit([claim]), if_refused)
            changes, self._waiting = self._waiting, {}
            if changes:
                await self._send(Edit(list(changes.values())), None)

    async def _send(self, edit: Edit, if_refused: Callable[[], None] | None) -> None:
        try:
            await self._bus.insist(subjects.EDIT, edit)
        except Refusal as refusal:
            if if_refused:
                if_refused()
            else:
                log.warning("the world refused a change: %s", refusal)


class Packets:
    """An application gets a packet each time that it asks, so at its own rate, and never an old one."""

    def __init__(self, pipeline: Pipeline, sensors: SensorDatabase, clock: SiteClock) -> None:
        self.sent = 0
        self._pipeline, self._sensors, self._clock = pipeline, sensors, clock
        self._frame = self._shown_revision = 0
        self._new_frame = asyncio.Event()

    def frame_shown(self, frame: int) -> None:
        self._frame, self._shown_revision = frame, self._pipeline.scene.revision
        self._new_frame.set()
        self._new_frame.clear()

    async def answer(self, order: PacketOrder) -> Packet:
        if len(order.sources) > _MOST_SOURCES:
            raise Refusal(f"a packet holds at most {_MOST_SOURCES} sources", "too_large")
        if order.after == self._frame:
            await self._new_frame.wait()
        with suppress(TimeoutError):  # the asker's scene may be from before a restore
            async with asyncio.timeout(_LONGEST_WAIT_S):
                while self._shown_revision < order.revision:
                    await self._new_frame.wait()
        values = {text: self._read(text) for text in order.sources}
        self.sent += 1
        return Packet(self._frame, values, self._sensors.views(order.sensors) if order.sensors else {})

    def _read(self, text: str) -> Any:
        graph = self._pipeline.graph
        source = graph.sources().resolve(text)
        if source.owner == "sensor" and not source.field:
            return self._sensors.view(source.name)
        if source.owner == "processor" and source.name not in graph.readers.outputs:
            return None
        value = graph.reader(source)()
        if source.kind == "body":
            return BodyView(height_of(value), dict(zip(JOINTS, value[:, :7].round(5).tolist(), strict=True)))
        if source.kind == "skeleton":
            raise Refusal(f"{text} is a whole skeleton; ask for its joints, such as {source.name}")
        return sensor_view(value, self._clock.now()) if source.kind == "pose" else value
