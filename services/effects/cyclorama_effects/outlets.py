"""The site's universes, for as long as this service drives them."""

import asyncio
import json
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from typing import Any

from cyclorama_effects.dmx import dead_man
from cyclorama_effects.dmx.lines import Target, open_line
from cyclorama_effects.dmx.pacing import PERIOD_S, Pace
from cyclorama_proto.fixtures import Universe
from cyclorama_proto.site import Site

_BEAT_S, _LAST_FRAMES = 0.25, 3


def _target(universe: Universe, site: str) -> Target:
    if universe.protocol == "enttec":
        return Target(universe.protocol, str(universe.port))
    network = universe.priority, universe.interface, universe.broadcast, f"Cyclorama {site}"
    host, port = universe.destination
    return Target(universe.protocol, host, port, universe.number, *network)


def _tell(process: subprocess.Popen[bytes], message: bytes) -> None:
    assert process.stdin is not None
    process.stdin.write(message)
    process.stdin.flush()


class Outlets:
    def __init__(self, site: Site, safe: Sequence[bytes]) -> None:
        """Frames are in the order of the site's `dmx` tables."""
        self._universes, self._safe = site.dmx, safe
        self._lines = [open_line(_target(universe, site.name)) for universe in site.dmx.values()]
        self._paces = [Pace() for _ in self._lines]
        self._dead_man: subprocess.Popen[bytes] | None = None

    def offer(self, frames: Sequence[bytes], now: float) -> float:
        """Returns when to offer again at the latest."""
        for line, pace, levels in zip(self._lines, self._paces, frames, strict=True):
            if pace.admits(levels, now):
                line.send(levels)
        return min((pace.due for pace in self._paces), default=float("inf"))

    async def keep_watch(self) -> None:
        """Have a dead man beside the service, in a session of its own, so that it outlives the lab."""
        plan = [(asdict(line.target), safe.hex()) for line, safe in zip(self._lines, self._safe, strict=True)]
        while plan:
            command = sys.executable, "-P", "-m", dead_man.__name__
            self._dead_man = subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True)
            message = json.dumps(plan).encode() + b"\n"
            with suppress(OSError):  # it has died, and is replaced
                while True:
                    await asyncio.to_thread(_tell, self._dead_man, message)
                    await asyncio.sleep(_BEAT_S)
                    message = b"."
            self._dismiss()
            await asyncio.sleep(1)
        await asyncio.Future()

    def _dismiss(self) -> None:
        if self._dead_man:
            with suppress(OSError), self._dead_man as process:
                process.kill()
            self._dead_man = None

    async def close(self, is_deposed: bool) -> None:
        """All ends at its safe levels, unless another service has the lights by now."""
        ending = list(zip(self._lines, self._safe, strict=True))
        for _ in range(0 if is_deposed or not ending else _LAST_FRAMES):
            for line, safe in ending:
                line.send(safe)
            await asyncio.sleep(PERIOD_S)
        for line, safe in ending:
            line.close(None if is_deposed else safe)
        self._dismiss()

    def faults(self) -> list[str]:
        return [
            f"dmx {name}: {each['to']}: {each['fault']}"
            for name, each in self.status().items()
            if each["fault"]
        ]

    def status(self) -> dict[str, dict[str, Any]]:
        return {
            name: {"to": universe.place, "fault": line.fault}
            for (name, universe), line in zip(self._universes.items(), self._lines, strict=True)
        }
