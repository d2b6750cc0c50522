"""What can be asked of the free camera."""

from typing import Annotated, Literal, Self

from pydantic import Field, StrictBool, model_validator

from cyclorama_proto.errors import Refusal
from cyclorama_proto.values import Number, Settings
from cyclorama_proto.viewpoint import Viewpoint

Side = Annotated[int, Field(ge=16, le=4096)]
MOST_PIXELS = 4096 * 2160
PATIENCE_S = 60
"""A request may have to wait for its process to start, and for every model to be loaded."""


def check_size(width: int, height: int) -> None:
    if width * height > MOST_PIXELS:
        raise Refusal(f"{width} x {height} is over the limit, which is as many pixels as 4096 x 2160")


class Shot(Settings):
    """One picture."""

    viewpoint: Viewpoint | None = None
    """With none, it is what the first participant sees from."""
    field_of_view: Annotated[Number, Field(ge=5, le=150)] | None = None
    """In place of the viewpoint's."""
    width: Side = 1280
    height: Side = 720
    stand_ins: StrictBool = True
    """Whether to show the head and the wand of a person who has no avatar."""
    smooth: StrictBool = False
    """Antialias it, even on a software rasteriser."""

    @model_validator(mode="after")
    def _is_small_enough(self) -> Self:
        check_size(self.width, self.height)
        return self


ImageFormat = Literal["jpeg", "png"]
