"""What says how a rigid body behaves."""

from typing import Annotated, Literal

from pydantic import Field, StrictBool

from cyclorama_proto.values import ORIGIN, AnyCase, Direction, Name, Number, Positive, Settings, Vector

Share = Annotated[Number, Field(ge=0, le=1)]
Amount = Annotated[Number, Field(ge=0)]


class Link(Settings):
    """A joint. As the two are placed when it is made, it is at zero."""

    kind: Annotated[Literal["hinge", "ball", "slide", "weld"], AnyCase] = "hinge"
    to: Name | None = None
    """Another rigid body. Without one, it is joined to the world."""
    at: Vector = ORIGIN
    axis: Direction = (1.0, 0.0, 0.0)
    """Both in the entity's own axes, in metres."""


class Rigid(Settings):
    fixed: StrictBool = False
    """It goes where its entity is put or moved, and others bounce off it."""
    mass: Positive | None = None
    """Kilograms. The default is as for wood."""
    friction: Amount = 0.6
    bounce: Share = 0.3
    joint: Link | None = None
    follows: Name | None = None
    """An entity that its `tip` is driven towards, through all the joints above it."""
    tip: Vector = ORIGIN
