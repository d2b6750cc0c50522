"""The attributes that the renderer draws."""

from typing import Annotated, Literal

from pydantic import Field, StrictBool

from cyclorama_core.scene.attributes import Attribute
from cyclorama_proto.values import AnyCase, Color, Number, Settings, Size, Vector

Shape = Literal["box", "sphere", "cylinder", "cone", "plane"]


class Sky(Settings):
    """The backdrop and the light. Without one, the backdrop is black."""

    zenith: Color = "#3f7fd0"
    horizon: Color = "#cfe3f2"
    sun: Vector = (0.4, 0.8, 0.45)
    """The direction towards it."""
    visibility: Annotated[Number, Field(gt=0)] = 2000.0
    """Metres at which haze has taken about two thirds of a colour."""


SHAPE = Attribute(
    "shape", Annotated[Shape, AnyCase], None, "A primitive. A plane lies flat, facing up.", ("text",)
)
MODEL = Attribute("model", str, None, "An asset's id. It takes the place of `shape`.", refers_to="asset")
SIZE = Attribute(
    "size",
    Size,
    1.0,
    "A diameter or edge, or three. It scales a model. Children keep theirs.",
    ("vector", "number"),
)
COLOR = Attribute("color", Color, "white", "sRGB. It tints a model's own colours.", ("text", "vector"))
UNLIT = Attribute("unlit", StrictBool, False, "Show exactly its colour, without light or haze.", ("flag",))
VISIBLE = Attribute("visible", StrictBool, True, "If false, it and all under it are hidden.", ("flag",))
SKY = Attribute("sky", Sky, None, "`zenith`, `horizon`, `sun` and `visibility`. The oldest entity's counts.")
ATTRIBUTES = [SHAPE, MODEL, SIZE, COLOR, UNLIT, VISIBLE, SKY]
