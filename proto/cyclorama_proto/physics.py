"""The physics service's settings and messages."""

from typing import Annotated

from msgspec import Struct, field
from pydantic import Field, StrictBool

from cyclorama_proto.motion import Motion, Stream
from cyclorama_proto.rigid import Amount, Share
from cyclorama_proto.values import ORIGIN, Number, Settings, Vec3, Vector


class Nature(Settings):
    """What holds for the whole world."""

    gravity: Vector = (0.0, -9.81, 0.0)
    wind: Vector = ORIGIN
    """Metres a second."""
    air: Annotated[Number, Field(ge=0, le=1100)] = 1.2
    """Its density, in kilograms a cubic metre."""
    ground: StrictBool = True
    """Whether there is an endless floor."""
    ground_level: Number = 0.0
    friction: Amount = 0.6
    bounce: Share = 1.0
    """The ground's."""


class Impetus(Struct, array_like=True, gc=False):
    """Sent a little before each frame, so that the step that it causes can be shown in that frame."""

    world_time: float
    motions: list[Motion]
    """What sensors and hands move, and what authors move as it has been smoothed."""
    postures: bytes


class Simulated(Struct, array_like=True, gc=False):
    """One step's poses with the skins that belong to them, so that a frame has both or neither."""

    motion: Motion
    skins: list[Stream]
    took: int
    """Nanoseconds from the impetus."""


class Inquiry(Struct):
    """Asks how a simulated body is moving."""

    entity: str


class Movement(Struct, tag=True):
    """In the world's axes, as of `time`, which is world time."""

    time: float
    position: Vec3
    velocity: Vec3
    spin: Vec3
    """Radians a second about each axis."""
    mass: float
    resting: bool


class Stash(Struct, tag=True):
    """The solvers' state, which the world service keeps for a physics service that starts again."""

    bodies: dict[int, bytes] = field(default_factory=dict)
    """By entity id."""
