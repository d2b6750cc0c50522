"""What says how a rigid body behaves."""

from typing import Annotated, Literal, Self

from pydantic import Field, StrictBool, model_validator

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
    limits: tuple[Number, Number] | None = None
    """The least and the most, in degrees, or metres for a slide. A ball turns up to the most, any way."""
    stiffness: Amount = 0.0
    """Of a spring towards zero, in newton metres a radian, or newtons a metre."""
    damping: Amount = 0.0
    """Newton metres for each radian a second, or newtons for each metre a second."""
    force: Positive = 100.0
    """The most that its motor gives to a body that `follows`, in newton metres or newtons."""
    speed: Positive | None = None
    """The fastest that the motor drives it. The default is 180 degrees, or one metre, a second."""

    @model_validator(mode="after")
    def _limits_hold_zero(self) -> Self:
        if self.limits and not (self.limits[0] <= 0 <= self.limits[1] and self.limits[0] < self.limits[1]):
            raise ValueError("a joint starts at zero, so its limits must lie around that, as [-10, 90] does")
        if self.limits and self.kind == "ball" and not 0 < self.limits[1] < 180:
            raise ValueError("a ball joint's limit is above 0 and below 180 degrees, such as [0, 45]")
        return self


class Rigid(Settings):
    fixed: StrictBool = False
    """It goes where its entity is put or moved, and others bounce off it."""
    mass: Positive | None = None
    """Kilograms. The default is as for wood."""
    friction: Amount = 0.6
    bounce: Share = 0.3
    """The coefficient of restitution against something whose own is 1."""
    rolling: Share = 0.02
    """A round body's rolling resistance, as a share of its weight."""
    hollow: StrictBool = False
    """A ball has all its mass in its skin."""
    drag: Annotated[Number, Field(ge=0, le=10)] = 0.47
    """A ball's drag coefficient."""
    magnus: Annotated[Number, Field(ge=0, le=10)] = 1.0
    """How much a ball's spin bends its flight, where 1 is natural."""
    joint: Link | None = None
    follows: Name | None = None
    """An entity that its `tip` is driven towards, through all the joints above it."""
    tip: Vector = ORIGIN

    @model_validator(mode="after")
    def _scenery_takes_no_bounce(self) -> Self:
        """As with the ground, so that a ball rebounds from a table as its own `bounce` says."""
        if self.fixed and "bounce" not in self.model_fields_set:
            object.__setattr__(self, "bounce", 1.0)
        return self
