"""The audio service's commands, and listening in."""

from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Query, Response

from cyclorama_gateway.routes.common import Arguments, Gateway, reply
from cyclorama_proto import subjects
from cyclorama_proto.control import Command
from cyclorama_proto.hearing import Heard, Listen

router = APIRouter(tags=["audio"])
After = Annotated[int, Query(ge=0, lt=2**63, description="The `X-End` of the last reply.")]
_RAW = "application/octet-stream"
STEREO: dict[int | str, dict[str, Any]] = {200: {"content": {_RAW: {}}}}


def stereo_reply(heard: Heard) -> Response:
    headers = {"X-End": str(heard.end), "X-Sample-Rate": str(heard.sample_rate), "Cache-Control": "no-store"}
    return Response(heard.samples, media_type=_RAW, headers=headers)


@router.get("/audio/stereo", response_class=Response, responses=STEREO)
async def listen(gateway: Gateway, after: After = 0) -> Response:
    """The next piece of what is being played: left and right in turn, as little-endian 16-bit integers.

    `X-Sample-Rate` is in hertz. Pass `X-End` back as `after` to go on without a gap.
    """
    heard = await gateway.shared.get(
        ("listen", after), lambda: gateway.lab.bus.ask(subjects.LISTEN, Listen(after), timeout_s=3)
    )
    return stereo_reply(heard)


async def _read(gateway: Gateway, command: str) -> Response:
    asking = partial(gateway.lab.bus.ask, subjects.AUDIO_COMMAND, Command(command), timeout_s=3)
    return reply((await gateway.shared.get(("audio", command), asking)).result)


@router.get("/audio/levels")
async def get_levels(gateway: Gateway) -> Response:
    """Channels' `peaks_db` and `rms_db` over the last 0.15 s, and `limiter_db`; null until any sound."""
    return await _read(gateway, "levels")


@router.get("/audio/voices")
async def get_voices(gateway: Gateway) -> Response:
    """The 20 sounds with the greatest `gain_db` at a listener, by entity, and how many `voices` each has."""
    return await _read(gateway, "voices")


@router.post("/audio/{command}")
async def command_audio(command: str, gateway: Gateway, arguments: Arguments = None) -> Response:
    """Such as `noise`. `/api/description` lists them."""
    order = Command(command, arguments or {})
    return reply({"result": (await gateway.lab.bus.ask(subjects.AUDIO_COMMAND, order)).result})
