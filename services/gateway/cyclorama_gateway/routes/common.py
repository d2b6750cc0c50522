"""What the routes share."""

from typing import Annotated, Any

import msgspec
from fastapi import Depends, Request, Response

from cyclorama_gateway.service import GatewayService, Link
from cyclorama_proto.errors import Refusal


async def _gateway(request: Request) -> GatewayService:
    link: Link = request.app.state.link
    if link.service is None:
        raise Refusal("waiting for the broker and the world service", "unavailable")
    return link.service


Gateway = Annotated[GatewayService, Depends(_gateway)]


def reply(content: object, status_code: int = 200) -> Response:
    return Response(msgspec.json.encode(content), status_code, media_type="application/json")


def returns(schema: dict[str, Any], by_name: bool = False) -> dict[int | str, dict[str, Any]]:
    """Documents a reply that FastAPI does not build itself."""
    schema = {"type": "object", "additionalProperties": schema} if by_name else schema
    return {200: {"content": {"application/json": {"schema": schema}}}}
