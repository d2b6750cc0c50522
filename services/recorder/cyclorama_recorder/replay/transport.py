"""Play, pause, step, seek and speed. The clock is passed in, and nothing here waits or sends."""

from bisect import bisect_right
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from cyclorama_core.clock import NS
from cyclorama_core.recording.playback import Playback
from cyclorama_proto.errors import Refusal
from cyclorama_proto.scene import Signal

LONGEST_HOLD_NS = NS
"""Of a longer gap between frames, the rest is skipped."""
_MOST_AT_ONCE, _MOST_KEYFRAMES_TRIED = 100, 10
_MOST_BEHIND_NS = NS // 2
"""A machine that cannot keep up plays more slowly, and does not race afterwards."""


class Transport:
    """Every frame is applied in turn whatever the speed, so the state depends only on where it is."""

    def __init__(self, playback: Playback, now: Callable[[], int]) -> None:
        self.playback, self.is_playing, self.speed = playback, False, 1.0
        self.leaps = 0
        """Counts the moves after which the frame is not simply the next in time."""
        self.fault: str | None = None
        self._now, self._counted = now, now()
        self._owed = 0.0
        """Recorded time that has passed since the frame that is shown."""
        with self._noting_damage():
            playback.seek(playback.recording.start)
        if self.fault and not playback.tableau.scene.revision:
            raise Refusal(self.fault)

    @property
    def seconds(self) -> float:
        return self.playback.recording.seconds_at(self.playback.time)

    @property
    def began(self) -> int:
        """When, by the clock, the frame that is shown became due."""
        return self._counted - round(self._owed / self.speed)

    @property
    def due(self) -> int | None:
        """When, by the clock, `advance` has the next frame."""
        return self.began + round(self._wait() / self.speed) + 1 if self.is_playing else None

    def play(self) -> None:
        """At the end, from the start."""
        if not self.is_playing:
            if self.playback.time >= self.playback.recording.end:
                self.seek(0.0)
            self.is_playing, self._owed, self._counted = True, 0.0, self._now()

    def pause(self) -> None:
        self.is_playing = False

    def set_speed(self, speed: float) -> None:
        self._count()
        self.speed = speed

    def seek(self, seconds: float) -> None:
        with self._leaping():
            self.playback.seek(self.playback.recording.time_at(seconds))

    def step(self, frames: int) -> None:
        """Pauses, and stops at either end."""
        self.pause()
        with self._leaping():
            if frames < 0:
                self.playback.step_back(-frames)
            for _ in range(frames):
                self.playback.step()

    def advance(self) -> list[Signal]:
        """Play on to the present. Returns the signals on the way, which no other move yields."""
        playback, signals = self.playback, list[Signal]()
        self._count()
        for _ in range(_MOST_AT_ONCE):
            if not self.is_playing or self._owed < (wait := self._wait()):
                break
            if (moment := playback.upcoming) is None:
                self._pass_damage()
                continue
            self._owed -= wait
            self.leaps += moment.time - playback.time > LONGEST_HOLD_NS
            with self._noting_damage():
                playback.step()
            signals += moment.signals if playback.time == moment.time else ()
        self._owed = min(self._owed, self._wait() + _MOST_BEHIND_NS * self.speed)
        return signals

    def _count(self) -> None:
        before, self._counted = self._counted, self._now()
        self._owed += max(0, self._counted - before) * self.speed * self.is_playing

    def _wait(self) -> int:
        upcoming = self.playback.upcoming
        return min(upcoming.time - self.playback.time, LONGEST_HOLD_NS) if upcoming else 0

    def _pass_damage(self) -> None:
        """There is no next frame. Go on from the next keyframe that can be read, or else stop."""
        playback, keyframes = self.playback, self.playback.recording.keyframes
        for time in keyframes[bisect_right(keyframes, playback.time) :][:_MOST_KEYFRAMES_TRIED]:
            with self._leaping():
                playback.seek(time)
            if playback.time == time:
                return
        self.pause()

    @contextmanager
    def _leaping(self) -> Iterator[None]:
        with self._noting_damage():
            yield
        self.leaps, self._owed, self._counted = self.leaps + 1, 0.0, self._now()

    @contextmanager
    def _noting_damage(self) -> Iterator[None]:
        try:
            yield
        except Refusal as refusal:
            self.fault = str(refusal)
