"""From the tracker to the draw calls."""

import os

import numpy as np
import uvloop

from bench import ingest, stages, vrpn
from bench.rows import Row
from tests.support.sites import CAVE
from tests.support.worlds import spinning, swarm

_RATE, _SAMPLES = 240, 2400


def run():
    yield from _ingest()
    local = stages.measure(swarm(1000), ["front"])["latency"]
    yield Row("latch_local_p50", "ms", local["latch_to_submit"]["p50"], note="target 0.3")
    walls = stages.measure(swarm(1000), list(CAVE))["latency"]
    yield Row("latch_walls_p50", "ms", walls["latch_to_walls"]["p50"], note="target 1.5")
    yield Row("swap_skew_p50", "ms", walls["swap_skew"]["p50"])

    for suffix, screens, targets in (
        ("", ["front"], ("target 3", "target 5")),
        ("_with_walls", list(CAVE), ("", "")),
    ):
        loaded = stages.measure(spinning(1000), screens, tracker_rate=1000, rest_clients=2)
        latency, load = loaded["latency"], f"beside {loaded['requests_per_s']:.0f} requests a second"
        yield Row(f"latch_loaded{suffix}_p99", "ms", latency["latch_to_submit"]["p99"], note=targets[0])
        yield Row(f"sample_age{suffix}_p99", "ms", latency["sample_to_submit"]["p99"], note=targets[1])
        yield Row(f"dropped_frames{suffix}", "frames", loaded["dropped_frames"], note=load)
    yield Row("dropped_walls", "drops", loaded["dropped_walls"])


def _ingest():
    ours, cpu = uvloop.run(ingest.measure(_RATE, _SAMPLES))
    server = os.environ.get("VRPN_SERVER")
    stock, stock_cpu = vrpn.measure(server, _RATE, _SAMPLES) if server else (None, None)

    def microseconds(latencies, percentile):
        return float(np.percentile(latencies, percentile)) / 1000 if latencies else None

    peer = "stock VRPN, pose only" if server else "set VRPN_SERVER for the peer"
    yield Row("ingest_p50", "µs", microseconds(ours, 50), microseconds(stock, 50), f"target 55; {peer}")
    yield Row("ingest_p99", "µs", microseconds(ours, 99), microseconds(stock, 99))
    yield Row("ingest_cpu", "% core", cpu, stock_cpu)
    if server:
        busy, busy_cpu = vrpn.measure(server, _RATE, _SAMPLES, ["-millisleep", "0"])
        note = f"VRPN with -millisleep 0, at {busy_cpu:.0f}% of a core"
        yield Row("ingest_vs_busy_vrpn_p50", "µs", microseconds(ours, 50), microseconds(busy, 50), note)
