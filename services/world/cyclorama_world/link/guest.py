"""One guest, as its host knows it: its presence, and its deeds in their order."""

import asyncio
import secrets
from collections.abc import Awaitable, Callable
from functools import partial

from cyclorama_core.attempts import persist
from cyclorama_core.bus.link import Peer
from cyclorama_proto.errors import Refusal
from cyclorama_proto.link import DEEDS_A_SECOND, THE_ROOMS, Deed, Verdict
from cyclorama_proto.scene import Flow

_MOST_WAITING = 256


class Guest:
    """One that was in the stored scene has no `run` until it says hello."""

    def __init__(self, name: str, people: list[str], world: str = THE_ROOMS, run: str = "") -> None:
        self.name, self.people, self.peer, self.run = name, people, Peer(name, world), run
        self.stay = secrets.token_hex(8)
        self.round_trip_ms: float | None = None
        self.silent = 0
        """Pings that have not come. They are counted, not timed, so a stall at the host loses no guest."""
        self.flow = Flow()
        """As it was last sent."""
        self.work: asyncio.Task[None] | None = None
        self.fetching = asyncio.Lock()
        self._deeds: asyncio.Queue[Deed] = asyncio.Queue(_MOST_WAITING)
        self._taken = self._settled = 0

    def offer(self, deed: Deed) -> Verdict | None:
        """Any but the next is left for the guest to send again. One that was settled gets its verdict."""
        if deed.stay != self.stay:
            return None
        if deed.number == self._taken + 1 and not self._deeds.full():
            self._taken += 1
            self._deeds.put_nowait(deed)
        return Verdict(self.stay, self._settled) if deed.number <= self._settled else None

    async def settle_deeds(
        self, do: Callable[["Guest", Deed], Awaitable[None]], tell: Callable[[Verdict], None]
    ) -> None:
        loop = asyncio.get_running_loop()
        free_at = 0.0
        while True:
            deed, why = await self._deeds.get(), ""
            free_at = max(free_at, loop.time() - 1) + 1 / DEEDS_A_SECOND  # a second's worth may come at once
            await asyncio.sleep(max(0.0, free_at - loop.time()))
            try:
                await persist(partial(do, self, deed))
            except Refusal as refusal:
                why = str(refusal)[:1000]
            self._settled = deed.number
            tell(Verdict(self.stay, deed.number, why))
