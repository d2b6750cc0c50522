"""Forks `cyclorama` from a process that has imported the services already, which is most of a lab's start.

Each worker of pytest has one such process. What it forks becomes the worker's own child, and runs the
program's `main`. A service that is started again is a new interpreter, as ever. So is a lab with a plug-in,
a token or a window, any lab of a benchmark, and every lab if FRESH_LABS is set.
"""

import atexit
import ctypes
import gc
import os
import subprocess
import sys
import threading
from contextlib import contextmanager, suppress
from functools import cache
from multiprocessing.connection import Connection, Pipe
from pathlib import Path

import psutil

CYCLORAMA = str(Path(sys.executable).with_name("cyclorama"))
_PRELOADED = [
    "cyclorama_cli.main",
    "cyclorama_cli.launcher",
    "cyclorama_cli.services",
    "cyclorama_audio.engine",
    "cyclorama_audio.service",
    "cyclorama_effects.service",
    "cyclorama_gateway.server",
    "cyclorama_participant.service",
    "cyclorama_physics.arena.arena",
    "cyclorama_physics.service",
    "cyclorama_recorder.service",
    "cyclorama_render.driver",
    "cyclorama_render.gl.painter",
    "cyclorama_render.output.easel",
    "cyclorama_render.service",
    "cyclorama_world.steward",
    "OpenGL.EGL",
    "uvloop",
]
_SET_BEFORE_IMPORT = {"OPENBLAS_NUM_THREADS": "1", "PYOPENGL_ERROR_CHECKING": "0"}
"""As the program does."""
_READ_ON_IMPORT = ("CYCLORAMA_CACHE", "CYCLORAMA_TOKEN", "DISPLAY", "LD_", "NUMBA_", "PYTHON")
"""How the names of those variables begin."""
_USUAL = {name: value for name, value in os.environ.items() if "DISPLAY" not in name}
_PR_SET_CHILD_SUBREAPER = 36
_one_at_a_time = threading.Lock()


def start(command, folder, environment, log, host=None):
    """Returns a `Popen` with both outputs appended to the file `log`. The host is one of `hosts.py`."""
    may_fork = sys.platform == "linux" and "PYTEST_VERSION" in os.environ and "FRESH_LABS" not in os.environ
    if may_fork and command[0] == CYCLORAMA and _read_on_import(environment) == _read_on_import(_USUAL):
        words, spaces = list(map(str, command)), host.namespaces if host else ()
        return _Forked(words, Path(folder).resolve(), dict(environment), log.resolve(), spaces)
    command = host.command(command, folder) if host else command
    with log.open("ab") as output:
        return subprocess.Popen(command, cwd=folder, env=environment, stdout=output, stderr=output)


def _read_on_import(environment):
    return {name: value for name, value in environment.items() if name.startswith(_READ_ON_IMPORT)}


class _Forked(subprocess.Popen):
    def __init__(self, *order):
        self._order = order
        super().__init__(order[0])

    def _execute_child(self, *_):
        with _one_at_a_time:
            line = _nursery()
            with _adopting():
                line.send(self._order)
                self.pid, self._child_created = line.recv(), True
                line.recv()  # its parent has ended


@contextmanager
def _adopting():
    """Only briefly, since the orphans of a killed lab would be left as zombies."""
    prctl = ctypes.CDLL(None).prctl
    prctl(_PR_SET_CHILD_SUBREAPER, 1)
    try:
        yield
    finally:
        prctl(_PR_SET_CHILD_SUBREAPER, 0)


@cache
def _nursery():
    """The line to it. It ends when that is closed."""
    ours, theirs = Pipe()
    with theirs:
        process = subprocess.Popen(
            [sys.executable, "-P", __file__, str(theirs.fileno())],
            env=_USUAL | _SET_BEFORE_IMPORT,
            stdin=subprocess.DEVNULL,
            pass_fds=[theirs.fileno()],
        )
    atexit.register(process.wait)
    atexit.register(ours.close)
    ours.recv()  # it is ready
    return ours


def _preload():
    from cyclorama_cli.warm_up import PARTICIPANT, start_over_if_compiled

    gc.disable()
    start_over_if_compiled([*_PRELOADED, *PARTICIPANT])
    assert psutil.Process().num_threads() == 1, "a fork would lack a thread"
    gc.freeze()
    gc.enable()


def _fork_on_order(line):
    """Only a fork returns, with its order."""
    with line, suppress(EOFError, KeyboardInterrupt):
        line.send(None)
        while True:
            order = line.recv()
            if parent := os.fork():
                os.waitpid(parent, 0)
                line.send(None)
            elif child := os.fork():
                line.send(child)
                os._exit(0)
            else:
                return order
    os._exit(0)


def _become(command, folder, environment, log, namespaces):
    from setproctitle import setproctitle

    from cyclorama_cli.main import main
    from cyclorama_core.service.process import exit_promptly

    for namespace in namespaces:
        with namespace.open() as file:
            assert ctypes.CDLL(None).setns(file.fileno(), 0) == 0, f"cannot enter {namespace}"
    with log.open("ab") as output:
        os.dup2(output.fileno(), 1)
        os.dup2(output.fileno(), 2)
    os.chdir(folder)
    setproctitle(" ".join(["python", *command]))
    os.environ.clear()
    os.environ.update(environment)
    sys.modules["numpy.random"].seed()
    sys.orig_argv, sys.argv, own = [sys.executable, *command], command, os.getpid()
    try:
        main()
    except SystemExit as ending:
        if ending.code or os.getpid() != own:
            raise
        exit_promptly()


if __name__ == "__main__":
    _preload()
    _become(*_fork_on_order(Connection(int(sys.argv[1]))))
