"""The after-action review of one recording or of several, as one HTML file."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from cyclorama_core.recording.reading import Recording
from cyclorama_recorder.exports.kinds import Progress
from cyclorama_recorder.exports.options import ReportOptions
from cyclorama_recorder.review.page.document import write_page
from cyclorama_recorder.review.page.floor_map import extent_of
from cyclorama_recorder.review.plan import draw_plan
from cyclorama_recorder.review.trial import analyse

_READING = 0.9
"""Its share of the work."""


def export(recordings: Sequence[Recording], options: ReportOptions, path: Path, progress: Progress) -> None:
    total, done, analysed = sum(each.seconds for each in recordings) or 1, 0.0, []

    def advance(before: float, seconds: float, share: float) -> None:
        progress(_READING * (before + share * seconds) / total)

    for recording in recordings:
        trial = analyse(recording, options.person, partial(advance, done, recording.seconds))
        analysed.append((trial, recording))
        done += recording.seconds
    analysed.sort(key=lambda each: each[0].date.timestamp())
    trials = [trial for trial, _ in analysed]
    extent, plans = extent_of(trials), []
    for trial, recording in analysed:
        plans.append(draw_plan(recording, extent, trial.person.track.floor, trial.person.track.scale))
        progress(_READING + (1 - _READING) * len(plans) / (len(trials) + 1))
    path.write_text(write_page(options.title, trials, plans, extent), "utf-8")
