"""The machines that have joined, and what runs on them."""

from typing import Annotated

from fastapi import APIRouter, Body, Response

from cyclorama_gateway.routes.common import InHouse, reply
from cyclorama_proto import subjects
from cyclorama_proto.errors import Refusal
from cyclorama_proto.machines import MachineOrder, Wish

router = APIRouter(tags=["machines"])


@router.get("/machines")
async def list_machines(house: InHouse) -> Response:
    """Those on which `cyclorama join` has run within a day, by name."""
    return reply(house.machines.describe())


@router.get("/machines/{name}")
async def get_machine(name: str, house: InHouse) -> Response:
    """Its `services` are all that it can run."""
    return reply(house.machines.find(name))


@router.put("/machines/{name}/services/{service}")
async def set_wish(
    name: str, service: str, wish: Annotated[Wish, Body(embed=True)], house: InHouse
) -> Response:
    """Start or stop a service there. With `auto` it runs if the site pins it. The machine keeps this."""
    if (state := house.machines.find(name)["state"]) != "ready":
        raise Refusal(f"machine {name} is {state}; run `cyclorama join` on it", "unavailable")
    house.machines.hear(await house.bus.ask(subjects.MACHINE_ORDER, MachineOrder(service, wish), name))
    return reply(house.machines.find(name))
