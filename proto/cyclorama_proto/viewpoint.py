"""Where a replay is seen and heard from."""

from typing import Annotated

from pydantic import Field

from cyclorama_proto.values import ORIGIN, UNROTATED, Name, Number, Rotation, Settings, Vector


class Viewpoint(Settings):
    """A place in the world, or on an entity such as `main.head` or `spectator.camera`."""

    follow: Name | None = None
    position: Vector = ORIGIN
    """Relative to what it follows. It looks along -Z."""
    rotation: Rotation = UNROTATED
    field_of_view: Annotated[Number, Field(ge=5, le=150)] = 60.0
    """From bottom to top, for a camera."""
