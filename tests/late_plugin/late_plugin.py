"""A package of behaviours, which the tests install into a lab that is already running."""

import numpy as np

from cyclorama_core.behaviours.behaviour import Behaviour
from cyclorama_core.behaviours.motor import Motor
from cyclorama_proto.values import Settings


class Bounce(Motor):
    """Hops once a second. After `lasts` seconds it goes wrong."""

    class Options(Settings):
        lasts: float = 1e6

    settings_type, writes = Options, ("position",)

    @classmethod
    def parameters(cls, settings, base):
        return (*base.position, settings.lasts)

    @staticmethod
    def evaluate(parameters, seconds):
        x, y, z, lasts = parameters
        return np.stack([x, y + np.abs(np.sin(np.pi * seconds)), np.where(seconds < lasts, z, np.nan)])


class Counter(Behaviour):
    """Adds each `add` signal's value to its entity's."""

    def hear(self, signal):
        if signal.name == "add":
            self.set(value=self.entity.values.get("value", 0) + signal.value)
