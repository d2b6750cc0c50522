"""The attributes that the renderer draws."""

from typing import Annotated

from pydantic import Field, StrictBool

from cyclorama_core.scene.attributes import Attribute
from cyclorama_proto.values import Color, Number, Settings, Vector


class Sky(Settings):
    """The backdrop and the light. Without one, the backdrop is black."""

    zenith: Color = "#3f7fd0"
    horizon: Color = "#cfe3f2"
    sun: Vector = (0.4, 0.8, 0.45)
    """The direction towards it."""
    visibility: Annotated[Number, Field(gt=0)] = 2000.0
    """Metres at which haze has taken about two thirds of a colour."""


COLOR = Attribute("color", Color, "white", "sRGB. It tints a model's own colours.", ("text", "vector"))
UNLIT = Attribute("unlit", StrictBool, False, "Show exactly its colour, without light or haze.", ("flag",))
IMAGE = Attribute("image", str, None, "An asset's id. It is stretched over each side.", refers_to="asset")
TEXT = Attribute(
    "text", Annotated[str, Field(max_length=2000)], None, "Wrapped and sized to fill each side.", ("text",)
)
TEXT_COLOR = Attribute(
    "text_color", Color, None, "The default is black or white, whichever shows.", ("text", "vector")
)
SKY = Attribute("sky", Sky, None, "`zenith`, `horizon`, `sun` and `visibility`. The oldest entity's counts.")
ATTRIBUTES = [COLOR, UNLIT, IMAGE, TEXT, TEXT_COLOR, SKY]
