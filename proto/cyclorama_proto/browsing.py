"""Looking through a scene of any size, and through its flow, a little at a time."""

from typing import Annotated, Any

from msgspec import Meta, Struct, field

MOST_LISTED = 500


class PageOrder(Struct):
    """Asks for some of an entity's children, or of the entities whose names have some text in them."""

    parent: str | None = None
    """None is the world's origin."""
    search: str | None = None
    """In any case, anywhere in the scene."""
    at: str | None = None
    """An entity. The page is then the one of its parent's children that it is on."""
    offset: Annotated[int, Meta(ge=0)] = 0
    limit: Annotated[int, Meta(ge=1, le=MOST_LISTED)] = 100


class Listed(Struct):
    """An entity in a list."""

    name: str
    parent: str | None
    children: int
    attributes: list[str]
    """Those that have been given a value, beside its parent and placement."""
    visible: bool


class Page(Struct, tag=True):
    """Entities in the order in which they were made."""

    total: int
    offset: int
    entities: list[Listed]


class Wire(Struct):
    """A source, and what its name refers to. Only `source` is known of one that leads nowhere."""

    source: str
    owner: str | None = None
    name: str = ""
    field: str = ""
    kind: str | None = None


class WiredProcessor(Struct):
    """A processor with its sources looked up."""

    type: str
    settings: dict[str, Any]
    origin: str
    inputs: dict[str, Wire]
    output: str | None
    fault: str | None


class WiredBinding(Struct):
    """A binding with its source looked up."""

    entity: str
    attribute: str
    origin: str
    input: Wire
    fault: str | None


class Wiring(Struct, tag=True):
    """The flow as a graph."""

    processors: dict[str, WiredProcessor]
    bindings: list[WiredBinding]
    datasets: dict[str, dict[str, str]]
    """The kind of each value."""


class SourceOrder(Struct):
    """Asks what could be followed."""

    kinds: list[str] = field(default_factory=list)
    """With none, every kind."""
    search: str = ""
    reported: list[str] = field(default_factory=list)
    """The sources that devices have reported, which only the participant knows."""
    limit: Annotated[int, Meta(ge=1, le=MOST_LISTED)] = 100


class Offer(Struct, tag=True):
    """Sensors first, then processors, datasets and entities."""

    sources: list[Wire]
