"""The empty background that a key by difference compares a video with."""

from fastapi import APIRouter

from cyclorama_gateway.routes.common import Gateway
from cyclorama_proto.edits import Update

router = APIRouter(tags=["entities"])


@router.post("/entities/{name}/background")
async def take_background(name: str, gateway: Gateway) -> dict[str, str]:
    """Keep what its video shows now, with nobody in view, as its `background`."""
    from cyclorama_core.video.backgrounds import capture_background

    view = await gateway.query([name])
    digest = await capture_background(gateway.lab, name, view.entities[0].values, view.time.seconds)
    await gateway.edit(Update(name, {"background": digest}))
    return {"background": digest}
