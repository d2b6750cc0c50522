"""Metro as it is shipped, really drawn: the time to start, and memory over ten minutes."""

import statistics
import tempfile
import time

import psutil

from bench.rows import Row
from tests.support.lab import running_lab

_SETTLING_S, _WATCHING_S = 60, 600


def run():
    with tempfile.TemporaryDirectory() as cache:
        yield Row(
            "ready_cold", "s", _time_to_ready("desktop", CYCLORAMA_CACHE=cache), note="compiling its kernels"
        )
    for site in ("desktop", "cyberstage"):
        yield Row(
            f"ready_{site}", "s", statistics.median(_time_to_ready(site) for _ in range(5)), note="target 5"
        )
    with tempfile.TemporaryDirectory() as folder, running_lab(folder, "cyberstage", "metro") as lab:
        time.sleep(_SETTLING_S)
        before, end = _memory_mb(lab), time.monotonic() + _WATCHING_S
        while time.monotonic() < end:  # somebody has the status page open
            lab.status(), lab.http.get("/screens/front/image.jpg?width=320")
            time.sleep(1)
        after = _memory_mb(lab)
    for name, megabytes in after.items():
        yield Row(
            f"memory_{name}",
            "MB",
            megabytes,
            note=f"{megabytes - before[name]:+.1f} in ten minutes; target 300",
        )


def _time_to_ready(site, **environment):
    with tempfile.TemporaryDirectory() as folder, running_lab(folder, site, "metro", environment) as lab:
        return time.monotonic() - lab.started


def _memory_mb(lab):
    pids = {name: service["pid"] for name, service in lab.status()["services"].items() if "pid" in service}
    pids |= {"broker": lab.child("nats-server").pid, "script": lab.child("script_runner").pid}
    return {name: psutil.Process(pid).memory_info().rss / 1e6 for name, pid in pids.items()}
