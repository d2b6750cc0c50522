"""Learns a live skeleton's bone axes and its performer's build, and then follows it."""

from typing import Literal, NamedTuple

import numpy as np

from cyclorama_core.bodies import skeleton as s
from cyclorama_core.bodies.capture import following, standing
from cyclorama_core.bodies.capture.bridging import new_links
from cyclorama_core.bodies.capture.feet import new_feet
from cyclorama_core.bodies.capture.standing import HOW_TO_STAND, Poses, Rows
from cyclorama_core.bodies.figure import find_build, height_of, new_figure
from cyclorama_core.bodies.retarget.alignment import REQUIRED, align
from cyclorama_core.bodies.skeleton import Build, Figure
from cyclorama_core.clock import NS
from cyclorama_core.pose.algebra import add, conjugate, multiply, normalise, rotate, subtract
from cyclorama_proto.bodies import Measures
from cyclorama_proto.errors import Refusal
from cyclorama_proto.sensors import Reading
from cyclorama_proto.values import UNROTATED

Rest = Literal["auto", "unrotated", "standing"]
_IS_REQUIRED = np.isin(np.arange(s.COUNT), REQUIRED)
_UNROTATED = np.tile(UNROTATED, (s.COUNT, 1))
_RETRY_NS = NS // 5
_SIZES = (0.5, 3.0)


class _Fitting(NamedTuple):
    corrections: Poses
    known: Rows
    own: Figure

    @property
    def mounts(self) -> Poses:
        return np.column_stack([np.zeros((s.COUNT, 3)), self.corrections])

    @property
    def build(self) -> Build:
        find_build(self.own, build := np.empty(len(s.MEASURES)))
        return build


def _unrotated(readings: Reading, known: Rows, corrections: Poses) -> Poses:
    """The pose in which each bone's rotation, times its correction, is none. Any one sample tells it."""
    rows, turns = readings[:, :7].tolist(), corrections.tolist()
    places, backs = {s.HIPS: (0.0, 0.0, 0.0)}, {}
    for joint in np.flatnonzero(known).tolist():
        backs[joint] = conjugate(normalise(multiply(rows[joint][3:], turns[joint])))
        if joint != s.HIPS:
            above = s.PARENTS[joint]
            while above not in places:
                above = s.PARENTS[above]
            places[joint] = add(places[above], rotate(backs[above], subtract(rows[joint], rows[above])))
    poses = np.column_stack([np.zeros((s.COUNT, 3)), corrections * (-1, -1, -1, 1)])
    poses[known, :3] = list(places.values())
    return poses


def _direction(poses: Poses, start: int) -> Poses:
    """Of the bone that starts at a joint on the left, and of its twin."""
    bones = poses[[start + 1, start + 1 + s.RIGHT], :3] - poses[[start, start + s.RIGHT], :3]
    directions: Poses = bones / np.linalg.norm(bones, axis=1, keepdims=True).clip(1e-9)
    return directions


def _check_arms(poses: Poses, straightness: float) -> None:
    upper, lower = _direction(poses, s.UPPER_ARM), _direction(poses, s.LOWER_ARM)
    across = poses[s.UPPER_ARM + s.RIGHT, :3] - poses[s.UPPER_ARM, :3]
    outward = upper @ across * (-1, 1) / max(1e-9, float(np.linalg.norm(across)))
    is_in_plane = np.hypot(outward, upper[:, 1]).min() > 0.85
    if not is_in_plane or upper[:, 1].max() > 0.35 or outward.min() < -0.25:
        raise Refusal("the arms are neither down nor out")
    if (upper * lower).sum(1).min() < straightness:
        raise Refusal("an elbow is bent")


def _check_standing(poses: Poses) -> None:
    trunk = poses[s.HEAD, :3] - poses[[s.UPPER_LEG, s.UPPER_LEG + s.RIGHT], :3].mean(0)
    if trunk[1] < 0.96 * np.linalg.norm(trunk):
        raise Refusal("the trunk leans")
    if max(_direction(poses, bone)[:, 1].max() for bone in (s.UPPER_LEG, s.LOWER_LEG)) > -0.95:
        raise Refusal("the legs are not straight down")
    _check_arms(poses, 0.75)


def _ankle_height(readings: Reading, corrections: Poses) -> float | None:
    """If both feet are flat on the floor now."""
    feet = [s.FOOT, s.FOOT + s.RIGHT]
    rotations = [multiply(readings[foot, 3:7].tolist(), corrections[foot].tolist()) for foot in feet]
    low, high = sorted(readings[feet, 1].tolist())
    are_flat = all(rotate(rotation, (0.0, 1.0, 0.0))[1] > 0.985 for rotation in rotations)
    return low if are_flat and low > 0.03 and high < min(0.15, low + 0.02) else None


