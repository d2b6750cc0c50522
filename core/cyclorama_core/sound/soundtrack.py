"""The sound of a recording. It is not stored, but mixed again from the scene, by the audio service's code."""

from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from cyclorama_core.plugins import registry
from cyclorama_core.recording.reading import Recording
from cyclorama_proto.viewpoint import Viewpoint

SAMPLE_RATE = 48_000


class Soundtrack(Protocol):
    """It reads the recording for itself, and has no clock, thread or sound card. Its calls may block."""

    viewpoint: Viewpoint | None
    """Where it is heard from, which may be changed between calls. With None, by the first participant."""

    def render(self, time: int, count: int, speed: float = 1.0) -> NDArray[np.float32]:
        """`count` rows of left and right, of which the first belongs to that `time` of the recording.

        A `time` within a quarter of a second of where the last call ended goes on from there without a seam.
        Any other is a seek. Below a `speed` of 0.25, as when paused, and above 4, it fades to silence.
        """

    def faults(self) -> list[str]:
        """The sounds that cannot be played, and why."""

    def close(self) -> None: ...


def open_soundtrack(recording: Recording, viewpoint: Viewpoint | None = None) -> Soundtrack:
    """It takes seconds, and loads the mixer's kernels, so call it in a process that will end."""
    soundtrack: Soundtrack = registry.load("soundtracks", "mixer")(recording, viewpoint)
    return soundtrack
