"""A skeleton is a set of ordinary sensors, one for each named joint, such as `skeleton0_left_hand`.

Each pose is absolute, not relative to the joint's parent. The joints are VRM's humanoid bones.
"""

import re
from collections.abc import Iterator, Mapping
from itertools import pairwise

from msgspec import Struct

from cyclorama_proto.sensors import SensorView

SIDES = ("left", "right")
FINGERS = {"thumb": ("metacarpal", "proximal", "distal")} | dict.fromkeys(
    ("index", "middle", "ring", "little"), ("proximal", "intermediate", "distal")
)
"""Each finger's joints, from the hand outwards."""


def _chains() -> Iterator[list[str]]:
    yield ["hips", "spine", "chest", "upper_chest", "neck", "head", "jaw"]
    for side in SIDES:
        yield ["head", f"{side}_eye"]
        yield ["hips", *(f"{side}_{bone}" for bone in ("upper_leg", "lower_leg", "foot", "toes"))]
        yield ["upper_chest", *(f"{side}_{bone}" for bone in ("shoulder", "upper_arm", "lower_arm", "hand"))]
        for finger, bones in FINGERS.items():
            yield [f"{side}_hand", *(f"{side}_{finger}_{bone}" for bone in bones)]


JOINTS: dict[str, str | None] = {"hips": None}
"""Each joint's parent. A parent comes before its children."""
JOINTS |= {child: parent for chain in _chains() for parent, child in pairwise(chain)}
JOINT_ROWS = {joint: row for row, joint in enumerate(JOINTS)}
"""Each joint's place among its skeleton's sensors."""
_JOINT_SENSOR = re.compile(r"(.+\.skeleton\d+)_(\w+)")


def skeleton_sensors(count: int) -> list[str]:
    return [f"skeleton{number}_{joint}" for number in range(count) for joint in JOINTS]


class JointView(Struct):
    parent: str | None
    """The nearest ancestor that the device reports."""
    position: tuple[float, float, float]
    rotation: tuple[float, float, float, float]
    tracked: bool
    age: float | None


class BodyView(Struct):
    height: float
    joints: dict[str, tuple[float, float, float, float, float, float, float]]
    """Each one's position and rotation, relative to the body's entity."""


def gather_skeletons(sensors: Mapping[str, SensorView]) -> dict[str, dict[str, JointView]]:
    """The joints among these sensors, by skeleton (`device.skeleton0`) and joint."""
    found: dict[str, dict[str, SensorView]] = {}
    for name, view in sensors.items():
        if (match := _JOINT_SENSOR.fullmatch(name)) and match[2] in JOINTS:
            found.setdefault(match[1], {})[match[2]] = view
    return {
        skeleton: {
            joint: JointView(_ancestor(joint, views), view.position, view.rotation, view.tracked, view.age)
            for joint, view in views.items()
        }
        for skeleton, views in found.items()
    }


def _ancestor(joint: str, among: Mapping[str, object]) -> str | None:
    parent = JOINTS[joint]
    return parent if parent is None or parent in among else _ancestor(parent, among)
