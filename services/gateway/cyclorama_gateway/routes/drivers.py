"""Screens' pictures and commands."""

import asyncio
from typing import Annotated, Literal

from fastapi import APIRouter, Body, Query, Response

from cyclorama_core.display.pictures import encoded
from cyclorama_gateway.access.sights import vet_picture
from cyclorama_gateway.routes.common import Arguments, Gateway, known, reply
from cyclorama_proto import subjects
from cyclorama_proto.control import Capture, Command, Eye, Outcome
from cyclorama_proto.presenting import MOST_FLASHES, Flashing

router = APIRouter(tags=["screens and devices"])
_Eye = Annotated[
    Eye, Query(description="`both` is as the projector gets it, and `window` adds what shares its window.")
]
_Width = Annotated[int | None, Query(ge=1, le=32768, description="Shrink it to at most this many pixels.")]


async def _image(
    gateway: Gateway, name: str, eye: Eye, width: int | None, kind: Literal["png", "jpeg"]
) -> Response:
    bus, screen = gateway.lab.bus, known("screen", name, gateway.lab.site.screens)

    async def fetch() -> tuple[int, bytes]:
        order = Capture(eye, width)
        order.revision = await gateway.revision()
        picture = await bus.ask(subjects.CAPTURE, order, screen)
        return picture.frame, await asyncio.to_thread(encoded, picture, kind)

    vet_picture(gateway, screen)
    frame, content = await gateway.shared.get((screen, eye, width, kind), fetch)
    vet_picture(gateway, screen)
    return Response(
        content, media_type=f"image/{kind}", headers={"X-Frame": str(frame), "Cache-Control": "no-store"}
    )


@router.get(
    "/screens/{name}/image.png", response_class=Response, responses={200: {"content": {"image/png": {}}}}
)
async def picture(name: str, gateway: Gateway, eye: _Eye = "left", width: _Width = None) -> Response:
    """The next picture that a screen shows, with every acknowledged edit in it. `X-Frame` is its number."""
    return await _image(gateway, name, eye, width, "png")


@router.get(
    "/screens/{name}/image.jpg", response_class=Response, responses={200: {"content": {"image/jpeg": {}}}}
)
async def preview(name: str, gateway: Gateway, eye: _Eye = "left", width: _Width = None) -> Response:
    """The same as a JPEG, which is quicker."""
    return await _image(gateway, name, eye, width, "jpeg")


@router.post("/flashes")
async def flash(
    gateway: Gateway,
    screen: Annotated[str, Body()],
    source: Annotated[str, Body(max_length=256, description="The button or axis that reads the diode.")],
    count: Annotated[int, Body(ge=1, le=MOST_FLASHES)] = 40,
) -> Response:
    """Flip the photodiode patches. Gives each flip's swap on that screen, and each sample of the source."""
    order = Flashing(known("screen", screen, gateway.lab.site.screens), source, count)
    found = await gateway.lab.bus.ask(subjects.FLASH, order, timeout_s=10 + 2 * count)
    return reply({"swaps": found.swaps, "times": found.times, "values": found.values})


@router.post("/screens/{command}")
async def command_screens(command: str, gateway: Gateway, arguments: Arguments = None) -> Response:
    """The same command for every screen, such as `pattern`. `missed` names those that did not take it."""
    order, names = Command(command, arguments or {}), list(gateway.lab.site.screens)
    asking = (gateway.lab.bus.ask(subjects.SCREEN_COMMAND, order, name, timeout_s=5) for name in names)
    answers = dict(zip(names, await asyncio.gather(*asking, return_exceptions=True), strict=True))
    missed = {name: answer for name, answer in answers.items() if isinstance(answer, BaseException)}
    if missed and len(missed) == len(names):
        raise missed[names[0]]
    results = {name: answer.result for name, answer in answers.items() if isinstance(answer, Outcome)}
    return reply({"results": results, "missed": {name: str(error) for name, error in missed.items()}})


@router.post("/screens/{name}/{command}")
async def command_screen(name: str, command: str, gateway: Gateway, arguments: Arguments = None) -> Response:
    """`enable`, `disable`, `calibrate`, `pattern`, or a driver's own. `/api/description` lists them."""
    screen, order = known("screen", name, gateway.lab.site.screens), Command(command, arguments or {})
    return reply({"result": (await gateway.lab.bus.ask(subjects.SCREEN_COMMAND, order, screen)).result})
