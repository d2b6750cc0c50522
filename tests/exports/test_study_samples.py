"""Which samples of a sitting's recordings belong to which trial."""

import pyarrow as pa

from cyclorama_core.clock import NS
from cyclorama_core.recording.reading import Recording
from cyclorama_proto.studies import Attempt, Design, Dossier, Plan, Planned, Subject
from cyclorama_recorder.exports.tables.trial_samples import SCHEMA, samples_of
from tests.support.recordings import START, making

TAG = {"study": "reach", "subject": "S01", "sitting": 1}


def dossier_of(*spans):
    trials = [
        Attempt(Planned(number, {}), 1, 1, number, "", "finished", began=START + a * NS, ended=START + b * NS)
        for number, (a, b) in enumerate(spans, 1)
    ]
    return Dossier(Subject("reach", "S01", None, 1, 2, "", {}, []), Plan(Design(), []), trials, [])


def seconds_in(path, dossier, seconds, markers):
    """Of a recording with a frame in each of those seconds: the trial and the second of each sample."""
    with making(path, frame_rate=1) as author:
        author.now += (seconds[0] - 1) * NS
        for second in seconds:
            author.frame()
            if second in markers:
                kind, trial = markers[second]
                details = TAG | {"trial": trial, "attempt": 1} if kind == "begin" else {}
                author.mark("trial", kind, id=str(trial), **details)
    recording = Recording(path)
    recording.about.study = TAG
    table = pa.Table.from_batches(samples_of(recording, dossier, lambda _: None), SCHEMA)
    return [
        (row["trial"], row["time"] - START / NS) for row in table.to_pylist() if row["source"] == "main.head"
    ]


def test_a_trial_that_a_crash_has_parted_is_in_both_recordings(tmp_path):
    dossier = dossier_of((2, 3), (4, 8))
    markers = {2: ("begin", 1), 3: ("end", 1), 4: ("begin", 2), 8: ("end", 2)}
    assert seconds_in(tmp_path / "a.mcap", dossier, range(1, 6), markers) == [(1, 2), (1, 3), (2, 4), (2, 5)]
    assert seconds_in(tmp_path / "b.mcap", dossier, range(7, 11), markers) == [(2, 7), (2, 8)]


def test_a_recording_that_went_on_after_a_reboot_adds_nothing_to_earlier_trials(tmp_path):
    assert seconds_in(tmp_path / "a.mcap", dossier_of((2, 3), (4, 8)), range(1, 11), {}) == []


def test_after_a_jump_of_the_clock_a_recording_has_only_its_own_trials(tmp_path):
    markers = {5: ("begin", 2), 6: ("end", 2)}
    assert seconds_in(tmp_path / "a.mcap", dossier_of((2, 8), (5, 6)), range(1, 11), markers) == [
        (2, 5),
        (2, 6),
    ]