def _fit(readings: Reading, known: Rows, corrections: Poses) -> _Fitting:
    """Given corrections that lead to some rest pose."""
    poses = _unrotated(readings, known, corrections)
    _check_arms(poses, 0.4)
    ankle = _ankle_height(readings, corrections)
    floor = None if ankle is None else poses[[s.FOOT, s.FOOT + s.RIGHT], 1].min() - ankle
    corrections, own = align(poses, known, floor)
    if not _SIZES[0] <= height_of(own) <= _SIZES[1]:
        raise Refusal(f"it is {height_of(own):.3g} m tall, so check the device's units", "conflict")
    return _Fitting(corrections, known, own)


def _seen(readings: Reading) -> Rows:
    seen = standing.seen_among(readings)
    if not seen.any():
        raise Refusal("the skeleton is not tracked", "conflict")
    if lacking := standing.names_of(_IS_REQUIRED & ~seen):
        raise Refusal(f"the skeleton lacks {lacking}", "conflict")
    return seen


def _fit_standing(readings: Reading, known: Rows) -> _Fitting:
    _check_standing(readings)
    return _fit(readings, known, align(readings[:, :7], known, 0.0)[0])


class Performer:
    def __init__(self, rest: Rest, measures: Measures, plants_feet: bool) -> None:
        self._rest, self._measures, self._plants_feet = rest, measures, plants_feet
        mounts, given = standing.mounts_of(measures)
        self._axes = (mounts[:, 3:], given) if given[REQUIRED].all() else None
        """The corrections and their rows, if a standing pose gave them. They hold for any performer."""
        self._fitting: _Fitting | None = None
        self._stillness, self._next_try, self._feet = standing.Stillness(), 0, new_feet()
        self._result = standing.at_ease(standing.build_of(measures, np.ones(len(s.MEASURES))))
        self.fault: str | None = None

    def pose(self, readings: Reading, now: int) -> Figure:
        finding = following.HAS_MORE_JOINTS if self._fitting is None else self._follow(readings, now)
        if finding != following.FITS and now >= self._next_try:
            self._next_try = now + _RETRY_NS
            try:
                self._adopt(self._find_fitting(readings, now, finding), finding == following.IS_ANOTHER)
            except Refusal as refusal:
                self.fault = None if self._fitting else str(refusal)
            else:
                self._follow(readings, now)
        return self._result

    def measure(self, readings: Reading) -> Measures:
        seen = _seen(readings)
        try:
            _check_standing(readings)
        except Refusal as refusal:
            raise Refusal(f"{refusal}; {HOW_TO_STAND}", "conflict") from None
        unrotated = self._fit_unrotated(readings, seen)
        fitting = unrotated or _fit_standing(readings, seen)
        return standing.as_measures(
            height_of(fitting.own), fitting.build, fitting.mounts, seen & (not unrotated)
        )

    def _follow(self, readings: Reading, now: int) -> int:
        return following.follow(readings, now, *self._state, self._result)

    def _fit_unrotated(self, readings: Reading, seen: Rows) -> _Fitting | None:
        if self._rest == "standing":
            return None
        try:
            return _fit(readings, seen, _UNROTATED)
        except Refusal as refusal:
            if refusal.reason == "conflict":
                raise
            if self._rest == "unrotated":
                raise Refusal(f'with its joints unrotated, {refusal}; try rest = "standing"') from None
        return None

    def _find_fitting(self, readings: Reading, now: int, finding: int) -> _Fitting:
        seen = _seen(readings)
        if self._fitting and finding == following.HAS_MORE_JOINTS and (self._fitting.known & ~seen).any():
            raise Refusal("joints would be forgotten")
        if self._axes and self._rest != "unrotated":
            corrections, known = self._axes
            if (
                not self._fitting
                or finding == following.IS_ANOTHER
                or (seen & known & ~self._fitting.known).any()
            ):
                return _fit(readings, seen & known, corrections)
        elif fitting := self._fit_unrotated(readings, seen):
            return fitting
        if not self._stillness.has_lasted(readings[REQUIRED, :3], now):
            raise Refusal(f"waiting for the performer to {HOW_TO_STAND}")
        try:
            fitting = _fit_standing(readings, seen)
        except Refusal as refusal:
            raise Refusal(f"{refusal}: waiting for the performer to {HOW_TO_STAND}") from None
        self._axes = fitting.corrections, seen
        return fitting

    def _adopt(self, fitting: _Fitting, is_another: bool) -> None:
        if is_another:
            self._measures = Measures()
        if is_another or not self._fitting:
            self._result = new_figure(standing.build_of(self._measures, fitting.build))
        links, memory = new_links(fitting.mounts, fitting.known, fitting.own), following.new_memory()
        self._state = links, memory, self._feet, self._plants_feet, fitting.own
        self._fitting, self.fault = fitting, None
