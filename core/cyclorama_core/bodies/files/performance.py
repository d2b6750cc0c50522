"""A motion as an asset: a header, and then a record for each frame, on the standard humanoid.

The world service and the gateway import this, so only what packs a motion may load numba.
"""

import struct
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

import msgspec
import numpy as np

from cyclorama_core.bodies.files import tables
from cyclorama_core.bodies.files.tables import Floats
from cyclorama_core.bodies.skeleton import COUNT, FIGURE_COLUMNS, POSED
from cyclorama_proto.errors import Refusal, checked

_SIGNATURE, _VERSION = b"CYCLORAMA MOTION", 1
_START = struct.Struct(f"<{len(_SIGNATURE)}sIII")
"""The signature, the version, a checksum of all that follows, and the header's length."""
_LONGEST_NAME, _LONGEST_HEADER = 200, 1 << 16
_RECORD_BYTES = range(100, 257, 4)
FRAMES_AT_ONCE = 1000


class _Header(msgspec.Struct):
    name: str
    notes: list[str]
    frames: int
    seconds_per_frame: float


@dataclass(frozen=True)
class Performance:
    name: str
    notes: list[str]
    """What was amiss in its file."""
    frames: int
    seconds_per_frame: float
    records: bytes
    """All are of one length."""

    @property
    def seconds(self) -> float:
        """The time after which it repeats, if it loops."""
        return self.frames * self.seconds_per_frame


def is_motion_file(content: bytes, name: str) -> bool:
    return not is_packed_motion(content) and tables.kind_of(content, name) is not None


def is_packed_motion(content: bytes) -> bool:
    return content.startswith(_SIGNATURE)


def motion_asset(content: bytes, name: str, /, **overrides: Any) -> bytes:
    """From a BVH or HTR file. The overrides are those of `SkeletonOverrides`."""
    from cyclorama_core.bodies.files.overrides import SkeletonOverrides
    from cyclorama_core.bodies.files.reading import read_capture

    given = checked(SkeletonOverrides.model_validate, overrides)
    capture = checked(lambda data: read_capture(data, name, given), content)
    starts = range(0, capture.poses.shape[2], FRAMES_AT_ONCE)
    parts = (capture.figures(slice(start, start + FRAMES_AT_ONCE)) for start in starts)
    return _pack(parts, capture.seconds_per_frame, PurePath(name).stem, capture.notes)


def pack_figures_as_motion(
    figures: Floats | Sequence[Floats], seconds_per_frame: float, name: str = ""
) -> bytes:
    """They keep the build of the first."""
    frames = np.array(figures, np.float64, order="C")
    if frames.shape[1:] != (COUNT, FIGURE_COLUMNS) or not len(frames) or not np.isfinite(frames).all():
        raise Refusal(f"a motion is one or more figures, each of {COUNT} x {FIGURE_COLUMNS} finite numbers")
    tables.check_size(len(frames), COUNT, "joints")
    tables.check_rate(1 / seconds_per_frame if seconds_per_frame else 0, "time for each frame")
    frames[:, :, POSED] = frames[:, :, POSED].max(axis=0)
    return _pack([frames], seconds_per_frame, name, [])


def _pack(parts: Iterable[Floats], seconds_per_frame: float, name: str, notes: list[str]) -> bytes:
    from cyclorama_core.bodies.files.playing import as_records

    packed = [(len(part), as_records(part)) for part in parts]
    name = name[:_LONGEST_NAME].encode(errors="replace").decode()
    frames = sum(count for count, _ in packed)
    header = msgspec.json.encode(_Header(name, notes, frames, float(seconds_per_frame)))
    body = b"".join([header, *(records for _, records in packed)])
    return _START.pack(_SIGNATURE, _VERSION, zlib.crc32(body), len(header)) + body


def unpack_motion(content: bytes) -> Performance:
    damaged = Refusal("the motion is cut off or damaged")
    if not is_packed_motion(content):
        raise Refusal("it is no motion; make one from a BVH or HTR file")
    if len(content) < _START.size:
        raise damaged
    _, version, checksum, length = _START.unpack_from(content)
    if version != _VERSION:
        raise Refusal(f"the motion is in format {version}, and this Cyclorama reads {_VERSION}; upgrade it")
    body = memoryview(content)[_START.size :]
    if zlib.crc32(body) != checksum or length > _LONGEST_HEADER:
        raise damaged
    try:
        header, records = msgspec.json.decode(body[:length], type=_Header), bytes(body[length:])
    except (msgspec.DecodeError, UnicodeDecodeError):
        raise damaged from None
    is_timed = 1 / tables.RATES[1] <= header.seconds_per_frame <= 1 / tables.RATES[0]
    if not (is_timed and 0 < header.frames <= tables.MOST_FRAMES):
        raise damaged
    if len(records) / header.frames not in _RECORD_BYTES:
        raise damaged
    return Performance(header.name, header.notes, header.frames, header.seconds_per_frame, records)
