"""The site clock: the participant's monotonic clock, as seen from any machine."""

import asyncio
import time
from collections.abc import Callable

NS = 1_000_000_000


class SiteClock:
    """Integer nanoseconds. `now` steps if the participant's machine changes, so time things with `local`."""

    def __init__(self, local: Callable[[], int] = time.monotonic_ns) -> None:
        self.local = local
        self.offset = 0

    def now(self) -> int:
        return self.local() + self.offset

    def correct(self, asked: int, site_time: int, answered: int) -> None:
        """Take in the participant's time, which it read between two readings of the local clock.

        The offset moves only as far as this exchange proves that it must. So a slow reply does no
        harm, and on the participant's own machine the offset stays exactly zero.
        """
        self.offset = min(max(self.offset, site_time - answered), site_time - asked)

    async def sleep_until(self, moment: int) -> None:
        await asyncio.sleep(max(0, moment - self.now()) / NS)
