"""A smoke machine's time on, and its rest. No I/O."""


class Duty:
    """Time on adds up, however it is split, until the fixture has been off for one whole rest."""

    def __init__(self, max_on: float, rest: float) -> None:
        self._max_on, self._rest = max_on, rest
        self._used, self._is_on, self._looked, self._last_on = 0.0, False, 0.0, 0.0

    def exhaust(self, now: float) -> None:
        """For when it has been on lately, and nobody knows for how long."""
        self._used, self._last_on = self._max_on, now

    def allows(self, is_wanted: bool, now: float) -> bool:
        """The answer holds until it is next asked."""
        if self._is_on:
            self._used, self._last_on = self._used + now - self._looked, now
        elif now - self._last_on >= self._rest:
            self._used = 0.0
        self._is_on, self._looked = is_wanted and not self.is_spent, now
        return self._is_on

    @property
    def is_spent(self) -> bool:
        return self._used >= self._max_on

    @property
    def is_warm(self) -> bool:
        return self._is_on or self._used > 0

    def status(self, now: float) -> dict[str, float]:
        rest_left = max(0.0, self._last_on + self._rest - now) if self.is_spent else 0.0
        left = {"on_left": max(0.0, self._max_on - self._used), "rest_left": rest_left}
        return {"max_on": self._max_on, "rest": self._rest} | {key: round(s, 1) for key, s in left.items()}
