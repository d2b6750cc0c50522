"""Edits: what anyone may ask the world to change."""

from typing import Any

from msgspec import Struct

from cyclorama_proto.scene import USER, BehaviourSpec, ProcessorSpec
from cyclorama_proto.values import ORIGIN, Placement, Vec3


class Put(Struct, tag=True, array_like=True):
    """Create an entity, or replace all its attributes that are not bound."""

    name: str
    values: dict[str, Any]


class Update(Struct, tag=True, array_like=True):
    """Set some attributes. None restores the default."""

    name: str
    values: dict[str, Any]


class Delete(Struct, tag=True, array_like=True):
    """Delete an entity and what is under it."""

    name: str


class Bind(Struct, tag=True, array_like=True):
    """Make an attribute follow a source, or with None, free it where it stands."""

    entity: str
    attribute: str
    source: str | None


class Derive(Struct, tag=True, array_like=True):
    """A new value from an attribute's binding. Ignored if `source` is no longer its writer."""

    entity: str
    attribute: str
    source: str
    value: Any


class SetProcessor(Struct, tag=True, array_like=True):
    """Add, replace or, with None, remove a processor."""

    name: str
    spec: ProcessorSpec | None


class SetDataset(Struct, tag=True, array_like=True):
    """Set values in a dataset or, with None, remove it."""

    name: str
    values: dict[str, Any] | None


class SetDevice(Struct, tag=True, array_like=True):
    """Add, replace or, with None, remove a device. The table is as in the site file."""

    name: str
    table: dict[str, Any] | None
    until_restart: bool = False
    """The change lapses when the site file is next read, as suits one that has been written there."""


class Wear(Struct, tag=True, array_like=True):
    """Put a participant's head or wand on a spare sensor or, with None, back on the site file's."""

    entity: str
    sensor: str | None


class Attach(Struct, tag=True, array_like=True):
    """Give an entity a behaviour, in place of any of that name, or with None, take it away."""

    entity: str
    name: str
    spec: BehaviourSpec | None
    to_children: bool = False
    resume: tuple[Placement, float] | None = None
    """For a saved motor: where it started, and how many seconds ago."""


class Tune(Struct, tag=True, array_like=True):
    """Change some of a behaviour's settings."""

    entity: str
    name: str
    settings: dict[str, Any]
    to_children: bool = False


class Start(Struct, tag=True, array_like=True):
    """Run a motor from where its entity is now."""

    entity: str
    name: str


class Finish(Struct, tag=True, array_like=True):
    """A motor's time is up, unless it has been started again. What it wrote becomes the entity's own."""

    entity: str
    name: str


class Grab(Struct, tag=True, array_like=True):
    """Make a participant's hand the writer of a placement, unless something else is."""

    entity: str
    participant: str


class Release(Struct, tag=True, array_like=True):
    """Let go, and commit the last placement. Ignored if that participant does not hold it."""

    entity: str
    participant: str
    placement: Placement | None = None
    velocity: Vec3 = ORIGIN


class Send(Struct, tag=True, array_like=True):
    """Send a signal once the edit is committed. With no entity, it is a cue."""

    entity: str
    signal: str
    value: Any = None


class SetLevels(Struct, tag=True, array_like=True):
    """Set or fade a fixture's channels, by name or by number from 0, to levels from 0 to 1."""

    fixture: str
    levels: dict[str, Any]
    fade: float = 0.0
    late: float = 0.0
    """Seconds since the fade should have begun."""
    gives_way: bool = False
    """Bound channels are left out. Otherwise they are refused."""
    fixture_type: str | None = None
    """What it is, at a site that lacks it."""


class SetRate(Struct, tag=True, array_like=True):
    """How fast world time runs. 0 pauses it."""

    rate: float


class Clear(Struct, tag=True, array_like=True):
    """Remove all that the site file did not make, and set world time."""

    seconds: float = 0.0
    forget_declarations: bool = False


Change = (
    Put
    | Update
    | Delete
    | Bind
    | Derive
    | SetProcessor
    | SetDataset
    | SetDevice
    | Wear
    | Attach
    | Tune
    | Start
    | Finish
    | Grab
    | Release
    | Send
    | SetLevels
    | SetRate
    | Clear
)


class Edit(Struct):
    """Changes that are applied together or not at all."""

    changes: list[Change]
    origin: str = USER
    declares: bool = False
    """This is all that the origin wants to exist. Only what differs from its last declaration is applied."""
    id: str = ""
    """An edit that is sent again with the same id is acknowledged, but not applied twice."""
    show: str | None = None
    """An entity to describe in the reply."""
