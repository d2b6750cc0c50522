"""What the routes share."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Iterable
from itertools import islice
from typing import Annotated, Any
from urllib.parse import quote

import msgspec
from fastapi import Body, Depends, Request, Response
from fastapi.responses import StreamingResponse

from cyclorama_gateway.house import House
from cyclorama_gateway.service import GatewayService, Link
from cyclorama_proto.errors import Refusal, suggest
from cyclorama_proto.recording import FileContent

_ENTRIES_AT_ONCE = 500


async def _link(request: Request) -> Link:
    link: Link = request.app.state.link
    return link


async def _gateway(request: Request) -> GatewayService:
    if (service := (await _link(request)).service) is None:
        raise Refusal("waiting for the broker and the world service", "unavailable")
    return service


async def _house(request: Request) -> House:
    if (house := (await _link(request)).house) is None:
        raise Refusal("waiting for the broker", "unavailable")
    return house


Linked = Annotated[Link, Depends(_link)]
Gateway = Annotated[GatewayService, Depends(_gateway)]
InHouse = Annotated[House, Depends(_house)]
Arguments = Annotated[dict[str, Any] | None, Body()]


def known(noun: str, name: str, names: Collection[str]) -> str:
    if name not in names:
        raise Refusal(f"the site has no {noun} {name!r}; {suggest(name, names)}", "unknown")
    return name


def reply(content: object, status_code: int = 200) -> Response:
    return Response(msgspec.json.encode(content), status_code, media_type="application/json")


def reply_by_name(entries: Iterable[tuple[str, object]]) -> Response:
    """A table of any size, a few entries at a time, so that other requests are served meanwhile."""

    async def parts() -> AsyncIterator[bytes]:
        rest, before = iter(entries), b""
        yield b"{"
        while some := dict(islice(rest, _ENTRIES_AT_ONCE)):
            yield before + msgspec.json.encode(some)[1:-1]
            before = b","
            await asyncio.sleep(0)
        yield b"}"

    return StreamingResponse(parts(), media_type="application/json")


async def attachment(
    part_at: Callable[[int], Awaitable[FileContent]], name: str, media_type: str = "application/octet-stream"
) -> Response:
    """A part at a time, so that no process holds the whole file."""
    first = await part_at(0)

    async def parts() -> AsyncIterator[bytes]:
        part, offset = first, 0
        while part.content:
            yield part.content
            if (offset := offset + len(part.content)) >= first.size:
                return  # whoever has it all may delete the file at once
            part = await part_at(offset)

    disposition = f"attachment; filename*=utf-8''{quote(name, safe='')}"
    headers = {"Content-Length": str(first.size), "Content-Disposition": disposition}
    return StreamingResponse(parts(), media_type=media_type, headers=headers)


def returns(schema: dict[str, Any], by_name: bool = False) -> dict[int | str, dict[str, Any]]:
    """Documents a reply that FastAPI does not build itself."""
    schema = {"type": "object", "additionalProperties": schema} if by_name else schema
    return {200: {"content": {"application/json": {"schema": schema}}}}
