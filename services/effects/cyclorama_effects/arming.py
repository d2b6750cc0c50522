"""Smoke and a vest obey only orders that are given while they can: never a stored level. No I/O."""

from cyclorama_core.effects.levels import Ramp
from cyclorama_effects.wishes import Wishes
from cyclorama_proto.fixtures import Fixture


class Arming:
    def __init__(self, name: str, fixture: Fixture) -> None:
        self._name, self._fixture = name, fixture
        self._orders: dict[str, Ramp] = {}
        self._followed: dict[str, tuple[float, int]] = {}
        self._stirred: set[str] = set()

    def disarm(self) -> None:
        self._orders, self._followed, self._stirred = {}, {}, set()

    def take_orders(self, wishes: Wishes) -> None:
        """Call for a commit as it is made. A fade does not start from a level that was held back."""
        for channel, ramp in wishes.stored(self._name).items():
            if ramp.revision == wishes.scene.revision:
                start = ramp.start if channel in self._orders else self._fixture.safe_level(channel)
                self._orders[channel] = ramp._replace(start=start)

    def ramps(self, wishes: Wishes) -> dict[str, Ramp]:
        """A bound channel counts from the first change of its source."""
        stored, before = wishes.stored(self._name), self._followed
        self._orders = {
            channel: order
            for channel, order in self._orders.items()
            if channel in stored and stored[channel].revision == order.revision
        }
        self._followed = {channel: (level, follower) for channel, level, follower in wishes.bound(self._name)}
        self._stirred = {
            channel
            for channel, (level, follower) in self._followed.items()
            if channel in before
            and before[channel][1] == follower
            and (channel in self._stirred or before[channel][0] != level)
        }
        free = {channel: order for channel, order in self._orders.items() if channel not in self._followed}
        return free | {channel: Ramp(self._followed[channel][0]) for channel in self._stirred}
