"""What each table holds. Every one begins with `seconds` and `site_ns`."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

import pyarrow as pa

from cyclorama_proto.sensors import MAX_AXES
from cyclorama_recorder.exports.options import TableName

Block = list[Any]
"""Some rows, as a sequence for each column from `site_ns` on."""
BLOCK_ROWS = 1 << 16
_TEXT, _WHOLE, _FLAG, _SINGLE, _DOUBLE = pa.string(), pa.int64(), pa.bool_(), pa.float32(), pa.float64()


class Column(NamedTuple):
    name: str
    type: pa.DataType
    about: str
    unit: str | None = None


class Table(NamedTuple):
    about: str
    columns: list[Column]

    @property
    def schema(self) -> pa.Schema:
        return pa.schema(
            pa.field(name, kind, metadata={"about": about, "unit": unit or ""})
            for name, kind, about, unit in self.columns
        )


def _table(about: str, when: str, *columns: Column) -> Table:
    seconds = Column("seconds", _DOUBLE, f"{when}, from the recording's first frame", "s")
    return Table(about, [seconds, Column("site_ns", _WHOLE, "The same on the site clock", "ns"), *columns])


def _pose(kind: pa.DataType, where: str) -> list[Column]:
    position = [Column(axis, kind, f"Position {where}", "m") for axis in "xyz"]
    return position + [Column(f"q{axis}", kind, f"Rotation {where}, as a quaternion") for axis in "xyzw"]


_SHOWN = "The frame's display time"
_FRAME = Column("frame", _WHOLE, "The frame's number in the lab")
_SENSOR = Column("sensor", _TEXT, "DEVICE.SENSOR")
_ENTITY = Column("entity", _TEXT, "The entity's name")

TABLES: dict[TableName, Table] = {
    "sensors": _table(
        "Every reading of every sensor: calibrated, but neither filtered nor predicted",
        "When the pose was measured or, without one, when the reading came",
        Column("received_ns", _WHOLE, "When the reading came, on the site clock", "ns"),
        _SENSOR,
        Column("tracked", _FLAG, "Whether it has a pose; if not, the pose's columns are empty"),
        *_pose(_DOUBLE, "in the room"),
        Column("buttons", _WHOLE, "The buttons that are down, as bits from the lowest; empty if it has none"),
        Column("pressed", _TEXT, "Their names, with spaces between"),
        *(Column(f"axis_{axis}", _DOUBLE, "Empty if it has no such axis") for axis in range(MAX_AXES)),
    ),
    "poses": _table(
        "Where each chosen entity was shown in each frame, after filters and prediction",
        _SHOWN,
        _FRAME,
        _ENTITY,
        *_pose(_SINGLE, "in the world"),
        Column("scale", _SINGLE, "With that of its parents"),
    ),
    "joints": _table(
        "Each body's joints in each frame. They are unrotated in a T pose that faces -Z",
        _SHOWN,
        _FRAME,
        Column("body", _TEXT, "The body's entity"),
        Column("joint", _TEXT, "As VRM names a humanoid's bones"),
        Column("posed", _FLAG, "False if nothing moved this joint, which then hangs relaxed from its parent"),
        *_pose(_SINGLE, "in the world"),
    ),
    "changes": _table(
        "Every entity's attributes at the start, and each change to them other than by motion",
        "The display time of the first frame that had the change",
        _FRAME,
        _ENTITY,
        Column("change", _TEXT, "initial, created, set or removed"),
        Column("attribute", _TEXT, "Or binding:ATTRIBUTE, behaviour:NAME or holder; empty if it was removed"),
        Column("value", _TEXT, "As JSON; null if it is back at its default"),
    ),
    "buttons": _table(
        "Each press and release",
        "When the device's reading came",
        _SENSOR,
        Column("button", _WHOLE, "Its place in the device's order, from 0"),
        Column("name", _TEXT, "Its name, if it has one"),
        Column("pressed", _FLAG, "False for a release"),
        *_pose(_DOUBLE, "of the sensor in the room"),
        Column("target", _TEXT, "The entity that a wand touched or pointed at"),
        *(Column(f"point_{axis}", _DOUBLE, "Where on the target, in the world", "m") for axis in "xyz"),
    ),
    "signals": _table(
        "What happened to entities, and the cues that were given",
        "When the recorder heard of it",
        Column("entity", _TEXT, "The entity's name; empty for a cue"),
        Column("signal", _TEXT, "Its name"),
        Column("participant", _TEXT, "Who caused it, if anybody"),
        Column("value", _TEXT, "As JSON"),
    ),
    "markers": _table(
        "The operator's and the script's markers",
        "When it was set",
        Column("kind", _TEXT, "note, or a task's begin, end or error"),
        Column("task", _TEXT, "The task that it belongs to"),
        Column("text", _TEXT, "As it was typed"),
        Column("details", _TEXT, "As JSON"),
    ),
    "gaps": _table(
        "What did not reach the recorder. With no rows, nothing was lost",
        "The last moment before the gap",
        Column("duration", _DOUBLE, "Until the first moment after it", "s"),
        Column("topic", _TEXT, "frames, sensors/DEVICE, cameras/SCREEN or voices"),
        Column("count", _WHOLE, "How many frames or readings, if that is known"),
    ),
    "frames": _table(
        "The timing of each frame",
        "Its display time, as the lab foresaw it",
        _FRAME,
        Column("world_seconds", _DOUBLE, "World time, which behaviours run on", "s"),
        Column("world_rate", _DOUBLE, "How fast world time ran; 0 is paused"),
        Column("revision", _WHOLE, "Of the scene that it showed"),
        Column("sampled_ns", _WHOLE, "When its head pose was measured; empty if that was untracked", "ns"),
        Column("swapped_ns", _WHOLE, "When the screens had swapped, on the site clock", "ns"),
        Column("latency", _DOUBLE, "From the one to the other. The display's own delay is not in it", "s"),
    ),
}


def in_blocks(rows: Iterable[Sequence[Any]]) -> Iterator[Block]:
    """For tables that are made row by row."""
    rest = iter(rows)
    while some := list(islice(rest, BLOCK_ROWS // 16)):
        yield list(zip(*some, strict=True))
