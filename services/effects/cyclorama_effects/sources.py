"""Follows the sources that a site names, of which any one world may have only some."""

import time
from collections.abc import Iterable
from typing import Any

from cyclorama_core.bus.connection import Bus
from cyclorama_core.remote_control import read_sources
from cyclorama_proto.errors import Refusal

_LOOK_AGAIN_S = 1.0


class Sources:
    def __init__(self, bus: Bus, names: Iterable[str]) -> None:
        self.names = sorted(set(names))
        self.unread: dict[str, str] = {}
        """Those that the world lacks, with the reason."""
        self._bus, self._look_again = bus, 0.0

    async def read(self) -> dict[str, Any]:
        """A refusal costs the participant more than an answer, so what is lacking is seldom asked for."""
        wanted = [name for name in self.names if name not in self.unread]
        if time.monotonic() >= self._look_again:
            wanted, self._look_again = self.names, time.monotonic() + _LOOK_AGAIN_S
        values = {}
        for name, value in (await read_sources(self._bus, wanted)).items():
            if not isinstance(value, Refusal):
                values[name] = value
                self.unread.pop(name, None)
            elif value.reason != "unavailable":
                self.unread[name] = str(value)
        return values
