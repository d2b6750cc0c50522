"""The gateway's copy of the lab's log. It is brought up to date only when somebody reads it."""

from collections import OrderedDict, defaultdict, deque
from collections.abc import Mapping
from contextlib import suppress
from itertools import islice, takewhile
from typing import Any, get_args

import msgspec
from nats import errors

from cyclorama_core.service.log_stream import LINES_EACH, LogStream
from cyclorama_proto.control import Level, LogLine

_LEVELS: tuple[Level, ...] = get_args(Level)


class Logbook:
    """It drops what the broker drops, so a talkative service pushes out only its own lines."""

    def __init__(self) -> None:
        self.last = 0
        self._lines: OrderedDict[int, LogLine] = OrderedDict()
        self._numbers: defaultdict[tuple[str, str], deque[int]] = defaultdict(deque)

    async def catch_up(self, stream: LogStream) -> None:
        """If the broker does not answer, what it has told before is still worth reading.

        Only one may be under way at a time.
        """
        with suppress(errors.Error, TimeoutError):
            extent = await stream.extent()
            self.keep_only(extent)
            if unread := range(max(extent.start, self.last + 1), extent.stop):
                self.add(await stream.read(unread))
                self.last = max(self.last, unread[-1])

    def add(self, lines: Mapping[int, LogLine]) -> None:
        for number, line in lines.items():
            self._lines[number], self.last = line, number
            (own := self._numbers[line.service, line.node]).append(number)
            if len(own) > LINES_EACH:
                del self._lines[own.popleft()]

    def keep_only(self, extent: range) -> None:
        if extent.stop <= self.last:  # the broker has lost its store, and numbers them afresh
            self.last, extent = 0, range(0)
        while self._lines and next(iter(self._lines)) not in extent:
            _, line = self._lines.popitem(last=False)
            (own := self._numbers[line.service, line.node]).popleft()
            if not own:
                del self._numbers[line.service, line.node]

    def select(self, service: str | None, level: Level, after: int | None, limit: int) -> dict[str, Any]:
        """The first lines `after` a number, or else the newest. `last` is the `after` to go on with."""
        levels, since = _LEVELS[_LEVELS.index(level) :], after if after and after <= self.last else 0

        def is_wanted(number: int) -> bool:
            line = self._lines[number]
            return line.level in levels and (not service or f"{line.service}-".startswith(f"{service}-"))

        newest_first = filter(is_wanted, takewhile(since.__lt__, reversed(self._lines)))
        numbers = list(islice(newest_first, limit if after is None else None))[::-1]
        lines = [{"number": n, **msgspec.structs.asdict(self._lines[n])} for n in numbers[:limit]]
        return {"lines": lines, "last": numbers[limit - 1] if len(numbers) > limit else self.last}
