"""The table of raw readings, which can have hundreds of millions of rows."""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa

from cyclorama_core.clock import NS
from cyclorama_core.recording.reading import Recording, SampleBatch
from cyclorama_proto import sensors as s
from cyclorama_proto.errors import Refusal
from cyclorama_recorder.exports.kinds import Progress
from cyclorama_recorder.exports.options import TableOptions
from cyclorama_recorder.exports.tables.columns import BLOCK_ROWS, Block

_LATEST_WRITTEN_NS = 60 * NS
"""After it was measured, since a stalled loop holds its readings back."""
_MOST_BATCHES = 8192


def sensors(recording: Recording, options: TableOptions, progress: Progress) -> Iterator[Block]:
    start, end = options.bounds(recording)
    first, last = options.times(recording)
    for batches in _gathered(recording.samples(None, start - NS, end + _LATEST_WRITTEN_NS)):
        readings = np.concatenate([batch.readings for batch in batches])
        tracked = readings[:, s.TRACKED] > 0
        times = np.where(tracked, readings[:, s.TIMESTAMP], readings[:, s.HEARD]).astype(np.int64)
        wanted = np.flatnonzero((times >= start) & (times <= end))
        names, pressed = _named(batches, readings, wanted)
        columns, lost = np.ascontiguousarray(readings[wanted].T), ~tracked[wanted]
        has_no_buttons = columns[s.BUTTON_COUNT] == 0
        yield [
            times[wanted],
            columns[s.HEARD].astype(np.int64),
            names,
            ~lost,
            *(pa.array(column, mask=lost) for column in columns[:7]),
            pa.array(columns[s.BUTTONS].astype(np.int64), mask=has_no_buttons),
            pressed,
            *(
                pa.array(column, mask=columns[s.AXIS_COUNT] <= axis)
                for axis, column in enumerate(columns[s.AXES :])
            ),
        ]
        progress((int(times[-1]) - first) / max(1, last - first))


def _gathered(batches: Iterable[SampleBatch]) -> Iterator[list[SampleBatch]]:
    some, rows = [], 0
    for batch in batches:
        some.append(batch)
        rows += len(batch.readings)
        if rows >= BLOCK_ROWS or (rows and len(some) >= _MOST_BATCHES):
            yield some
            some, rows = [], 0
    if rows:
        yield some


def _named(batches: list[SampleBatch], readings: s.Reading, wanted: np.ndarray) -> tuple[pa.Array, pa.Array]:
    """The sensors' names, and those of the buttons that are down. Each text is made only once."""
    layouts = list({id(batch.sensors): batch for batch in batches}.values())
    numbers = {id(batch.sensors): number for number, batch in enumerate(layouts)}
    sizes = [len(batch.readings) for batch in batches]
    layout = np.repeat([numbers[id(batch.sensors)] for batch in batches], sizes)[wanted]
    rows, counts = readings[wanted, s.ROW], np.array([len(each.sensors) for each in layouts])
    if not ((rows >= 0) & (rows < counts[layout])).all():
        raise Refusal("the recording is damaged: it has readings of a sensor that it does not name")
    names = pa.array([f"{each.device}.{name}" for each in layouts for name in each.sensors], pa.string())
    bits = readings[wanted, s.BUTTONS].astype(np.int64) & (1 << s.MAX_BUTTONS) - 1
    states, which = np.unique(layout << s.MAX_BUTTONS | bits, return_inverse=True)
    down = [
        " ".join(name for bit, name in enumerate(layouts[number].buttons) if state >> bit & 1) or None
        for number, state in (divmod(each, 1 << s.MAX_BUTTONS) for each in states.tolist())
    ]
    firsts = np.cumsum(counts) - counts
    return names.take(firsts[layout] + rows.astype(np.int64)), pa.array(down, pa.string()).take(which)
