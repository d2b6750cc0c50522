"""Motors that act on top of whatever moves a body."""

import math
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
from pydantic import StrictBool

from cyclorama_core.bodies.skeleton import Figure
from cyclorama_core.dataflow.processor import Port, Processor, Tick
from cyclorama_core.scene.attributes import Kind
from cyclorama_proto.errors import suggest
from cyclorama_proto.sensors import Reading, blank_readings
from cyclorama_proto.skeleton import SIDES
from cyclorama_proto.values import Settings

_Grip = float | Reading | None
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


class Grasp(Processor):
    """Closes each hand by a number from 0 to 1 or by a flag, or bends each finger as a glove does."""

    inputs: ClassVar = {
        "body": Port("body"),
        "left": Port("number", required=False),
        "right": Port("number", required=False),
    }
    output = "body"

    @classmethod
    def inputs_for(cls, settings: Any, offered: Mapping[str, Kind]) -> Mapping[str, Port]:
        hands = {side: kind for side in SIDES if (kind := offered.get(side)) in ("flag", "pose")}
        return dict(cls.inputs) | {side: Port(kind, required=False) for side, kind in hands.items()}

    def __init__(self, settings: Settings) -> None:
        from cyclorama_core.bodies.figure import new_figure
        from cyclorama_core.bodies.motors import fingers

        self._grasp, self._memory, self._result = fingers.grasp, fingers.new_memory(), new_figure()

    def evaluate(self, tick: Tick, body: Figure, left: _Grip = None, right: _Grip = None) -> Figure:
        (left_grip, left_glove), (right_grip, right_glove) = _grip_and_glove(left), _grip_and_glove(right)
        grips, is_driven = (left_grip, right_grip), (left is not None, right is not None)
        self._grasp(
            body, grips, left_glove, right_glove, is_driven, tick.display_time, self._memory, self._result
        )
        return self._result


def _grip_and_glove(given: _Grip) -> tuple[float, Reading]:
    return (math.nan, given) if isinstance(given, np.ndarray) else (float(given or 0), _UNHEARD)


class Emotion(Processor):
    """Blends a posture on top of the body: "attentive", "tired" or "surprised". The feet stay put."""

    class Options(Settings):
        keep_head: StrictBool = False
        """So does the head, since it is tracked."""

    inputs: ClassVar = {"body": Port("body"), "emotion": Port("text")}
    output = "body"
    settings_type = Options
    fault: str | None = None

    def __init__(self, settings: Options) -> None:
        from cyclorama_core.bodies.figure import new_figure
        from cyclorama_core.bodies.motors import posture

        self._emote, self._memory, self._result = posture.emote, posture.new_memory(), new_figure()
        self._keep_head, self._known = settings.keep_head, posture.EMOTIONS
        self._name, self._index = "neutral", 0

    def evaluate(self, tick: Tick, body: Figure, emotion: str) -> Figure:
        if emotion != self._name:
            self._choose(emotion)
        self._emote(body, self._index, self._keep_head, tick.display_time, self._memory, self._result)
        return self._result

    def _choose(self, emotion: str) -> None:
        self._name, name = emotion, emotion.strip().lower() or "neutral"
        self._index, self.fault = self._known.get(name, 0), None
        if name not in self._known:
            self.fault = f"there is no emotion {name[:60]!r}; {suggest(name, self._known)}"
