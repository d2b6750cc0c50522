"""The structure lane: edits that ask for changes, and the numbered commits that the world makes of them."""

from typing import Annotated, Any

from msgspec import Meta, Struct, field

from cyclorama_proto.values import Pose, Quat, Vec3

MAX_ENTITIES = 500_000
ROOT = 0
"""The slot that stands for the world's origin."""
Slot = Annotated[int, Meta(ge=0, le=MAX_ENTITIES)]

SITE, SCRIPT, USER = "site", "script", "user"
"""Who made a thing: the site file, the world's script, or anyone else."""
POSE_PARTS = {"pose": (0, 1), "position": (0,), "rotation": (1,)}
"""Position and rotation each have their own writer, so they are tracked as two parts."""


class Entity(Struct, array_like=True, gc=False):
    """A named thing. Its id is never reused; its slot, a row in every pose array, is."""

    id: int
    slot: Slot
    name: str
    parent: Slot
    origin: str
    pose: Pose
    epochs: tuple[int, int]
    """The revisions at which position and rotation were last set or changed hands."""
    values: dict[str, Any]


class Binding(Struct, frozen=True):
    """An attribute that follows a source."""

    entity: str
    attribute: str
    source: str
    origin: str = USER


class ProcessorSpec(Struct):
    """A node of the dataflow graph, with the source of each of its inputs."""

    type: str
    inputs: dict[str, str] = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)
    origin: str = USER


class Dataset(Struct):
    """Named values that an application sets, for processors and bindings to read."""

    values: dict[str, Any]
    origin: str = USER


class Flow(Struct):
    """The whole configuration of the dataflow graph."""

    bindings: list[Binding] = field(default_factory=list)
    processors: dict[str, ProcessorSpec] = field(default_factory=dict)
    datasets: dict[str, Dataset] = field(default_factory=dict)


class Commit(Struct, tag=True):
    """What one revision changed. With `whole` it is a snapshot."""

    scene: str
    """Tells this history from that of an earlier, erased scene."""
    revision: int
    next_id: int
    declared: dict[str, str]
    """For each origin, a digest of its last declaration."""
    entities: list[Entity] = field(default_factory=list)
    removed: list[Slot] = field(default_factory=list)
    flow: Flow | None = None
    whole: bool = False


class Beacon(Struct, tag=True):
    """Sent every second, so that a replica notices when the commit that it missed was the last."""

    scene: str
    revision: int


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


Change = Put | Update | Delete | Bind | Derive | SetProcessor | SetDataset


class Edit(Struct):
    """Changes that are applied together or not at all."""

    changes: list[Change]
    origin: str = USER
    declares: bool = False
    """This is all that the origin wants to exist. What it made before and leaves out here is removed.
    If it repeats the origin's last declaration, it only makes what is missing, and run-time values stay."""
    show: str | None = None
    """An entity to describe in the reply."""


class EntityView(Struct, tag=True):
    """An entity as people read it."""

    id: int
    name: str
    parent: str | None
    position: Vec3
    rotation: Quat
    world_position: Vec3
    world_rotation: Quat
    values: dict[str, Any]
    bindings: dict[str, str]


class Accepted(Struct, tag=True):
    """The log holds the edit."""

    revision: int
    entity: EntityView | None = None


class Query(Struct):
    """Asks about the scene without copying it."""

    entities: list[str] | None = field(default_factory=list)
    """None asks for all."""
    flow: bool = False


class Findings(Struct, tag=True):
    """The answer to a query."""

    revision: int
    entities: list[EntityView]
    flow: Flow | None


class Asset(Struct, tag=True):
    """The content of a model."""

    content: bytes


class AssetId(Struct, tag=True):
    """The SHA-256 of an asset's content."""

    digest: str
