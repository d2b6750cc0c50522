"""Fills the cache of compiled kernels. `python -m cyclorama_cli.warm_up` does so ahead of time."""

import os
import sys
from importlib import import_module

RENDERING = ["cyclorama_render.gl.issuing", "cyclorama_render.scene.wearers"]
PARTICIPANT = [
    *RENDERING,
    "cyclorama_core.bodies.capture.following",
    "cyclorama_core.bodies.capture.solving",
    "cyclorama_core.bodies.motors.arm",
    "cyclorama_core.bodies.motors.fingers",
    "cyclorama_core.bodies.motors.posture",
    "cyclorama_core.bodies.walking.motor",
    "cyclorama_core.bodies.files.playing",
    "cyclorama_core.rays.caster",
    "cyclorama_participant.pipeline",
    "cyclorama_participant.processors.capturing",
    "cyclorama_participant.processors.extrapolation",
    "cyclorama_participant.processors.filter_kernels",
    "cyclorama_participant.processors.gesturing",
    "cyclorama_participant.processors.performing",
    "cyclorama_participant.processors.walking",
    "cyclorama_tracker.dtrack.parser",
]
EVERYTHING = [
    *PARTICIPANT,
    "cyclorama_audio.engine",
    "cyclorama_audio.models.kernels",
    "cyclorama_physics.queries.answers",
    "cyclorama_physics.rigid.solver",
    "cyclorama_physics.soft.solver",
    "cyclorama_physics.arena.arena",
    "cyclorama_tracker.ascension.motionstar_parser",
    "cyclorama_tracker.changes",
    "cyclorama_tracker.natnet.frames",
    "cyclorama_tracker.osc.avatar",
    "cyclorama_tracker.osc.routing",
    "cyclorama_tracker.qualisys.frames",
    "cyclorama_tracker.vrpn.parser",
]
"""A driver loads its own kernels when a site uses it."""


def load_kernels(modules: list[str]) -> bool:
    """Returns whether any had to be compiled."""
    from cyclorama_core.pose import kernels

    for module in modules:
        import_module(module)
    return bool(kernels.freshly_compiled)


def start_over_if_compiled(modules: list[str]) -> None:
    """The compiler leaves 50 MB behind. A process that starts again loads from the cache, without it."""
    if load_kernels(modules) and sys.platform != "win32" and "CYCLORAMA_STARTED_OVER" not in os.environ:
        os.execve(sys.executable, sys.orig_argv, os.environ | {"CYCLORAMA_STARTED_OVER": "1"})


if __name__ == "__main__":
    load_kernels(EVERYTHING)
