"""Motors with which a body shows what it means: it points, nods and shakes its head."""

import math
from typing import ClassVar

from cyclorama_core.bodies import skeleton as s
from cyclorama_core.bodies.skeleton import Figure
from cyclorama_core.dataflow.processor import Port, Processor, Tick
from cyclorama_core.faces.attributes import HEAD_GESTURE_S, HeadGesture
from cyclorama_core.pose.algebra import (
    add,
    between,
    conjugate,
    from_turn,
    length,
    multiply,
    read_pose,
    read_vector,
    rotate,
    scale,
    subtract,
)
from cyclorama_proto.bodies import Side
from cyclorama_proto.sensors import Reading, blank_readings
from cyclorama_proto.values import Settings, Vec3, looking_along

_STRETCH = 1.11
"""How far from the shoulder a pointing fist is, in lengths of the arm. The elbow is then a little bent."""
_ACROSS = 0.55
"""The sine of the angle by which an arm points across the body before the other takes over."""
_WAND_TILT = from_turn((math.radians(-5), 0.0, 0.0))
_PALM_DOWN = math.radians(40)
_SWINGS = {"nod": ((-0.13, 0.0, 0.0), 2.0, 1.0), "shake": ((0.0, 0.3, 0.0), 2.5, 0.0)}
"""Each gesture's turn in radians, its number of swings, and how far it keeps to one side."""


def _unit(vector: Vec3) -> Vec3:
    return scale(vector, 1 / size) if (size := length(vector)) > 1e-9 else (0.0, 0.0, -1.0)


class Point(Processor):
    """Stretches an arm towards a target, with the index finger aimed at it and the others curled."""

    class Options(Settings):
        side: Side | None = None
        """The default is the side that the target is on."""

    inputs: ClassVar = {"body": Port("body"), "target": Port("pose")}
    output = "body"
    settings_type = Options

    def __init__(self, settings: Options) -> None:
        from cyclorama_core.bodies import figure
        from cyclorama_core.bodies.motors import arm, fingers

        self._figure, self._arm, self._fingers = figure, arm, fingers
        self._arm_memory, self._finger_memory = arm.new_memory(), fingers.new_memory()
        self._reached, self._result = figure.new_figure(), figure.new_figure()
        self._fist, self._absent = blank_readings(2)
        self._is_free = settings.side is None
        self._is_right = None if self._is_free else settings.side == "right"

    def evaluate(self, tick: Tick, body: Figure, target: Reading) -> Figure:
        place, now, absent, result = tuple(target[:3].tolist()), tick.display_time, self._absent, self._result
        is_right = self._choose_side(body, place)
        side = s.RIGHT * is_right
        self._fist[:] = target
        self._fist[:7] = self._fist_pose(body, side, place)
        hands = (absent, self._fist) if is_right else (self._fist, absent)
        self._arm.reach(body, *hands, True, True, now, self._arm_memory, self._reached)
        is_driven = (not is_right, is_right)
        self._fingers.grasp(
            self._reached, (0.97, 0.97), absent, absent, is_driven, now, self._finger_memory, result
        )
        self._aim_index_finger(side, place)
        return result

    def _choose_side(self, body: Figure, place: Vec3) -> bool:
        hips = read_pose(body, s.HIPS)
        x, _, z = rotate(conjugate(hips[3:]), subtract(place, hips[:3]))
        rightward = _unit((x, 0.0, z))[0]
        if self._is_right is None or (self._is_free and abs(rightward) > _ACROSS):
            self._is_right = rightward > -0.1
        return self._is_right

    def _fist_pose(self, body: Figure, side: int, place: Vec3) -> tuple[float, ...]:
        """As if it held a wand, whose -Z runs along the hand."""
        shoulder = read_vector(body, s.UPPER_ARM + side, 0)
        span = abs(body[s.HAND + side, s.REST] - body[s.UPPER_ARM + side, s.REST])
        way = subtract(place, shoulder)
        reach = min(_STRETCH * span, max(0.5 * span, length(way) - 0.2))
        roll = from_turn((0.0, 0.0, _PALM_DOWN * s.OUTWARD[s.HAND + side]))
        rotation = multiply(looking_along(way), multiply(roll, _WAND_TILT))
        return add(shoulder, scale(_unit(way), reach)) + rotation

    def _aim_index_finger(self, side: int, place: Vec3) -> None:
        figure, knuckle = self._result, s.THUMB + 3 + side
        hand = self._figure.rotation_of(figure, s.HAND + side)
        along = rotate(hand, (float(s.OUTWARD[knuckle]), 0.0, 0.0))
        miss = subtract(_unit(subtract(place, read_vector(figure, knuckle, 0))), along)
        aim = add(along, scale(miss, min(1.0, 0.35 / max(1e-9, length(miss)))))  # as far as a knuckle turns
        for joint in range(knuckle, knuckle + 3):
            self._figure.turn(figure, joint, multiply(between(along, _unit(aim)), hand))
        self._figure.settle(figure)


class Nod(Processor):
    """Nods or shakes the head once, from the world time `started`. The eyes stay on what they look at."""

    inputs: ClassVar = {"body": Port("body")}
    output = "body"
    settings_type = HeadGesture

    def __init__(self, settings: HeadGesture) -> None:
        from cyclorama_core.bodies import figure

        self.settings, self._figure, self._result = settings, figure, figure.new_figure()

    def evaluate(self, tick: Tick, body: Figure) -> Figure:
        share = (tick.seconds - (self.settings.started or 0.0)) / HEAD_GESTURE_S
        if not 0 < share < 1:
            return body
        turn, swings, bias = _SWINGS[self.settings.name]
        amount = (bias - math.cos(2 * math.pi * swings * share)) * math.sin(math.pi * share) ** 0.7
        self._result[...], head = body, self._figure.rotation_of(body, s.HEAD)
        for joint, part in ((s.NECK, 0.4), (s.HEAD, 1.0), (s.JAW, 1.0)):
            if body[joint, s.POSED]:
                swing = from_turn(rotate(head, scale(turn, part * amount)))
                self._figure.turn(self._result, joint, multiply(swing, self._figure.rotation_of(body, joint)))
        self._figure.settle(self._result)
        return self._result
