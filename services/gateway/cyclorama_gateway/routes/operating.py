"""Running the lab: its log, restarts, mute and blackout, the choice of world, and the site's settings."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import Annotated, Any

from fastapi import APIRouter, Body, Query, Response
from pydantic import StrictBool

from cyclorama_gateway.house import House
from cyclorama_gateway.routes.common import Gateway, InHouse, Linked, reply
from cyclorama_gateway.service import GatewayService, Link
from cyclorama_proto import subjects
from cyclorama_proto.control import Command, Level, Nothing, Show
from cyclorama_proto.errors import Refusal
from cyclorama_proto.values import Settings

router = APIRouter(tags=["operating"])
_ANSWER_S, _ARRIVAL_S = 3.0, 15.0


class Switches(Settings):
    mute: StrictBool | None = None
    blackout: StrictBool | None = None


@router.get("/logs")
async def logs(
    house: InHouse,
    service: Annotated[str | None, Query(description="A name, a kind such as `render`, or `script`.")] = None,
    after: Annotated[int | None, Query(ge=0, description="The `last` of the reply before.")] = None,
    level: Annotated[Level, Query(description="The least serious that is wanted.")] = "info",
    limit: Annotated[int, Query(ge=1, le=5000)] = 200,
) -> Response:
    """What the services on all nodes have said, oldest first. Without `after`, the newest lines."""
    return reply((await house.logbook()).select(service, level, after, limit))


@router.post("/services/{name}/restart", status_code=202)
async def restart(name: str, gateway: Gateway, house: InHouse) -> Response:
    """A name from the status, or `script`. A service is back once its `started` is another."""
    if name == "script":
        await house.ask_steward("restart_script")
        return reply({}, 202)
    if name == "broker":
        raise Refusal("the broker carries this very order, so restart it on its own machine", "conflict")
    beat = gateway.overview.find(name)
    try:
        await house.bus.ask(subjects.RESTART, Nothing(), beat.process or subjects.ALL, timeout_s=_ANSWER_S)
    except Refusal:
        if not house.bus.connected:
            raise
        raise Refusal(
            f"{name} cannot be reached: its process ({beat.pid} on node {beat.node}) is frozen, has ended or "
            "is cut off from the broker. A frozen one restarts if it wakes; otherwise go to that machine",
            "unavailable",
        ) from None
    gateway.overview.expect_restart(beat)
    return reply({}, 202)


@router.get("/show")
async def get_show(house: InHouse) -> Response:
    """Whether `mute` and `blackout` are on."""
    return reply(_switches(await house.shows.read()))


@router.patch("/show")
async def change_show(switches: Switches, house: InHouse, link: Linked) -> Response:
    """Silence every loudspeaker, or black out every screen, until that is undone. The world goes on."""
    return reply(_switches(await _flip(house, link, **switches.model_dump(exclude_none=True))))


@router.get("/microphones")
async def get_microphones(house: InHouse) -> Response:
    """Whether they are on `mute`."""
    return reply({"mute": (await house.shows.read()).mute_microphones})


@router.patch("/microphones")
async def mute_microphones(
    mute: Annotated[StrictBool, Body(embed=True)], house: InHouse, link: Linked
) -> Response:
    """Send none of this site's voices to the others, until that is undone."""
    return reply({"mute": (await _flip(house, link, mute_microphones=mute)).mute_microphones})


async def _flip(house: House, link: Link, **switches: bool) -> Show:
    show = await house.shows.change(**switches)
    if link.service:
        link.service.lab.take_show(show)
    return show


def _switches(show: Show) -> dict[str, bool]:
    return {"mute": show.mute, "blackout": show.blackout}


@router.get("/worlds")
async def list_worlds(house: InHouse) -> Response:
    """The one that is `current`, and those that can be chosen."""
    return reply(await house.ask_steward("worlds"))


@router.put("/world")
async def choose_world(
    name: Annotated[str, Body(embed=True)], gateway: Gateway, house: InHouse, link: Linked
) -> Response:
    """The room goes to that world, as it was left. `/api/health` says when all are back."""
    await _refuse_while_recording(gateway, "the world")
    worlds = await house.ask_steward("choose", name=name)
    await _arrival(link, lambda new: new is not gateway or new.lab.setup.world == name)
    return reply(worlds)


@router.get("/portals")
async def list_passages(house: InHouse) -> Response:
    """The worlds that are `open`, with their people, and the `passages` that are unfinished."""
    return reply(await house.ask_steward("portals"))


@router.delete("/portals/passages/{passage}", status_code=204)
async def give_up_passage(passage: str, house: InHouse) -> None:
    """Put its things back where they left. If the other world has them already, they are then in both."""
    await house.ask_steward("give_up", passage=passage)


@router.get("/settings")
async def list_settings(house: InHouse) -> Response:
    """The keys of the site that can be changed, and the kinds of service that each `restarts`."""
    return reply(await house.ask_steward("settings"))


@router.patch("/settings")
async def change_settings(
    values: Annotated[dict[str, Any], Body(examples=[{"frame_rate": 30}])],
    gateway: Gateway,
    house: InHouse,
    link: Linked,
) -> Response:
    """All or none. `null` goes back to the site file. `/api/health` says when every node has them."""
    await _refuse_while_recording(gateway, "a setting")
    settings = await house.ask_steward("change", values=values)
    setup = await house.bus.ask(subjects.SETUP, Nothing())
    await _arrival(link, lambda new: new.lab.setup == setup)
    return reply(settings)


async def _refuse_while_recording(gateway: GatewayService, what: str) -> None:
    try:
        asking = gateway.lab.bus.ask(
            subjects.RECORDER_COMMAND, Command("status"), "deck", timeout_s=_ANSWER_S
        )
        recording = (await asking).result["recording"]
    except Refusal:  # it may only be busy
        recorder = gateway.status()["services"].get("recorder", {})
        recording = recorder.get("state") == "ready" and recorder.get("recording")
    if recording:
        raise Refusal(f"{what} cannot be changed while a recording is being made; stop it first", "conflict")


async def _arrival(link: Link, has_it: Callable[[GatewayService], bool]) -> None:
    """So that the caller's next request meets the lab as it now is."""
    with suppress(TimeoutError):
        async with asyncio.timeout(_ARRIVAL_S):
            while not (link.service and has_it(link.service)):
                await asyncio.sleep(0.02)
