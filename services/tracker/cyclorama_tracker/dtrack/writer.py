"""Writes datagrams as a DTrack controller does."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from cyclorama_core.pose.algebra import compose, conjugate, rotate, scale
from cyclorama_proto.values import ORIGIN, Pose, from_angles

_TO_Z_UP = from_angles(pitch=90)
_LOST = "[0.000 0.000 0.000][" + " ".join(["0.000000"] * 9) + "]"


@dataclass(frozen=True)
class Flystick:
    pose: Pose | None
    buttons: int = 0
    stick: tuple[float, float] = (0.0, 0.0)


def write_frame(
    number: int, bodies: Mapping[int, Pose], flysticks: Sequence[Flystick] = (), z_up: bool = True
) -> bytes:
    """Poses are in site coordinates."""
    lines = [f"fr {number}", f"6d {len(bodies)}"]
    for id, pose in bodies.items():
        lines[-1] += f" [{id} 1.000]{_groups(pose, z_up, with_angles=True)}"
    if flysticks:
        lines.append(f"6df2 {len(flysticks)} {len(flysticks)}")
    for id, flystick in enumerate(flysticks):
        quality, groups = (
            (1, _groups(flystick.pose, z_up, with_angles=False)) if flystick.pose else (-1, _LOST)
        )
        lines[-1] += f" [{id} {quality:.3f} 6 2]{groups}[{flystick.buttons} {_join(flystick.stick, 2)}]"
    return "\r\n".join([*lines, ""]).encode()


def _groups(pose: Pose, z_up: bool, with_angles: bool) -> str:
    if z_up:
        pose = compose(compose(ORIGIN + _TO_Z_UP, pose), ORIGIN + conjugate(_TO_Z_UP))
    x, y, z = (rotate(pose[3:], axis) for axis in ((1, 0, 0), (0, 1, 0), (0, 0, 1)))
    place = _join(scale(pose[:3], 1000), 3)
    if with_angles:  # R = Rx(a) Ry(b) Rz(c)
        angles = (math.atan2(-z[1], z[2]), math.asin(min(1, max(-1, z[0]))), math.atan2(-y[0], x[0]))
        place += " " + _join([math.degrees(angle) for angle in angles], 4)
    return f"[{place}][{_join(x + y + z, 6)}]"


def _join(numbers: Sequence[float], decimals: int) -> str:
    return " ".join(f"{number:.{decimals}f}" for number in numbers)
