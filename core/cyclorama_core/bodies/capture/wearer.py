"""Learns how a person wears their sensors, and then makes a body of them."""

import math

import numpy as np

from cyclorama_core.bodies import skeleton as s
from cyclorama_core.bodies.capture import solving, standing
from cyclorama_core.bodies.capture.bridging import new_links
from cyclorama_core.bodies.capture.feet import new_feet
from cyclorama_core.bodies.capture.standing import HOW_TO_STAND, Poses, Rows
from cyclorama_core.bodies.capture.strapping import find_mounts
from cyclorama_core.bodies.figure import find_build, height_of
from cyclorama_core.bodies.skeleton import Figure
from cyclorama_core.bodies.walking.motor import new_walker, walk
from cyclorama_core.clock import NS
from cyclorama_proto.bodies import Measures
from cyclorama_proto.errors import Refusal
from cyclorama_proto.sensors import TIMESTAMP, TRACKED, Reading, blank_readings

_RETRY_NS = NS // 5
_LIMBS = [side + upper + np.arange(3) for side in (0, s.RIGHT) for upper in (s.UPPER_LEG, s.UPPER_ARM)]


def _measures_of(figure: Figure, mounts: Poses, worn: Rows) -> Measures:
    find_build(figure, build := np.empty(len(s.MEASURES)))
    return standing.as_measures(height_of(figure), build, mounts, worn)


class Wearer:
    def __init__(self, worn: Rows, measures: Measures, plants_feet: bool) -> None:
        self._worn, self._measures, self._plants_feet = worn, measures, plants_feet
        self._stillness, self._next_try = standing.Stillness(), 0
        self._clock, self._feet = np.array([math.nan]), new_feet()
        self._has_a_bare_limb = not all(worn[limb].any() for limb in _LIMBS)
        self._eyes, self._nothing = blank_readings(2)
        self._eyes[[TIMESTAMP, TRACKED]] = 1
        self._result = standing.at_ease(standing.build_of(measures, np.ones(len(s.MEASURES))))
        self._is_ready = False
        self.fault: str | None = None
        mounts, given = standing.mounts_of(measures)
        self._mounts = mounts if given[worn].all() else None

    def pose(self, readings: Reading, now: int) -> Figure:
        if not self._is_ready and not self._get_ready(readings, now):
            return self._result
        seconds = solving.gather(readings, now, self._clock, self._links, self._joints, self._eyes)
        if self._has_a_bare_limb:
            no = self._nothing
            walk(self._walker, self._steps, no, self._eyes, no, no, no, 0.0, now, self._guess)
        solving.solve(self._joints, self._guess, self._feet, self._plants_feet, seconds, self._result)
        return self._result

    def measure(self, readings: Reading) -> Measures:
        self._check_seen(readings)
        try:
            return _measures_of(*find_mounts(readings[:, :7], self._worn, Measures()), self._worn)
        except Refusal as refusal:
            raise Refusal(f"{refusal}; {HOW_TO_STAND}", "conflict") from None

    def _check_seen(self, readings: Reading) -> None:
        if lost := standing.names_of(self._worn & ~standing.seen_among(readings)):
            raise Refusal(f"no pose comes from the sensor on {lost}", "conflict")

    def _get_ready(self, readings: Reading, now: int) -> bool:
        if self._mounts is not None:
            self._begin(self._result, self._mounts)
        elif now >= self._next_try:
            self._next_try = now + _RETRY_NS
            try:
                self._check_seen(readings)
                if not self._stillness.has_lasted(readings[self._worn, :3], now):
                    raise Refusal("not yet measured")
                self._begin(*find_mounts(readings[:, :7], self._worn, self._measures))
            except Refusal as refusal:
                self.fault = f"{refusal}; {HOW_TO_STAND}" if refusal.reason == "invalid" else str(refusal)
        return self._is_ready

    def _begin(self, figure: Figure, mounts: Poses) -> None:
        self._links, self._joints = new_links(mounts, self._worn, figure), figure.copy()
        self._joints[:, s.POSED] = self._worn
        self._walker, self._steps, _ = new_walker(_measures_of(figure, mounts, self._worn & False))
        self._guess = standing.at_ease()
        self._result, self._is_ready, self.fault = figure, True, None
