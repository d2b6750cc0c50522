"""Questions about the scene's geometry: what rays pass through, and how to walk somewhere."""

from typing import Annotated, Any, Self

import numpy as np
from msgspec import Struct, field
from numpy.typing import ArrayLike, NDArray
from pydantic import Field, model_validator

from cyclorama_proto.errors import Refusal
from cyclorama_proto.values import LARGEST, Number, Settings, Vec3

MOST_RAYS, MOST_HITS = 100_000, 500_000
WIDEST_RADIUS = 5.0
PATIENCE_S = 60.0
"""How long to wait for an answer, since models may have to be loaded first."""
HIT = np.dtype(
    [
        ("ray", "<u4"),
        ("entity", "<u4"),
        ("distance", "<f4"),
        ("point", "<f4", 3),
        ("normal", "<f4", 3),
        ("entering", "?"),
    ]
)


class Walkable(Settings):
    slope: Annotated[Number, Field(ge=0, le=80)] = 45.0
    """The steepest that can be walked on, in degrees."""


class Walker(Settings):
    """Who a path is for, in metres."""

    radius: Annotated[Number, Field(ge=0, le=WIDEST_RADIUS)] = 0.25
    """How far to keep from obstacles and edges."""
    height: Annotated[Number, Field(gt=0, le=100)] = 1.8
    """The headroom that it needs."""
    step: Annotated[Number, Field(ge=0.01)] = 0.3
    """The most that it steps up, down or over."""

    @model_validator(mode="after")
    def _steps_less_than_its_height(self) -> Self:
        if self.step >= self.height:
            raise ValueError(f"step ({self.step:g} m) must be less than height ({self.height:g} m)")
        return self


class Rays(Struct):
    """Asks for all that some rays pass through."""

    rays: bytes
    """For each, an origin and a direction, as six little-endian doubles."""
    range: float | None = None
    ignoring: list[str] = field(default_factory=list)
    """Entities that are passed through, with all that is under them."""
    revision: int = 0
    """The answer waits until the scene has come this far."""

    def unpack(self) -> NDArray[np.float64]:
        """With unit directions."""
        if len(self.rays) % 48:
            raise Refusal("each ray must be six doubles")
        if self.range is not None and not self.range > 0:
            raise Refusal(f"range: must be above zero, not {self.range:g}")
        rays = _sound(np.frombuffer(self.rays, "<f8").reshape(-1, 6)).copy()
        rays[:, 3:] /= np.linalg.norm(rays[:, 3:], axis=1, keepdims=True)
        return rays


def pack_rays(origins: ArrayLike, directions: ArrayLike) -> bytes:
    """Either may be a single vector, which all the rays share."""
    starts, aims = _vectors(origins, "origins"), _vectors(directions, "directions")
    if len(starts) != len(aims) and 1 not in (len(starts), len(aims)):
        raise Refusal(f"there are {len(starts)} origins and {len(aims)} directions; give as many, or one")
    return _sound(np.hstack(np.broadcast_arrays(starts, aims))).tobytes()


def _vectors(given: ArrayLike, name: str) -> NDArray[np.float64]:
    try:
        vectors = np.array(given, "<f8", ndmin=2)
    except (TypeError, ValueError):
        vectors = np.zeros(1)
    if vectors.size and vectors.shape[1:] != (3,):
        raise Refusal(f"{name}: expected three numbers, or rows of three, not {repr(given)[:60]}")
    return vectors.reshape(-1, 3)


def _sound(rays: NDArray[np.float64]) -> NDArray[np.float64]:
    if len(rays) > MOST_RAYS:
        raise Refusal(f"{len(rays):,} rays are too many; cast up to {MOST_RAYS:,} at a time", "too_large")
    if len(wrong := np.flatnonzero(~(np.abs(rays) <= LARGEST).all(axis=1))):
        raise Refusal(f"ray {wrong[0]}: numbers must be finite and within ±{LARGEST:g}")
    if len(wrong := np.flatnonzero(np.abs(rays[:, 3:]).max(axis=1) < 1e-9)):
        raise Refusal(f"ray {wrong[0]}: a direction cannot be all zeros")
    return rays


class Crossings(Struct, tag=True):
    """Every hit, by ray and then by distance."""

    entities: list[str]
    hits: bytes
    """Packed, little-endian: the ray's number and an index into `entities` (u32), the distance, the point
    and the normal (f32), and whether it is entering (u8)."""

    def unpack(self) -> NDArray[Any]:
        return np.frombuffer(self.hits, HIT)


class Journey(Struct):
    """Asks for a way to walk. Places are in the world's axes."""

    start: Vec3
    goal: Vec3
    walker: dict[str, float] = field(default_factory=dict)
    """Any of `radius`, `height` and `step`."""
    ignoring: list[str] = field(default_factory=list)
    revision: int = 0


class Way(Struct, tag=True):
    """Its corners from start to goal; or none, and why."""

    points: list[Vec3]
    length: float = 0.0
    why: str | None = None
