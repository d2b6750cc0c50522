"""Runs the `cyclorama` command."""

import io
import os
import subprocess
import sys
from contextlib import chdir
from unittest import mock

from cyclorama_cli.main import main
from tests.support.lab import CYCLORAMA, clean_environment


def run_command(folder, environment, *arguments, typed=""):
    """As `subprocess.run`, but in this process, which spares a second of imports. Its priority stays."""
    stdout, stderr, status = io.TextIOWrapper(io.BytesIO(), write_through=True), io.StringIO(), 0
    argv = [CYCLORAMA, *map(str, arguments)]
    streams = {"stdin": io.StringIO(typed), "stdout": stdout, "stderr": stderr}
    with (
        chdir(folder),
        mock.patch.dict(os.environ, environment, clear=True),
        mock.patch.multiple(sys, argv=argv, excepthook=sys.excepthook, **streams),
        mock.patch.multiple(os, nice=lambda _: 0, sched_setscheduler=lambda *_: None),
        mock.patch("gc.set_threshold"),
    ):
        try:
            main()
        except SystemExit as ending:
            status = ending.code or 0
    if isinstance(status, str):
        print(status, file=stderr)
        status = 1
    return subprocess.CompletedProcess(argv, status, stdout.buffer.getvalue().decode(), stderr.getvalue())


class Shell:
    """In a folder. Without a lab's address it is only for files."""

    def __init__(self, folder, url="none://"):
        self.folder, self._environment = folder, clean_environment(CYCLORAMA_URL=url, TERM="xterm")

    def begin(self, *arguments, **streams):
        """As a process of its own."""
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE) | streams
        command = [CYCLORAMA, *map(str, arguments)]
        return subprocess.Popen(command, cwd=self.folder, env=self._environment, text=True, **streams)

    def __call__(self, *arguments, status=0, typed=""):
        """What it printed or, if it is to fail, what it complained of."""
        ended = run_command(self.folder, self._environment, *arguments, typed=typed)
        assert ended.returncode == status and "Traceback" not in ended.stderr, ended.stdout + ended.stderr
        return ended.stderr if status else ended.stdout
