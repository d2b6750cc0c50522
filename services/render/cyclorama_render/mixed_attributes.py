"""The attributes that mix the real with the virtual."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, StrictBool

from cyclorama_core.scene.attributes import Attribute
from cyclorama_proto.mixed_reality import Face, KeyLike, Overlay, Part
from cyclorama_proto.values import shorthand_for

_SWITCH = BeforeValidator(lambda on: ({} if on else None) if type(on) is bool else on)

OCCLUDER = Attribute(
    "occluder",
    StrictBool | Literal["stand-in"],
    False,
    'It is real: unseen, it hides what is behind it. A "stand-in" is drawn on screens with no camera.',
    ("flag",),
)
MASK = Attribute(
    "mask", StrictBool, False, "A see-through screen shows it only in front of the blue screen.", ("flag",)
)
KEY = Attribute(
    "key",
    KeyLike,
    None,
    'Clears its picture\'s backdrop: a colour, "difference", or `by`, `color`, `tolerance`, `softness` and '
    "`spill`.",
)
BACKGROUND = Attribute(
    "background", str, None, "An asset's id: what its camera sees with nobody there.", refers_to="asset"
)
CROP = Attribute("crop", Part, None, "The part of its picture to show: left, top, width and height, 0 to 1.")
OVERLAY = Attribute(
    "overlay",
    Annotated[Overlay | None, shorthand_for("screen"), _SWITCH],
    None,
    "Its picture is drawn over everything: true, a screen's name, or `screen` and `area`.",
)
FACE = Attribute(
    "live_face",
    Annotated[Face | None, _SWITCH],
    None,
    "Its picture goes on its avatar's face: true, or `size`, `shift` and `softness`.",
)
ATTRIBUTES = [OCCLUDER, MASK, KEY, BACKGROUND, CROP, OVERLAY, FACE]
