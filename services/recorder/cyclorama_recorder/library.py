"""The folder of recordings. Only a well-formed name ever becomes a path."""

import logging
import os
import threading
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator

from cyclorama_core.recording.format import CAMERAS, FRAMES, GAPS, MARKERS, SUFFIX, VOICES
from cyclorama_core.recording.index import seal
from cyclorama_core.recording.reading import Recording
from cyclorama_proto.errors import Refusal, suggest
from cyclorama_proto.recording import to_file_name

log = logging.getLogger(__name__)
FileName = Annotated[str, AfterValidator(to_file_name)]


def summarise(recording: Recording) -> dict[str, Any]:
    counts = recording.counts
    return {
        "date": recording.about.date,
        "seconds": recording.seconds,
        "site": recording.about.site.get("name"),
        "world": recording.about.world,
        "frames": counts.get(FRAMES, 0),
        "markers": counts.get(MARKERS, 0),
        "gaps": counts.get(GAPS, 0),
        "devices": recording.devices,
        "cameras": recording.named(CAMERAS),
        "voices": VOICES in counts,
    }


def _listed(path: Path, size: int) -> dict[str, Any]:
    try:
        return {"name": path.stem, "bytes": size} | summarise(Recording(path))
    except Refusal as refusal:
        return {"name": path.stem, "bytes": size, "fault": str(refusal)}


class Library:
    """Its methods touch the disk, so call them in a thread."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._listed: dict[tuple[str, int, int], dict[str, Any]] = {}
        """By a file's name, size and time. The console asks for the listing every second."""
        self._listing = threading.Lock()

    def paths(self) -> list[Path]:
        return [self.folder / f"{name}{SUFFIX}" for name in self.names()]

    def names(self) -> list[str]:
        return [file.name.removesuffix(SUFFIX) for file in self._files()]

    def path(self, name: str) -> Path:
        if name not in (names := self.names()):
            raise Refusal(f"there is no recording {name[:130]!r}; {suggest(name, names)}", "unknown")
        return self.folder / f"{name}{SUFFIX}"

    def open(self, name: str) -> Recording:
        return Recording(self.path(name))

    def unused(self, wanted: str) -> Path:
        """Beside `trial`, another becomes `trial-2`. Case does not count, as on some disks."""
        taken = {name.casefold() for name in self.names()}
        names = (f"{wanted}-{number}" if number > 1 else wanted for number in count(1))
        return self.folder / f"{next(name for name in names if name.casefold() not in taken)}{SUFFIX}"

    def rename(self, path: Path, to: str) -> None:
        """It replaces no other, even where files that were copied in differ only in case."""
        if any(name != path.stem and name.casefold() == to.casefold() for name in self.names()):
            raise Refusal(f"there is a recording {to!r} already", "conflict")
        path.rename(path.with_stem(to))

    def listing(self, without: Path | None = None) -> list[dict[str, Any]]:
        """The newest first."""
        with self._listing:
            listed = {}
            for file in (each for each in self._files() if not without or each.name != without.name):
                with suppress(FileNotFoundError):  # it has just been deleted, or is a link to nothing
                    key = file.name, (stat := file.stat()).st_size, stat.st_mtime_ns
                    listed[key] = self._listed.get(key) or _listed(Path(file), stat.st_size)
            self._listed = listed
        return sorted(listed.values(), key=lambda each: (each.get("date", ""), each["name"]), reverse=True)

    def describe(self, name: str) -> dict[str, Any]:
        recording = self.open(name)
        markers = [
            {"seconds": recording.seconds_at(time), "text": marker.text, "kind": marker.kind}
            | {"task": marker.task, "details": marker.details}
            for time, _, marker, _ in recording.read(MARKERS)
        ]
        gaps = [
            {"from": recording.seconds_at(gap.since), "to": recording.seconds_at(time)}
            | {"topic": gap.topic, "count": gap.count}
            for time, _, gap, _ in recording.read(GAPS)
        ]
        screens = recording.about.site.get("screens", {})
        viewpoints = [f"{person}.head" for person in recording.about.site.get("participants", {})]
        viewpoints += [f"{key}.camera" for key, each in screens.items() if each.get("projection") == "camera"]
        whole = {"markers": markers, "gaps": gaps, "viewpoints": viewpoints}
        return {"name": name, "bytes": recording.path.stat().st_size} | summarise(recording) | whole

    def mend(self, name: str) -> None:
        """After a crash, give the file its index."""
        try:
            if not self.open(name).is_sealed:
                seal(self.path(name))
        except (Refusal, OSError) as error:
            log.warning("cannot finish the recording that was cut off: %s", error)

    def _files(self) -> list[os.DirEntry[str]]:
        """A study may make a recording of every trial, and `Path` is slow for thousands."""
        with suppress(FileNotFoundError):  # somebody has cleared the folder away
            return [file for file in os.scandir(self.folder) if file.name.endswith(SUFFIX)]
        return []
