"""Moves through a recording, a frame at a time or by leaps. It has no clock of its own."""

from bisect import bisect_right
from collections import deque
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from cyclorama_core.recording.format import COMMITS, FRAMES, KEYFRAMES, SIGNALS
from cyclorama_core.recording.reading import Recording
from cyclorama_core.recording.tableau import Tableau
from cyclorama_core.scene.store import Scene, SceneChange
from cyclorama_proto.errors import Refusal
from cyclorama_proto.recording import Shown
from cyclorama_proto.scene import ROOT, Commit, Signal

_DOUBLINGS = 8
"""Reach further up than any scene is deep."""


class Moment(NamedTuple):
    """A frame, with what has happened since the one before."""

    time: int
    commits: list[Commit]
    signals: list[Signal]
    shown: Shown


def _moments_after(recording: Recording, time: int) -> Iterator[Moment]:
    commits: list[Commit] = []
    signals: list[Signal] = []
    for entry in recording.read(FRAMES, COMMITS, SIGNALS, start=time + 1):
        if entry.topic == FRAMES:
            yield Moment(entry.time, commits, signals, entry.message)
            commits, signals = [], []
        else:
            (commits if entry.topic == COMMITS else signals).append(entry.message)


def _check_tree(scene: Scene, commit: Commit) -> None:
    """Entities that are each other's parents would hang whatever draws them."""
    if any(each.parent != scene.parents[each.slot] for each in commit.entities):
        slots, parents = np.array([(each.slot, each.parent) for each in commit.entities]).T
        known = scene.parents[: max(scene.rows, slots.max() + 1, parents.max() + 1)]
        above = np.zeros_like(known) if commit.whole else known.copy()
        above.put(commit.removed, ROOT, mode="clip")
        above[slots] = parents
        for _ in range(_DOUBLINGS):
            above = above[above]
        if above.any():
            raise Refusal("it has entities that are their own ancestors")


class Playback:
    """Begin with `seek`."""

    def __init__(self, recording: Recording) -> None:
        if not recording.keyframes:
            raise Refusal(f"{recording.path.name} holds no frames")
        self.recording, self.tableau = recording, Tableau()
        self.on_change: list[Callable[[SceneChange], None]] = []
        self.time = recording.start
        """Of the frame that the tableau shows."""
        self.upcoming: Moment | None = None
        self._moments: Iterator[Moment] = iter(())

    def seek(self, time: int) -> None:
        """To the last frame at or before this time; or to the first."""
        keyframes = self.recording.keyframes
        nearest = max(0, bisect_right(keyframes, time) - 1)
        if not (self.upcoming and keyframes[nearest] <= self.time <= time):
            try:
                moment = self._keyframe(keyframes[nearest])
            except Refusal:  # it is only a short cut, and the one before leads to the same state
                moment = self._keyframe(keyframes[max(0, nearest - 1)])
            self._moments = _moments_after(self.recording, moment.time)
            self._go_to(moment)
        while self.step(time):
            pass

    def step(self, until: int | None = None) -> Moment | None:
        """To the next frame, unless there is none or it comes after `until`."""
        moment = self.upcoming
        if moment is None or (until is not None and moment.time > until):
            return None
        self._go_to(moment)
        return moment

    def step_back(self, frames: int) -> None:
        """By so many frames, or to the first."""
        keyframes, time = self.recording.keyframes, self.time
        while frames and time > keyframes[0]:
            start = keyframes[bisect_right(keyframes, time - 1) - 1]
            earlier = deque(
                (each.time for each in self.recording.read(FRAMES, start=start, end=time - 1)), frames
            )
            frames, time = frames - len(earlier), earlier[0] if earlier else start
        self.seek(time)

    def _keyframe(self, time: int) -> Moment:
        keyframe = next(self.recording.read(KEYFRAMES, start=time, end=time)).message
        return Moment(time, [keyframe.scene], [], keyframe.shown)

    def _go_to(self, moment: Moment) -> None:
        """At damage it raises `Refusal`, and has no frame coming until the next seek."""
        self.upcoming = None
        for commit in moment.commits:
            _check_tree(self.tableau.scene, commit)
            change = self.tableau.scene.apply(commit)
            for listener in self.on_change:
                listener(change)
        self.tableau.show(moment.shown)
        self.time = moment.time
        self.upcoming = next(self._moments, None)
