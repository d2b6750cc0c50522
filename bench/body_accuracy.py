"""Real captures, of which the body's motors are shown only the head and the hands."""

import time
from dataclasses import dataclass
from functools import cache

import numpy as np

from bench.head_motion import FOLDER
from cyclorama_core.bodies import skeleton as s
from cyclorama_core.bodies.figure import MEASURES_M, mix, new_figure, rotation_of, settle
from cyclorama_core.bodies.files.reading import read_figures
from cyclorama_core.bodies.motors.arm import wand_pose
from cyclorama_core.bodies.walking.state import about_y, yaw_of
from cyclorama_core.bodies.walking.trunk import eyes_of
from cyclorama_core.clock import NS
from cyclorama_core.dataflow.processor import Tick
from cyclorama_core.pose.algebra import from_turn, rotate
from cyclorama_participant.processors.gesturing import Reach
from cyclorama_participant.processors.walking import Walk
from cyclorama_proto.bodies import Measures
from cyclorama_proto.sensors import TIMESTAMP, TRACKED, blank_readings
from cyclorama_proto.values import UNROTATED

TUNED_ON = ("cmu_02_01_walk", "cmu_05_20_dance", "pymo_walk_figure8", "fair_zombie")
JUDGED_ON = ("cmu_12_01_walk", "cmu_102_01_run_turn", "rokoko_jesse_dance", "pybvh_test2")
RATE_HZ = 60
JUDGED_JOINTS = [
    *range(s.JAW),
    *(joint + side for side in (0, s.RIGHT) for joint in range(s.UPPER_LEG, s.THUMB)),
]
"""The 22 that are not in the face or the fingers."""


@dataclass(frozen=True)
class Clip:
    truth: np.ndarray
    """A figure for each frame."""
    readings: np.ndarray
    """For each frame: a place that stays still, the head, and a wand in each hand."""
    measures: Measures
    """What the head and the hands tell when the performer stands in a T pose."""


@cache
def read_clip(name):
    """The first frame is left out, since it is often a T pose."""
    figures, period = read_figures(FOLDER / f"{name}.bvh")
    places = np.arange(1, len(figures) - 1, 1 / (RATE_HZ * period))
    truth = np.empty((len(places), *figures.shape[1:]))
    for place, figure in zip(places, truth, strict=True):
        mix(figures[int(place)], figures[int(place) + 1], place % 1, figure)
    return _tracked(truth)


def _readings(truth):
    readings = blank_readings(4 * len(truth)).reshape(len(truth), 4, -1)
    readings[..., TRACKED] = readings[..., TIMESTAMP] = 1
    for figure, (_, head, left, right) in zip(truth, readings, strict=True):
        head[:7] = eyes_of(figure) + rotation_of(figure, s.HEAD)
        left[:7], right[:7] = wand_pose(figure, 0), wand_pose(figure, s.RIGHT)
    return readings


def _tracked(truth):
    standing = truth[:1].copy()
    standing[..., :3], standing[..., s.ROTATION : s.REST] = standing[..., s.REST : s.POSED], UNROTATED
    return Clip(truth, _readings(truth), Walk(Walk.Options()).measure(*_readings(standing)[0]))


def generated_clip(seconds=10):
    """An actor's walk, for timing where there are no captures."""
    walk, place, truth = Walk(Walk.Options()), blank_readings(1)[0], []
    for frame in range(seconds * RATE_HZ):
        place[2] = -1.3 * frame / RATE_HZ
        truth.append(walk.evaluate(Tick(0, frame * NS // RATE_HZ), place).copy())
        truth[-1][:, 2] += place[2]
    return _tracked(np.array(truth))


def solved(clip):
    """Each frame's body, from that frame and those before it. The figure is reused."""
    walk, reach = Walk(Walk.Options(measures=clip.measures)), Reach(Reach.Options())
    tick = Tick()
    for frame, (place, head, left, right) in enumerate(clip.readings):
        tick.now = tick.display_time = frame * NS // RATE_HZ
        yield reach.evaluate(tick, walk.evaluate(tick, place, head, left, right), left, right)


def mannequin(clip):
    """Where its joints are in each frame. It stands with its arms down, and turns with the head's yaw."""
    size, lengths = clip.measures.height / s.HEIGHT, clip.measures.lengths
    figure = new_figure(np.array([lengths.get(name, size * m) / m for name, m in MEASURES_M.items()]))
    for arm in (s.UPPER_ARM, s.UPPER_ARM + s.RIGHT):
        figure[arm, s.ROTATION : s.REST] = from_turn((0, 0, -s.OUTWARD[arm] * np.pi / 2))
        figure[arm, s.POSED] = 1
    settle(figure)
    joints = (figure[:, :3] - eyes_of(figure)).T
    return np.array(
        [head[:3] + np.transpose(rotate(about_y(yaw_of(head[3:7])), joints)) for head in clip.readings[:, 1]]
    )


def errors(name):
    """The mean metres from the capture's own joints: ours, and the mannequin's."""
    clip = read_clip(name)
    joints = [joint for joint in JUDGED_JOINTS if clip.truth[0, joint, s.POSED]]
    ours = np.array([figure[:, :3].copy() for figure in solved(clip)])
    return tuple(
        float(np.linalg.norm(found - clip.truth[:, :, :3], axis=2)[:, joints].mean())
        for found in (ours, mannequin(clip))
    )


def accuracy(names=JUDGED_ON) -> tuple[float, float] | None:
    """Ours and the mannequin's, in metres, if the captures are here. Each clip counts the same."""
    if not FOLDER.is_dir():
        return None
    ours, rigid = np.mean([errors(name) for name in names], axis=0).tolist()
    return ours, rigid


def solve_seconds() -> float:
    """For one frame of both processors."""
    clip, times = read_clip(TUNED_ON[1]) if FOLDER.is_dir() else generated_clip(), []
    for _ in range(9):
        started = time.perf_counter()
        frames = sum(1 for _ in solved(clip))
        times.append((time.perf_counter() - started) / frames)
    return float(np.median(times))


if __name__ == "__main__":
    for each in (*TUNED_ON, *JUDGED_ON):
        print("{:22} {:.3f} m, the mannequin {:.3f} m".format(each, *errors(each)))
