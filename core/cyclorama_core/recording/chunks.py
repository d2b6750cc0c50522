"""Where a file's chunks are. An hour has some 20,000, and the `mcap` library is slow to list so many."""

import struct
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import accumulate

import msgspec

_PLACE, _CHANNEL = struct.Struct("<QQQQI"), struct.Struct("<HQ")
"""How MCAP's chunk index begins, and a row of the table that follows."""


class Place(msgspec.Struct, gc=False):
    """Of one chunk: its first and last time, its bytes in the file, and the channels in it."""

    start: int
    end: int
    offset: int
    length: int
    channels: frozenset[int]


@lru_cache(maxsize=1024)
def _channels(low_bytes: bytes, high_bytes: bytes) -> frozenset[int]:
    return frozenset(low | high << 8 for low, high in zip(low_bytes, high_bytes, strict=True))


def place_at(section: bytes, at: int) -> Place:
    """From the content of a chunk index record."""
    start, end, offset, length, size = _PLACE.unpack_from(section, at)
    table = section[at + _PLACE.size : at + _PLACE.size + size]
    return Place(start, end, offset, length, _channels(table[:: _CHANNEL.size], table[1 :: _CHANNEL.size]))


class Chunks:
    """In the order of their first times."""

    def __init__(self, places: Iterable[Place]) -> None:
        self.places = sorted(places, key=lambda place: place.start)
        self._reached = list(accumulate((place.end for place in self.places), max))

    @property
    def end(self) -> int:
        return self._reached[-1] if self._reached else 0

    def between(self, start: int, end: int) -> Iterator[Place]:
        for at in range(bisect_left(self._reached, start), len(self.places)):
            if (place := self.places[at]).start > end:
                return
            if place.end >= start:
                yield place
