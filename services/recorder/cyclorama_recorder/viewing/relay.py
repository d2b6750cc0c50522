"""Passes commands on to viewing processes, each of which lives only while it is being asked."""

import asyncio
import logging
import os
import secrets
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from cyclorama_core.service.children import describe_exit, spawn
from cyclorama_core.service.lifecycle import Lab
from cyclorama_core.service.relaying import relayed_output
from cyclorama_proto import subjects
from cyclorama_proto.control import Command, Outcome
from cyclorama_proto.errors import Refusal
from cyclorama_proto.shots import PATIENCE_S

log = logging.getLogger(__name__)
ROLES = {"live": "the camera", "replay": "the replay's camera", "sound": "the replay's sound"}
"""Each has a process of its own, so that drawing never holds up sound."""
IDLE_S = 15
_POLL_S, _PAUSE_AFTER_CRASH_S = 0.1, 2


class Relay:
    def __init__(self, lab: Lab, role: str, folder: Path) -> None:
        self._lab, self._role, self._folder = lab, role, folder
        self._name, self._is_up = "", asyncio.Event()
        self._life: asyncio.Task[str] | None = None
        self._asking, self._asked_at = 0, 0.0

    async def run(self, order: Command) -> Outcome:
        if self._life is None or self._life.done():
            self._name, self._is_up = f"viewer-{secrets.token_hex(4)}", asyncio.Event()
            self._life = asyncio.create_task(self._live())
        life, asking = self._life, asyncio.create_task(self._ask(order))
        self._asking += 1
        try:
            await asyncio.wait([life, asking], timeout=PATIENCE_S, return_when=asyncio.FIRST_COMPLETED)
            if asking.done():
                return asking.result()
            why = life.result() if life.done() else f"did not answer within {PATIENCE_S} s"
            raise Refusal(f"{ROLES[self._role]} {why}", "unavailable")
        finally:
            asking.cancel()
            self._asking, self._asked_at = self._asking - 1, time.monotonic()

    async def close(self) -> None:
        if self._life:
            self._life.cancel()
            await asyncio.wait([self._life])

    async def _ask(self, order: Command) -> Outcome:
        await self._is_up.wait()
        return await self._lab.bus.ask(subjects.RECORDER_COMMAND, order, self._name, 2 * PATIENCE_S)

    async def _live(self) -> str:
        """Returns how the process ended."""
        try:
            process = self._start()
        except OSError as error:
            return f"cannot be started: {error.strerror}"
        try:
            while (status := process.poll()) is None:
                if not self._asking and time.monotonic() > self._asked_at + IDLE_S:
                    return "was idle"
                if not self._is_up.is_set():
                    with suppress(Refusal):
                        await self._lab.bus.ask(subjects.RECORDER_COMMAND, Command("describe"), self._name, 1)
                        self._is_up.set()
                await asyncio.sleep(_POLL_S)
        finally:
            process.kill()
            asyncio.get_running_loop().run_in_executor(None, process.wait)
        log.warning("the process of %s %s", ROLES[self._role], describe_exit(status))
        self._is_up.clear()
        await asyncio.sleep(_PAUSE_AFTER_CRASH_S)  # or a page that keeps asking would keep a core busy
        return f"has stopped: its process {describe_exit(status)}. It starts again at the next request"

    def _start(self) -> subprocess.Popen[bytes]:
        arguments = [self._role, self._name, str(self._folder)]
        threads = str(max(1, (os.cpu_count() or 1) // 2))  # Mesa's software rasteriser would take every core
        command = [sys.executable, "-P", "-m", f"{__package__}.process", *arguments]
        environment = self._lab.broker.environment() | {"LP_NUM_THREADS": threads}
        with relayed_output() as output:
            return spawn(command, environment, stdin=subprocess.DEVNULL, **output)
