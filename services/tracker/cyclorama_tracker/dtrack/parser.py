"""A DTrack datagram as samples, in one kernel. It reads bodies (`6d`), Flysticks (`6df2`) and `ts2`.

A datagram is taken whole or not at all: after any fault, nothing in it is believed.
"""

import math

import numpy as np
from numpy.typing import NDArray

from cyclorama_core.pose.algebra import cross, dot, from_axes, read_vector, write_pose
from cyclorama_core.pose.kernels import inside_kernels, kernel
from cyclorama_proto.sensors import (
    AXES,
    AXIS_COUNT,
    BUTTON_COUNT,
    BUTTONS,
    HEARD,
    MAX_AXES,
    ROW,
    TIMESTAMP,
    TRACKED,
    Reading,
    blank_readings,
)
from cyclorama_proto.sensors import MAX_BUTTONS as WORD_BITS
from cyclorama_tracker.dtrack.layout import BODIES, FLYSTICKS

Bytes = NDArray[np.uint8]
GARBLED = -1
_SPACE, _TAB, _CR, _LF, _OPEN, _CLOSE, _MINUS, _PLUS, _POINT, _ZERO, _E = b" \t\r\n[]-+.0e"
_FRAME, _TIME, _BODIES, _FLYSTICKS = (int.from_bytes(tag) for tag in (b"fr", b"ts2", b"6d", b"6df2"))
_LONGEST_TAG = 7
_POWERS_OF_TEN = 10.0 ** np.arange(16)
_MOST_LATENCY_US = 100_000
# The rows of the scratch table: the leading numbers of each group of one item, and the bodies in view.
_COUNTS, _HEAD, _POSITION, _MATRIX, _CONTROLS, _IN_VIEW = range(6)


class Parser:
    def __init__(self) -> None:
        self.samples = blank_readings(2 * BODIES + FLYSTICKS)
        self._scratch = np.zeros((_IN_VIEW + 1, BODIES))

    def parse(self, data: Bytes, length: int, arrival: int) -> int:
        """Fill `samples` from the first `length` bytes. Returns how many there are, or `GARBLED`."""
        return _parse(data, length, arrival, self.samples, self._scratch)


@inside_kernels
def _skip_blanks(data: Bytes, at: int, end: int) -> int:
    while at < end and (data[at] == _SPACE or data[at] == _TAB):
        at += 1
    return at


@inside_kernels
def _digits(data: Bytes, at: int, end: int, value: float) -> tuple[int, float]:
    while at < end and _ZERO <= data[at] <= _ZERO + 9:
        value = 10 * value + (data[at] - _ZERO)
        at += 1
    return at, value


@inside_kernels
def _sign(data: Bytes, at: int, end: int) -> tuple[int, float]:
    if at < end and (data[at] == _MINUS or data[at] == _PLUS):
        return at + 1, -1.0 if data[at] == _MINUS else 1.0
    return at, 1.0


@inside_kernels
def _number(data: Bytes, start: int, end: int) -> tuple[int, float]:
    """Where the number ends, and its value. That is NaN if it is not a number."""
    start, sign = _sign(data, start, end)
    at, value = _digits(data, start, end, 0.0)
    digits, decimals = at - start, 0
    if at < end and data[at] == _POINT:
        point = at + 1
        at, value = _digits(data, point, end, value)
        decimals = at - point
    value /= _POWERS_OF_TEN[decimals] if decimals < len(_POWERS_OF_TEN) else 10.0**decimals
    if at < end and data[at] | 0x20 == _E:
        start, direction = _sign(data, at + 1, end)
        at, exponent = _digits(data, start, end, 0.0)
        value *= 10.0 ** (direction * exponent) if at > start else math.nan
    ends_well = at == end or data[at] in (_SPACE, _TAB, _OPEN, _CLOSE)
    return at, sign * value if digits + decimals > 0 and ends_well else math.nan


@inside_kernels
def _numbers(data: Bytes, at: int, end: int, scratch: Reading, row: int) -> tuple[int, int]:
    """Read up to the next bracket. Returns where that is and how many were read, or `GARBLED`."""
    count = 0
    at = _skip_blanks(data, at, end)
    while at < end and data[at] != _OPEN and data[at] != _CLOSE:
        at, value = _number(data, at, end)
        if not math.isfinite(value) or count == BODIES:
            return end, GARBLED
        scratch[row, count] = value
        count += 1
        at = _skip_blanks(data, at, end)
    return at, count


@inside_kernels
def _group(data: Bytes, at: int, end: int, scratch: Reading, row: int) -> tuple[int, int]:
    at = _skip_blanks(data, at, end)
    if at == end or data[at] != _OPEN:
        return end, GARBLED
    at, count = _numbers(data, at + 1, end, scratch, row)
    return (at + 1, count) if at < end and data[at] == _CLOSE else (end, GARBLED)


@inside_kernels
def _start_sample(samples: Reading, index: int, row: int) -> None:
    samples[index, TRACKED:] = 0
    samples[index, ROW] = row


