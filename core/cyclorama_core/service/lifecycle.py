"""Runs a service: join the lab, keep its clock, report, and start over if the site changes."""

import asyncio
import logging
import os
import secrets
import socket
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from dataclasses import dataclass
from typing import Any

import psutil

from cyclorama_core.bus.broker import Broker
from cyclorama_core.bus.connection import Bus
from cyclorama_core.clock import SiteClock
from cyclorama_proto import subjects
from cyclorama_proto.control import Heartbeat, Nothing, Report, Setup
from cyclorama_proto.errors import Refusal, SetupError
from cyclorama_proto.site import Site

log = logging.getLogger(__name__)
HEARTBEAT_S = 0.25


def this_node() -> str:
    return os.environ.get("CYCLORAMA_NODE") or socket.gethostname()


@dataclass
class Lab:
    """A process's place in a running lab."""

    broker: Broker
    bus: Bus
    setup: Setup
    site: Site
    clock: SiteClock
    node: str

    def second_bus(self) -> AbstractAsyncContextManager[Bus]:
        """For frames, which must not queue behind bulk traffic."""
        return Bus.connect(self.broker, self.bus.sender, self.bus.scope)

    async def follow_site_clock(self) -> None:
        while True:
            asked = self.clock.local()
            with suppress(Refusal):
                reply = await self.bus.ask(subjects.CLOCK, Nothing(), timeout_s=2)
                self.clock.correct(asked, reply.now, self.clock.local())
            await asyncio.sleep(0.5)


@asynccontextmanager
async def join(
    broker: Broker, kind: str, setup: Setup | None = None, clock: SiteClock | None = None
) -> AsyncIterator[Lab]:
    """Connect, and learn the site from the world service unless `setup` is given."""
    sender = f"{kind}-{secrets.token_hex(4)}"  # short, since it is in every message
    async with Bus.connect(broker, sender, subjects.Scope()) as bus:
        setup = setup or await bus.insist(subjects.SETUP, Nothing(), timeout_s=2)
        site = Site.model_validate_json(setup.site)
        bus.scope = subjects.Scope(site.token, setup.world)
        yield Lab(broker, bus, setup, site, clock or SiteClock(), this_node())


class Service(ABC):
    """One process of the mesh. It is made anew whenever the site or the world changes."""

    def __init__(self, lab: Lab) -> None:
        self.lab = lab

    @abstractmethod
    async def run(self) -> None:
        """Work until cancelled. Returning starts the service afresh."""

    @abstractmethod
    def report(self) -> Report: ...


async def first_of(*work: Coroutine[Any, Any, object]) -> None:
    """Run all until one returns or raises, then stop the others."""
    tasks = [asyncio.create_task(coroutine) for coroutine in work]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        for task in done:
            task.result()
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


async def serve(
    broker: Broker, kind: str, make: Callable[[Lab], Service], setup: Setup | None = None
) -> None:
    """Run a service for good. Only the world service is given the `setup`; the others get it from there."""
    while True:
        async with join(broker, kind, setup) as lab:
            await _run_once(kind, make(lab), is_authority=setup is not None)


async def _run_once(kind: str, service: Service, is_authority: bool) -> None:
    lab, process = service.lab, psutil.Process()

    def beat(report: Report) -> None:
        memory_mb = round(process.memory_info().rss / 1e6, 1)
        lab.bus.post(
            subjects.HEARTBEATS, Heartbeat(lab.bus.sender, kind, lab.node, process.pid, memory_mb, report)
        )

    async def keep_beating() -> None:
        while not lab.bus.client.is_closed:
            beat(service.report())
            await asyncio.sleep(HEARTBEAT_S)

    work = [service.run(), keep_beating(), offer_setup(lab) if is_authority else _until_setup_changes(lab)]
    if kind != "participant":
        work.append(lab.follow_site_clock())
    last_word = Report(kind, "stopped")
    try:
        await first_of(*work)
    except SetupError as error:
        last_word = Report(service.report().name, "failed", [str(error)])
        raise
    finally:
        beat(last_word)


async def offer_setup(lab: Lab) -> None:
    async def tell(_: Nothing) -> Setup:
        return lab.setup

    async with Bus.connect(lab.broker, lab.bus.sender, subjects.Scope()) as bus:
        await bus.answer(subjects.SETUP, tell)
        await asyncio.Future()


async def _until_setup_changes(lab: Lab) -> None:
    async with Bus.connect(lab.broker, lab.bus.sender, subjects.Scope()) as bus:
        while True:
            await asyncio.sleep(2)
            with suppress(Refusal):
                if await bus.ask(subjects.SETUP, Nothing()) != lab.setup:
                    log.info("the site or the world has changed; starting over")
                    return
