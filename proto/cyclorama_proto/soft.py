"""What says how a soft body behaves."""

from typing import Annotated, Literal

from pydantic import Field, StrictInt

from cyclorama_proto.rigid import Amount, Share
from cyclorama_proto.values import AnyCase, Positive, Settings, Vector


class Soft(Settings):
    form: Annotated[Literal["rope"], AnyCase] | None = None
    """Makes a cylinder a rope. Otherwise a plane or a panel is cloth, and a closed shape is rubbery."""
    mass: Positive | None = None
    """Kilograms. The default is as for foam, cotton or hemp."""
    stiffness: Positive | None = None
    """Newtons a metre, of each main spring, or of a whole rope. The default suits its size and mass."""
    damping: Annotated[Amount, Field(le=1000)] | None = None
    """The rate, each second, at which wobbling dies away. At 0, its springs lose nothing."""
    friction: Amount = 0.6
    bounce: Share = 0.6
    """The most of its speed that its springs give back."""
    drag: Annotated[Amount, Field(le=100)] = 1.0
    """The drag coefficient of its skin."""
    pins: str | Annotated[list[str | Vector], Field(max_length=1000)] | None = None
    """Masses that stay with the entity, which then belongs to its author and not to physics.

    Names such as "left", "top right" and "top corners", or points in the entity's axes, in metres.
    """
    resolution: Annotated[StrictInt, Field(ge=2, le=256)] | None = None
    """Masses along a rope or the longer side of a cloth, or around a torus or a ball."""