@inside_kernels
def _take_pose(scratch: Reading, samples: Reading, index: int) -> bool:
    """False if the matrix is no rotation. A quality of -1 or a matrix of zeros means that it is lost."""
    x, y, z = (
        read_vector(scratch, _MATRIX, 0),
        read_vector(scratch, _MATRIX, 3),
        read_vector(scratch, _MATRIX, 6),
    )
    if scratch[_HEAD, 1] < 0 or dot(x, x) + dot(y, y) + dot(z, z) == 0:
        return True
    write_pose(samples, index, read_vector(scratch, _POSITION, 0) + from_axes(x, y, z))
    samples[index, TRACKED] = 1
    return abs(dot(x, x) - 1) + abs(dot(y, y) - 1) + abs(dot(z, z) - 1) + abs(dot(cross(x, y), z) - 1) < 0.1


@inside_kernels
def _take_controls(scratch: Reading, given: int, samples: Reading, index: int) -> bool:
    """Words of 32 buttons, then the axes. They count even while the Flystick is hidden."""
    buttons, axes = scratch[_HEAD, 2], scratch[_HEAD, 3]
    if not (0 <= buttons <= given * WORD_BITS and 0 <= axes <= given):
        return False
    words = math.ceil(buttons / WORD_BITS)
    if given < words + axes or (words > 0 and abs(scratch[_CONTROLS, 0]) >= 2.0**WORD_BITS):
        return False
    samples[index, BUTTON_COUNT], samples[index, AXIS_COUNT] = min(buttons, WORD_BITS), min(axes, MAX_AXES)
    if words:  # the word is signed
        samples[index, BUTTONS] = int(scratch[_CONTROLS, 0]) & ((1 << int(samples[index, BUTTON_COUNT])) - 1)
    for axis in range(int(samples[index, AXIS_COUNT])):
        samples[index, AXES + axis] = min(1.0, max(-1.0, scratch[_CONTROLS, words + axis]))
    return True


@inside_kernels
def _items(
    data: Bytes, at: int, end: int, flysticks: bool, samples: Reading, count: int, scratch: Reading
) -> int:
    """Add the samples of a `6d` or `6df2` line. Returns the new count, or `GARBLED`."""
    at, numbers = _numbers(data, at, end, scratch, _COUNTS)
    if numbers != 1 + flysticks or not 0 <= scratch[_COUNTS, numbers - 1] <= end:
        return GARBLED
    for _ in range(int(scratch[_COUNTS, numbers - 1])):
        at, head = _group(data, at, end, scratch, _HEAD)
        at, position = _group(data, at, end, scratch, _POSITION)
        at, matrix = _group(data, at, end, scratch, _MATRIX)
        at, controls = _group(data, at, end, scratch, _CONTROLS) if flysticks else (at, 0)
        id = scratch[_HEAD, 0]
        if head < (4 if flysticks else 2) or position < 3 or matrix < 9 or controls < 0 or id < 0 or id % 1:
            return GARBLED
        if id >= (FLYSTICKS if flysticks else BODIES):
            continue
        if count >= BODIES + FLYSTICKS:
            return GARBLED
        _start_sample(samples, count, int(id) + BODIES * flysticks)
        if not _take_pose(scratch, samples, count):
            return GARBLED
        if flysticks and not _take_controls(scratch, controls, samples, count):
            return GARBLED
        count += 1
    return count


@inside_kernels
def _add_lost_bodies(samples: Reading, count: int, scratch: Reading) -> int:
    """A `6d` line leaves out the bodies that are lost, so compare it with the line before."""
    for index in range(count):
        if samples[index, ROW] < BODIES:
            scratch[_IN_VIEW, int(samples[index, ROW])] = 2
    for row in range(BODIES):
        if scratch[_IN_VIEW, row] == 0:
            continue
        if scratch[_IN_VIEW, row] == 1:
            _start_sample(samples, count, row)
            count += 1
        scratch[_IN_VIEW, row] -= 1
    return count


@kernel("i8(u1[::1], i8, i8, f8[:, ::1], f8[:, ::1])")
def _parse(data: Bytes, length: int, arrival: int, samples: Reading, scratch: Reading) -> int:
    count, at, latency_us = 0, 0, 0.0
    understood = lists_bodies = False
    while at < length:
        end = at
        while end < length and data[end] != _CR and data[end] != _LF and data[end] != 0:
            end += 1
        start, tag = at, 0
        while at < end and data[at] != _SPACE and data[at] != _TAB:
            tag = tag << 8 | data[at] if at - start < _LONGEST_TAG else -1
            at += 1
        if tag in (_BODIES, _FLYSTICKS):
            count = _items(data, at, end, tag == _FLYSTICKS, samples, count, scratch)
            if count == GARBLED:
                return GARBLED
            understood, lists_bodies = True, lists_bodies or tag == _BODIES
        elif tag in (_FRAME, _TIME):
            _, numbers = _numbers(data, at, end, scratch, _COUNTS)
            if numbers < 1:
                return GARBLED
            if tag == _TIME and numbers >= 3 and 0 <= scratch[_COUNTS, 2] <= _MOST_LATENCY_US:
                latency_us = scratch[_COUNTS, 2]
            understood = True
        at = end + 1
    if not understood:
        return GARBLED
    if lists_bodies:
        count = _add_lost_bodies(samples, count, scratch)
    # The controller's own clock is never used: it is not ours, and it gets stepped.
    for index in range(count):
        samples[index, HEARD], samples[index, TIMESTAMP] = arrival, arrival - 1000 * latency_us
    return count
