"""The kinds of export. Each is a function that is imported only when it is run:

    def export(recordings: Sequence[Recording], options: ItsOptions, path: Path, progress: Progress) -> None

It writes `path`, calls `progress` with 0 to 1 as often as it likes, and raises `Refusal` for what a person
can mend. It has the process to itself, with no event loop. If it fails or is ended, the file is removed.
"""

from collections.abc import Callable, Sequence
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, NamedTuple

from cyclorama_core.recording.reading import Recording
from cyclorama_proto.errors import Refusal, checked, suggest
from cyclorama_recorder.exports.options import BvhOptions, Options, ReportOptions, TableOptions, VideoOptions

Progress = Callable[[float], None]


class Kind(NamedTuple):
    function: str
    options: type[Options]
    suffix: str
    most_recordings: int = 1

    def check(self, recordings: Sequence[Recording], options: dict[str, Any]) -> Options:
        if not 1 <= len(recordings) <= self.most_recordings:
            allowed = "one" if self.most_recordings == 1 else f"from 1 to {self.most_recordings}"
            raise Refusal(f"recordings: this kind of export takes {allowed}, not {len(recordings)}")
        understood = checked(self.options.model_validate, options, "options")
        for recording in recordings:
            understood.check(recording)
        return understood

    def file_name(self, recordings: Sequence[str]) -> str:
        others = f" and {len(recordings) - 1} more" if len(recordings) > 1 else ""
        return f"{recordings[0]}{others}{self.suffix}"

    def run(self, recordings: Sequence[Recording], options: Options, path: Path, progress: Progress) -> None:
        resolve_name(f"{__package__}.{self.function}")(recordings, options, path, progress)


KINDS = {
    "csv": Kind("tables.archive:export_csv", TableOptions, ".csv.zip"),
    "parquet": Kind("tables.archive:export_parquet", TableOptions, ".parquet.zip"),
    "bvh": Kind("motion:export", BvhOptions, ".bvh"),
    "mp4": Kind("video:export", VideoOptions, ".mp4"),
    "report": Kind("report:export", ReportOptions, ".html", most_recordings=20),
}


def kind_named(name: str) -> Kind:
    if name not in KINDS:
        raise Refusal(f"kind: there is no {name[:40]!r}; {suggest(name, KINDS)}")
    return KINDS[name]
