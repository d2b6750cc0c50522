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
from cyclorama_render.effects import Effects, effects_of
from cyclorama_render.mixed.mixing import NAMES, UNMIXED, Mixing, Search, mixing_of
from cyclorama_render.mixed_attributes import OVERLAY
from cyclorama_render.scene.framing import Framing, framing_of

BEYOND_PLAIN = NAMES.union(
    [*(each.name for each in a.ATTRIBUTES if each is not a.COLOR), "parts", "animation", "morphs", "body"],
    ["video"],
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


Picture = str | Lettering | Framing | Search
"""An image's digest, some text, or a video."""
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
    mixing: Mixing = UNMIXED
    face_of: Casting | None = None
    """The avatar on whose face the picture goes, whether or not a body moves it."""
    effects: Effects = Effects()

    @property
    def search(self) -> Search | None:
        return Search(self.picture, self.mixing) if self.face_of and self.mixing.key else None

    @property
    def pictures(self) -> list[Picture]:
        return [each for each in (self.picture, self.mixing.background, self.search) if each]

    @property
    def castings(self) -> list[Casting]:
        return [each for each in (self.casting, self.face_of) if each]


@lru_cache(maxsize=1024)
def plain_guise(source: str) -> Guise:
    return Guise(source)


def guise_of(name: str, values: Mapping[str, Any], stream: Geometry | None) -> Guise | None:
    form: tuple[Source, tuple[str, ...]] | None = form_of(values)
    if stream:
        form = Streamed(name, stream.corners, stream.layout), ()
    if OVERLAY.name in values:
        form = "panel", ()
    if form is None:
        return None
    picture = framing_of(name, values) or _picture(values)
    mixing, casting = mixing_of(values, picture is not None), _casting(form[0], values)
    worn = None if BODY.of(values) is None else casting
    # A real thing has a real shadow already.
    casts_shadow = values.get(a.CASTS_SHADOW.name, not mixing.occluder)
    if mixing.occluder is True and not mixing.overlay:
        bare = Guise(*form, casts_shadow=casts_shadow, thick=a.THICKNESS.name in values, casting=worn)
        return bare._replace(mixing=Mixing(occluder=True))
    return Guise(
        *form,
        picture,
        a.UNLIT.of(values),
        a.METALLIC.name in values or a.ROUGHNESS.name in values,
        a.GLOW.name in values,
        a.MIRROR.of(values) > 0,
        bool(picture and not mixing.face and (mixing.key or a.CUTOUT.of(values))),
        a.OPACITY.of(values) < 1,
        casts_shadow,
        a.THICKNESS.name in values,
        worn,
        mixing,
        casting if mixing.face else None,
        effects_of(values),
    )


def _casting(source: Source, values: Mapping[str, Any]) -> Casting | None:
    if isinstance(source, Streamed):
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
