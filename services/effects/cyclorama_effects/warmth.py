"""Has the broker remember which fixtures are not yet rested, so that no restart cuts a rest short."""

import asyncio
from collections.abc import Callable

from nats import errors
from nats.js.errors import KeyNotFoundError

from cyclorama_core.bus.connection import Bus
from cyclorama_core.service.buckets import open_bucket
from cyclorama_core.service.cancelling import heed_cancellation
from cyclorama_proto import wire
from cyclorama_proto.errors import Refusal

_KEY, _TRY_AGAIN_S = "warm", 0.2
_decode: wire.Decoder[set[str]] = wire.Decoder(set[str])


class Warmth:
    """A fixture may go on only once it is `noted`."""

    def __init__(self, bus: Bus) -> None:
        self.noted: set[str] = set()
        self._bus, self._bucket = bus, f"warmth-{bus.scope.site}"
        self._wanted: set[str] = set()
        self._changed = asyncio.Event()

    async def recall(self, names: set[str]) -> set[str]:
        """Which of these were warm when the last service stopped. All, if that cannot be told."""
        warm = names
        try:
            if names:
                entry = await (await open_bucket(self._bus, self._bucket, timeout_s=5)).get(_KEY)
                warm = names & _decode(entry.value or b"")
        except KeyNotFoundError:
            warm = set()
        except (errors.Error, Refusal):
            pass
        heed_cancellation()
        return warm

    def note(self, warm: set[str]) -> None:
        if warm != self._wanted:
            self._wanted, self.noted = warm, self.noted & warm
            self._changed.set()

    async def run(self, on_noted: Callable[[], None]) -> None:
        while True:
            await self._changed.wait()
            self._changed.clear()
            try:
                warm = self._wanted
                await (await open_bucket(self._bus, self._bucket)).put(_KEY, wire.encode(sorted(warm)))
                self.noted = warm & self._wanted
                on_noted()
            except errors.Error:
                self._changed.set()
                await asyncio.sleep(_TRY_AGAIN_S)
            heed_cancellation()
