"""Recorded head motion from BVH files, played to the prediction processor through a noisy sensor."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from cyclorama_core.bodies.files.bvh import read_bvh
from cyclorama_core.clock import NS
from cyclorama_core.dataflow.processor import Tick
from cyclorama_core.pose.algebra import blend, conjugate, from_turn, length, multiply, to_turn
from cyclorama_participant.processors.prediction import Prediction
from cyclorama_proto.sensors import TIMESTAMP, TRACKED, blank_readings
from cyclorama_proto.values import ORIGIN

FOLDER = Path(__file__).parents[2] / "shared" / "data" / "motion" / "bvh"
# Every clip of two seconds or more at 100 Hz or more, dealt out in turn by name before any was tried.
TUNED_ON = ("cmu_02_01_walk", "cmu_102_01_run_turn", "pymo_walk_figure8")
JUDGED_ON = ("cmu_05_20_dance", "cmu_12_01_walk", "rokoko_jesse_dance")
NOISE_DEGREES = 0.03
"""Root mean square about each axis, on top of what the recordings have."""
_SETTLING_S = 0.2


@dataclass(frozen=True)
class Clip:
    period: float
    rotations: list

    def at(self, seconds):
        frame, share = divmod(seconds / self.period, 1)
        before, after = self.rotations[int(frame) : int(frame) + 2]
        return blend(ORIGIN + before, ORIGIN + after, share)[3:]


def read_clip(path):
    """The head's rotation in the world. The first frame is left out, since it is often a T-pose."""
    take = read_bvh(path.read_bytes())
    rotations = take.poses[take.names.index("Head"), 3:, 1:].T.tolist()
    return Clip(take.seconds_per_frame, list(map(tuple, rotations)))


def errors(clip, ahead_s=0.03, noise_degrees=NOISE_DEGREES):
    """Degrees from the truth `ahead_s` after each sample: a column with prediction, and one without."""
    processor, reading = Prediction(Prediction.Options(horizon=ahead_s)), blank_readings(1)[0]
    noise, found = np.random.default_rng(0).normal(0, np.radians(noise_degrees), (len(clip.rotations), 3)), []
    for frame, rotation in enumerate(clip.rotations[: -2 - int(ahead_s / clip.period)]):
        seconds, measured = frame * clip.period, multiply(from_turn(tuple(noise[frame])), rotation)
        reading[3:7], reading[TIMESTAMP], reading[TRACKED] = measured, (now := round((1 + seconds) * NS)), 1
        predicted = tuple(processor.evaluate(Tick(now, now), reading)[3:7])
        if seconds >= _SETTLING_S:
            truth = conjugate(clip.at(seconds + ahead_s))
            found.append([length(to_turn(multiply(each, truth))) for each in (predicted, measured)])
    return np.degrees(found)


def mean_errors(names, folder=FOLDER, **conditions):
    """With prediction and without, over all the clips' samples."""
    found = [errors(read_clip(folder / f"{name}.bvh"), **conditions) for name in names]
    return tuple(np.concatenate(found).mean(axis=0).tolist())
