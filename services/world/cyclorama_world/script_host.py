"""Keeps the world's script running in a process of its own, where it can spin or crash harmlessly."""

import asyncio
import logging
import sys
from pathlib import Path
from typing import Any

from cyclorama_core.service.children import Child, describe_exit, stop_children
from cyclorama_core.service.lifecycle import Lab

log = logging.getLogger(__name__)


class ScriptHost:
    def __init__(self, script: Path, error_file: Path, lab: Lab) -> None:
        self.state = "starting"
        self.fault: str | None = None
        self._script, self._error_file = script, error_file
        self._declared = False
        self._child = Child(
            "script",
            [sys.executable, "-u", "-P", "-m", "cyclorama_world.script_runner", str(script), str(error_file)],
            lab.broker.environment()
            | {"CYCLORAMA_HOSTED": "1", "CYCLORAMA_PARTICIPANT": next(iter(lab.site.participants))},
        )

    def on_declared(self) -> None:
        self.state, self.fault, self._declared = "running", None, True

    async def run(self) -> None:
        try:
            while True:
                self._declared, saved_at = False, self._saved_at()
                self._error_file.unlink(missing_ok=True)
                while (status := self._child.tend()) is None:
                    await asyncio.sleep(0.1)
                self._ended(status)
                # A script that cannot even start, or that is done, will do the same until it is changed.
                while status >= 0 and (status == 0 or not self._declared) and self._saved_at() == saved_at:
                    await asyncio.sleep(0.25)
        finally:
            stop_children([self._child], patience_s=0.5)

    def _ended(self, status: int) -> None:
        if status == 0 and self._declared:
            self.state = "finished"
            return
        why = self._error_file.read_text("utf-8") if self._error_file.exists() else describe_exit(status)
        self.state = "failed"
        self.fault = f"{self._script.name} " + (why if status else "ended without calling world.run()")
        log.warning("%s; the scene stays as it is", self.fault)

    def _saved_at(self) -> float | None:
        return self._script.stat().st_mtime if self._script.exists() else None

    def status(self) -> dict[str, Any]:
        process = self._child.process
        return {"file": self._script.name, "state": self.state, "pid": process.pid if process else None}
