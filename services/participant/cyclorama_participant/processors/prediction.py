"""Predicts where a pose will be when the frame is seen."""

from typing import ClassVar

from cyclorama_core.clock import NS
from cyclorama_core.dataflow.processor import Port, Processor, Tick
from cyclorama_proto.sensors import TIMESTAMP, Reading, blank_readings
from cyclorama_proto.site import Horizon
from cyclorama_proto.values import Settings

_HISTORY = 64


class Prediction(Processor):
    """Carries on the recent motion of a pose, within bounds. A lost or stale pose is passed on as it is."""

    class Options(Settings):
        horizon: Horizon = "auto"
        """Seconds past the sample, or "auto" to reach the frame's display time."""

    inputs: ClassVar = {"pose": Port("pose")}
    output = "pose"
    settings_type = Options
    every_sample = True

    def __init__(self, settings: Options) -> None:
        from cyclorama_participant.processors.extrapolation import extrapolate

        self._extrapolate = extrapolate
        self._horizon = -1 if settings.horizon == "auto" else round(settings.horizon * NS)
        self._history = blank_readings(_HISTORY)
        self._count, self._newest = 0, 0.0
        self._result: Reading = blank_readings(1)[0]

    def observe(self, pose: Reading) -> None:
        if (timestamp := pose.item(TIMESTAMP)) != self._newest:
            self._history[self._count % _HISTORY], self._newest = pose, timestamp
            self._count += 1

    def evaluate(self, tick: Tick, pose: Reading) -> Reading:
        self.observe(pose)  # a source that is not a sensor has no samples of its own
        self._extrapolate(
            self._history, self._count, pose, tick.now, tick.display_time, self._horizon, self._result
        )
        return self._result
