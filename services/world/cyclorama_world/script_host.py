"""Keeps the world's script running in a process of its own, where it can spin or crash harmlessly.

When the script is saved, a new process runs it beside the old, and takes over only once its declaration
has been accepted. After the first save, that process is started ahead of time, with the SDK already imported.
"""

import asyncio
import json
import logging
import subprocess
import time
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from cyclorama_core.secrecy import without_secrets
from cyclorama_core.service.children import describe_exit, spawn
from cyclorama_core.service.copies import PYTHON
from cyclorama_core.service.lifecycle import Lab
from cyclorama_core.service.relaying import relayed_output
from cyclorama_proto.errors import Refusal
from cyclorama_world.standby.tenure import script_environment

log = logging.getLogger(__name__)
_Process = subprocess.Popen[bytes]
SCRIPT_SERVICE = "script"
_MOST_WATCHED = 200
_LONGEST_PAUSE_S = 30.0


@dataclass(frozen=True)
class Script:
    path: Path
    takes_options: bool = True
    """Options are meant for the world that the lab was started with, and any other would refuse them."""


def stamp_of(path: Path) -> list[int] | None:
    """It changes when the file is saved."""
    try:
        return [(stat := path.stat()).st_mtime_ns, stat.st_size]
    except OSError:
        return None


class ScriptHost:
    def __init__(self, script: Script, folder: Path, lab: Lab) -> None:
        self.state = "starting"
        self.fault: str | None = None
        self._script, self._folder, self._is_study = script.path, folder, lab.setup.study
        self._environment = lab.broker.environment() | {
            "CYCLORAMA_HOSTED": "1",
            "CYCLORAMA_SCRIPT_OF": lab.setup.world,
            "CYCLORAMA_PARTICIPANT": next(iter(lab.site.participants)),
            **script_environment(),
        }
        if not script.takes_options:
            self._environment["CYCLORAMA_OPTIONS"] = ""
        self._running: _Process | None = None
        self._candidate: _Process | None = None
        self._spare: _Process | None = None
        self._run_at: float | None = 0.0
        self._has_declared = self._is_edited = False
        self._pause, self._running_since, self._runs = 0.1, 0.0, 0
        self._read: dict[Path, list[int] | None] = {}
        """The files of the latest run's stories, as it found them."""

    def run_again(self) -> None:
        self._run_at = 0.0

    @property
    def pid(self) -> int | None:
        return self._running.pid if self._running else None

    async def start_over(self) -> None:
        """Returns once a new run has made its declaration."""
        self.run_again()
        while self._run_at is not None or self._candidate:
            await asyncio.sleep(0.02)
        if self.fault:
            raise Refusal(f"the script does not start: {self.fault}", "conflict")

    def on_declared(self) -> None:
        if self._candidate:
            self._take_notes(self._candidate)
            _end(self._running)
            self._running, self._candidate, self._running_since = self._candidate, None, time.monotonic()
            self._runs += 1
        self.state, self.fault, self._has_declared = "running", None, True

    async def run(self) -> None:
        seen = self._files()
        try:
            while True:
                files, read = self._files(), {path: stamp_of(path) for path in self._read}
                is_held = self._is_study and self._has_declared  # until then, a mistake can be mended
                if (files != seen or read != self._read) and not is_held:
                    seen, self._read, self._is_edited = files, read, True
                    self._run_at = time.monotonic() + 0.03  # an editor may save in two steps
                self._tend()
                await asyncio.sleep(0.04 if self._run_at else 0.1)
        finally:
            for process in (self._running, self._candidate, self._spare):
                _end(process)

    def _files(self) -> dict[Path, list[int] | None]:
        """The script and the modules beside it."""
        paths = [self._script, *islice(self._script.parent.glob("*.py"), _MOST_WATCHED)]
        return {path: stamp_of(path) for path in paths}

    def _take_notes(self, process: _Process) -> None:
        if (notes := self._folder / f"read-{process.pid}.txt").exists():
            lines = notes.read_text("utf-8").split("\n")[:-1][:_MOST_WATCHED]
            self._read = {Path(path): stamp for path, stamp in map(json.loads, lines)}
            notes.unlink()

    def _tend(self) -> None:
        now = time.monotonic()
        if self._run_at is not None and now >= self._run_at:
            _end(self._candidate)
            if self._is_study:  # or it could leave its mark on the fresh scene
                _end(self._running)
                self._running = None
            self._candidate = self._spare if self._spare and self._spare.poll() is None else self._start()
            self._run_at = self._spare = None
            assert self._candidate.stdin is not None
            self._candidate.stdin.close()  # which is what it waits for
        elif self._candidate and self._candidate.poll() is not None:
            self._report(self._candidate, "ended without calling world.run()")
            self._candidate = None  # it would do the same until it is changed
            self._runs += 1
        elif self._running and (status := self._running.poll()) is not None:
            ended, self._running, self.state = self._running, None, "finished"
            if status:
                self._report(ended, "")
                self._pause = (
                    0.2
                    if now - self._running_since > _LONGEST_PAUSE_S
                    else min(2 * self._pause, _LONGEST_PAUSE_S)
                )
                self._run_at = now + self._pause
        elif self._is_edited and not (self._spare or self._candidate):
            self._spare = self._start()

    def _start(self) -> _Process:
        command = [*PYTHON, "cyclorama_world.script_runner", str(self._script), str(self._folder)]
        with relayed_output(SCRIPT_SERVICE) as output:
            return spawn(command, self._environment, stdin=subprocess.PIPE, **output)

    def _report(self, process: _Process, if_no_error: str) -> None:
        self._take_notes(process)
        error_file = self._folder / f"error-{process.pid}.txt"
        why = describe_exit(process.returncode) if process.returncode else if_no_error
        error = error_file.read_text("utf-8") if error_file.exists() else why
        self.fault = without_secrets(f"{self._script.name} {error}")
        self.state = "running" if self._running else "failed"
        error_file.unlink(missing_ok=True)
        log.error(
            "%s; %s",
            self.fault,
            "the last good world goes on" if self._running else "the scene stays as it is",
            extra={"service": SCRIPT_SERVICE},
        )

    def status(self) -> dict[str, Any]:
        return {
            "file": self._script.name,
            "state": self.state,
            "fault": self.fault,
            "runs": self._runs,
            "pid": self.pid,
        }


def _end(process: _Process | None) -> None:
    if process:
        process.kill()
        with process:
            process.wait()
