"""The panels that a world declares for its operator."""

from typing import Annotated, Any

from fastapi import APIRouter, Body, Response

from cyclorama_core.panels import CONTROL, Control
from cyclorama_core.remote_control import read_sources, work_control
from cyclorama_gateway.routes.common import Gateway, reply
from cyclorama_proto.errors import Refusal
from cyclorama_proto.scene import EntityView

router = APIRouter(tags=["panels"])


@router.get("/panels")
async def list_panels(gateway: Gateway) -> Response:
    """Each panel, with its `controls` in order. A control has its `value` now, or a `fault`."""
    found = await gateway.having(CONTROL.name)
    described = [(Control.model_validate(CONTROL.of(view.values)), view) for view in found.entities]
    described.sort(key=lambda pair: (pair[0].order, pair[1].id))
    sources = sorted({each.of for each, _ in described if each.of})
    readings = await read_sources(gateway.lab.bus, sources, found.revision)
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
    await gateway.edit(*await work_control(gateway.lab.bus, found.entities[0], found.flow, value))


def _shown(control: Control, view: EntityView, readings: dict[str, Any]) -> dict[str, Any]:
    facts = control.model_dump(exclude={"order"}) | {"name": view.name, "label": control.label or view.name}
    text = view.values.get("text") if control.kind == "value" else None
    value = readings[control.of] if control.of else view.values.get("value", 0.0) if text is None else text
    if isinstance(value, Refusal):
        return facts | {"value": None, "fault": str(value)}
    return facts | {"value": control.shown(value), "fault": None}
