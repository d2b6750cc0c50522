"""Holds streamed geometry until a frame takes it, so that every screen changes in the same one."""

from collections.abc import Iterable

from cyclorama_core.clock import NS
from cyclorama_core.models.mesh import Geometry
from cyclorama_core.models.streams import EXPIRY_S, MOST_STREAM_BYTES, geometry_of, show
from cyclorama_proto.errors import Refusal
from cyclorama_proto.motion import Stream
from cyclorama_proto.scene import Entity

_MOST_STREAMS, _MOST_BYTES = 1000, 4 * MOST_STREAM_BYTES


def _size(stream: Stream | None) -> int:
    return len(stream.vertices) + len(stream.indices) if stream else 0


class Streams:
    def __init__(self) -> None:
        self.shown: dict[str, Geometry] = {}
        self.fault: str | None = None
        self._latest: dict[str, tuple[Stream, int]] = {}
        self._fresh: dict[str, tuple[Stream, Geometry | None]] = {}
        self._bytes = 0

    def receive(self, stream: Stream, now: int) -> None:
        geometry = geometry_of(stream, self.shown.get(stream.entity))
        before, _ = self._latest.pop(stream.entity, (None, 0))
        self._bytes -= _size(before)
        if len(self._latest) >= _MOST_STREAMS or self._bytes + _size(stream) > _MOST_BYTES:
            self._end([stream.entity])
            self.fault = (
                f"{stream.entity}: over {_MOST_STREAMS} streams, or {_MOST_BYTES // 10**6} MB of them"
            )
            raise Refusal(self.fault, "too_large")
        if stream.indices:
            self._latest[stream.entity] = (stream, now)
            self._bytes += _size(stream)
        if stream != before:
            self._fresh[stream.entity] = stream, geometry

    def forget(self, removed: Iterable[Entity]) -> None:
        self._end([entity.name for entity in removed if entity.name in self._latest])

    def _end(self, names: list[str]) -> None:
        for name in names:
            self._bytes -= _size(self._latest.pop(name, (None, 0))[0])
            self._fresh[name], self.fault = (Stream(name), None), None

    def all(self) -> list[Stream]:
        return [stream for stream, _ in self._latest.values()]

    def advance(self, now: int) -> list[Stream]:
        """Bring `shown` up to date, and return what has changed in it."""
        self._end([name for name, (_, heard) in self._latest.items() if now - heard > EXPIRY_S * NS])
        fresh, self._fresh = list(self._fresh.values()), {}
        for stream, geometry in fresh:
            show(stream.entity, geometry, self.shown)
        return [stream for stream, _ in fresh]
