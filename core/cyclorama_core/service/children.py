"""Child processes that are restarted when they die, and that never outlive their parent."""

import os
import secrets
import shutil
import subprocess
import sys
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Any

from cyclorama_core.service.copies import Copy, die_with_parent, has_copy_for

EXIT_RESTART = 4
"""The operator has asked for it, so it is started again at once."""
SUPERVISED, LAST_EXIT = "CYCLORAMA_SUPERVISED", "CYCLORAMA_LAST_EXIT"
"""Variables that tell a process that it will be started again if it exits, and how the last one ended."""
SEAT = "CYCLORAMA_SEAT"
"""A variable that a process shares only with those before it, which have all ended."""
MOST_LOG_BYTES = 1_000_000
_FIRST_PAUSE_S, _LONGEST_PAUSE_S = 0.25, 30.0


def spawn(command: Sequence[str], environment: Mapping[str, str], **streams: Any) -> subprocess.Popen[bytes]:
    """Call this from the main thread: Linux ends a child with the thread that started it."""
    return (Copy if has_copy_for(command) else subprocess.Popen)(
        command,
        env={**os.environ, **environment},
        # Ctrl-C then reaches only the parent, which stops things in order. A new session would do that
        # too, but Linux schedules sessions equally, whatever their priority.
        process_group=0 if sys.platform != "win32" else None,
        preexec_fn=die_with_parent if sys.platform == "linux" else None,
        **streams,
    )


class Child:
    """Call `tend` often."""

    def __init__(
        self, name: str, command: Sequence[str], environment: Mapping[str, str], log_file: Path | None = None
    ) -> None:
        self.name, self.log_file = name, log_file
        self.process: subprocess.Popen[bytes] | None = None
        self._command, self._environment = command, {**environment, SUPERVISED: "1"}
        self._environment[SEAT] = secrets.token_hex(8)
        self._pause = self._started = self._next_start = 0.0

    def tend(self) -> int | None:
        """Start the child if that is due. Returns its exit status once, if it has just ended."""
        now = time.monotonic()
        if self.process is None:
            if now >= self._next_start:
                self._started = now
                self.process = self._start()
            return None
        if self.log_file:
            _cut_back(self.log_file)
        status = self.process.poll()
        if status is not None:
            lasted = now - self._started > _LONGEST_PAUSE_S
            self._pause = 0.0 if lasted else min(max(2 * self._pause, _FIRST_PAUSE_S), _LONGEST_PAUSE_S)
            self.process, self._next_start = None, now + self._pause
            self._environment[LAST_EXIT] = "" if status == EXIT_RESTART else describe_exit(status)
            if status == EXIT_RESTART:
                self._pause, self._next_start = 0.0, now
        return status

    def _start(self) -> subprocess.Popen[bytes]:
        with self.log_file.open("ab") if self.log_file else nullcontext() as log:
            return spawn(self._command, self._environment, stdin=subprocess.DEVNULL, stderr=log)


def _cut_back(log_file: Path) -> None:
    """The child holds it open, so the older lines are copied away. On a full disk they are lost."""
    with suppress(OSError):
        if log_file.stat().st_size > MOST_LOG_BYTES:
            try:
                shutil.copyfile(log_file, f"{log_file}.1")
            finally:
                os.truncate(log_file, 0)


def stop_children(children: Iterable[Child], patience_s: float) -> None:
    processes = [child.process for child in children if child.process]
    for process in processes:
        process.terminate()
    deadline = time.monotonic() + patience_s
    for process in processes:
        try:
            process.wait(max(0.0, deadline - time.monotonic()))
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()


def describe_exit(status: int) -> str:
    return f"was ended by signal {-status}" if status < 0 else f"exited with status {status}"
