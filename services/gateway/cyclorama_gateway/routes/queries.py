"""Ray casts and paths."""

from typing import Annotated, Any, Self

from fastapi import APIRouter, Response
from pydantic import Field, model_validator

from cyclorama_gateway.routes.common import Gateway, reply
from cyclorama_proto import subjects
from cyclorama_proto.queries import PATIENCE_S, Journey, Rays, Walker, pack_rays
from cyclorama_proto.values import Direction, Name, Positive, Settings, Vector

router = APIRouter(tags=["queries"])
_MOST_RAYS = 10_000
"""Fewer than the bus takes, since JSON is slow."""


class Ray(Settings):
    origin: Vector
    direction: Direction


class Casting(Settings):
    """One ray as `origin` and `direction`, or several as `rays`."""

    origin: Vector | None = None
    direction: Direction | None = None
    rays: Annotated[list[Ray], Field(max_length=_MOST_RAYS)] | None = None
    range: Positive | None = None
    ignoring: list[Name] = Field(default_factory=list)
    """Entities that are passed through, with all that is under them."""

    @model_validator(mode="after")
    def _has_rays(self) -> Self:
        if [self.origin is None, self.direction is None] != 2 * [self.rays is not None]:
            raise ValueError("give `origin` and `direction`, or else `rays`")
        return self


class Walk(Walker):
    start: Vector
    goal: Vector
    ignoring: list[Name] = Field(default_factory=list)


@router.post("/rays")
async def cast_rays(casting: Casting, gateway: Gateway) -> Response:
    """Every surface that each ray goes through, as `hits`: by `ray`, and then by `distance`."""
    rays: list[Any] = [casting] if casting.rays is None else casting.rays
    packed = pack_rays([ray.origin for ray in rays], [ray.direction for ray in rays])
    message = Rays(packed, casting.range, casting.ignoring, (await gateway.query()).revision)
    crossings = await gateway.lab.bus.ask(subjects.RAYS, message, timeout_s=PATIENCE_S)
    hits = crossings.unpack()
    columns = {name: hits[name].tolist() for name in ("ray", "entering")}
    columns["entity"] = [crossings.entities[index] for index in hits["entity"].tolist()]
    columns |= {
        name: (hits[name].astype(float).round(5) + 0.0).tolist() for name in ("distance", "point", "normal")
    }
    return reply(
        {"hits": [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]}
    )


@router.post("/paths")
async def find_path(walk: Walk, gateway: Gateway) -> Response:
    """The `points` and the `length` of a short way over what is `walkable`; or none, and `why`."""
    walker = walk.model_dump(include=set(Walker.model_fields))
    message = Journey(walk.start, walk.goal, walker, walk.ignoring, (await gateway.query()).revision)
    way = await gateway.lab.bus.ask(subjects.PATH, message, timeout_s=PATIENCE_S)
    return reply({"points": way.points, "length": way.length, "why": way.why})
