"""The LSL input against real outlets. liblsl reads its configuration once, so this runs as a program too."""

import asyncio
import math
import os
import subprocess
import sys
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest

from cyclorama_tracker.lsl import inlet
from tests.support.devices import assert_pose, device
from tests.support.lab import clean_environment
from tests.support.lsl import on_loopback

POSE = (0.5, 1.5, -2.0, 0.0, 0.6, 0.0, 0.8)
SETTINGS = {"position": [2, 3, 4], "rotation": [6, 7, 8, 5], "channels": [9, 1], "threshold": 0.5}


def outlet(source):
    from mne_lsl import lsl

    return lsl.StreamOutlet(lsl.StreamInfo("probe", "MoCap", 9, 100, "float32", source))


def sending(to, pose=POSE, axes=(0, 0)):
    return partial(to.push_sample, np.array([axes[1], *pose[:3], pose[6], *pose[3:6], axes[0]], np.float32))


async def follow_a_stream():
    with device("lsl", stream="probe", **SETTINGS) as rig:
        until = partial(rig.until, timeout=120)
        assert "no LSL stream is called 'probe'" in rig.status()["trouble"]
        first = outlet("first")
        await until(lambda: rig["stream"].tracked, sending(first))
        assert_pose(rig["stream"], POSE)
        await until(lambda: rig.status()["trouble"] is None)

        await until(lambda: rig.events, sending(first, axes=(0.5, 0.75)))
        assert rig.events == [(1, True)] and rig["stream"].axes == [0.5, 0.75]
        await until(lambda: not rig["stream"].tracked, sending(first, (math.nan, *POSE[1:])))
        assert rig.events == [(1, True), (1, False)] and rig["stream"].position == pytest.approx(POSE[:3])

        with patch.object(inlet, "_MOST_UNANSWERED", 1):  # each takes two seconds
            del first
            await until(lambda: "was lost" in (rig.status()["trouble"] or ""))
        again = outlet("again")
        await until(lambda: rig["stream"].tracked, sending(again, moved := (1.0, *POSE[1:])))
        assert_pose(rig["stream"], moved)

    with device("lsl", stream="probe", channels=[10]) as rig:
        await rig.until(lambda: rig.status()["warnings"], sending(again), timeout=120)
        assert rig.status()["warnings"] == ["the stream has 9 channels, so no channel 10"]


def test_a_pose_and_thresholds_are_read_and_a_stream_that_comes_back_is_found_again(tmp_path):
    command = [sys.executable, "-m", "tests.studies.test_timing_lsl"]
    environment, root = clean_environment(**on_loopback(tmp_path)), Path(__file__).parents[2]
    ran = subprocess.run(command, cwd=root, env=environment, capture_output=True, text=True, timeout=600)
    assert ran.returncode == 0, ran.stderr


if __name__ == "__main__":
    asyncio.run(follow_a_stream())
    os._exit(0)  # the inlet's thread is still inside liblsl
