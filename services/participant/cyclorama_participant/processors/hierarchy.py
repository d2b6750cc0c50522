"""One step of the position hierarchy, for poses that are not entities."""

from typing import ClassVar

from cyclorama_core.dataflow.processor import Port, Processor, Tick
from cyclorama_core.pose.algebra import nest
from cyclorama_proto.sensors import TIMESTAMP, TRACKED, Reading, blank_readings
from cyclorama_proto.values import Settings


class Hierarchy(Processor):
    """Where `child` is, given that it is relative to `parent`. As old as the older of the two."""

    inputs: ClassVar = {"parent": Port("pose"), "child": Port("pose")}
    output = "pose"

    def __init__(self, settings: Settings) -> None:
        self._result: Reading = blank_readings(1)[0]

    def evaluate(self, tick: Tick, parent: Reading, child: Reading) -> Reading:
        above, below = tuple(parent.tolist()), tuple(child.tolist())
        timestamp, tracked = min(above[TIMESTAMP], below[TIMESTAMP]), min(above[TRACKED], below[TRACKED])
        self._result[: TRACKED + 1] = (*nest(above[:8], below[:8]), timestamp, tracked)
        return self._result
