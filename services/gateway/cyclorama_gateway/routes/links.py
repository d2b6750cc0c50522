"""Invitations for machines and guests, and this site's links to hosts."""

from typing import Annotated

from fastapi import APIRouter, Response
from msgspec.structs import asdict
from pydantic import Field

from cyclorama_gateway.routes.common import InHouse, reply
from cyclorama_proto import subjects
from cyclorama_proto.brokers import Kind
from cyclorama_proto.control import Nothing
from cyclorama_proto.values import AnyCase, Settings, Token

router = APIRouter(tags=["links"])
_Address = Annotated[str, Field(max_length=2000)] | None


class Invitee(Settings):
    kind: Annotated[Kind, AnyCase]
    name: Token
    address: _Address = None
    """`HOST` or `HOST:PORT` at which they reach this lab. The default is the site's, or a guess."""


class Acceptance(Settings):
    invitation: str
    address: _Address = None
    """Where this site reaches the host, if not where the invitation says."""


@router.get("/links")
async def list_links(house: InHouse) -> Response:
    """The invited `machines` and `guests`, and the `hosts` that this site is linked to, with their states."""
    return reply(asdict(await house.bus.ask(subjects.LINKS, Nothing(), timeout_s=5)))


@router.post("/invitations", status_code=201)
async def invite(invitee: Invitee, house: InHouse) -> Response:
    """The `invitation` is a secret, and is given only this once."""
    response = reply(await house.ask_keeper("invite", **invitee.model_dump()), 201)
    response.headers["Cache-Control"] = "no-store"
    return response


@router.delete("/invitations/{name}", status_code=204)
async def revoke(name: str, house: InHouse) -> None:
    """Cut that machine or guest off, at once and for good."""
    await house.ask_keeper("revoke", name=name)


@router.post("/links", status_code=201)
async def link(acceptance: Acceptance, house: InHouse) -> Response:
    """Keep a host's invitation, and stay connected to it. Its world is then `@HOST`."""
    return reply(await house.ask_keeper("link", **acceptance.model_dump()), 201)


@router.delete("/links/{host}", status_code=204)
async def unlink(host: str, house: InHouse) -> None:
    """End the link to that host, and forget its invitation."""
    await house.ask_keeper("unlink", name=host)
