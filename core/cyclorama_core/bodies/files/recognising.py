"""Works out what motion files leave unsaid. Poses are (55, 7, frames), with a row for each joint."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from cyclorama_core.bodies import skeleton as s
from cyclorama_core.bodies.files.overrides import AXES, SkeletonOverrides, nearest_axis, raising
from cyclorama_core.bodies.files.tables import UNITS_M, Floats
from cyclorama_core.bodies.files.take import conjugate, from_euler, multiply, rotate
from cyclorama_core.bodies.retarget.alignment import REQUIRED, align
from cyclorama_core.bodies.skeleton import Figure
from cyclorama_proto.errors import Refusal
from cyclorama_proto.values import Quat

CMU_UNIT_M = 0.0254 / 0.45
_METRIC_HEIGHTS, _ADULT_HEIGHTS = (1.0, 2.3), (1.25, 2.1)
"""A child is believed in metres, centimetres or millimetres. The other units lie too close together."""
_FEET = [s.FOOT, s.FOOT + s.RIGHT]
_MOST_AVERAGED = 2000
_DEEPEST_M = 0.02
"""How far feet may sink, so that a capture that wavers does not hover for the rest of the time."""


def _upwards(places: Floats) -> Floats:
    direction: Floats = places[s.HEAD] - places[_FEET].mean(axis=0)
    return direction


def _rightwards(places: Floats) -> Floats:
    starts = np.array([s.UPPER_LEG, s.UPPER_ARM])
    direction: Floats = (places[starts + s.RIGHT] - places[starts]).sum(axis=0)
    return direction


def starts_with_a_jump(poses: Floats, seconds_per_frame: float) -> bool:
    """As where an exporter has put a T pose before the motion."""
    places = poses[:, :3, :6]
    steps = np.linalg.norm(np.diff(places), axis=1).max(axis=0)
    size = np.linalg.norm(np.ptp(places[:, :, -1], axis=0))
    return len(steps) > 1 and steps[0] > max(5 * steps[1:].max(), size * max(0.05, 3 * seconds_per_frame))


def _is_t_pose(pose: Floats) -> bool:
    arms = pose[[s.HAND, s.LOWER_ARM, s.UPPER_ARM, s.UPPER_ARM + s.RIGHT, s.LOWER_ARM + s.RIGHT], :3]
    line = np.vstack([arms, pose[s.HAND + s.RIGHT, :3]])
    return bool(math.dist(line[0], line[-1]) > 0.97 * np.linalg.norm(np.diff(line, axis=0), axis=1).sum())


def _best_quarter(scores: Floats) -> NDArray[np.bool_]:
    is_best: NDArray[np.bool_] = scores >= np.quantile(scores, 0.75)
    return is_best


def _usual_stance(poses: Floats, known: NDArray[np.bool_]) -> Floats:
    """The mean of the frames in which it stands tallest, with each foot as it is when it is planted.

    This is for rigs that lay every bone along one axis, whose base pose is therefore no pose at all.
    """
    poses = poses[:, :, :: 1 + poses.shape[2] // _MOST_AVERAGED]
    upright = raising(nearest_axis(_upwards(poses[:, :3]).mean(axis=1)))
    places = rotate(upright, poses[:, :3].transpose(1, 0, 2)).transpose(1, 0, 2)
    x, _, z = _rightwards(places)
    facing = multiply(from_euler([1], np.degrees(np.arctan2(z, x))[None]), upright)
    stance, is_tall = np.zeros((s.COUNT, 7)), _best_quarter(_upwards(places)[1])
    for joint in np.flatnonzero(known):
        foot = next((foot for foot in _FEET if joint in (foot, foot + 1)), None)
        chosen = is_tall if foot is None else _best_quarter(places[s.HIPS, 1] - 3 * places[foot, 1])
        turns = multiply(facing, poses[joint, 3:])[:, chosen]
        stance[joint, 3:] = np.linalg.eigh(turns @ turns.T)[1][:, -1]
        if (parent := s.PARENTS[joint]) >= 0:
            while not known[parent]:
                parent = s.PARENTS[parent]
            step = rotate(conjugate(poses[parent, 3:]), poses[joint, :3] - poses[parent, :3]).mean(axis=1)
            stance[joint, :3] = stance[parent, :3] + rotate(stance[parent, 3:], step)
    return stance


def _rests(
    base: Floats, poses: Floats, known: NDArray[np.bool_], wanted: str | int
) -> Iterator[tuple[str, Floats]]:
    if isinstance(wanted, int):
        if wanted >= poses.shape[2]:
            raise Refusal(f"rest: its frames run from 0 to {poses.shape[2] - 1}")
        yield f"frame {wanted}", poses[:, :, wanted]
        return
    yield "its base pose", base
    if wanted == "auto":
        if _is_t_pose(poses[:, :, 0]):
            yield "frame 0", poses[:, :, 0]
        yield "the way that it usually stands", _usual_stance(poses, known)


def find_rest(
    base: Floats, poses: Floats, known: NDArray[np.bool_], given: SkeletonOverrides
) -> tuple[str, str, Floats, Figure]:
    """Which pose serves, and its up axis, followed by what `align` makes of it."""
    refusals = []
    for name, pose in _rests(base, poses, known, given.rest):
        up = nearest_axis(_upwards(pose[:, :3]))
        upright = np.vstack([rotate(raising(up), pose.T[:3]), multiply(raising(up), pose.T[3:])]).T
        try:
            return name, up, *align(upright, known)
        except Refusal as refusal:
            refusals.append(f"in {name}, {refusal}")
    raise Refusal(f"{refusals[0]}. Check the joints' `names`, or give as `rest` a frame in which it stands")


def find_scale(height: float, stated: str | None, given: SkeletonOverrides, notes: list[str]) -> float:
    """Metres for each of the file's units, from how many of them it is tall."""
    if given.height:
        return given.height / height
    if scale := given.metres_per_unit or UNITS_M.get(given.unit):
        if not 0.3 < height * scale < 3.3:
            raise Refusal(f"in that unit it is {height * scale:.3g} m tall; leave it out, or give `height`")
        return scale
    if stated and _METRIC_HEIGHTS[0] <= height * UNITS_M[stated] <= _METRIC_HEIGHTS[1]:
        return UNITS_M[stated]
    if stated:
        notes.append(
            f"its unit is not {stated} as it says, or it would be {height * UNITS_M[stated]:.3g} m tall"
        )
    for scales, (least, most) in (
        ((1.0, 0.01, 0.001), _METRIC_HEIGHTS),
        ((UNITS_M["in"], CMU_UNIT_M, UNITS_M["dm"], UNITS_M["ft"]), _ADULT_HEIGHTS),
    ):
        if fitting := [scale for scale in scales if least <= height * scale <= most]:
            return fitting[0]
    notes.append(f"no usual unit gives it a person's height, so it is made {s.HEIGHT} m tall")
    return s.HEIGHT / height


