"""Keeps the scheduler and the garbage collector out of the way of the thread that mixes."""

import gc
import os
import sys
from contextlib import suppress

from cyclorama_core.service.process import favour_the_loop, settle_memory

_REAL_TIME, _NICEST = 20, -15
_YOUNG, _NEVER = 500, 2**30


def hurry(real_time: bool) -> str:
    """Gives the calling thread the best priority that its user may have, and names it."""
    if sys.platform != "linux":
        return "the driver's"  # PortAudio raises its own thread there
    import resource

    if real_time:
        allowed = resource.getrlimit(resource.RLIMIT_RTPRIO)[0]
        with suppress(OSError):
            if not os.sched_getparam(0).sched_priority:  # JACK may have seen to it
                priority = allowed if 0 < allowed < _REAL_TIME else _REAL_TIME
                os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(priority))
            return "real time"
    for nice in range(_NICEST, 0):
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, 0, nice)
            # The threads that it starts, which decode files, must not crowd out the walls.
            os.sched_setscheduler(0, os.SCHED_OTHER | os.SCHED_RESET_ON_FORK, os.sched_param(0))
            return "raised"
    return "normal"


def clear_the_way() -> None:
    """Call from the event loop, before the card opens.

    From here on only young objects are collected, a few at a time.
    A collection holds the interpreter, and one over the objects of a large scene would take several blocks.
    """
    settle_memory()
    gc.set_threshold(_YOUNG, _NEVER, _NEVER)
    favour_the_loop()
    hurry(real_time=False)  # the mixer waits whenever this thread is put aside with the interpreter in hand


def collect_old_garbage() -> None:
    """Call while nothing sounds. It does nothing unless a good deal has piled up."""
    if gc.get_count()[1] > 200:
        gc.collect()
