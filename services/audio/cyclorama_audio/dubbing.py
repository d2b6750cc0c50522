"""Plays recorded voices into rings, which sounds read as they would the sound card's inputs."""

from collections import deque
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from cyclorama_audio.mix.tables import MARGIN
from cyclorama_audio.sources import Buffer, ring
from cyclorama_core.clock import NS
from cyclorama_proto.hearing import Replayed
from cyclorama_proto.recording import SEAM_NS, Voices

_FADE = 128
_PAD = 4


class Tape:
    """The voices of one passage. Their stamps, not their count, say when they sound, so no card drifts."""

    def __init__(self, start: int, end: int, pieces: Sequence[Voices]) -> None:
        self.start, self.end, self.channels = start, end, max(each.channels for each in pieces)
        runs: list[list[Voices]] = []
        for piece in pieces:
            if not runs or abs(piece.timestamp - runs[-1][-1].end) > SEAM_NS:
                runs.append([])
            runs[-1].append(piece)
        length = sum(len(each.samples) // (2 * each.channels) for each in pieces)
        self._samples = np.zeros((length + 2 * _PAD * (len(runs) + 1), self.channels), np.int16)
        knots, at = [(min(start, pieces[0].timestamp) - NS, _PAD // 2)], _PAD
        for run in runs:
            first = at = at + _PAD
            knots.append((run[0].timestamp - SEAM_NS, at - _PAD // 2))
            for piece in run:
                rows = np.frombuffer(piece.samples, "<i2").reshape(-1, piece.channels)
                knots.append((piece.timestamp, at))
                self._samples[at : at + len(rows), : piece.channels] = rows
                at += len(rows)
            _fade_both_ends(self._samples[first:at])
            knots += [(run[-1].end, at), (run[-1].end + SEAM_NS, at + _PAD // 2)]
            at += _PAD
        self._times = np.maximum.accumulate([float(time - start) for time, _ in knots])
        self._places = np.array([place for _, place in knots], np.float64)

    def read(self, time: int, steps: NDArray[np.float64]) -> NDArray[np.float32]:
        """A row for each of these nanoseconds after that time, by Catmull and Rom's cubic."""
        places = np.interp(time - self.start + steps, self._times, self._places)
        whole = places.astype(np.int64)
        share = (places - whole).astype(np.float32)[:, None]
        a, b, c, d = self._samples[whole + np.arange(-1, 3)[:, None]] / np.float32(32767)
        bend = 2 * a - 5 * b + 4 * c - d + share * (3 * (b - c) + d - a)
        return np.asarray(b + share / 2 * (c - a + share * bend), np.float32)


def _fade_both_ends(run: NDArray[np.int16]) -> None:
    count = min(_FADE, len(run) // 2)
    for end in (run[:count], run[::-1][:count]):
        end[:] = end * np.linspace(0, 1, count, endpoint=False)[:, None]


class Dubbing:
    """Only the thread that mixes touches it."""

    def __init__(self, sample_rate: int, block: int) -> None:
        self.tapes: deque[Tape] = deque()
        self.written, self.length = 0, ring(0, sample_rate, block).length
        self._rate, self._block = sample_rate, block
        self._rings: dict[int, Buffer] = {}
        self._retired: list[Buffer] = []
        self._playing: Tape | None = None

    def address(self, channel: int) -> int:
        """Of the ring of that input, from 0."""
        if channel not in self._rings:
            self._rings[channel] = ring(1, self._rate, self._block)
            self._rings[channel].written = self.written
        return self._rings[channel].address(0)

    def cut(self) -> None:
        """The voices that end now read their rings for one more block."""
        self._retired += self._rings.values()
        self._rings, self._playing = {}, None
        self.tapes.clear()

    def write(self, replayed: Replayed | None, now: int, pace: float) -> None:
        """The block that is heard from the site time `now`."""
        self._retired.clear()
        if replayed is None:
            return
        step, block = NS / self._rate * pace * replayed.speed, self._block
        time, before = replayed.time_at(now) + round(2 * MARGIN * step), self._playing
        while self.tapes and self.tapes[0].end <= time:
            self.tapes.popleft()
        self._playing = self.tapes[0] if self.tapes and self.tapes[0].start <= time and self._rings else None
        samples = np.zeros((block, 0), np.float32)
        if tape := self._playing or before:
            samples = tape.read(time, step * np.arange(block, dtype=np.float64))
            if not (self._playing and before):
                samples *= np.linspace(bool(before), bool(self._playing), block, dtype=np.float32)[:, None]
        for channel, own in self._rings.items():
            own.write(samples[:, channel, None] if channel < samples.shape[1] else np.zeros((block, 1)))
        self.written += block
