"""A guise is all about an entity's look that decides which GL calls draw it. The rest is only numbers."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from cyclorama_core.assets.colors import linear
from cyclorama_core.bodies.attributes import BODY, FIT
from cyclorama_core.models.mesh import Corners, Geometry
from cyclorama_core.scene.solids import SIZE, form_of
from cyclorama_proto.values import Vec3, srgb, triple
from cyclorama_render import attributes as a

BEYOND_PLAIN = frozenset(
    [*(each.name for each in a.ATTRIBUTES if each is not a.COLOR), "parts", "animation", "morphs", "body"]
)
"""Most entities have none of these, and take a quicker way."""


class Lettering(NamedTuple):
    text: str
    aspect: float
    """Width over height."""
    color: Vec3


class Streamed(NamedTuple):
    entity: str
    corners: Corners
    layout: int


Picture = str | Lettering
"""An image's digest, or some text."""
Source = str | Streamed
"""A shape's name, a model's digest, or a stream."""


class Casting(NamedTuple):
    """A model that is wanted as an avatar."""

    source: str
    names: tuple[tuple[str, str], ...]


class Guise(NamedTuple):
    source: Source
    parts: tuple[str, ...] = ()
    picture: Picture | None = None
    unlit: bool = False
    shiny: bool = False
    glows: bool = False
    mirrors: bool = False
    cutout: bool = False
    see_through: bool = False
    casts_shadow: bool = True
    thick: bool = False
    casting: Casting | None = None


@lru_cache(maxsize=1024)
def plain_guise(source: str) -> Guise:
    return Guise(source)


def guise_of(name: str, values: Mapping[str, Any], stream: Geometry | None) -> Guise | None:
    form: tuple[Source, tuple[str, ...]] | None = form_of(values)
    if stream:
        form = Streamed(name, stream.corners, stream.layout), ()
    if form is None:
        return None
    picture = _picture(values)
    return Guise(
        *form,
        picture,
        a.UNLIT.of(values),
        a.METALLIC.name in values or a.ROUGHNESS.name in values,
        a.GLOW.name in values,
        a.MIRROR.of(values) > 0,
        bool(picture and a.CUTOUT.of(values)),
        a.OPACITY.of(values) < 1,
        a.CASTS_SHADOW.of(values),
        a.THICKNESS.name in values,
        _casting(form[0], values),
    )


def _casting(source: Source, values: Mapping[str, Any]) -> Casting | None:
    if BODY.of(values) is None or isinstance(source, Streamed):
        return None
    return Casting(source, tuple(sorted((FIT.of(values) or {}).get("names", {}).items())))


def _picture(values: Mapping[str, Any]) -> Picture | None:
    if not (text := a.TEXT.of(values)):
        image: str | None = a.IMAGE.of(values)
        return image
    size, light_ground = triple(SIZE.of(values)), linear(a.COLOR.of(values)) @ (0.21, 0.72, 0.07) > 0.2
    aspect = size[0] / size[2 if values.get("shape") == "plane" else 1]
    showing = a.COLOR.of(values) if a.CUTOUT.of(values) else "black" if light_ground else "white"
    return Lettering(text, round(aspect, 2), srgb(a.TEXT_COLOR.of(values) or showing))