def find_up(poses: Floats, expected: str) -> str:
    """The axis that it mostly stands along, unless it lies on the floor that the expected axis gives."""
    places = poses[REQUIRED, :3]
    lowest, hips = (np.array(AXES[expected]) @ places).min(axis=0), AXES[expected] @ poses[s.HIPS, :3]
    upwards = _upwards(poses[:, :3])
    is_sometimes_upright = np.mean(AXES[expected] @ upwards > 0.9 * np.linalg.norm(upwards, axis=0)) > 0.05
    if is_sometimes_upright or (-0.05 < np.median(lowest) < 0.2 and np.median(hips) > 0.05):
        return expected
    return nearest_axis(upwards.mean(axis=1))


def find_heading(poses: Floats, upright: Quat, seconds_per_frame: float) -> float:
    """Degrees that turn it to face -Z. Half a second evens out the sway of a step."""
    start = poses[:, :3, : 1 + int(0.5 / seconds_per_frame)]
    x, _, z = rotate(upright, _rightwards(start).mean(axis=1))
    return math.degrees(math.atan2(z, x))


def find_floor(poses: Floats, at_rest: Figure) -> float:
    """Where the lowest of its soles, or of its joints if it lies, often is."""
    clearance = np.full(s.COUNT, 0.03)
    soles = [*_FEET, s.TOES, s.TOES + s.RIGHT]
    clearance[soles] = at_rest[soles, s.REST + 1]
    rows = [*REQUIRED, *soles]
    seldom, often = np.quantile((poses[rows, 1] - clearance[rows, None]).min(axis=0), [0.02, 0.15])
    return float(min(often, seldom + _DEEPEST_M))
