"""Reads sources and works panels' controls over the bus, for the console and for show controllers."""

import asyncio
from typing import Any

from cyclorama_core.bus.connection import Bus
from cyclorama_core.panels import CONTROL, Control
from cyclorama_core.scene.attributes import attributes, find_attribute
from cyclorama_core.stories.attributes import STATE
from cyclorama_proto import subjects
from cyclorama_proto.agents import AgentOrder
from cyclorama_proto.edits import Change, Send, SetDataset, Update
from cyclorama_proto.errors import Refusal, suggest
from cyclorama_proto.scene import EntityView, Flow
from cyclorama_proto.sensors import PacketOrder


async def read_sources(bus: Bus, sources: list[str], revision: int = 0) -> dict[str, Any]:
    """Agents' variables too. One that cannot be read gives its refusal, and hides no other."""
    readings = await _read_variables(bus, sources)
    return readings | await _read_flow(bus, [each for each in sources if each not in readings], revision)


def _variable_in(source: str) -> tuple[str, str] | None:
    """The agent and the variable, if the source is such as `rifle.state.ammo`."""
    agent, _, variable = source.rpartition(f".{STATE.name}.")
    return (agent, variable) if agent else None


async def _read_variables(bus: Bus, sources: list[str]) -> dict[str, Any]:
    if not (wanted := {source: named for source in sources if (named := _variable_in(source))}):
        return {}
    try:
        agents = (await bus.ask(subjects.AGENTS, AgentOrder([name for name, _ in wanted.values()]))).agents
    except Refusal as refusal:
        return dict.fromkeys(wanted, refusal)
    readings = {}
    for source, (name, variable) in wanted.items():
        if name not in agents:
            readings[source] = Refusal(f"{name} is no agent", "unknown")
        elif variable in (state := agents[name].state):
            readings[source] = state[variable]
        else:
            readings[source] = Refusal(f"{name} has no variable {variable!r}; {suggest(variable, state)}")
    return readings


async def _read_flow(bus: Bus, sources: list[str], revision: int) -> dict[str, Any]:
    if not sources:
        return {}
    try:
        return (await bus.ask(subjects.PACKET, PacketOrder(sources, revision=revision))).values
    except Refusal as refusal:
        if len(sources) == 1 or refusal.reason == "unavailable":
            return dict.fromkeys(sources, refusal)
    first, second = await asyncio.gather(*(_read_flow(bus, sources[at::2], revision) for at in (0, 1)))
    return first | second


def control_of(view: EntityView) -> Control:
    if not (table := CONTROL.of(view.values)):
        raise Refusal(f"{view.name} is not a control of a panel", "unknown")
    return Control.model_validate(table)


async def work_control(bus: Bus, view: EntityView, flow: Flow | None, value: Any) -> list[Change]:
    """The changes that click a button, or give any other control a value."""
    if (control := control_of(view)).kind == "button":
        return [Send(view.name, "click")]
    number = control.number_for(value)
    target = [await _setting(bus, control, control.of, number, flow or Flow())] if control.of else []
    return [Update(view.name, {"value": number}), *target]


async def _setting(bus: Bus, control: Control, source: str, number: float, flow: Flow) -> Change:
    """The value goes in as the kind that is there: a flag, an option's text, or a number."""
    if variable := _variable_in(source):
        if isinstance(now := (await _read_variables(bus, [source]))[source], Refusal):
            raise now
        given = number if type(now) in (int, float) else control.shown(number)
        return Update(variable[0], {STATE.name: {variable[1]: given}})
    owner, _, key = source.rpartition(".")
    if owner in flow.datasets:
        is_number = isinstance(flow.datasets[owner].values.get(key), float)
        return SetDataset(owner, {key: number if is_number else control.shown(number)})
    if key not in attributes():
        raise Refusal(f"{source} can only be read; an attribute or a dataset's value can be set", "conflict")
    is_number = find_attribute(key).kinds[:1] == ("number",)
    return Update(owner, {key: number if is_number else control.shown(number)})
