"""The state that commits and frames add up to."""

import hashlib
from collections.abc import Mapping

import msgspec
import numpy as np
from msgspec.structs import replace

from cyclorama_core.scene.store import Scene
from cyclorama_core.scene.tables import put_rows
from cyclorama_proto.errors import Refusal
from cyclorama_proto.motion import PoseRows, Slots, Stream
from cyclorama_proto.recording import Keyframe, Shown
from cyclorama_proto.scene import WorldTime

_NOTHING_YET = Shown(0, 0, "", 0, WorldTime(), 0, 0, [], True, PoseRows(b"", b""))


class Tableau:
    """Its `scene` takes the commits. It has no kernels, so it costs a process little."""

    def __init__(self) -> None:
        self.scene, self.shown = Scene(), _NOTHING_YET
        self.streams: dict[str, Stream] = {}

    def show(self, shown: Shown) -> None:
        """Call with the scene at the frame's revision."""
        if shown.rows.slots:
            if not shown.rows.is_sound():
                raise Refusal("a frame with a slot out of range or a number that is not finite")
            put_rows(self.scene.local, *shown.rows.unpack())
        if shown.whole:
            self.streams.clear()
        for stream in shown.streams:
            if stream.indices:
                self.streams[stream.entity] = stream
            else:
                self.streams.pop(stream.entity, None)
        self.shown, self.scene.time, self.scene.seconds = shown, shown.time, shown.time.seconds

    def streams_since(self, before: Mapping[str, Stream]) -> list[Stream]:
        """Those that have ended or changed."""
        ended = [Stream(name) for name in before.keys() - self.streams.keys()]
        return ended + [stream for name, stream in self.streams.items() if before.get(name) is not stream]

    def run_motors(self) -> None:
        """Frames leave out what motors move. After this, `scene.local` is whole."""
        self.scene.motors.place(self.scene.local, self.scene.seconds)

    def whole(self) -> Shown:
        """The last frame, for somebody who has seen none before it."""
        rows = PoseRows.pack(self._slots(), self.scene.local)
        return replace(self.shown, whole=True, rows=rows, streams=list(self.streams.values()))

    def keyframe(self) -> Keyframe:
        return Keyframe(self.scene.snapshot(), self.whole())

    def digest(self) -> str:
        """Equal for equal states, by whatever way they were reached."""
        self.run_motors()
        scene = self.scene
        entities = [
            (each.id, each.name, each.parent, each.values, each.behaviours, each.holder)
            for _, each in sorted(scene.by_slot.items())
        ]
        rows = PoseRows.pack(self._slots(), scene.local)
        state = entities, rows, self.streams, self.shown.postures, scene.seconds
        return hashlib.sha256(msgspec.msgpack.encode(state, order="deterministic")).hexdigest()

    def _slots(self) -> Slots:
        return np.sort(np.fromiter(self.scene.by_slot, np.uint32))
