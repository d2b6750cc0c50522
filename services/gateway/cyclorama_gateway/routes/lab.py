"""The state of the lab, and what it can do."""

import asyncio
import inspect
from functools import cache
from typing import Any

import msgspec
from fastapi import APIRouter, Response

from cyclorama_core.behaviours.behaviour import behaviour_type
from cyclorama_core.dataflow.processor import Processor
from cyclorama_core.plugins import registry
from cyclorama_core.scene.attributes import attributes
from cyclorama_gateway.routes.common import Gateway, reply, returns
from cyclorama_proto import subjects
from cyclorama_proto.control import Command, Outcome
from cyclorama_proto.errors import Refusal, suggest
from cyclorama_proto.sensors import SensorView
from cyclorama_proto.skeleton import gather_skeletons

router = APIRouter(tags=["lab"])
_SENSOR = msgspec.json.schema(SensorView)["$defs"]["SensorView"]


@router.get("/health", responses={503: {"description": "Something is not ready; `waiting_for` says what."}})
async def health(gateway: Gateway) -> Response:
    """200 once every service is ready and every screen is drawn."""
    status = gateway.status()
    return reply({key: status[key] for key in ("ready", "waiting_for")}, 200 if status["ready"] else 503)


@router.get("/status")
async def status(gateway: Gateway) -> Response:
    """Services, screens and devices by name; latency per stage in milliseconds; faults in plain words."""
    return reply(gateway.status())


@router.get("/site")
async def site(gateway: Gateway) -> Response:
    """The site file as it was understood."""
    return Response(gateway.lab.setup.site, media_type="application/json")


@router.get("/sensors", responses=returns(_SENSOR, by_name=True))
async def list_sensors(gateway: Gateway) -> Response:
    """Every sensor that has been heard from, or that a participant wears, in site coordinates."""
    return reply((await gateway.packet(sensors=True)).sensors)


@router.get("/sensors/{name}", responses=returns(_SENSOR))
async def get_sensor(name: str, gateway: Gateway) -> Response:
    """A lost sensor holds its last pose, and `tracked` is false."""
    sensors = (await gateway.packet(sensors=name)).sensors
    if name not in sensors:
        sensors = (await gateway.packet(sensors=True)).sensors
        raise Refusal(f"no device has reported a sensor {name!r}; {suggest(name, sensors)}", "unknown")
    return reply(sensors[name])


@router.get("/skeletons")
async def list_skeletons(gateway: Gateway) -> Response:
    """Each skeleton's joints by name, with their parents. Poses are absolute, in site coordinates."""
    return reply(gather_skeletons((await gateway.packet(sensors=True)).sensors))


@router.get("/description")
async def description(gateway: Gateway) -> Response:
    """The sensors, attributes, behaviours, processors and drivers' commands that can be used here."""
    lab = gateway.lab

    async def commands(question: subjects.Question[Command, Outcome], names: list[str]) -> dict[str, Any]:
        asking = (lab.bus.ask(question, Command("describe"), name, timeout_s=3) for name in names)
        answers = await asyncio.gather(*asking, return_exceptions=True)
        return {
            name: {"commands": answer.result if isinstance(answer, Outcome) else None}
            for name, answer in zip(names, answers, strict=True)
        }

    sensors = (await gateway.packet(sensors=True)).sensors
    return reply(
        {
            "participants": list(lab.site.participants),
            "sensors": {
                name: {"buttons": list(s.buttons), "axes": len(s.axes)} for name, s in sensors.items()
            },
            "devices": await commands(subjects.DEVICE_COMMAND, list(gateway.site.devices)),
            "screens": await commands(subjects.SCREEN_COMMAND, list(lab.site.screens)),
            "audio": (await commands(subjects.AUDIO_COMMAND, [subjects.ALL]))[subjects.ALL],
            "processors": {name: _processor(name) for name in registry.names("processors")},
            "behaviours": {name: _behaviour(name) for name in registry.names("behaviours")},
            "attributes": {name: _attribute(name) for name in attributes()},
        }
    )


@cache
def _processor(name: str) -> dict[str, Any]:
    processor: type[Processor] = registry.load("processors", name)
    return {
        "doc": inspect.getdoc(processor),
        "inputs": dict(processor.inputs),
        "output": processor.output,
        "every_sample": processor.every_sample,
        "settings": processor.settings_type.model_json_schema(),
    }


@cache
def _behaviour(name: str) -> dict[str, Any]:
    kind = behaviour_type(name)
    return {"doc": inspect.getdoc(kind), "settings": kind.settings_type.model_json_schema()}


@cache
def _attribute(name: str) -> dict[str, Any]:
    its = attributes()[name]
    return {"doc": its.doc, "default": its.default, "follows": its.kinds, "schema": its.adapter.json_schema()}
