"""Spares a child the half second that Python takes to import what its parent has imported already.

A process forks copies of itself while it has no thread, loop, lock or connection to share. Each then waits to
be given one command. Once they are used up, and anywhere but on Linux, a command gets a new interpreter.
So whatever is started again reads its code and its plug-ins afresh.

multiprocessing's forkserver would import everything once more, in a process of its own. The children's exit
statuses would be lost with that process, and a restart would get the code as it was when the lab started.
"""

import ctypes
import gc
import io
import os
import pickle
import runpy
import signal
import socket
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, NoReturn

import psutil

PYTHON = [sys.executable, "-u", "-P", "-m"]
"""A copy can run any command that starts with this."""
_PR_SET_PDEATHSIG = 1
_waiting: list[tuple[int, socket.socket]] = []
is_copy = False


def die_with_parent() -> None:
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)


def fork_ahead(count: int) -> None:
    """A copy leaves this call by `SystemExit`, so no caller may have anything to clean up.

    None is made if a plug-in has started a thread as it was imported, since a copy would lack that.
    """
    if sys.platform == "linux" and psutil.Process().num_threads() == 1:
        gc.freeze()  # or each copy's collector would write to every page that they share
        parent = os.getpid()
        for _ in range(count):
            ours, theirs = socket.socketpair()
            if not (pid := os.fork()):
                ours.close()
                _be_a_copy(parent, theirs)
            theirs.close()
            _waiting.append((pid, ours))


def has_copy_for(command: Sequence[str]) -> bool:
    while _waiting and os.waitpid(_waiting[0][0], os.WNOHANG)[0]:
        _waiting.pop(0)[1].close()
    return bool(_waiting) and list(command[: len(PYTHON)]) == PYTHON


class Copy(subprocess.Popen[bytes]):
    """Only the step that would make the process differs. It heeds the environment and the three streams."""

    def _execute_child(self, command: Sequence[str], *options: Any) -> None:
        environment, ends = options[5], options[9:15]
        streams = [own if end < 0 else end for own, end in enumerate((ends[0], ends[3], ends[5]))]
        self.pid, line = _waiting.pop(0)
        self._child_created = True
        with line, suppress(ConnectionError):  # it has just been killed, as `poll` will say
            socket.send_fds(line, [b"\0"], streams)
            line.sendall(pickle.dumps((command, environment)))
        self._close_pipe_fds(*ends)  # type: ignore[attr-defined]


def _be_a_copy(parent: int, line: socket.socket) -> NoReturn:
    global is_copy
    from setproctitle import setproctitle

    os.setpgid(0, 0)
    die_with_parent()
    setproctitle("python, waiting for a command")
    while _waiting:
        _waiting.pop()[1].close()
    with line, line.makefile("rb") as order:
        _, streams, _, _ = socket.recv_fds(line, 1, 3)
        if not streams or os.getppid() != parent:  # it has ended
            os._exit(0)
        command, environment = pickle.load(order)
    setproctitle(" ".join(["python", *command[len(PYTHON) - 1 :]]))
    if not (sys.flags.safe_path or is_copy):
        del sys.path[0]
    is_copy = True
    _take_streams(streams)
    _run(command, environment)


def _take_streams(descriptors: list[int]) -> None:
    """Python's own objects for them remember what kind of file each was."""
    for number, name in enumerate(("stdin", "stdout", "stderr")):
        os.dup2(descriptors[number], number)
        os.close(descriptors[number])
        file, former = io.FileIO(number, "w" if number else "r", closefd=False), getattr(sys, name)
        stream = io.TextIOWrapper(file, former.encoding, former.errors, write_through=True)
        setattr(sys, name, stream)
        setattr(sys, f"__{name}__", stream)


def _run(command: list[str], environment: Mapping[str, str]) -> NoReturn:
    os.environ.clear()
    os.environ.update(environment)
    if chance := sys.modules.get("numpy.random"):  # Python reseeds its own
        chance.seed()
    sys.orig_argv, sys.argv = command, command[len(PYTHON) :]
    runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
    sys.exit()
