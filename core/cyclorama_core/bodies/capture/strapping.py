"""From one standing pose: a person's build, and how each sensor is strapped to them.

It poses the humanoid as the sensors' places suggest. What lies between a sensor and its joint is the mount.
"""

import math

import numpy as np

from cyclorama_core.bodies import skeleton as s
from cyclorama_core.bodies.capture.standing import Poses, Rows, at_ease, build_of, names_of
from cyclorama_core.bodies.figure import height_of, settle
from cyclorama_core.bodies.skeleton import Build, Figure
from cyclorama_core.pose.algebra import between, compose, from_turn, invert, multiply, normalise, rotate
from cyclorama_proto.bodies import Measures
from cyclorama_proto.errors import Refusal
from cyclorama_proto.values import UNROTATED, Quat

_SIDES = (0, s.RIGHT)
_HEAD_SENSOR, _HIPS_SENSOR = 1.69, 0.99
"""Their usual heights on the standard body."""
_ALONG_ARM = {s.HAND: 0.595, s.LOWER_ARM: 0.43, s.UPPER_ARM: 0.16}
"""How far each usually is from the shoulder."""
_ON_LEG = {s.FOOT: (0.09, -0.06), s.LOWER_LEG: (0.3, -0.02), s.UPPER_LEG: (0.7, -0.03)}
"""Each one's usual y and z."""
_LEG, _TRUNK, _ARM = (
    [s.MEASURES.index(name) for name in names]
    for names in (("shin", "thigh"), ("torso", "neck"), ("upper_arm", "forearm"))
)
_DOWN, _OUT = (0.12, -0.99, -0.07), (1.0, -0.03, -0.05)
"""The usual ways from a right shoulder to its wrist."""


def _heading(poses: Poses, worn: Rows) -> Quat:
    """From the limbs. Without a pair, it is where a level head sensor points, or else the room's front."""
    pairs = [joint for joint in (*_ALONG_ARM, *_ON_LEG) if worn[joint] and worn[joint + s.RIGHT]]
    head = poses[s.HEAD, 3:].tolist()
    across = rotate(head, (1.0, 0.0, 0.0)) if rotate(head, (0.0, 1.0, 0.0))[1] > 0.9 else (1.0, 0.0, 0.0)
    if pairs:
        spans = poses[np.add(pairs, s.RIGHT), :3] - poses[pairs, :3]
        across = np.linalg.norm(spans, axis=1) @ spans  # a wider pair tells more
    return from_turn((0.0, math.atan2(-across[2], across[0]), 0.0))


def _middle(places: Poses, worn: Rows) -> Poses:
    """The floor under the pelvis. A belt's sensor may be in front or behind, so all count alike."""
    found = [places[s.HIPS], places[s.HEAD]]
    for joint in (*_ALONG_ARM, *_ON_LEG):
        if worn[joint] and worn[joint + s.RIGHT]:
            ahead = _ON_LEG[joint][1] if joint in _ON_LEG else _DOWN[2] * _ALONG_ARM[joint]
            found += [places[joint + side] - (0, 0, ahead) for side in _SIDES]
    middle: Poses = np.mean(found, axis=0) * (1, 0, 1)
    return middle


def _check_upright(places: Poses, worn: Rows) -> None:
    head, hips = places[s.HEAD], places[s.HIPS]
    if not 0.8 < head[1] < 2.3:
        raise Refusal(f"the head's sensor is {head[1]:.2f} m above the floor")
    if not 0.5 < hips[1] / head[1] < 0.72 or math.hypot(*(head - hips)[::2]) > 0.22 * head[1]:
        raise Refusal("the head and the hips are not where a standing person's are")
    astray, size = np.zeros(s.COUNT, bool), head[1] / _HEAD_SENSOR
    for joint, (y, z) in _ON_LEG.items():
        for side, outward in zip(_SIDES, (-1, 1), strict=True):
            off = places[joint + side] / size - (0.14 * outward, y, z)
            astray[joint + side] = (abs(off) > (0.2, 0.12 if joint == s.FOOT else 0.3, 0.17)).any()
    if (astray & worn).any():
        raise Refusal(f"a standing person would not have {names_of(astray & worn)} there")


