"""Decides when other simulators must be told of one of the lab's entities. It has no I/O."""

import math
from collections import deque

from cyclorama_core.pose.algebra import conjugate, length, multiply, scale, subtract, to_turn
from cyclorama_effects.dis.geodesy import Anchor, to_body
from cyclorama_effects.dis.pdu import DEACTIVATED, HOUR, EntityState
from cyclorama_effects.dis.reckoning import RVW, Course
from cyclorama_proto.dis import FORCES, Dis, type_numbers
from cyclorama_proto.values import ORIGIN, Pose, Vec3

_BASELINE_S = 0.2
"""Speeds are taken over this long, since poses come only with frames."""


def _turn(before: Pose, after: Pose) -> Vec3:
    return to_turn(multiply(conjugate(before[3:]), after[3:]))


def _timestamp(seconds: float) -> int:
    return int(seconds / 3600 * HOUR) % HOUR


class Publisher:
    def __init__(self, name: str, number: int, settings: Dis, anchor: Anchor) -> None:
        self._settings, self._anchor, own = settings, anchor, settings.publish[name]
        identity = (settings.site, settings.application, number), FORCES.index(own.force)
        kind, marking = (*type_numbers(own.type), *[0] * 6)[:7], name if own.marking is None else own.marking
        self._state = EntityState(
            settings.exercise, 0, *identity, kind, ORIGIN, ORIGIN, ORIGIN, algorithm=RVW, marking=marking
        )
        self._history: deque[tuple[float, Pose]] = deque()
        self._told: tuple[float, Course] | None = None

    def see(self, pose: Pose, now: float) -> EntityState | None:
        """A PDU, if the others' dead reckoning has strayed, or a heartbeat is due."""
        history, anchor = self._history, self._anchor
        history.append((now, pose))
        while len(history) > 1 and now - history[1][0] >= _BASELINE_S:
            history.popleft()
        if self._told and not self._is_due(pose, now - self._told[0], self._told[1]):
            return None
        then, before = history[0]
        rate = 1 / (now - then) if now > then else 0.0
        velocity, spin = scale(subtract(pose[:3], before[:3]), rate), scale(_turn(before, pose), rate)
        self._told = now, Course(pose[:3], pose[3:], velocity, spin=spin)
        self._state = self._state._replace(
            timestamp=_timestamp(now),
            velocity=anchor.to_vector(velocity),
            location=anchor.to_location(pose[:3]),
            orientation=anchor.to_orientation(pose[3:]),
            spin=to_body(spin),
        )
        return self._state

    def _is_due(self, pose: Pose, since: float, course: Course) -> bool:
        reckoned, settings = course.after(since), self._settings
        return (
            since >= settings.heartbeat
            or math.dist(reckoned[:3], pose[:3]) > settings.position_threshold
            or math.degrees(length(_turn(reckoned, pose))) > settings.angle_threshold
        )

    def withdraw(self, now: float) -> EntityState | None:
        """Its last PDU, if the others know of it."""
        told, self._told = self._told, None
        self._history.clear()
        return self._state._replace(timestamp=_timestamp(now), appearance=DEACTIVATED) if told else None
