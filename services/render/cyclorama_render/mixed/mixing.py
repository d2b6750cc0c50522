"""What an entity's attributes of mixed reality ask of the shaders."""

from collections.abc import Hashable, Mapping
from typing import Any, NamedTuple

import numpy as np

from cyclorama_proto.mixed_reality import WHOLE, Area, Face, Key, Overlay
from cyclorama_proto.values import srgb
from cyclorama_render import mixed_attributes as m

NAMES = frozenset(each.name for each in m.ATTRIBUTES)
FACE_UNIT, BACKGROUND_UNIT, FOUND_UNIT, CAMERA_UNIT = range(11, 15)
MIXING_UNIFORM, MIXING_ROWS = 11, 6
"""Where `keying.glsl` has its rows of four floats, and their number."""


class Mixing(NamedTuple):
    """The part of a guise that few entities have."""

    occluder: bool | str = False
    masked: bool = False
    key: Key | None = None
    background: str | None = None
    """An image's digest, if the key is by difference."""
    crop: Area = WHOLE
    overlay: Overlay | None = None
    face: Face | None = None

    @property
    def picture_defines(self) -> frozenset[str]:
        if self.key:
            return frozenset(["CROPPED", "KEYED", *["DIFFERENCE"] * bool(self.background)])
        return frozenset(["CROPPED"] * (self.crop != WHOLE or self.face is not None))

    def rows(self, to_face: np.ndarray | None = None) -> np.ndarray:
        rows = np.zeros((MIXING_ROWS, 4), np.float32)
        rows[0] = self.crop
        if self.key:
            rows[1], rows[2, :2] = (*hue_of(self.key), self.key.spill), self.key.edge
        if self.face and to_face is not None:
            rows[2, 2], rows[3:] = max(self.face.softness, 1e-3), to_face
        return rows


class Search(NamedTuple):
    """Stands for a texture of one texel, which says where in a picture the head is."""

    picture: Hashable
    mixing: Mixing

    def __str__(self) -> str:
        return "the search for a face"


UNMIXED = Mixing()


def hue_of(key: Key) -> np.ndarray:
    """What its colour has beside grey, at full brightness."""
    color = np.array(srgb(key.color))
    return np.asarray((color - color.mean()) / max(color.max(), 1e-3))


def mixing_of(values: Mapping[str, Any], has_picture: bool) -> Mixing:
    if NAMES.isdisjoint(values):
        return UNMIXED
    overlay = None if m.OVERLAY.of(values) is None else Overlay(**m.OVERLAY.of(values))
    mixing = Mixing(m.OCCLUDER.of(values), m.MASK.of(values), overlay=overlay)
    if not has_picture:
        return mixing
    face = None if overlay or m.FACE.of(values) is None else Face(**m.FACE.of(values))
    key, background = Key(**given) if (given := m.KEY.of(values)) else None, m.BACKGROUND.of(values)
    if face and background and not key:
        key = Key(by="difference")
    if not key or key.by == "color":
        background = None
    elif not background:  # all is shown until one has been captured
        key = None
    left, top, width, height = m.CROP.of(values) or WHOLE
    return mixing._replace(key=key, background=background, crop=(left, top, width, height), face=face)