def _build(places: Poses, worn: Rows) -> Build:
    """The head gives the size. Other sensors sit less surely, so they are only half believed."""
    size = places[s.HEAD, 1] / _HEAD_SENSOR
    build, longer = np.full(len(s.MEASURES), size), (places[s.HIPS, 1] - _HIPS_SENSOR * size) / 2
    build[_LEG] += longer / 0.845
    build[_TRUNK] -= longer / 0.67
    if worn[s.HAND] and worn[s.HAND + s.RIGHT]:
        hands = places[[s.HAND, s.HAND + s.RIGHT]]
        reach = np.linalg.norm(
            hands - at_ease(build)[[s.UPPER_ARM, s.UPPER_ARM + s.RIGHT], :3], axis=1
        ).mean()
        build[_ARM] = size + np.clip(reach / _ALONG_ARM[s.HAND] - size, -0.15, 0.15) / 2
    return build


def _swing(figure: Figure, upper: int, end: int, direction: Poses) -> None:
    """Swing a limb's rows up to `end`, so that it points this way."""
    limb = figure[upper + 2, :3] - figure[upper, :3]
    swing = between(*(tuple(v / np.linalg.norm(v)) for v in (limb, direction)))
    for joint in range(upper, end):
        figure[joint, s.ROTATION : s.REST] = multiply(swing, figure[joint, s.ROTATION : s.REST].tolist())
        figure[joint, s.POSED] = 1.0


def _pose_arm(figure: Figure, places: Poses, worn: Rows, side: int) -> None:
    joint = next((joint for joint in _ALONG_ARM if worn[joint + side]), None)
    if joint is None:
        return
    mirror, usual = (1 if side else -1, 1, 1), _ALONG_ARM[joint] * height_of(figure) / s.HEIGHT
    reach = (places[joint + side] - figure[s.UPPER_ARM + side, :3]) * mirror
    if (
        abs(np.linalg.norm(reach) - usual) > 0.17
        or abs(reach[2]) > 0.22
        or reach[1] > 0.2
        or reach[0] < -0.12
    ):
        raise Refusal(f"the {'right' if side else 'left'} arm is neither down nor out")
    # A sensor is up to 5 cm off its bone. That hides the arm's angle, unless it is far along.
    seen, expected = reach / np.linalg.norm(reach), np.array(_OUT if reach[1] > -0.5 * usual else _DOWN)
    doubt = 0.03 / usual
    off = np.linalg.norm(seen - expected)
    belief = off**2 / (off**2 + (3 * doubt) ** 2)
    _swing(figure, s.UPPER_ARM + side, s.HAND + side, (expected + (seen - expected) * belief) * mirror)


def _pose_leg(figure: Figure, places: Poses, worn: Rows, side: int) -> None:
    hip, foot = s.UPPER_LEG + side, s.FOOT + side
    if worn[foot]:
        _swing(figure, hip, foot, np.array([places[foot, 0], *figure[foot, 1:3]]) - figure[hip, :3])
        figure[foot, s.ROTATION : s.REST], figure[foot, s.POSED] = UNROTATED, 1.0


def find_mounts(poses: Poses, worn: Rows, measures: Measures) -> tuple[Figure, Poses]:
    """The person as they stand, and the mounts. What `measures` give of the build is believed."""
    heading = _heading(poses, worn)
    to_person = invert((0.0, 0.0, 0.0, *heading))
    local = np.zeros((s.COUNT, 7))
    local[worn] = [
        compose(to_person, (row[0], row[1], row[2], *normalise(row[3:]))) for row in poses[worn].tolist()
    ]
    places = local[:, :3]
    places -= _middle(places, worn)
    _check_upright(places, worn)
    figure = at_ease(build_of(measures, _build(places, worn)))
    for side in _SIDES:
        _pose_arm(figure, places, worn, side)
        _pose_leg(figure, places, worn, side)
    settle(figure)
    mounts = np.tile((0.0, 0.0, 0.0, *UNROTATED), (s.COUNT, 1))
    pairs = zip(local[worn].tolist(), figure[worn, : s.REST].tolist(), strict=True)
    mounts[worn] = [compose(invert(tuple(sensor)), tuple(joint)) for sensor, joint in pairs]
    return figure, mounts
