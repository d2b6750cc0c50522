"""The standing pose from which a person is measured."""

import numpy as np
from numpy.typing import NDArray

from cyclorama_core.bodies import skeleton as s
from cyclorama_core.bodies.figure import MEASURES_M, bend, new_figure, settle
from cyclorama_core.bodies.skeleton import Build, Figure
from cyclorama_core.clock import NS
from cyclorama_core.pose.algebra import from_turn
from cyclorama_proto.bodies import Measures
from cyclorama_proto.sensors import TIMESTAMP, TRACKED, Reading
from cyclorama_proto.skeleton import JOINTS
from cyclorama_proto.values import LARGEST, UNROTATED, Transform

Poses = NDArray[np.float64]
"""A row of seven for each joint."""
Rows = NDArray[np.bool_]
HOW_TO_STAND = "stand upright and still, with straight legs, and arms down or out"
_STILL_NS, _STILL_WITHIN = 0.5 * NS, 0.04
_STANDARD = np.array(list(MEASURES_M.values()))


def seen_among(readings: Reading) -> Rows:
    with np.errstate(all="ignore"):
        is_sane = (abs(readings[:, :3]).sum(1) < LARGEST) & (abs((readings[:, 3:7] ** 2).sum(1) - 1) < 0.1)
    seen: Rows = is_sane & (readings[:, TRACKED] != 0) & (readings[:, TIMESTAMP] != 0)
    return seen


def names_of(rows: Rows) -> str:
    return ", ".join(joint for joint, is_meant in zip(JOINTS, rows, strict=True) if is_meant)


def at_ease(build: Build | float = 1.0) -> Figure:
    """Standing, with its arms down."""
    figure = new_figure(build)
    for side, outward in ((0, -1), (s.RIGHT, 1)):
        bend(figure, s.UPPER_ARM + side, from_turn((0.0, 0.0, -1.45 * outward)))
        bend(figure, s.LOWER_ARM + side, from_turn((0.0, 0.2 * outward, 0.0)))
    settle(figure)
    return figure


def build_of(measures: Measures, otherwise: Build) -> Build:
    """What `measures` leave out follows from their height or, if they have none, is as `otherwise`."""
    rest = np.full(len(s.MEASURES), measures.height / s.HEIGHT) if measures.height else otherwise
    given = np.array([measures.lengths.get(name, np.nan) for name in s.MEASURES]) / _STANDARD
    return np.where(np.isnan(given), rest, given)


def mounts_of(measures: Measures) -> tuple[Poses, Rows]:
    """Each joint's mount, and which are given."""
    mounts = [measures.mounts[j].pose if j in measures.mounts else (0, 0, 0, *UNROTATED) for j in JOINTS]
    return np.array(mounts, float), np.array([joint in measures.mounts for joint in JOINTS])


def as_measures(height: float, build: Build, mounts: Poses, rows: Rows) -> Measures:
    named = zip(JOINTS, mounts.round(6).tolist(), rows, strict=True)
    return Measures(
        height=round(height, 3),
        lengths=dict(zip(s.MEASURES, (build * _STANDARD).round(5).tolist(), strict=True)),
        mounts={joint: Transform(position=m[:3], rotation=m[3:]) for joint, m, is_meant in named if is_meant},
    )


class Stillness:
    """Tells when the same sensors have stayed in their places for a while."""

    def __init__(self) -> None:
        self._places, self._since = np.zeros((0, 3)), 0

    def has_lasted(self, places: NDArray[np.float64], now: int) -> bool:
        if places.shape != self._places.shape or abs(places - self._places).max(initial=0) > _STILL_WITHIN:
            self._places, self._since = places.copy(), now
        return now - self._since >= _STILL_NS
