"""A lab in use with a fault every minute: how long each recovery takes, and what grows.

A broken promise ends it with an error. docs/faults.md has the faults, the promises and the bounds.
"""

import tempfile
import time
from contextlib import suppress
from itertools import cycle, islice
from pathlib import Path

import psutil

from bench.growth import Growth, Sample
from bench.rows import Row
from tests.support.faults.catalogue import CLUSTER_FAULTS, FAULTS
from tests.support.faults.promises import await_health, survive
from tests.support.faults.rig import running_rig
from tests.support.hosts import why_no_hosts

MINUTES = 30
_RECOVERY_S, _MEMORY_MB, _DESCRIPTORS, _DISK_MB = 5, 20, 4, 32
_SAMPLES_A_FAULT = 3
_RASTERISER = {"LIBGL_ALWAYS_SOFTWARE": "1", "LP_NUM_THREADS": "0"}
"""Mesa's null driver never frees a texture that has been drawn."""


def run(minutes=MINUTES):
    """The whole soak has every fault, and so one a little more often than each minute."""
    if reason := why_no_hosts():
        raise SystemExit(f"The soak needs root, iproute2, util-linux and TUN: {reason}")
    count, outcomes = max(minutes, len(FAULTS)) if minutes >= MINUTES else minutes, []
    with tempfile.TemporaryDirectory() as folder, running_rig(folder, driver=_RASTERISER) as rig:
        await_health(rig)
        growth, disk_mb, began = Growth(), _disk_mb(rig), time.monotonic()
        for number, fault in enumerate(islice(cycle(FAULTS), count)):
            yield _recover(rig, fault, outcomes)
            for part in range(1, _SAMPLES_A_FAULT + 1):
                due = began + 60 * minutes * (number + part / _SAMPLES_A_FAULT) / count
                time.sleep(max(0, due - time.monotonic()))
                growth.add(list(_samples(rig)))
        yield from _growth_rows(growth, number_of_samples=count * _SAMPLES_A_FAULT)
        uploaded = f"beside {rig.writer.uploaded_bytes / 1e6:.1f} MB of assets, which stay for a day"
        yield Row("disk_growth", "MB", _disk_mb(rig) - disk_mb, note=f"bound {_DISK_MB}; {uploaded}")
        yield Row(
            "edits", "", rig.writer.acknowledged, note="acknowledged, and none lost", more_is_better=True
        )
    if minutes >= MINUTES:
        with tempfile.TemporaryDirectory() as folder, running_rig(folder, has_guest=False, brokers=3) as rig:
            await_health(rig)
            yield from (_recover(rig, fault, outcomes) for fault in CLUSTER_FAULTS)
    recovery_s, name = max((outcome.recovery_s, name) for name, outcome in outcomes)
    yield Row("recovery_worst", "s", recovery_s, note=f"{name}; target {_RECOVERY_S}")
    stall_s, name = max((outcome.stall_s, name) for name, outcome in outcomes)
    yield Row("tracking_stall_worst", "s", stall_s, note=name)


def _recover(rig, fault, outcomes):
    outcomes.append((fault.name, outcome := survive(rig, fault)))
    note = f"mostly: {outcome.slowest[:80]}" if outcome.recovery_s > _RECOVERY_S else ""
    return Row(f"recovery_{fault.name}", "s", outcome.recovery_s, note=note)


def _samples(rig):
    script = rig.process("script").pid
    for name, process in list(rig.processes()):
        if name.endswith(".script") and process.pid != script:
            name += "-spare"  # it connects and loads when it takes over, which is no leak
        with suppress(psutil.NoSuchProcess):
            memory = process.memory_info()  # the kernel drops files' pages at will, which would hide a leak
            yield Sample(name, process.pid, (memory.rss - memory.shared) / 1e6, process.num_fds())


def _growth_rows(growth, number_of_samples):
    for row, unit, amounts, bound in (
        ("memory_growth", "MB", growth.memory_mb, _MEMORY_MB),
        ("descriptor_growth", "", growth.descriptors, _DESCRIPTORS),
    ):
        worst = ", ".join(f"{name} {amount:+.3g}" for name, amount in amounts.most_common(3))
        yield Row(row, unit, max(amounts.values()), note=f"bound {bound} for each; {worst}")
    name, intervals = growth.intervals.most_common()[-1]
    yield Row("growth_watched", "%", 100 * intervals / number_of_samples, note=f"of the time, for {name}")


def _disk_mb(rig):
    """The data folders, the temporary folders and what the launchers have printed."""
    size = 0
    for host in rig.net.hosts:
        for path in host.path(Path(rig.folder, host.name)).rglob("*"):
            with suppress(FileNotFoundError):
                size += path.stat().st_size if path.parent.name != "assets" else 0
    return size / 1e6
