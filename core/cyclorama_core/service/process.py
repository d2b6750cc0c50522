"""What surrounds a service's event loop: signals, logging, priority and the watchdog."""

import asyncio
import atexit
import ctypes
import faulthandler
import gc
import logging
import os
import signal
import sys
import threading
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any, NoReturn

from cyclorama_core.secrecy import without_secrets
from cyclorama_core.service.lifecycle import first_of

EXIT_SETUP_ERROR = 1
EXIT_WINDOW_CLOSED = 3
_WATCHDOG_S = 60
_has_settled = False


class _Discreet(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return without_secrets(super().format(record))


def log_to_terminal(name: str) -> None:
    terminal = logging.StreamHandler()
    terminal.setFormatter(_Discreet(f"%(asctime)s {name}: %(message)s", "%X"))
    logging.basicConfig(level=logging.INFO, handlers=[terminal])
    logging.getLogger("OpenGL").setLevel(logging.ERROR)


def run_until_stopped(name: str, work: Coroutine[Any, Any, None], watchdog: bool = True) -> None:
    """Run `work` until it ends, or until Ctrl-C or SIGTERM cancels it."""
    log_to_terminal(name)
    gc.set_threshold(20_000, 20, 100)  # a large commit would otherwise set off a full collection many times

    async def stopped() -> None:
        stop, loop = asyncio.Event(), asyncio.get_running_loop()

        def on_signal(*_: object) -> None:
            if not loop.is_closed():  # or the process is ending anyway
                loop.call_soon_threadsafe(stop.set)

        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, on_signal)
        while not stop.is_set():
            if watchdog:  # a hung loop prints where it hangs, exits, and is restarted
                faulthandler.dump_traceback_later(_WATCHDOG_S, exit=True)
            with suppress(TimeoutError):
                await asyncio.wait_for(stop.wait(), _WATCHDOG_S / 6)

    with asyncio.Runner(loop_factory=_new_event_loop) as runner:
        runner.run(first_of(work, stopped()))


def exit_promptly() -> NoReturn:
    """As `sys.exit()`, but without taking every library's objects apart, which is most of a lab's stop."""
    threading._shutdown()  # type: ignore[attr-defined]
    atexit._run_exitfuncs()
    with suppress(OSError):  # the terminal has been closed
        sys.stdout.flush()
    os._exit(0)


def _new_event_loop() -> asyncio.AbstractEventLoop:
    if sys.platform == "win32":
        return asyncio.SelectorEventLoop()  # drivers need add_reader(), which the default loop lacks
    import uvloop

    return uvloop.new_event_loop()


def give_way(niceness: int = 3) -> None:
    """Never interrupt the participant or a wall.

    The priority is only a little lower, because beside a software rasteriser the process would starve.
    """
    if sys.platform == "linux":
        with suppress(PermissionError):
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
        os.nice(max(0, niceness - os.nice(0)))  # a process that takes its own place keeps its priority


def favour_the_loop() -> None:
    """Every GL call lets go of the interpreter, and a busy thread would keep it for 5 ms each time."""
    sys.setswitchinterval(100e-6)


def settle_memory() -> None:
    """Call when start-up is over. A full collection over the libraries' objects would cost two frames."""
    global _has_settled
    if _has_settled:  # until then, all that is frozen is shared with the launcher, and is best left untouched
        gc.unfreeze()  # or a service that starts over would keep its former self for good
    _has_settled = True
    gc.collect()
    gc.freeze()
    return_free_memory()


def return_free_memory() -> None:
    """glibc keeps what a burst of work has freed."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
