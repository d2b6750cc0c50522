"""Entities and their models."""

from typing import TYPE_CHECKING, Annotated, Any

import msgspec
from fastapi import APIRouter, Body, Query, Response
from pydantic import BeforeValidator, Field, create_model

from cyclorama_core.scene.attributes import attributes, check_values
from cyclorama_core.scene.writers import writers_of
from cyclorama_gateway.routes.behaviours import behaviours_of
from cyclorama_gateway.routes.common import Gateway, reply, reply_by_name
from cyclorama_proto import subjects
from cyclorama_proto.browsing import MOST_LISTED, PageOrder
from cyclorama_proto.edits import Delete, Put, Update
from cyclorama_proto.scene import MAX_ENTITIES, EntityView
from cyclorama_proto.values import Quat, Settings, Vec3

router = APIRouter(tags=["entities"])

_READ_ONLY: dict[str, Any] = {
    "name": (str, ...),
    "id": (int, Field(description="Never reused.")),
    "world_position": (Vec3, ...),
    "world_rotation": (Quat, ...),
    "behaviours": (dict[str, Any], ...),
    "holder": (str | None, Field(description="The participant who has grabbed it.")),
    "bindings": (dict[str, str], Field(description="The source of each bound attribute.")),
}
_WRITABLE: dict[str, Any] = {
    name: (attribute.type | None, Field(None, description=attribute.doc))
    for name, attribute in attributes().items()
}
_Entity = create_model("Entity", **_READ_ONLY, **_WRITABLE)
_DEFAULTS = {name: attribute.default for name, attribute in attributes().items()}


def _writable_part(body: Any) -> Any:
    """So that what GET returned can be changed and sent back."""
    return (
        {key: value for key, value in body.items() if key not in _READ_ONLY}
        if isinstance(body, dict)
        else body
    )


_EXAMPLE = {"shape": "sphere", "size": 0.3, "color": "gold", "position": [0, 1.5, -2]}
if TYPE_CHECKING:
    _Attributes = Settings
else:
    _Model = create_model("Attributes", __base__=Settings, **_WRITABLE)
    _Attributes = Annotated[_Model, BeforeValidator(_writable_part), Body(examples=[_EXAMPLE])]


def _given(body: Settings) -> dict[str, Any]:
    return check_values({name: getattr(body, name) for name in body.model_fields_set})


def _flat(view: EntityView | None) -> dict[str, Any]:
    assert view is not None
    fields = msgspec.structs.asdict(view) | {"behaviours": behaviours_of(view)}
    del fields["values"]
    return {"name": view.name} | _DEFAULTS | view.values | fields


@router.get("/entities", response_model=dict[str, _Entity])
async def list_entities(gateway: Gateway) -> Response:
    """Every entity, by name."""
    return reply_by_name((view.name, _flat(view)) for view in (await gateway.query(None)).entities)


@router.get("/tree")
async def list_page(
    gateway: Gateway,
    parent: Annotated[str | None, Query(description="The default is the world's origin.")] = None,
    search: Annotated[str | None, Query(max_length=128, description="Part of a name, instead.")] = None,
    at: Annotated[str | None, Query(description="The page that this entity is on, instead.")] = None,
    offset: Annotated[int, Query(ge=0, le=MAX_ENTITIES)] = 0,
    limit: Annotated[int, Query(ge=1, le=MOST_LISTED)] = 100,
) -> Response:
    """One page of an entity's children, in the order in which they were made. It is quick in any scene."""
    order = PageOrder(parent, search, at, offset, limit)
    return reply(msgspec.structs.asdict(await gateway.lab.bus.ask(subjects.PAGE, order)))


@router.patch("/entities")
async def change_entities(
    body: Annotated[dict[str, dict[str, Any] | None], Body(examples=[{"ball": _EXAMPLE, "old": None}])],
    gateway: Gateway,
    replace: Annotated[
        bool, Query(description="As PUT does, which also creates, rather than as PATCH.")
    ] = False,
) -> dict[str, int]:
    """Change many entities by name, in order, all or none. `null` deletes one."""
    kind = Put if replace else Update
    changes = [
        Delete(name) if values is None else kind(name, _writable_part(values))
        for name, values in body.items()
    ]
    return {"revision": (await gateway.edit(*changes)).revision}


@router.get("/entities/{name}", response_model=_Entity)
async def get_entity(name: str, gateway: Gateway) -> Response:
    """Its attributes, with `world_position` and `world_rotation`."""
    return reply(_flat((await gateway.query([name])).entities[0]))


@router.get("/entities/{name}/writers")
async def get_writers(name: str, gateway: Gateway) -> Response:
    """The attributes written `by` a `binding`, `motor`, `hand` or `physics`, and that one's `name`."""
    return reply(writers_of((await gateway.query([name])).entities[0]))


@router.put("/entities/{name}", response_model=_Entity)
async def put_entity(name: str, body: _Attributes, gateway: Gateway) -> Response:
    """Create an entity, or replace it: what is left out, and is not bound, goes back to its default."""
    return reply(_flat((await gateway.edit(Put(name, _given(body)), show=name)).entity))


@router.patch("/entities/{name}", response_model=_Entity)
async def patch_entity(name: str, body: _Attributes, gateway: Gateway) -> Response:
    """Set some attributes. `null` restores the default. Writing a bound one is refused with 409."""
    return reply(_flat((await gateway.edit(Update(name, _given(body)), show=name)).entity))


@router.delete("/entities/{name}", status_code=204)
async def delete_entity(name: str, gateway: Gateway) -> None:
    """Delete an entity and everything under it. A participant who is riding it steps off."""
    await gateway.edit(Delete(name))
