"""The panels that a world declares for its operator."""

import asyncio
from typing import Annotated, Any

from fastapi import APIRouter, Body, Response

from cyclorama_core.panels import CONTROL, Control
from cyclorama_core.scene.attributes import attributes, find_attribute
from cyclorama_core.stories.attributes import STATE
from cyclorama_gateway.routes.common import Gateway, reply
from cyclorama_gateway.routes.stories import find_agent, read_variables, variable_in
from cyclorama_proto import subjects
from cyclorama_proto.edits import Change, Send, SetDataset, Update
from cyclorama_proto.errors import Refusal
from cyclorama_proto.scene import EntityView, Flow, Query
from cyclorama_proto.sensors import PacketOrder

router = APIRouter(tags=["panels"])


@router.get("/panels")
async def list_panels(gateway: Gateway) -> Response:
    """Each panel, with its `controls` in order. A control has its `value` now, or a `fault`."""
    found = await gateway.lab.bus.ask(subjects.QUERY, Query(None, having=CONTROL.name))
    described = [(Control.model_validate(CONTROL.of(view.values)), view) for view in found.entities]
    described.sort(key=lambda pair: (pair[0].order, pair[1].id))
    sources = sorted({each.of for each, _ in described if each.of})
    readings = await read_variables(gateway, sources)
    readings |= await _read(gateway, [each for each in sources if each not in readings], found.revision)
    panels: dict[str, dict[str, Any]] = {
        view.name: {"name": view.name, "label": control.label or view.name, "controls": []}
        for control, view in described
        if control.kind == "panel"
    }
    for control, view in described:
        if control.kind != "panel":
            name = view.parent or ""
            panel = panels.setdefault(name, {"name": name, "label": name or "Controls", "controls": []})
            panel["controls"].append(_shown(control, view, readings))
    return reply(list(panels.values()))


@router.post("/controls/{name}", status_code=204)
async def work(name: str, gateway: Gateway, value: Annotated[Any, Body(embed=True)] = None) -> None:
    """Click a button, or give a slider, a switch or a choice its `value`."""
    found = await gateway.query([name], flow=True)
    if not (table := CONTROL.of(found.entities[0].values)):
        raise Refusal(f"{name} is not a control of a panel", "unknown")
    control = Control.model_validate(table)
    if control.kind == "button":
        await gateway.edit(Send(name, "click"))
    else:
        number = control.number_for(value)
        target = [await _setting(gateway, control, number, found.flow or Flow())] if control.of else []
        await gateway.edit(Update(name, {"value": number}), *target)


async def _setting(gateway: Gateway, control: Control, number: float, flow: Flow) -> Change:
    """The value goes in as the kind that is there: a flag, an option's text, or a number."""
    source = control.of or ""
    if variable := variable_in(source):
        agent, key = variable
        is_number = type((await find_agent(gateway, agent)).state.get(key)) in (int, float)
        return Update(agent, {STATE.name: {key: number if is_number else control.shown(number)}})
    owner, _, key = source.rpartition(".")
    if owner in flow.datasets:
        is_number = isinstance(flow.datasets[owner].values.get(key), float)
        return SetDataset(owner, {key: number if is_number else control.shown(number)})
    if key not in attributes():
        raise Refusal(f"{source} can only be read; an attribute or a dataset's value can be set", "conflict")
    is_number = find_attribute(key).kinds[:1] == ("number",)
    return Update(owner, {key: number if is_number else control.shown(number)})


async def _read(gateway: Gateway, sources: list[str], revision: int) -> dict[str, Any]:
    """One source that cannot be read gives its refusal, and hides no other."""
    if not sources:
        return {}
    try:
        return (await gateway.lab.bus.ask(subjects.PACKET, PacketOrder(sources, revision=revision))).values
    except Refusal as refusal:
        if len(sources) == 1 or refusal.reason == "unavailable":
            return dict.fromkeys(sources, refusal)
    halves = (_read(gateway, sources[start::2], revision) for start in (0, 1))
    first, second = await asyncio.gather(*halves)
    return first | second


def _shown(control: Control, view: EntityView, readings: dict[str, Any]) -> dict[str, Any]:
    facts = control.model_dump(exclude={"order"}) | {"name": view.name, "label": control.label or view.name}
    text = view.values.get("text") if control.kind == "value" else None
    value = readings[control.of] if control.of else view.values.get("value", 0.0) if text is None else text
    if isinstance(value, Refusal):
        return facts | {"value": None, "fault": str(value)}
    return facts | {"value": control.shown(value), "fault": None}
