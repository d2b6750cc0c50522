"""The audio service's commands, and listening in."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, Query, Response

from cyclorama_gateway.routes.common import Arguments, Gateway, reply
from cyclorama_proto import subjects
from cyclorama_proto.control import Command
from cyclorama_proto.hearing import Listen

router = APIRouter(tags=["audio"])
_After = Annotated[int, Query(ge=0, lt=2**63, description="The `X-End` of the last reply.")]
_RAW = "application/octet-stream"


@router.get("/audio/stereo", response_class=Response, responses={200: {"content": {_RAW: {}}}})
async def listen(gateway: Gateway, after: _After = 0) -> Response:
    """The next piece of what is being played: left and right in turn, as little-endian 16-bit integers.

    `X-Sample-Rate` is in hertz. Pass `X-End` back as `after` to go on without a gap.
    """
    heard = await gateway.shared.get(
        ("listen", after), lambda: gateway.lab.bus.ask(subjects.LISTEN, Listen(after), timeout_s=3)
    )
    headers = {"X-End": str(heard.end), "X-Sample-Rate": str(heard.sample_rate), "Cache-Control": "no-store"}
    return Response(heard.samples, media_type=_RAW, headers=headers)


@router.get("/audio/levels")
async def get_levels(gateway: Gateway) -> Response:
    """Channels' `peaks_db` and `rms_db` over the last 0.15 s, and `limiter_db`; null until any sound."""
    asking = partial(gateway.lab.bus.ask, subjects.AUDIO_COMMAND, Command("levels"), timeout_s=3)
    return reply((await gateway.shared.get("levels", asking)).result)


@router.post("/audio/{command}")
async def command_audio(command: str, gateway: Gateway, arguments: Arguments = None) -> Response:
    """Such as `noise`. `/api/description` lists them."""
    order = Command(command, arguments or {})
    return reply({"result": (await gateway.lab.bus.ask(subjects.AUDIO_COMMAND, order)).result})
