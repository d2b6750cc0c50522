"""Lights, actuators and cue scripts. Changes are edits, and the effects service says what is sent."""

from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Body, Query, Response
from pydantic import StrictBool

from cyclorama_core.effects import cue_scripts
from cyclorama_core.effects.levels import (
    FIXTURE_TYPE,
    LEVEL,
    complaints,
    entity_name,
    layout_of,
    set_levels,
    to_channel,
)
from cyclorama_gateway.routes.common import Gateway, reply
from cyclorama_gateway.service import GatewayService
from cyclorama_proto import subjects
from cyclorama_proto.control import Command
from cyclorama_proto.edits import Bind, Delete, Put
from cyclorama_proto.errors import Refusal, checked, suggest
from cyclorama_proto.fixtures import COLOR, RGB

router = APIRouter(tags=["fixtures"])


async def _ask(gateway: GatewayService, command: str, **arguments: object) -> Response:
    asking = partial(gateway.lab.bus.ask, subjects.EFFECTS_COMMAND, Command(command, arguments), timeout_s=5)
    return reply((await gateway.shared.get(("effects", command, *arguments.values()), asking)).result)


async def _refuse_unknown(gateway: GatewayService, name: str, channels: list[str]) -> None:
    fixture, kind = gateway.site.fixtures.get(name), None
    try:
        if fixture is None:
            kind = FIXTURE_TYPE.of((await gateway.query([entity_name(name)])).entities[0].values)
    except Refusal as refusal:
        if refusal.reason != "unknown":
            raise
        hint = suggest(name, gateway.site.fixtures)
        raise Refusal(
            f"the world has no fixture {name[:70]!r}, nor has the site; {hint}", "unknown"
        ) from None
    for complaint in complaints(name, channels, layout_of(fixture, kind)):
        raise Refusal(complaint)


@router.get("/fixtures")
async def list_fixtures(
    gateway: Gateway, find: Annotated[str, Query(max_length=64)] = "", limit: int = 200
) -> Response:
    """The `fixtures` whose names contain `find`, real or not, their `count`, and the `dmx` universes."""
    return await _ask(gateway, "fixtures", find=find, limit=min(max(limit, 0), 2**31))


@router.get("/fixtures/{name}")
async def get_fixture(name: str, gateway: Gateway) -> Response:
    """Its `levels` as they are sent, what is `wanted`, and why it is `held` at its safe levels, if it is."""
    return await _ask(gateway, "fixture", name=name, revision=await gateway.revision())


@router.patch("/fixtures/{name}", status_code=204)
async def set_fixture(
    name: str,
    levels: Annotated[dict[str, Any], Body(examples=[{"dimmer": 1, "color": "red"}])],
    gateway: Gateway,
    fade: Annotated[float, Query(description="Seconds.")] = 0.0,
) -> None:
    """Set or fade channels, by name or by number from 0, to levels from 0 to 1."""
    change = set_levels(name, levels, fade)
    await _refuse_unknown(gateway, name, list(change.levels))
    await gateway.edit(change)


@router.put("/fixtures/{name}/bindings/{channel}", status_code=204)
async def bind_channel(
    name: str, channel: str, source: Annotated[str, Body(embed=True)], gateway: Gateway
) -> None:
    """Have a channel, or `color`, follow a source."""
    follower = entity_name(name, channel := checked(to_channel, channel))
    await _refuse_unknown(gateway, name, list(RGB) if channel == COLOR else [channel])
    await gateway.edit(Put(follower, {}), Bind(follower, LEVEL.name, source))


@router.delete("/fixtures/{name}/bindings/{channel}", status_code=204)
async def unbind_channel(name: str, channel: str, gateway: Gateway) -> None:
    """It goes back to the level that it was last set to."""
    await gateway.edit(Delete(entity_name(name, checked(to_channel, channel))))


@router.put("/fixtures-follow-replay", status_code=204)
async def follow_replay(on: Annotated[StrictBool, Body(embed=True)], gateway: Gateway) -> None:
    """Have the site's lights follow any open replay, until the effects service next starts."""
    await gateway.lab.bus.ask(subjects.EFFECTS_COMMAND, Command("follow_replay", {"on": on}))


@router.get("/cue-scripts")
async def list_cue_scripts(gateway: Gateway) -> Response:
    """Each one's `steps`, `loop` and `length`, the cue that starts it, and whether it is `running`."""
    found = await gateway.having(cue_scripts.CUE_SCRIPT.name)
    return reply(
        {
            view.name.removeprefix(cue_scripts.PREFIX): cue_scripts.CUE_SCRIPT.of(view.values)
            | {"running": cue_scripts.RUNNING in view.behaviours}
            for view in found.entities
        }
    )


@router.put("/cue-scripts/{name}", status_code=204)
async def load_cue_script(name: str, script: cue_scripts.CueScript, gateway: Gateway) -> None:
    """Add or replace one. A step has `at`, `fixture`, `levels` and perhaps `fade`."""
    await gateway.edit(*cue_scripts.load(name, script))


@router.delete("/cue-scripts/{name}", status_code=204)
async def delete_cue_script(name: str, gateway: Gateway) -> None:
    """Delete it."""
    await gateway.edit(Delete(cue_scripts.PREFIX + name))


@router.post("/cue-scripts/{name}/start", status_code=204)
async def start_cue_script(name: str, gateway: Gateway) -> None:
    """From its beginning, as the cue of its name does."""
    await gateway.edit(cue_scripts.start(name))


@router.post("/cue-scripts/{name}/stop", status_code=204)
async def stop_cue_script(name: str, gateway: Gateway) -> None:
    """Levels stay, and fades that have begun go on."""
    await gateway.edit(cue_scripts.stop(name))
