"""One body's motion in the world as BVH. Its frames come evenly, which a lab's do not."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cyclorama_core.bodies.files.bvh_writing import write_bvh
from cyclorama_core.bodies.files.tables import Floats
from cyclorama_core.bodies.skeleton import POSED, REST, Figure
from cyclorama_core.clock import NS
from cyclorama_core.recording.reading import Recording
from cyclorama_proto.errors import Refusal, suggest
from cyclorama_recorder.exports.kinds import Progress
from cyclorama_recorder.exports.options import BvhOptions
from cyclorama_recorder.exports.sweep import Sweep, joints_in_world, portion

_BLOCK_FRAMES = 512
_SAME_LENGTH_M = 1e-4


class _Stance(NamedTuple):
    figure: Figure
    placement: Floats
    """Of its entity, in the world."""

    @property
    def rest(self) -> Floats:
        rest: Floats = self.figure[:, REST:POSED] * self.placement[7]
        return rest


def export(recordings: Sequence[Recording], options: BvhOptions, path: Path, progress: Progress) -> None:
    recording = recordings[0]
    start, end = options.times(recording)
    body, first, stretches = _survey(Sweep(recording, start, end, portion(progress, 0, 0.25)), options.body)
    period = 1 / (options.frame_rate or recording.site.frame_rate)
    count = 1 + int((end - start) / NS / period + 1e-3)
    stances = _stances(Sweep(recording, start, end, portion(progress, 0.25, 1)), body, first)
    with path.open("w", newline="\n") as file:
        write_bvh(file, first.rest, count, period, _evenly(stances, start, period, count), stretches)


def _stance(sweep: Sweep, body: str) -> _Stance | None:
    slots, figures = sweep.bodies()
    entity = sweep.scene.by_name.get(body)
    if entity is None or not len(found := np.flatnonzero(slots == entity.slot)):
        return None
    sweep.place()
    return _Stance(figures[found[0]].copy(), sweep.world[entity.slot].astype(float))


def _survey(sweep: Sweep, wanted: str | None) -> tuple[str, _Stance, bool]:
    """The body's name, how it first stands, and whether its size ever changes."""
    names, first, stretches = dict[str, None](), None, False
    for _ in sweep.frames(with_margins=True):
        if first is None or wanted is None:
            names |= dict.fromkeys(sweep.scene.by_slot[slot].name for slot in sweep.bodies()[0].tolist())
        if wanted is None and len(names) > 1:
            raise Refusal(f"body: there are several; {suggest('', names)}")
        if stance := _stance(sweep, wanted or next(iter(names), "")):
            first = first or stance
            stretches |= bool(np.abs(stance.rest - first.rest).max() > _SAME_LENGTH_M)
    if first is None:
        which = f"body {wanted!r}; {suggest(wanted, names)}" if wanted and names else "body"
        raise Refusal(f"this part of the recording has no {which}")
    return wanted or next(iter(names)), first, stretches


def _stances(sweep: Sweep, body: str, stance: _Stance) -> Iterator[tuple[int, _Stance]]:
    """While the body is away, it stands still."""
    for time, _ in sweep.frames(with_margins=True):
        yield time, (stance := _stance(sweep, body) or stance)


def _evenly(
    stances: Iterable[tuple[int, _Stance]], start: int, period: float, count: int
) -> Iterator[Floats]:
    """So many poses, each between the two frames around its time."""
    rest, done = iter(stances), 0
    known = list(islice(rest, 1))
    while done < count:
        more = list(islice(rest, _BLOCK_FRAMES))
        known = [known[-1], *(more or known[-1:])]
        times = np.array([(time - start) / NS for time, _ in known])
        poses = joints_in_world(*map(np.array, zip(*(stance for _, stance in known), strict=True)))
        due = min(count, 1 + int(times[-1] / period)) if more else count
        for first in range(done, due, _BLOCK_FRAMES):
            moments = np.arange(first, min(due, first + _BLOCK_FRAMES)) * period
            yield _between(poses, np.interp(moments, times, np.arange(len(times))))
        done = max(done, due)


def _between(poses: Floats, places: Floats) -> Floats:
    """The poses at these fractional indices."""
    before = np.minimum(places.astype(int), len(poses) - 2)
    earlier, later = poses[before], poses[before + 1]
    later[:, :, 3:] *= np.where((earlier[:, :, 3:] * later[:, :, 3:]).sum(axis=2, keepdims=True) < 0, -1, 1)
    mixed: Floats = earlier + (later - earlier) * (places - before)[:, None, None]
    mixed[:, :, 3:] /= np.linalg.norm(mixed[:, :, 3:], axis=2, keepdims=True)
    return mixed
