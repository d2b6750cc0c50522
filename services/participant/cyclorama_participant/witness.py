"""Tells whoever watches, such as the recorder, what each frame showed and what the sensors read."""

import secrets

import numpy as np

from cyclorama_core.bus.connection import Bus
from cyclorama_core.clock import NS, SiteClock
from cyclorama_core.pose.kernels import kernel
from cyclorama_core.scene.store import SceneChange
from cyclorama_core.scene.tables import pose_table, put_rows, slot_table
from cyclorama_core.scene.writers import MOTOR
from cyclorama_core.sensors.journal import Journal
from cyclorama_participant.pipeline import Pipeline
from cyclorama_participant.sensors import SensorDatabase
from cyclorama_proto import subjects
from cyclorama_proto.motion import PoseRows, Poses, Slots, Stream
from cyclorama_proto.recording import Samples, Shown, Watch
from cyclorama_proto.scene import WorldTime

_WATCHED_NS = 5 * NS


@kernel("i8(f4[:, ::1], f4[:, ::1], u1[:, ::1], i8, u4[::1])", allocates=False)
def _find_news(shown: Poses, told: Poses, writers: np.ndarray, rows: int, slots: Slots) -> int:
    count = 0
    for slot in range(1, rows):
        differs = False
        for column in range(8):
            part = 0 if column < 3 else 1 if column < 7 else 2
            differs |= shown[slot, column] != told[slot, column] and writers[slot, part] != MOTOR
        if differs or told[slot, 7] == 0:
            for column in range(8):
                told[slot, column] = shown[slot, column]
            slots[count] = slot
            count += shown[slot, 7] > 0
    return count


class Witness:
    """It costs nothing while nobody asks. Until the frame has been shown, it only copies."""

    def __init__(self, pipeline: Pipeline, sensors: SensorDatabase, bus: Bus, clock: SiteClock) -> None:
        self._pipeline, self._sensors, self._bus, self._clock = pipeline, sensors, bus, clock
        self._shown, self._told = pose_table(), pose_table()
        """A row with no scale has yet to be told."""
        self._slots: Slots = slot_table(np.uint32)
        self._number = secrets.randbits(48)
        self._watched_until = self._sampled_until = 0
        self._is_whole_wanted = False
        self._frame: Shown | None = None
        self._named: dict[str, object] = {}

    async def listen(self) -> None:
        await self._bus.listen(subjects.WATCH, self._watch)

    def _watch(self, watch: Watch) -> None:
        now = self._clock.now()
        self._is_whole_wanted |= watch.whole or now > self._watched_until
        self._watched_until = now + _WATCHED_NS
        if watch.samples:
            self._sampled_until = now + _WATCHED_NS
            self._keep_journals()
            if watch.whole:
                self._named.clear()

    def changed(self, change: SceneChange) -> None:
        """Call after the pipeline, which may have made new banks."""
        if self._watched_until:
            self._told[change.placed, 7] = 0
        if self._sampled_until:
            self._keep_journals()

    def _keep_journals(self) -> None:
        for bank in self._sensors.banks.values():
            bank.journal = (bank.journal or Journal()) if self._sampled_until else None

    def prepared(self, frame: int, display_time: int, streams: list[Stream]) -> None:
        pipeline, scene = self._pipeline, self._pipeline.scene
        if self._watched_until and scene.revision:
            self._shown[: scene.rows] = scene.local[: scene.rows]
            whole, self._is_whole_wanted = self._is_whole_wanted, False
            self._number += 1
            self._frame = Shown(
                self._number,
                frame,
                scene.id,
                scene.revision,
                WorldTime(scene.seconds, display_time, scene.time.rate),
                0,
                0,
                list(pipeline.hands.highlighted),
                whole,
                PoseRows(b"", b""),
                pipeline.streams.all() if whole else streams,
                pipeline.bodies.packed,
            )

    def drawn(self) -> None:
        if self._frame:
            latched = self._pipeline.hierarchy.latched
            put_rows(self._shown, latched, self._pipeline.scene.local.take(latched, axis=0))

    def swapped(self, sampled: int, swapped: int) -> None:
        if self._sampled_until:
            self._tell_samples()
        if shown := self._frame:
            scene, self._frame = self._pipeline.scene, None
            if shown.whole:
                self._told[: scene.rows, 7] = 0
            count = _find_news(self._shown, self._told, scene.writers, scene.rows, self._slots)
            shown.rows = PoseRows.pack(self._slots[:count], self._shown)
            shown.sampled, shown.swapped = sampled, swapped
            self._bus.post(subjects.SHOWN, shown)
        if swapped > self._watched_until:
            self._watched_until = 0
        if swapped > self._sampled_until > 0:
            self._sampled_until = 0
            self._keep_journals()

    def _tell_samples(self) -> None:
        for name, bank in self._sensors.banks.items():
            samples = Samples(name, *bank.journal.collect()) if bank.journal else None
            if samples and samples.readings:
                if self._named.get(name) is not bank.kind:
                    self._named[name] = bank.kind
                    samples.sensors, samples.buttons = list(bank.kind.rows), list(bank.kind.buttons)
                self._bus.post(subjects.SAMPLES, samples)
