"""Turns a resolved source into a function that reads its present value."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from cyclorama_core.bodies.figure import new_figure
from cyclorama_core.dataflow.processor import Tick
from cyclorama_core.dataflow.sources import Source
from cyclorama_core.scene.attributes import attributes
from cyclorama_core.scene.store import Scene
from cyclorama_core.scene.tables import PART_COLUMNS
from cyclorama_core.sensors.catalogue import AXIS_NAMES
from cyclorama_participant.sensors import SensorDatabase
from cyclorama_proto.scene import POSE_PARTS
from cyclorama_proto.sensors import AXES, BUTTONS, ROW, TIMESTAMP, TRACKED, Reading, blank_readings
from cyclorama_proto.skeleton import JOINT_ROWS
from cyclorama_proto.values import UNPLACED, triple

if TYPE_CHECKING:
    from cyclorama_participant.bodies.body import Body

Reader = Callable[[], Any]


class Readers:
    def __init__(self, scene: Scene, sensors: SensorDatabase, tick: Tick) -> None:
        self.outputs: dict[str, Any] = {}
        """Each processor's latest output."""
        self.derived: dict[tuple[str, str], Any] = {}
        """Bound values as they were last computed, which the world may not have committed yet."""
        self.bodies: dict[int, Body] = {}
        """By slot."""
        self.dataset_values: dict[tuple[str, str], list[Any]] = {}
        """Each in a list of one, which its readers share."""
        self._scene, self._sensors, self._tick = scene, sensors, tick

    def of(self, source: Source | None) -> Reader:
        """Good until the scene's shape or the flow changes."""
        if source is None:
            return lambda: None
        if source.owner == "processor":
            outputs, name = self.outputs, source.name
            return lambda: outputs[name]
        if source.owner == "sensor":
            return self._sensor(source)
        if source.owner == "entity":
            return self._attribute(source)
        if source.owner == "absent":
            return float if source.kind == "number" else bool
        cell = self.dataset_values.setdefault(key := (source.name, source.field), [None])
        cell[0] = self._in_dataset(*key)
        return self._as_reading(lambda: (*cell[0], 1.0)) if source.kind == "pose" else lambda: cell[0]

    def take_datasets(self) -> None:
        """Call when only their values have changed."""
        for key, cell in self.dataset_values.items():
            cell[0] = self._in_dataset(*key)

    def _in_dataset(self, name: str, field: str) -> Any:
        value = self._scene.flow.datasets[name].values[field]
        return tuple(value) if isinstance(value, list) else value

    def _sensor(self, source: Source) -> Reader:
        (bank, reading), field = self._sensors.find(source.name), source.field
        if not field:
            return lambda: reading
        if source.kind == "skeleton":
            joints = bank.readings[int(reading.item(ROW)) :][: len(JOINT_ROWS)]
            return lambda: joints
        if field in bank.kind.bits:
            mask = 1 << bank.kind.bits[field]
            return lambda: bool(int(reading.item(BUTTONS)) & mask)
        if field in AXIS_NAMES:
            column = AXES + AXIS_NAMES.index(field)
            return lambda: reading.item(column)
        if field == "tracked":
            return lambda: bool(reading.item(TRACKED))
        if field == "origin":
            return lambda: bank.kind.device.transform.position
        if field == "opposite":
            return partial(bank.opposite, int(reading.item(ROW)), blank_readings(1)[0])
        return _part(reading, field)

    def _attribute(self, source: Source) -> Reader:
        scene, field = self._scene, source.field
        slot = scene.by_name[source.name].slot
        pose = scene.local[slot]
        if field == "pose":
            return self._as_reading(lambda: pose)
        if field == "world_pose":
            return self._as_reading(lambda: scene.world_placement(slot))
        if field in POSE_PARTS:
            return _part(pose, field)
        if field not in attributes():
            return self._body(slot, field)
        attribute, key = attributes()[field], (source.name, field)

        def read() -> Any:
            value = (
                self.derived[key] if key in self.derived else attribute.of(scene.values(scene.by_slot[slot]))
            )
            if source.kind == "vector":  # a size may be a single number
                return triple(value)
            return tuple(value) if isinstance(value, list) else value

        return read

    def _body(self, slot: int, field: str) -> Reader:
        """An entity without a body stands at rest, with every joint at its origin."""
        bodies = self.bodies
        if field == "posture":
            at_rest = new_figure()
            return lambda: bodies[slot].figure if slot in bodies else at_rest
        if field == "growth":
            return lambda: bodies[slot].growth if slot in bodies else 1.0
        row = JOINT_ROWS[field]
        return self._as_reading(
            lambda: (*bodies[slot].figure[row, :7].tolist(), 1.0) if slot in bodies else UNPLACED
        )

    def _as_reading(self, pose: Reader) -> Reader:
        """World data is always tracked, and as new as the frame."""
        reading: Reading = blank_readings(1)[0]
        reading[TRACKED], columns, tick = 1, reading[:8], self._tick

        def read() -> Reading:
            columns[:], reading[TIMESTAMP] = pose(), tick.now
            return reading

        return read


def _part(pose: Any, field: str) -> Reader:
    columns: Reading = pose[PART_COLUMNS[POSE_PARTS[field][0]]]
    return columns.item if field == "scale" else lambda: tuple(columns.tolist())
