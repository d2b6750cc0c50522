"""Reads and writes the Entity State PDU, which is laid out alike in versions 5 to 7."""

import math
import struct
from collections.abc import Iterator
from typing import NamedTuple

from cyclorama_proto.values import ORIGIN, Vec3

FROZEN, DEACTIVATED = 1 << 21, 1 << 23
"""Bits of the appearance."""
HOUR = 1 << 31
"""A timestamp counts these parts of an hour."""
_HEADER = struct.Struct(">BBBBIH2x")
_STATE = struct.Struct(">3HBx BBH4B BBH4B 3f3d3fI B15x3f3f B11s4x")
_SIZE = _HEADER.size + _STATE.size
_ENTITY_STATE, _ENTITY_INFORMATION, _ASCII = 1, 1, 1
_FASTEST = 1e6
Identifier = tuple[int, int, int]
"""Site, application and entity."""


class EntityState(NamedTuple):
    """In DIS's own terms: metres from the Earth's centre, and radians."""

    exercise: int
    timestamp: int
    id: Identifier
    force: int
    type: tuple[int, ...]
    velocity: Vec3
    location: Vec3
    orientation: Vec3
    """Psi, theta and phi."""
    appearance: int = 0
    algorithm: int = 1
    """Of dead reckoning."""
    acceleration: Vec3 = ORIGIN
    spin: Vec3 = ORIGIN
    """About its own axes."""
    marking: str = ""


def write(state: EntityState, version: int) -> bytes:
    """Its timestamp is marked as relative, since the site clock is not UTC."""
    header = _HEADER.pack(
        version, state.exercise, _ENTITY_STATE, _ENTITY_INFORMATION, state.timestamp << 1, _SIZE
    )
    identity = (*state.id, state.force, *state.type, *state.type)
    motion = (*state.velocity, *state.location, *state.orientation, state.appearance, state.algorithm)
    marking = state.marking.encode("ascii", "replace")
    return header + _STATE.pack(*identity, *motion, *state.acceleration, *state.spin, _ASCII, marking)


def read(datagram: bytes) -> Iterator[EntityState | None]:
    """For each PDU in it, the state, or None if it is of another kind or garbled."""
    at = 0
    while at < len(datagram):
        left = len(datagram) - at
        if left < _HEADER.size:
            if any(datagram[at:]):
                yield None
            return
        version, exercise, kind, _, timestamp, length = _HEADER.unpack_from(datagram, at)
        length = length or left  # Open-DIS for Python leaves it out
        if not (5 <= version <= 7 and _HEADER.size <= length <= left):
            yield None
            return
        is_state = kind == _ENTITY_STATE and length >= _SIZE
        yield _state(exercise, timestamp >> 1, datagram, at + _HEADER.size) if is_state else None
        at += length + (-length % 8 if version == 7 else 0)


def _state(exercise: int, timestamp: int, datagram: bytes, at: int) -> EntityState | None:
    fields = _STATE.unpack_from(datagram, at)
    velocity, location, orientation = fields[18:21], fields[21:24], fields[24:27]
    appearance, algorithm, acceleration, spin = fields[27], fields[28], fields[29:32], fields[32:35]
    is_sane = all(abs(each) <= _FASTEST for each in (*velocity, *orientation, *acceleration, *spin))
    if not (is_sane and all(map(math.isfinite, location))):
        return None
    letters = fields[36].partition(b"\0")[0] if fields[35] <= _ASCII else b""
    marking = "".join(chr(each) for each in letters if 32 <= each < 127).strip()
    motion = (velocity, location, orientation, appearance, algorithm, acceleration, spin)
    return EntityState(exercise, timestamp, fields[:3], fields[3], fields[4:11], *motion, marking)
