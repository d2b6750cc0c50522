"""Stories, and their agents' state."""

import asyncio
from typing import Annotated, Any

from fastapi import APIRouter, Body, Query, Response

from cyclorama_core.stories.attributes import MEMORY, STATE, STORY
from cyclorama_core.stories.casting import AGENT, changes_for, entity_of
from cyclorama_core.stories.limits import MOST_AGENTS
from cyclorama_core.stories.linking import read_program
from cyclorama_gateway.routes.common import Gateway, reply
from cyclorama_gateway.service import GatewayService
from cyclorama_proto import scene, subjects
from cyclorama_proto.agents import AgentOrder, AgentView
from cyclorama_proto.control import Nothing
from cyclorama_proto.edits import Attach, Delete, Send, Update
from cyclorama_proto.errors import Refusal, suggest

router = APIRouter(tags=["stories"])
_Table = Annotated[dict[str, Any], Body()]


async def _agents(gateway: GatewayService, order: AgentOrder) -> dict[str, AgentView]:
    return (await gateway.lab.bus.ask(subjects.AGENTS, order)).agents


async def find_agent(gateway: GatewayService, name: str) -> AgentView:
    if not (found := await _agents(gateway, AgentOrder([name]))):
        known = await _agents(gateway, AgentOrder(limit=200))
        raise Refusal(f"there is no agent {name[:130]!r}; {suggest(name, known)}", "unknown")
    return found[name]


@router.get("/agents")
async def list_agents(
    gateway: Gateway,
    containing: Annotated[str, Query(description="Only those with this in their name or kind.")] = "",
    limit: Annotated[int, Query(ge=0, le=MOST_AGENTS)] = MOST_AGENTS,
) -> Response:
    """By name, with those that have `faults` first. Each has its `state`, `signals` and `timers`."""
    return reply(await _agents(gateway, AgentOrder(None, containing, limit)))


@router.get("/agents/{name}")
async def get_agent(name: str, gateway: Gateway) -> Response:
    """Its `story`, `kind`, `state`, `signals`, `timers` and `faults`, and whether it is `stopped`."""
    return reply(await find_agent(gateway, name))


@router.get("/agents/{name}/state")
async def get_state(name: str, gateway: Gateway) -> Response:
    """Its variables."""
    return reply((await find_agent(gateway, name)).state)


@router.patch("/agents/{name}/state")
async def set_state(name: str, variables: _Table, gateway: Gateway) -> Response:
    """Set some variables, and keep the rest. Its reflexes and machines respond."""
    await find_agent(gateway, name)
    await gateway.edit(Update(name, {STATE.name: variables}))
    return await get_state(name, gateway)


@router.post("/agents/{name}/signals/{signal}")
async def signal_agent(
    name: str, signal: str, gateway: Gateway, value: Annotated[Any, Body(embed=True)] = None
) -> Response:
    """A table as `value` gives the action's parameters by name. The reply is the agent just afterwards."""
    agent = await find_agent(gateway, name)
    if agent.stopped:
        raise Refusal(f"{name} is stopped; mend its story, or restart it", "conflict")
    await gateway.edit(Send(name, signal, value))
    return await get_agent(name, gateway) if await _agents(gateway, AgentOrder([name])) else reply(None)


@router.post("/agents/{name}/restart", status_code=204)
async def restart_agent(name: str, gateway: Gateway) -> None:
    """Forget its state, timers and faults, and run its `start` again."""
    await find_agent(gateway, name)
    await gateway.edit(Update(name, {STATE.name: None, MEMORY.name: None}))


async def _stories(gateway: GatewayService) -> dict[str, Any]:
    found = await gateway.having(STORY.name)
    return {view.name.removeprefix(entity_of("")): STORY.of(view.values) for view in found.entities}


@router.get("/stories")
async def list_stories(gateway: Gateway) -> dict[str, list[str]]:
    """The kinds of agent that each has."""
    stories = await _stories(gateway)
    return {name: [kind for kind in each["kinds"] if "/" not in kind] for name, each in stories.items()}


@router.get("/stories/{name}")
async def get_story(name: str, gateway: Gateway) -> Response:
    """Its program."""
    if name not in (stories := await _stories(gateway)):
        raise Refusal(f"there is no story {name[:130]!r}; {suggest(name, stories)}", "unknown")
    return reply(stories[name])


def _cast_of(story: str, entities: list[scene.Entity]) -> dict[str, tuple[str, Attach]]:
    """Each agent's kind, and the change that makes it a plain entity."""
    return {
        entity.name: (spec.settings["kind"], Attach(entity.name, label, None))
        for entity in entities
        for label, spec in entity.behaviours.items()
        if spec.type == AGENT and spec.settings["story"] == story
    }


@router.put("/stories/{name}", status_code=204)
async def put_story(name: str, program: _Table, gateway: Gateway) -> None:
    """Add or replace a program. Agents keep their state, unless their kind has gone."""
    entities = (await gateway.lab.bus.ask(subjects.SNAPSHOT, Nothing())).entities
    story = await asyncio.to_thread(read_program, program)
    changes = await asyncio.to_thread(changes_for, name, story, {entity.name for entity in entities})
    gone = [detach for kind, detach in _cast_of(name, entities).values() if kind not in story.kinds]
    await gateway.edit(*gone, *changes)


@router.delete("/stories/{name}", status_code=204)
async def delete_story(name: str, gateway: Gateway) -> None:
    """Its agents become plain entities."""
    await get_story(name, gateway)
    entities = (await gateway.lab.bus.ask(subjects.SNAPSHOT, Nothing())).entities
    await gateway.edit(*(detach for _, detach in _cast_of(name, entities).values()), Delete(entity_of(name)))
