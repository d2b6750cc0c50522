"""Processors that turn one kind of value into another, for connecting attributes."""

from typing import ClassVar

from cyclorama_core.dataflow.processor import Port, Processor, Tick
from cyclorama_core.pose.algebra import add, dot, scale
from cyclorama_proto.values import Color, Direction, Number, Settings, Vec3, Vector, srgb


class _FromRange(Settings):
    from_range: tuple[Number, Number] = (0.0, 1.0)

    def share(self, value: float) -> float:
        low, high = self.from_range
        return min(1.0, max(0.0, (value - low) / (high - low))) if high != low else float(value >= low)


class Map(Processor):
    """A number from one range in another, and never beyond it."""

    class Options(_FromRange):
        to_range: tuple[Number, Number] = (0.0, 1.0)

    inputs: ClassVar = {"value": Port("number")}
    output = "number"
    settings_type = Options

    def evaluate(self, tick: Tick, value: float) -> float:
        (low, high), share = self.settings.to_range, self.settings.share(value)
        return float(low * (1 - share) + high * share)


class Blend(Processor):
    """A position, a size or a colour between two, as a number goes through its range."""

    class Options(_FromRange):
        start: Vector | Color
        end: Vector | Color

    inputs: ClassVar = {"value": Port("number")}
    output = "vector"
    settings_type = Options

    def evaluate(self, tick: Tick, value: float) -> Vec3:
        share = self.settings.share(value)
        return add(scale(srgb(self.settings.start), 1 - share), scale(srgb(self.settings.end), share))


class Along(Processor):
    """How far a vector reaches along an axis."""

    class Options(Settings):
        axis: Direction = (1.0, 0.0, 0.0)

    inputs: ClassVar = {"vector": Port("vector")}
    output = "number"
    settings_type = Options

    def evaluate(self, tick: Tick, vector: Vec3) -> float:
        return dot(vector, self.settings.axis)
