"""A dance in three acts: low and swaying, light and turning, and in jerks. It ends as it starts."""

from typing import Any

import numpy as np
from scipy.interpolate import PchipInterpolator
from scipy.spatial.transform import Rotation

from cyclorama import Motion, Posture
from cyclorama_examples.worlds.kit import Array

BEAT = 0.5
ACT = 24 * BEAT

# An arm, in degrees: forward, up, twist, and the elbow's bend.
LOW, OUT, HIGH, WIDE = (25, -68, -25, 30), (12, -8, -35, 18), (20, 68, 45, 45), (0, 40, 0, 10)
FRONT, HUG, BACK, AHEAD = (62, -28, -40, 55), (75, -55, -15, 120), (-35, -30, -30, 10), (80, 22, -20, 8)
UP_BENT, DOWN_BENT, LEVEL, TRAY = (0, 0, 90, 90), (0, 0, -90, 90), (0, 0, 0, 0), (0, -78, 0, 90)

Key = dict[str, Any]
# Each key says what changes in its `beats`. A foot is where its ball is, and the degrees that its heel is
# raised. `weight` goes from the left foot at -1 to the right at 1, and `spin` turns on that one.
START: Key = {
    "beats": 0, "left": (-0.16, 0, 0, 0), "right": (0.16, 0, 0, 0), "weight": 0, "dip": 0.3,
    "left_arm": HUG, "right_arm": HUG, "bow": 50, "lean": 0, "twist": 0, "spin": 0,
}  # fmt: skip
_SIGNED = ("weight", "lean", "twist", "spin")


def key(beats: float, left_arm: object = None, right_arm: object = None, **changes: object) -> Key:
    arms = {"left_arm": left_arm, "right_arm": right_arm or left_arm} if left_arm else {}
    return {"beats": beats, **arms, **changes}


def both_ways(*keys: Key) -> list[Key]:
    """To the right, and then mirrored."""
    other = {"left": "right", "right": "left", "left_arm": "right_arm", "right_arm": "left_arm"}

    def mirrored(name: str, value: Any) -> Any:
        return (-value[0], *value[1:]) if name in ("left", "right") else -value if name in _SIGNED else value

    return [*keys, *({other.get(n, n): mirrored(n, value) for n, value in each.items()} for each in keys)]


LARVA = [
    *both_ways(key(2, HUG, FRONT, weight=0.7, lean=18, twist=-20, bow=30, dip=0.16)),
    *both_ways(
        key(1, HUG, weight=-0.7, bow=35, dip=0.2, lean=0, twist=10),
        key(1.5, LOW, FRONT, right=(0.6, 0, -0.1, 0), weight=0.1, bow=20, dip=0.12, twist=-15),
        key(2, HIGH, OUT, weight=0.65, lean=32, bow=-5, dip=0.06, twist=0),
        key(2, FRONT, HUG, weight=-0.65, lean=-12, bow=40, dip=0.16, twist=30),
        key(1, LOW, right=START["right"], lean=0, bow=15, dip=0.06, twist=0),
    ),
    key(2, HUG, weight=0, bow=55, dip=0.34),
    key(3, WIDE, left=(-0.16, 0, 0, 35), right=(0.16, 0, 0, 35), bow=-16, dip=0),
]
FAIRY = [
    key(2, OUT, left=START["left"], right=START["right"], weight=-0.7, bow=5, dip=0.08),
    *both_ways(
        key(1, FRONT, OUT, right=(0.65, 0, -0.15, 0), weight=0.3, lean=10, bow=5, twist=-15, dip=0.07),
        key(1, BACK, AHEAD, left=(0, 0.1, 0.3, 60), weight=1, lean=16, bow=14, twist=-25, dip=0.03),
        key(1.5, OUT, WIDE, left=(-0.05, 0.5, 0.4, 85), right=(0.65, 0, -0.15, 30), lean=28, dip=0),
        key(
            1,
            OUT,
            FRONT,
            left=(0.35, 0, 0.15, 25),
            right=(0.65, 0, -0.15, 0),
            weight=0.7,
            lean=0,
            bow=8,
            twist=25,
            dip=0.13,
        ),
        key(
            0.5,
            FRONT,
            left=(0.5, 0.3, -0.08, 75),
            right=(0.65, 0, -0.15, 35),
            weight=1,
            bow=0,
            twist=0,
            dip=0,
        ),
        key(2.5, HIGH, spin=-360, bow=-6),
        key(1.5, OUT, left=START["left"], right=(0.65, 0, -0.15, 0), weight=-0.3, lean=-10, dip=0.07),
        key(1, LOW, OUT, right=START["right"], weight=0.7, lean=0, bow=5, dip=0.05),
    ),
    key(2, WIDE, weight=0, bow=-12, dip=0),
]
_JERKS = [
    key(0.5, TRAY, bow=0, dip=0.08),
    *both_ways(
        key(0.5, DOWN_BENT, UP_BENT, weight=-0.7, lean=-10, twist=0, dip=0.03),
        key(0.5, TRAY, right=(0.3, 0.4, -0.3, 0), weight=-1, lean=0, twist=-25),
        key(0.5, UP_BENT, right=(0.55, 0, 0, 0), weight=0, twist=0, dip=0.16),
        key(0.5, TRAY, LEVEL, weight=0.6, lean=14, dip=0.06),
        key(0.5, AHEAD, TRAY, lean=0, twist=-55),
        key(0.5, DOWN_BENT, weight=-0.3, bow=45, twist=0),
        key(0.5, LEVEL, weight=-0.7, bow=0, lean=-20),
        key(0.5, TRAY, UP_BENT, right=(0.25, 0.25, -0.15, 0), weight=-1, lean=0, dip=0.02),
        key(0.5, TRAY, right=START["right"], weight=0, dip=0.1),
    ),
    key(0.5, UP_BENT, dip=0.02),
    key(0.5, DOWN_BENT, bow=30, dip=0.12),
]
MACHINE = [*(each for jerk in _JERKS for each in (jerk, key(0.5))), START | {"beats": 3}]


