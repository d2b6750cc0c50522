"""The faults that a lab must survive. docs/faults.md says what happens in each."""

import signal
import time
from collections.abc import Callable
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial

from tests.support.lab import wait_for

LOCAL_SCREENS = ("front", "window")
"""The host's and the guest's."""
_DAY_S, _HOUR_S = 86_400, 3600
_PAST_A_LEASE_S, _PAST_A_CONNECTION_S = 3.5, 6.0
_PAST_THE_RECORDERS_LIMIT = 100 << 20
"""Bytes of the rig's disk. Were it all filled at once, a recording might not get to write its first frame."""


@dataclass(frozen=True)
class Fault:
    name: str
    inflict: Callable
    """Takes the rig, and gives a context in which the fault lasts."""
    lasts_s: float = 0.0
    """At least. With 0 it is over as soon as it has happened."""
    tracking: tuple[str, ...] = LOCAL_SCREENS
    """The screens that must follow the head meanwhile."""


@contextmanager
def _signal(victim, number, rig):
    (process := rig.process(victim)).send_signal(number)
    rig.ended.add(process)
    yield


@contextmanager
def _freeze(victim, rig):
    (process := rig.process(victim)).suspend()
    try:
        yield
    finally:
        process.resume()


def _partition(rig):
    return rig.net.cut(rig.main)


@contextmanager
def _bad_link(rig, **quality):
    rig.net.shape(rig.main, **quality)
    try:
        yield
    finally:
        rig.net.shape(rig.main)


@contextmanager
def _step_time_of_day(rig):
    rig.step_clocks(rig.main, day_s=2 * _DAY_S)
    rig.step_clocks(rig.annex, day_s=-_HOUR_S)
    try:
        yield
    finally:
        rig.step_clocks(rig.main, day_s=-2 * _DAY_S)
        rig.step_clocks(rig.annex, day_s=_HOUR_S)


@contextmanager
def _step_monotonic(rig, hosts, change_s):
    """It is over once the annex has changed its offset to the site clock by so much."""

    def offset_s():  # 0 if unknown; the annex's clock is never the site's
        return rig.lab.status()["clocks"].get("annex", {}).get("offset_ms", 0) / 1000

    wanted_s = wait_for(offset_s) + change_s
    for host in hosts:
        rig.step_clocks(host, monotonic_s=_HOUR_S)
    yield
    wait_for(lambda: abs(offset_s() - wanted_s) < 60, what=lambda: f"{wanted_s} s, not {offset_s()}")


def _step_site_clock(rig):
    """Ahead for the participant's machine, and so back for the others."""
    return _step_monotonic(rig, [rig.main], _HOUR_S)


def _step_other_clocks(rig):
    return _step_monotonic(rig, [rig.annex, rig.far], -_HOUR_S)


@contextmanager
def _full_disk(rig):
    lab, ballast, failures = rig.lab, rig.lab.data / "ballast", rig.writer.failures
    lab.post("/recorder/start")
    try:
        ballast.write_bytes(bytes(_PAST_THE_RECORDERS_LIMIT))
        assert "has stopped" in wait_for(lambda: lab.http.get("/recorder").json().get("alarm"))
        with ballast.open("ab", buffering=0) as file, suppress(OSError):
            while True:
                file.write(bytes(1 << 20))
        wait_for(lambda: rig.writer.failures > failures)
        yield
    finally:
        ballast.unlink()
        rig.mended_at = time.monotonic()
    wait_for(lambda: lab.http.delete("/recorder/alarm").is_success)


@contextmanager
def _lose_broker(number, rig):
    """The services use the first, which shares their machine and so is frozen. Another is cut off."""
    with rig.net.cut(rig.other_brokers[number - 2]) if number > 1 else _freeze("broker", rig):
        acknowledged = rig.writer.acknowledged
        yield
        wait_for(lambda: rig.writer.acknowledged > acknowledged + 5, what=lambda: "edits without that node")


def _of_process(victim):
    tracking = ("window",) if victim == "participant" else LOCAL_SCREENS
    is_broker = victim in ("broker", "border")
    frozen_s = _PAST_A_CONNECTION_S if is_broker else _PAST_A_LEASE_S
    yield Fault(f"kill_{victim}", partial(_signal, victim, signal.SIGKILL), 0, tracking)
    yield Fault(f"freeze_{victim}", partial(_freeze, victim), frozen_s, tracking)


@contextmanager
def _together(faults, rig):
    with ExitStack() as stack:
        for fault in faults:
            stack.enter_context(fault.inflict(rig))
        yield


_LEAVES = ["physics", "audio", "recorder", "effects", "video"]
"""None of them needs another."""
VICTIMS = ["world", "participant", "render", "broker", "gateway", "tracker", "script", *_LEAVES, "border"]
FAULTS = [
    Fault("partition", _partition, 30),
    Fault("full_disk", _full_disk, 5, (*LOCAL_SCREENS, "right")),
    Fault("loss", partial(_bad_link, loss=0.05), 4),
    Fault("delay", partial(_bad_link, delay_s=0.06, jitter_s=0.02), 4),
    Fault("step_time_of_day", _step_time_of_day, 2),
    Fault("step_site_clock", _step_site_clock),
    Fault("step_other_clocks", _step_other_clocks),
    Fault("restart_broker", partial(_signal, "broker", signal.SIGTERM)),
    *(fault for victim in VICTIMS for fault in _of_process(victim)),
]
FAULTS_IN_BRIEF = [
    *(fault for fault in FAULTS if fault.name.partition("_")[2] not in _LEAVES),
    *(
        replace(alike[0], name="+".join(each.name for each in alike), inflict=partial(_together, alike))
        for alike in zip(*map(_of_process, _LEAVES), strict=True)
    ),
]
"""The same, but the leaves are killed at once, and frozen at once."""
CLUSTER_FAULTS = [Fault(f"lose_broker_{n}", partial(_lose_broker, n), 4) for n in (1, 2)]
"""For a rig with three brokers."""
