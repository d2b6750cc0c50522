"""Live video sources: their state, their pictures, and sharing a screen to one."""

import asyncio
import io
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from cyclorama_core.video.images import image_of
from cyclorama_gateway.routes.common import Gateway, reply
from cyclorama_proto.errors import Refusal, checked, suggest
from cyclorama_proto.values import to_token
from cyclorama_proto.video import LONGEST_DELAY_S, LONGEST_SIDE, VideoPicture

router = APIRouter(tags=["video"])
_JPEG_BODY = {"requestBody": {"required": True, "content": {"image/jpeg": {}}}}
_By = Annotated[str, Query(max_length=64, description="Any text that tells one sharer from another.")]
_Age = Annotated[float, Query(ge=0, le=LONGEST_DELAY_S, description="Seconds since it was captured.")]
_Width = Annotated[int | None, Query(ge=16, le=LONGEST_SIDE, description="A wider picture is shrunk.")]


def _jpeg(picture: VideoPicture, width: int | None) -> bytes:
    if picture.coding == "jpeg" and picture.width <= (width or picture.width):
        return picture.content
    image_of(picture, width).save(file := io.BytesIO(), "jpeg", quality=88)
    return file.getvalue()


@router.get("/videos")
async def list_videos(gateway: Gateway) -> Response:
    """The site's sources, and any others that are shown or shared, with `kind`, `state` and `rate`."""
    return reply(gateway.videos.describe(gateway.status()))


@router.get(
    "/videos/{name}/image.jpg", response_class=Response, responses={200: {"content": {"image/jpeg": {}}}}
)
async def video_picture(name: str, gateway: Gateway, width: _Width = None) -> Response:
    """Its newest picture. Asking opens a camera for a few seconds, even if nothing shows it."""
    if name not in (names := gateway.videos.names()):
        raise Refusal(f"there is no live video {name[:64]!r}; {suggest(name, names)}", "unknown")
    picture = await gateway.videos.picture(name)
    content = await asyncio.to_thread(_jpeg, picture, width)
    return Response(content, media_type="image/jpeg", headers={"Cache-Control": "no-store"})


@router.put("/videos/{name}/picture", openapi_extra=_JPEG_BODY)
async def share_picture(
    name: str, request: Request, gateway: Gateway, by: _By = "", age: _Age = 0
) -> Response:
    """Send the next picture of a source that the site does not name. It stays up for five seconds.

    The reply's `wanted` says whether anything shows it.
    """
    return reply({"wanted": gateway.videos.share(checked(to_token, name), by, await request.body(), age)})


@router.delete("/videos/{name}/picture", status_code=204)
async def stop_sharing(name: str, gateway: Gateway, by: _By = "") -> None:
    """Leave the name free for somebody else at once."""
    gateway.videos.stop_sharing(name, by)
