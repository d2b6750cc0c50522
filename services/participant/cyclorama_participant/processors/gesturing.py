"""Motors that act on top of whatever moves a body."""

from typing import ClassVar

from pydantic import StrictBool

from cyclorama_core.bodies.skeleton import Figure
from cyclorama_core.dataflow.processor import Port, Processor, Tick
from cyclorama_proto.sensors import Reading, blank_readings
from cyclorama_proto.values import Settings

_UNHEARD: Reading = blank_readings(1)[0]


class Reach(Processor):
    """Brings each fist to a wand's pose. An arm whose wand is lost goes back to what the body does."""

    class Options(Settings):
        turn_left: StrictBool = True
        turn_right: StrictBool = True
        """If false, only the position counts."""

    inputs: ClassVar = {
        "body": Port("body"),
        "left": Port("pose", required=False),
        "right": Port("pose", required=False),
    }
    output = "body"
    settings_type = Options

    def __init__(self, settings: Options) -> None:
        from cyclorama_core.bodies.figure import new_figure
        from cyclorama_core.bodies.motors import arm

        self._reach, self._memory, self._result = arm.reach, arm.new_memory(), new_figure()
        self._turns = settings.turn_left, settings.turn_right

    def evaluate(
        self, tick: Tick, body: Figure, left: Reading | None = None, right: Reading | None = None
    ) -> Figure:
        left, right = _UNHEARD if left is None else left, _UNHEARD if right is None else right
        self._reach(body, left, right, *self._turns, tick.display_time, self._memory, self._result)
        return self._result
