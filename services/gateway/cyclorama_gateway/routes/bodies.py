"""Bodies: where their joints are, measuring the person, and fitting the avatar."""

import asyncio
from typing import Any

from fastapi import APIRouter

from cyclorama_core.bodies.attributes import BODY, FIT, MEASURED
from cyclorama_gateway.routes.common import Gateway
from cyclorama_proto import subjects
from cyclorama_proto.bodies import BoneFit, FitFile, Joint, stored
from cyclorama_proto.control import Measure
from cyclorama_proto.edits import Update
from cyclorama_proto.errors import Refusal
from cyclorama_proto.sensors import PacketOrder

router = APIRouter(tags=["bodies"])
_editing = asyncio.Lock()
"""Sliders send many changes at once, and each must start from the one before."""


async def _values(gateway: Gateway, name: str) -> dict[str, Any]:
    values = (await gateway.query([name])).entities[0].values
    if BODY.name not in values:
        raise Refusal(f'{name} has no body; give it one with "body": true', "unknown")
    return values


@router.get("/bodies")
async def list_bodies(gateway: Gateway) -> dict[str, Any]:
    """What moves each body, by its entity's name."""
    views = (await gateway.having(BODY.name)).entities
    return {view.name: BODY.of(view.values) for view in views}


@router.get("/bodies/{name}")
async def get_body(name: str, gateway: Gateway) -> dict[str, Any]:
    """Its `height`, and its `joints` in this frame, relative to its entity."""
    await _values(gateway, name)
    order = PacketOrder([source := f"{name}.posture"], revision=(await gateway.query([])).revision)
    packet = await gateway.lab.bus.ask(subjects.PACKET, order)
    view = packet.values[source]
    joints = {joint: {"position": pose[:3], "rotation": pose[3:]} for joint, pose in view["joints"].items()}
    return {"height": view["height"], "joints": joints}


@router.post("/bodies/{name}/measure")
async def measure(name: str, gateway: Gateway) -> Any:
    """Measure the person, who stands upright now with their arms down or out. It is kept as `measures`."""
    return (await gateway.lab.bus.ask(subjects.MEASURE, Measure(name))).result


@router.get("/bodies/{name}/fit")
async def get_fit(name: str, gateway: Gateway) -> dict[str, Any]:
    """The fit with the person's measures, to save as a file."""
    values = await _values(gateway, name)
    measures = {"measures": MEASURED.of(values)} if MEASURED.of(values) else {}
    return {"format": 1} | (FIT.of(values) or {}) | measures


@router.put("/bodies/{name}/fit")
async def put_fit(name: str, fit: FitFile, gateway: Gateway) -> dict[str, Any]:
    """Take a saved fit. If it has no measures, the person's stay."""
    await _values(gateway, name)
    await gateway.edit(Update(name, fit.attributes))
    return await get_fit(name, gateway)


@router.patch("/bodies/{name}/fit/{joint}")
async def fit_bone(name: str, joint: Joint, bone: BoneFit, gateway: Gateway) -> dict[str, Any]:
    """Set some of one bone's `post`, `pre` and `local` transforms. `null` removes one."""
    async with _editing:
        fit = FIT.of(await _values(gateway, name)) or {}
        bones = fit.get("bones", {})
        kept = {key: value for key, value in bones.pop(joint, {}).items() if key not in bone.model_fields_set}
        if adjusted := kept | stored(bone):
            bones[joint] = adjusted
        await gateway.edit(Update(name, {FIT.name: fit | {"bones": bones}}))
    return await get_fit(name, gateway)
