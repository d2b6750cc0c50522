"""Reads a body's sources. Entities are taken where they are in the world, as seen from the body's own."""

from typing import Any

from cyclorama_core.dataflow.body_chain import Input
from cyclorama_core.dataflow.processor import Tick
from cyclorama_core.pose.algebra import nest, read_placement, unnest
from cyclorama_core.pose.kernels import kernel
from cyclorama_core.scene.store import Scene
from cyclorama_core.scene.writers import PARTICIPANT
from cyclorama_participant.readers import Reader, Readers
from cyclorama_proto.motion import Poses
from cyclorama_proto.sensors import TIMESTAMP, TRACKED, Reading, blank_readings
from cyclorama_proto.skeleton import JOINTS
from cyclorama_proto.values import Placement


@kernel("void(f4[:, ::1], i8, i8, i8, f8[::1])", allocates=False)
def _see(world: Poses, body: int, target: int, now: int, reading: Reading) -> None:
    seen = nest(unnest(read_placement(world, body)), read_placement(world, target))
    for column in range(8):
        reading[column] = seen[column]
    reading[TIMESTAMP] = now


class Inputs:
    def __init__(self, scene: Scene, world: Poses, readers: Readers, tick: Tick) -> None:
        self._scene, self._world, self._readers, self._tick = scene, world, readers, tick

    def reader(self, body: int, port: str, given: Input | None) -> Reader:
        if isinstance(given, int | float):
            return lambda: given
        if not given or given.owner != "entity" or given.kind != "pose" or port == "place":
            return self._readers.of(given)
        world, tick, slot = self._world, self._tick, self._scene.by_name[given.name].slot
        reading: Reading = blank_readings(1)[0]
        reading[TRACKED] = 1
        if given.field in JOINTS:
            return self._joint(body, slot, self._readers.of(given), reading)

        def read() -> Reading:
            _see(world, body, slot, tick.now, reading)
            return reading

        return read

    def _joint(self, body: int, owner: int, own_pose: Reader, reading: Reading) -> Reader:
        def read() -> Reading:
            in_world = nest(self._placement(owner), tuple(own_pose()[:8].tolist()))
            reading[:8], reading[TIMESTAMP] = nest(unnest(self._placement(body)), in_world), self._tick.now
            return reading

        return read

    def _placement(self, slot: int) -> Placement:
        row: Any = self._world[slot].tolist()
        return tuple(row)

    def follows_the_flow(self, given: Input) -> bool:
        """Whether the flow must run before this is read."""
        if isinstance(given, int | float) or given.owner != "entity":
            return not isinstance(given, int | float) and given.owner == "processor"
        lineage = self._scene.lineage(self._scene.by_name[given.name])
        return any(PARTICIPANT in self._scene.writers[each.slot].tolist() for each in lineage)
