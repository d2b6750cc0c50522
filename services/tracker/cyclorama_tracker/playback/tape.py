"""One device's readings, cut out of a recording to be played again."""

from typing import TYPE_CHECKING

import numpy as np
from msgspec import Struct

from cyclorama_core.clock import NS
from cyclorama_core.sensors.catalogue import DeviceKind
from cyclorama_proto.errors import Refusal, suggest
from cyclorama_proto.sensors import COLUMNS, HEARD, ROW, TIMESTAMP, TRACKED, Reading

if TYPE_CHECKING:
    from cyclorama_core.recording.reading import Recording

MOST_READINGS = 3_000_000


class Tape(Struct):
    device: str
    sensors: list[str]
    buttons: list[str]
    seconds: float
    content: bytes

    @property
    def readings(self) -> Reading:
        """In the order in which they came. Times count from the tape's start."""
        return np.frombuffer(self.content, "<f8").reshape(-1, COLUMNS)


def cut_tape(recording: "Recording", device: str | None, start: float | None, end: float | None) -> Tape:
    device = _chosen(recording, device)
    first, last = recording.time_at(start or 0), min(recording.time_at(end or 10**9), recording.end)
    if first >= last:
        raise Refusal(f"`start` must come before the end, which is at {recording.seconds_at(last):.4g} s")
    rows: dict[str, int] = {}
    named: list[str] = []
    buttons: list[str] = []
    parts, count = [np.empty((0, COLUMNS))], 0
    for batch in recording.samples(device, first - NS, last + NS):
        if batch.sensors is not named:
            named = batch.sensors
            places = np.array([rows.setdefault(name, len(rows)) for name in batch.sensors])
        readings = batch.readings
        is_wanted = (readings[:, HEARD] >= first - NS // 2) & (readings[:, HEARD] <= last)
        readings = readings[is_wanted & (readings[:, ROW] >= 0) & (readings[:, ROW] < len(batch.sensors))]
        readings[:, ROW], buttons = places[readings[:, ROW].astype(int)], batch.buttons
        parts.append(readings)
        if (count := count + len(readings)) > MOST_READINGS:
            raise Refusal(
                f"{device} has over {MOST_READINGS:,} readings, which is the limit; give `start` and `end`",
                "too_large",
            )
    if not rows and device in recording.site.devices:
        kind = DeviceKind.of(recording.site.devices[device])
        rows, buttons = kind.rows, kind.buttons
    readings = _without_silences(np.concatenate(parts))
    readings[:, [TIMESTAMP, HEARD]] -= first
    readings[:, HEARD] = np.maximum.accumulate(readings[:, HEARD])
    return Tape(device, list(rows), buttons, (last - first) / NS, readings.tobytes())


def _chosen(recording: "Recording", device: str | None) -> str:
    if device is None and len(recording.devices) == 1:
        return recording.devices[0]
    names = list(dict.fromkeys([*recording.devices, *recording.site.devices]))
    if device is None:
        raise Refusal(f"give `device`, the one that is to be played; {suggest('', names)}")
    if device not in names:
        raise Refusal(f"it holds no device {device!r}; {suggest(device, names)}")
    return device


def _without_silences(readings: Reading) -> Reading:
    """A sensor that fell silent is noted as lost under its last time. Played again, it falls silent again."""
    order = np.argsort(readings[:, ROW], kind="stable")
    stamps = readings[:, [ROW, HEARD]][order]
    is_repeat = np.zeros(len(readings), np.bool_)
    is_repeat[order[1:]] = (stamps[1:] == stamps[:-1]).all(axis=1)
    kept: Reading = readings[~is_repeat | (readings[:, TRACKED] > 0)]
    return kept
