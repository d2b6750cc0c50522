"""How a world's script is started, and joins a lab."""

import asyncio
import os
import subprocess
import sys
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING

from cyclorama_core.bus.broker import Broker
from cyclorama_core.clock import SiteClock
from cyclorama_core.service.lifecycle import join
from cyclorama_core.service.process import give_way, run_until_stopped
from cyclorama_proto import subjects
from cyclorama_proto.control import Nothing
from cyclorama_proto.sensors import ButtonEvent

if TYPE_CHECKING:
    from cyclorama._world import World

RUNNER: ContextVar[Callable[["World"], None] | None] = ContextVar("runner", default=None)
"""What `World.run` hands over to, while a test is loading a script."""


def run_script(world: "World") -> None:
    if runner := RUNNER.get():
        runner(world)
    elif os.environ.get("CYCLORAMA_BROKER"):
        hosted = bool(os.environ.get("CYCLORAMA_HOSTED"))
        run_until_stopped(world.name, _stay(world, Broker.from_environment(), hosted), watchdog=False)
    else:
        _become_a_lab()


def _become_a_lab() -> None:
    command = [sys.executable, "-P", "-m", "cyclorama_cli", "up", sys.argv[0], *sys.argv[1:]]
    sys.stdout.flush()
    if sys.platform == "win32":
        sys.exit(subprocess.call(command))
    os.execv(sys.executable, command)


async def _stay(world: "World", broker: Broker, hosted: bool) -> None:
    async with connected(world, broker, hosted):
        give_way()
        await asyncio.Future()


@asynccontextmanager
async def connected(
    world: "World", broker: Broker, hosted: bool, clock: SiteClock | None = None
) -> AsyncIterator[None]:
    """The lab's own script declares the whole world. A guest only adds to it."""
    session = world._session
    world._playbook.declare()
    own_world = os.environ.get("CYCLORAMA_SCRIPT_OF", "") if hosted else ""

    def pressed(event: ButtonEvent) -> None:
        if session.lab:
            world._presses.hear(event)
            for participant in world._participants.values():
                participant.wand._dispatch(event)

    async def run_handlers() -> None:
        if own_world:  # it may have been started for somebody who is only near a portal
            await lab.bus.insist(subjects.CURTAIN, Nothing())
        await world._tasks.run()

    async with join(broker, "script", clock=clock, world=own_world) as lab:
        work = [
            asyncio.create_task(each) for each in (session.replica.follow(lab.bus), lab.follow_site_clock())
        ]
        try:
            for participant in world._participants.values():
                participant._arrive(lab.site)
            await lab.bus.listen(subjects.BUTTONS, pressed)
            await lab.bus.listen(subjects.SIGNALS, world._listeners.hear)
            await session.replica.reach(1)
            if hosted:
                await lab.bus.insist(subjects.INTRODUCE, world._origins.introduction())
            await session.outbox.send(lab.bus, declares=hosted)
            session.outbox.raise_if_refused()
            session.lab = lab
            lanes = session.keep_sending(lab), session.keep_moving(lab), session.refresh_motion(lab)
            work += map(asyncio.create_task, (*lanes, run_handlers()))
            work.append(asyncio.create_task(world._recorder.run(lab, hosted)))
            try:
                yield
            finally:
                await world._recorder.settle()
        finally:
            session.lab = None
            for task in work:
                task.cancel()
            await asyncio.gather(*work, return_exceptions=True)
