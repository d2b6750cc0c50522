"""Python imports this as it starts. Its clocks are then ahead by the two numbers in the file CLOCK_STEPS.

A time namespace cannot be stepped, and libfaketime 0.9.10 breaks `time.sleep`.
"""

import mmap
import os
import time
from pathlib import Path


def _shift(name, steps, index):
    true_ns = getattr(time, f"{name}_ns")
    setattr(time, f"{name}_ns", lambda: true_ns() + steps[index])
    setattr(time, name, lambda: (true_ns() + steps[index]) / 1e9)


with Path(os.environ["CLOCK_STEPS"]).open("rb") as _file:
    _steps = memoryview(mmap.mmap(_file.fileno(), 0, access=mmap.ACCESS_READ)).cast("q")
_shift("time", _steps, 0)
_shift("monotonic", _steps, 1)
_shift("perf_counter", _steps, 1)  # the site clock
