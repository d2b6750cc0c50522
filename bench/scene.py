"""Many moving entities: from a pose array's arrival until both eyes are submitted."""

import os
import subprocess
import sys

from bench import stages
from bench.rows import Row
from tests.support.lab import NULL_DRIVER
from tests.support.worlds import swarm


def run():
    for count in (10_000, 1_000, 50_000):
        status = stages.measure(swarm(count), ["front"])
        assert status["screens"]["front"]["instances"] == count
        note = "Panda3D's RigidBodyCombiner" + ("; target 20 times" if count == 10_000 else "")
        yield Row(f"submit_{count}", "ms", status["latency"]["frame_work"]["p50"], _panda(count), note)


def _panda(count):
    command = [sys.executable, "-m", "bench.panda", str(count)]
    environment = os.environ | NULL_DRIVER | {"EGL_PLATFORM": "surfaceless"}
    return float(
        subprocess.check_output(command, env=environment, text=True, stderr=subprocess.DEVNULL).split()[-1]
    )
