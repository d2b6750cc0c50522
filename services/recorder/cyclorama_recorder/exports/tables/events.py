"""The tables that have a row for each message."""

from collections.abc import Iterator
from functools import cache
from typing import Any

import msgspec

from cyclorama_core.clock import NS
from cyclorama_core.recording import format as topics
from cyclorama_core.recording.reading import Recording
from cyclorama_recorder.exports.kinds import Progress
from cyclorama_recorder.exports.options import TableOptions
from cyclorama_recorder.exports.tables.columns import Block, in_blocks


def as_json(value: object) -> str:
    return msgspec.json.encode(value).decode()


def _read(
    recording: Recording, topic: str, options: TableOptions, progress: Progress
) -> Iterator[tuple[int, Any]]:
    (start, end), (first, last) = options.bounds(recording), options.times(recording)
    for entry in recording.read(topic, start=start, end=end):
        progress((entry.time - first) / max(1, last - first))
        yield entry.time, entry.message


def buttons(recording: Recording, options: TableOptions, progress: Progress) -> Iterator[Block]:
    @cache
    def names(device: str, second: int) -> dict[int, str]:
        """A device can be given other buttons while it is recorded."""
        batch = next(recording.samples(device, second * NS), None)
        return dict(enumerate(batch.buttons if batch else ()))

    return in_blocks(
        (time, new.sensor, new.button, names(new.sensor.partition(".")[0], time // NS).get(new.button))
        + (new.pressed, *new.position, *new.rotation, new.target, *(new.point or [None] * 3))
        for time, new in _read(recording, topics.BUTTONS, options, progress)
    )


def signals(recording: Recording, options: TableOptions, progress: Progress) -> Iterator[Block]:
    return in_blocks(
        (time, signal.entity or None, signal.name, signal.participant, as_json(signal.value))
        for time, signal in _read(recording, topics.SIGNALS, options, progress)
    )


def markers(recording: Recording, options: TableOptions, progress: Progress) -> Iterator[Block]:
    return in_blocks(
        (time, marker.kind, marker.task, marker.text, as_json(marker.details))
        for time, marker in _read(recording, topics.MARKERS, options, progress)
    )


def gaps(recording: Recording, options: TableOptions, _: Progress) -> Iterator[Block]:
    """Also those that only reach into the span."""
    start, end = options.bounds(recording)
    return in_blocks(
        (gap.since, (time - gap.since) / NS, gap.topic, gap.count)
        for time, _, gap, _ in recording.read(topics.GAPS, start=start)
        if gap.since <= end
    )


def frames(recording: Recording, options: TableOptions, progress: Progress) -> Iterator[Block]:
    return in_blocks(
        (time, shown.frame, shown.time.seconds, shown.time.rate, shown.revision, shown.sampled or None)
        + (shown.swapped, (shown.swapped - shown.sampled) / NS if shown.sampled else None)
        for time, shown in _read(recording, topics.FRAMES, options, progress)
    )
