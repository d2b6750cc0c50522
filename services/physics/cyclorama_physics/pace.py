"""Keeps fixed steps up with world time, one to a frame wherever the two rates allow."""

import math

_SLOWEST_HZ, _FASTEST_HZ = 60, 144
_LONGEST_CATCH_UP_S = 0.25
"""Of real time, where the world runs faster."""


def step_seconds(frame_rate: float) -> float:
    """A frame, or a whole part or multiple of one."""
    if frame_rate > _FASTEST_HZ:
        return math.ceil(frame_rate / _FASTEST_HZ) / frame_rate
    return 1 / (frame_rate * math.ceil(0.95 * _SLOWEST_HZ / frame_rate))


class Pace:
    def __init__(self, frame_rate: float) -> None:
        self.step_s = step_seconds(frame_rate)
        self._usual = max(1, round(1 / frame_rate / self.step_s))
        self.reached = -math.inf
        """The world time at which the last step ends."""

    def steps_to(self, seconds: float, rate: float = 1.0) -> int:
        """After a longer gap than it can make up, bodies go on from where they were."""
        if abs(seconds - self.reached) > _LONGEST_CATCH_UP_S * max(1.0, rate) + self.step_s:
            self.reached = seconds - self._usual * self.step_s
        behind = (seconds - self.reached) / self.step_s
        # Rounding alone would turn jitter into a frame without a step, and then one with two.
        steps = self._usual if abs(behind - self._usual) < 0.8 else max(0, math.floor(behind + 0.2))
        self.reached += steps * self.step_s
        return steps
