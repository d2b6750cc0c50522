"""Goes through part of a recording frame by frame, with everything's place in the world."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from cyclorama_core.bodies.files.tables import Floats
from cyclorama_core.bodies.files.take import multiply, rotate
from cyclorama_core.bodies.skeleton import REST, ROTATION
from cyclorama_core.bodies.wire import Figures, Unpacker
from cyclorama_core.recording.playback import Playback
from cyclorama_core.recording.reading import Recording
from cyclorama_core.scene.hierarchy import Hierarchy
from cyclorama_core.scene.store import SceneChange
from cyclorama_core.scene.tables import pose_table
from cyclorama_proto.motion import Poses, Slots
from cyclorama_proto.recording import Shown
from cyclorama_recorder.exports.kinds import Progress


def portion(progress: Progress, start: float, end: float) -> Progress:
    """For a step that is only this part of the work."""
    return lambda share: progress(start + (end - start) * min(1.0, max(0.0, share)))


class Sweep:
    """It can be gone through once."""

    def __init__(self, recording: Recording, start: int, end: int, progress: Progress) -> None:
        self._playback, self._span, self._progress = Playback(recording), (start, end), progress
        self._playback.seek(start)
        self.scene, self.world = self._playback.tableau.scene, pose_table()
        self.on_change = self._playback.on_change
        self._hierarchy, self._unpack = Hierarchy(self.scene, self.world), Unpacker()
        self.on_change.append(self._changed)

    def frames(self, with_margins: bool = False) -> Iterator[tuple[int, Shown]]:
        """The margins are the frames between which the start and the end fall."""
        playback, (start, end) = self._playback, self._span
        if with_margins or playback.time >= start:
            yield playback.time, playback.tableau.shown
        while playback.time < end and playback.step(None if with_margins else end):
            yield playback.time, playback.tableau.shown
            self._progress((playback.time - start) / max(1, end - start))

    def place(self) -> Slots:
        """Bring `world` up to this frame. Returns the slots that have moved since the last call."""
        self._playback.tableau.run_motors()
        return self._hierarchy.resolve_all()

    def bodies(self) -> tuple[Slots, Figures]:
        """Good until the next call."""
        slots, figures = self._unpack(self._playback.tableau.shown.postures)
        exists = [slot in self.scene.by_slot for slot in slots.tolist()]
        return (slots, figures) if all(exists) else (slots[exists], figures[exists])

    def _changed(self, change: SceneChange) -> None:
        self._hierarchy.stale |= change.reshaped or change.rewired


def joints_in_world(figures: Figures, placements: Poses | Floats) -> NDArray[np.float64]:
    """Poses as (figures, joints, 7), given where each figure's entity is."""
    joints, entity = figures.T, placements.T.astype(float)[:, None]
    positions = entity[:3] + rotate(entity[3:7], joints[:ROTATION] * entity[7])
    return np.concatenate([positions, multiply(entity[3:7], joints[ROTATION:REST])]).T
