"""A study's table of samples: the poses and readings of one recording that fall within finished trials."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import compute

from cyclorama_core.clock import NS
from cyclorama_core.recording.format import MARKERS
from cyclorama_core.recording.reading import Recording
from cyclorama_core.studies.columns import TRIAL
from cyclorama_core.studies.tables import described
from cyclorama_proto.studies import Dossier, Meaning
from cyclorama_recorder.exports.kinds import Progress
from cyclorama_recorder.exports.options import TableOptions
from cyclorama_recorder.exports.sweep import Sweep, portion
from cyclorama_recorder.exports.tables.poses import poses_named
from cyclorama_recorder.exports.tables.sensors import sensors

_POSE = [(axis, Meaning("Position. X is right, Y up, -Z forward", "m")) for axis in "xyz"]
_POSE += [(f"q{axis}", Meaning("Rotation, as a quaternion")) for axis in "xyzw"]
_KIND = (
    "shown: an entity in the world at a frame's display time, after filters and prediction; "
    "measured: a sensor's raw reading in the room, at the time of measuring"
)
SCHEMA = pa.schema(
    [
        described("subject", pa.string(), TRIAL["subject"]),
        described("trial", pa.int64(), Meaning("As in the table of trials")),
        described("kind", pa.string(), Meaning(_KIND)),
        described("source", pa.string(), Meaning("The entity, or DEVICE.SENSOR")),
        described("seconds", pa.float64(), Meaning("From the trial's beginning", "s")),
        described("time", pa.float64(), Meaning("On the site clock, as presentations and presses are", "s")),
        described("tracked", pa.bool_(), Meaning("Whether a reading has a pose; missing for what is shown")),
        *(described(name, pa.float64(), meaning) for name, meaning in _POSE),
        described("pressed", pa.string(), Meaning("A sensor's buttons that are down, with spaces between")),
    ]
)


def _spans(recording: Recording, dossier: Dossier) -> Iterator[tuple[int, int, int]]:
    """The beginning, end and number of each finished trial that it has a marker of.

    Times alone would not do: a recording that goes on after a reboot is on a new clock, which may
    run through the times of earlier trials.
    """
    sitting, markers = (recording.about.study or {}).get("sitting"), list(recording.read(MARKERS))
    begun = [each.message.details for each in markers if each.message.kind == "begin"]
    attempts = {(str(each.get("trial")), str(each.get("attempt"))) for each in begun}
    tasks = {str(each.get("id")) for each in begun}
    # These began in the recording before, which a crash has cut off.
    ends = [t for t, _, each, _ in markers if each.kind == "end" and str(each.details.get("id")) not in tasks]
    for each in dossier.trials:
        if each.sitting == sitting and each.began and each.ended:
            has_end = each.began < recording.start and any(0 <= each.ended - end < NS for end in ends)
            if has_end or (str(each.planned.trial), str(each.attempt)) in attempts:
                yield each.began, each.ended, each.planned.trial


def samples_of(recording: Recording, dossier: Dossier, progress: Progress) -> Iterator[pa.RecordBatch]:
    if not (spans := sorted(_spans(recording, dossier))):
        return
    began, ended, numbers = np.array(spans, np.int64).T

    def batch(kind: str, times: Any, names: pa.Array, rest: Sequence[Any]) -> pa.RecordBatch:
        trial = np.searchsorted(began, times, "right") - 1
        is_wanted = (trial >= 0) & (times <= ended[trial])
        is_wanted &= compute.is_in(names, pa.array(wanted)).to_numpy(zero_copy_only=False)
        code, kinds = (pa.repeat(text, len(times)) for text in (dossier.subject.code, kind))
        columns = [code, numbers[trial], kinds, names, (times - began[trial]) / NS, times / NS, *rest]
        return pa.record_batch(columns, schema=SCHEMA).filter(is_wanted)

    wanted = list(dossier.subject.samples)
    for name, person in recording.site.participants.items():
        wanted += [
            f"{name}.head",
            f"{name}.wand",
            *(each.sensor for each in (person.head, person.wand) if each),
        ]
    sweep = Sweep(recording, recording.start, recording.end, portion(progress, 0, 0.7))
    for times, _, names, *placement in poses_named(set(wanted), sweep):
        tracked, pressed = pa.nulls(len(times), pa.bool_()), pa.nulls(len(times), pa.string())
        pose = (each.astype(np.float64).round(7) for each in placement[:7])  # single precision has no more
        yield batch("shown", times, names, [tracked, *pose, pressed])
    for times, _, names, *rest in sensors(recording, TableOptions(), portion(progress, 0.7, 1)):
        yield batch("measured", times, names, [*rest[:8], rest[9]])
