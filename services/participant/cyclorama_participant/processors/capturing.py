"""Bodies that motion capture moves."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from pydantic import StrictBool

from cyclorama_core.bodies import skeleton as s
from cyclorama_core.bodies.skeleton import Figure
from cyclorama_core.dataflow.processor import Port, Processor, Tick
from cyclorama_core.scene.attributes import Kind
from cyclorama_proto.bodies import Measures, to_wearable
from cyclorama_proto.sensors import Reading, blank_readings
from cyclorama_proto.skeleton import JOINT_ROWS
from cyclorama_proto.values import AnyCase, Settings


class _Options(Settings):
    measures: Measures | None = None
    plant_feet: StrictBool = True
    """Hold a foot still while it is on the floor."""


class Capture(Processor):
    """The body of whoever a live skeleton follows."""

    class Options(_Options):
        rest: Annotated[Literal["auto", "unrotated", "standing"], AnyCase] = "auto"

    inputs: ClassVar = {"skeleton": Port("skeleton")}
    output = "body"
    settings_type = Options

    def __init__(self, settings: Options) -> None:
        from cyclorama_core.bodies.capture.performer import Performer

        self._performer = Performer(settings.rest, settings.measures or Measures(), settings.plant_feet)

    @property
    def fault(self) -> str | None:
        return self._performer.fault

    def evaluate(self, tick: Tick, skeleton: Reading) -> Figure:
        return self._performer.pose(skeleton, tick.display_time)

    def measure(self, skeleton: Reading) -> Measures:
        return self._performer.measure(skeleton)


class Suit(Processor):
    """A body from worn sensors. Each input is named for the joint at the top of the part that it is on."""

    inputs: ClassVar = {"hips": Port("pose"), "head": Port("pose")}
    output = "body"
    settings_type = _Options

    def __init__(self, settings: _Options) -> None:
        super().__init__(settings)
        self._rows: list[int] = []
        self._readings = blank_readings(s.COUNT)
        self.connect(dict.fromkeys(self.inputs, "pose"))

    @classmethod
    def inputs_for(cls, settings: Any, offered: Mapping[str, Kind]) -> Mapping[str, Port]:
        return {to_wearable(name): Port("pose", required=False) for name in offered} | dict(cls.inputs)

    def connect(self, inputs: Mapping[str, Kind]) -> None:
        from cyclorama_core.bodies.capture.wearer import Wearer

        before, self._rows = set(self._rows), [JOINT_ROWS[joint] for joint in inputs]
        if set(self._rows) != before:
            worn = np.isin(np.arange(s.COUNT), self._rows)
            self._wearer = Wearer(worn, self.settings.measures or Measures(), self.settings.plant_feet)

    @property
    def fault(self) -> str | None:
        return self._wearer.fault

    def evaluate(self, tick: Tick, *sensors: Reading | None) -> Figure:
        return self._wearer.pose(self._gathered(sensors), tick.display_time)

    def measure(self, *sensors: Reading | None) -> Measures:
        return self._wearer.measure(self._gathered(sensors))

    def _gathered(self, sensors: tuple[Reading | None, ...]) -> Reading:
        for row, reading in zip(self._rows, sensors, strict=True):
            self._readings[row] = 0.0 if reading is None else reading
        return self._readings
