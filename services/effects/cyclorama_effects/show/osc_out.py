"""Sends OSC to one controller."""

import asyncio
import math
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from typing import Any

from cyclorama_core import osc
from cyclorama_effects.datagrams import Spout
from cyclorama_effects.limits import Recent
from cyclorama_effects.show.destination import Destination
from cyclorama_proto.show_control import VALUE, OscOut, OscRule

_MOST_ARGUMENTS, _LONGEST_TEXT, _LARGEST_FLOAT = 16, 200, 3e38


def _argument(value: float | str) -> float | str:
    """Flags become 1 and 0, since many controllers know only OSC's oldest types."""
    if isinstance(value, str):
        return value[:_LONGEST_TEXT].replace("\0", " ")
    if isinstance(value, int) and abs(value) < 2**31:
        return int(value)
    return 0.0 if math.isnan(value) else float(min(max(value, -_LARGEST_FLOAT), _LARGEST_FLOAT))


def arguments(rule: OscRule, value: Any) -> Iterator[float | str]:
    """A list is spread out, and what OSC has no type for is left out."""
    parts = value[:_MOST_ARGUMENTS] if isinstance(value, list | tuple) else [value]
    for argument in rule.arguments:
        for part in map(rule.scaled, parts) if argument == VALUE else [argument]:
            if isinstance(part, int | float | str):
                yield _argument(part)


class OscOutput(Destination[OscRule]):
    def __init__(self, name: str, settings: OscOut, echoes: Recent) -> None:
        super().__init__(f"osc_out.{name}", settings.send, settings.rate)
        self._spout, self._echoes = Spout(self.table, [(settings.host, settings.port)]), echoes

    async def run(self) -> None:
        with closing(self._spout):
            await asyncio.Future()

    def send(self, rule: OscRule, value: Any) -> bool:
        is_being_moved = not rule.event and rule.is_level and rule.address in self._echoes
        if is_being_moved or not self.allowance.take():  # a fader is not pulled from under a finger
            return False
        datagram = osc.write(rule.address, islice(arguments(rule, value), _MOST_ARGUMENTS))
        self._echoes.add(next(osc.read(datagram)) or rule.address)  # as it would come back, in 32 bits
        self._spout.send(datagram)
        return True

    def faults(self) -> list[str]:
        return self._spout.faults + self.allowance.faults(self.table)

    def details(self) -> dict[str, Any]:
        return {"sent": self._spout.sent, "over_rate": self.allowance.refused}
