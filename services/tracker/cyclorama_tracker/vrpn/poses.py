"""The quick part of reading a VRPN stream: poses, and when on our clock each was measured."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from cyclorama_core.clock import NS
from cyclorama_core.pose.kernels import inside_kernels, kernel
from cyclorama_proto.sensors import HEARD, TIMESTAMP, TRACKED, Reading
from cyclorama_tracker.big_endian import Bytes, double_at, integer_at, unsigned_at
from cyclorama_tracker.vrpn.wire import HEADER_SIZE, LONGEST_MESSAGE, MOST_IDS, POSE

Integers = NDArray[np.int64]
UNWANTED = -1
SENDER_CLOCK = np.dtype([(name, np.int64) for name in ("offset", "sent", "least_delay", "review_at")])
_POSE_LENGTH = HEADER_SIZE + 64
_LONGEST_GAP_NS = NS // 10
_LONGEST_DELAY_NS = NS // 4


@inside_kernels
def _measured_at(clock: Any, sent: int, arrival: int) -> int:
    """The sender's clock is trusted only for the short gaps between one sensor's samples.

    Its offset is that of the quickest delivery in the last second or two, which follows drift and is
    never in the future. After a step or a pause, the count begins again from the arrival.
    """
    delay = arrival - sent - clock.offset
    if not (0 < sent - clock.sent <= _LONGEST_GAP_NS and 0 <= delay <= _LONGEST_DELAY_NS):
        clock.offset, delay = arrival - sent, 0
    clock.sent = sent
    clock.least_delay = min(clock.least_delay, delay)
    if arrival >= clock.review_at:
        clock.offset += clock.least_delay
        clock.least_delay, clock.review_at = delay - clock.least_delay, arrival + NS
    return int(sent + clock.offset)


def happened_at(clocks: NDArray[np.void], row: int, sent: int, arrival: int) -> int:
    """When a sensor's button changed, by its own poses' offset or else by that of the latest on the server.

    It is the arrival, unless poses are coming and the stamp is on their clock.
    """
    for each in (row, int(clocks["sent"].argmax())):
        offset, last_sent, *_ = clocks.item(each)
        is_live = last_sent and arrival - last_sent - offset <= _LONGEST_GAP_NS + _LONGEST_DELAY_NS
        if is_live and 0 <= arrival - sent - offset <= _LONGEST_DELAY_NS:
            return int(sent + offset)
    return arrival


@kernel(
    "i8(u1[::1], i8, i8, i8, i8[::1], i8[::1], i8[:, ::1], C[::1], f8[:, ::1], b1[::1])",
    allocates=False,
    C=SENDER_CLOCK,
)
def read_poses(
    data: Bytes,
    at: int,
    end: int,
    arrival: int,
    types: Integers,
    devices: Integers,
    rows: Integers,
    clocks: NDArray[np.void],
    table: Reading,
    fresh: NDArray[np.bool_],
) -> int:
    """Returns where it stopped: at a message that is cut off, is not a pose, or is of a later frame.

    `types` and `devices` turn the sender's ids into ours, and `rows` is by device and sensor.
    """
    while end - at >= HEADER_SIZE:
        length, sender, kind = unsigned_at(data, at), integer_at(data, at + 12), integer_at(data, at + 16)
        following = at + length + -length % 8
        if kind < 0 or following > end or not HEADER_SIZE <= length <= LONGEST_MESSAGE:
            break
        known = kind < MOST_IDS and 0 <= sender < MOST_IDS
        if known and types[kind] != UNWANTED and devices[sender] != UNWANTED:
            if types[kind] != POSE or length != _POSE_LENGTH:
                break
            sensor = integer_at(data, at + HEADER_SIZE)
            row = rows[devices[sender], sensor] if 0 <= sensor < rows.shape[1] else UNWANTED
            if row != UNWANTED:
                # Of several poses that could only be given the same time, the newest is kept.
                if fresh[row] and table[row, TIMESTAMP] < arrival:
                    break
                sent = unsigned_at(data, at + 4) * NS + unsigned_at(data, at + 8) * 1000
                table[row, TIMESTAMP] = max(_measured_at(clocks[row], sent, arrival), table[row, TIMESTAMP])
                table[row, TRACKED], table[row, HEARD], fresh[row] = 1, arrival, True
                for column in range(7):
                    table[row, column] = double_at(data, at + HEADER_SIZE + 8 + 8 * column)
        at = following
    return at