def _curves() -> dict[str, PchipInterpolator]:
    """They never overshoot, so a foot that has the same place in two keys stays there."""
    keys = [START]
    for each in LARVA + FAIRY + MACHINE:
        keys.append(
            keys[-1] | each | {name: keys[-1][name] + each.get(name, 0) for name in ("beats", "spin")}
        )
    times = [each["beats"] * BEAT for each in keys]
    return {name: PchipInterpolator(times, [each[name] for each in keys]) for name in START}


CURVES = _curves()


def _at(name: str, seconds: float, derivative: int = 0) -> Array:
    return np.asarray(CURVES[name](seconds % (3 * ACT), derivative))


def _turn(axes: str, *degrees: float | Array) -> Rotation:
    return Rotation.from_euler(axes, np.array(degrees), degrees=True)


def _arm(side: str, out: int, seconds: float) -> dict[str, Any]:
    """The elbow follows a little late, and the hand trails."""
    forward, up, twist, _ = _at(f"{side}_arm", seconds)
    elbow, trail = (
        _at(f"{side}_arm", seconds - 0.08)[3],
        np.tanh(_at(f"{side}_arm", seconds - 0.1, 1)[1] / 90),
    )
    shrug = max(0, up + 15) / 5
    return {
        f"{side}_shoulder": {"roll": out * shrug},
        f"{side}_upper_arm": _turn("YZX", out * forward, out * (up - shrug), twist).as_quat(),
        f"{side}_lower_arm": {"yaw": out * elbow},
        f"{side}_hand": {"roll": out * (-8 - 30 * trail)},
    }


def posture_at(seconds: float) -> Posture:
    weight, dip, bow, lean, twist, spin = (
        float(_at(n, seconds)) for n in ("weight", "dip", "bow", "lean", "twist", "spin")
    )
    pivot = ((1 - weight) * _at("left", seconds) + (1 + weight) * _at("right", seconds))[:3] * (0.5, 0, 0.5)
    hips, heights = pivot + np.array([-0.08 * weight, 0, 0.09 + bow / 400]), []
    turns: dict[str, Any] = {"hips": _turn("YXZ", spin + twist / 4, -bow / 3, -lean / 5).as_quat()}
    places = {}
    for side, out in (("left", -1), ("right", 1)):
        (x, y, z, heel), speed = _at(side, seconds), np.hypot(*_at(side, seconds, 1)[::2])
        y += 0.06 * np.tanh(speed)  # a foot that travels is lifted
        ankle = _turn("YX", -15 * out, -heel).apply((0, 0.06, 0.135)) + np.array([x, y + 0.02, z])
        away = np.hypot(*(ankle - hips - (0.09 * out, 0, 0))[::2])
        heights.append(ankle[1] + 0.045 + np.sqrt(0.838**2 - away**2))
        places[f"{side}_foot"] = ankle
        turns[f"{side}_foot"] = {"yaw": spin - 15 * out, "pitch": -heel}
        turns[f"{side}_toes"] = {"pitch": heel * max(0, 1 - y / 0.1)}
        turns |= _arm(side, out, seconds)
    places["hips"] = hips + np.array([0, min(heights) - dip, 0])
    for number, joint in enumerate(("spine", "chest", "upper_chest", "neck", "head")):
        bow, lean, twist = (float(_at(name, seconds - 0.04 * number)) for name in ("bow", "lean", "twist"))
        turns[joint] = {"yaw": twist / 4, "pitch": -bow / (5 if number < 3 else 20), "roll": -lean / 5}
    whirl = _turn("YX", spin, 0)
    return Posture(turns, {joint: pivot + whirl.apply(place - pivot) for joint, place in places.items()})


def dance() -> Motion:
    return Motion(posture_at, 3 * ACT)
