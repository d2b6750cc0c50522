"""Recent durations, for the status."""

from collections import deque

from cyclorama_proto.control import Spread

_WINDOW = 1024


class Durations(deque[int]):
    """Append nanoseconds."""

    def __init__(self) -> None:
        super().__init__(maxlen=_WINDOW)

    def spread(self) -> Spread:
        if not self:
            return Spread()
        ordered = sorted(self)
        p50, p99 = (round(ordered[int(share * len(ordered))] / 1e6, 4) for share in (0.5, 0.99))
        return Spread(p50, p99, len(ordered))
