"""Which sensor is behind a head, and when that was lost."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from cyclorama_core.clock import NS
from cyclorama_core.recording.reading import Recording
from cyclorama_core.scene.store import Scene
from cyclorama_core.sensors.bank import SILENCE_NS
from cyclorama_proto.sensors import HEARD, ROW, TRACKED, Reading
from cyclorama_recorder.review.spans import Span, extend, spans_of

_AT_ONCE = 1000


def sensor_behind(scene: Scene, entity: str) -> str | None:
    """What its position is bound to, through any filters. None if that is the scene's own doing."""
    binding = scene.bindings.get((entity, "position"))
    waiting, seen = [binding.source] if binding else [], set[str]()
    while waiting:
        source = waiting.pop(0)
        owner = source.rpartition(".")[0]
        if source in scene.flow.processors:
            waiting += [each for each in scene.flow.processors[source].inputs.values() if each not in seen]
            seen.update(waiting)
        elif not ({source, owner} & scene.by_name.keys() or owner in scene.flow.datasets):
            return ".".join(source.split(".")[:2])
    return None


def lost_spans(recording: Recording, sensor: str, during: Span) -> list[Span]:
    """From the last good reading to the next one, wherever one was bad or the device fell silent."""
    lost: list[Span] = []
    times, tracked = np.array([during.start]), np.array([True])
    batches = _readings(recording, sensor, during)
    while some := list(islice(batches, _AT_ONCE)):
        rows = np.concatenate(some)
        times = np.append(times[-1], (rows[:, HEARD] - recording.start) / NS)
        tracked = np.append(tracked[-1], rows[:, TRACKED] > 0)
        for span in spans_of(times, ~(tracked[:-1] & tracked[1:]) | (np.diff(times) > SILENCE_NS / NS)):
            extend(lost, span)
    if not tracked[-1] or during.end - times[-1] > SILENCE_NS / NS:
        extend(lost, Span(float(times[-1]), during.end))
    return lost


def _readings(recording: Recording, sensor: str, during: Span) -> Iterator[Reading]:
    device, _, name = sensor.partition(".")
    for batch in recording.samples(device, *map(recording.time_at, during)):
        if name in batch.sensors:
            yield batch.readings[batch.readings[:, ROW] == batch.sensors.index(name)]
