"""The simulated person whom every emulator tracks. Poses are in site coordinates."""

import math
from dataclasses import dataclass, field
from random import Random
from typing import Literal

from cyclorama_core.pose.algebra import add, compose, from_turn, invert, multiply, rotate, scale
from cyclorama_proto.coordinates import from_site
from cyclorama_proto.skeleton import FINGERS, JOINTS, SIDES
from cyclorama_proto.values import UNROTATED, Pose, Quat, Vec3, from_angles

BUTTONS = 6
_RADIANS_OF_NOISE_PER_METRE = 5.0  # as for a target whose markers are 20 cm apart
_HIPS_BELOW_HEAD = 0.65
# What calibration should find of a tracker that is askew.
_TRACKER_IN_ROOM: Pose = (0.3, 0.0, -0.4, *from_angles(yaw=20))
_TIP_FROM_SENSOR: Pose = (0.0, 0.0, -0.15, *UNROTATED)
# From each joint's parent, in a T pose that faces -Z. The left side mirrors the right.
_BONES: dict[str, Vec3] = {
    "spine": (0, 0.1, 0),
    "chest": (0, 0.15, 0),
    "upper_chest": (0, 0.15, 0),
    "neck": (0, 0.15, 0),
    "head": (0, 0.1, 0),
    "jaw": (0, -0.02, -0.05),
    "eye": (0.032, 0.06, -0.08),
    "upper_leg": (0.09, -0.05, 0),
    "lower_leg": (0, -0.44, 0),
    "foot": (0, -0.43, 0),
    "toes": (0, -0.06, -0.14),
    "shoulder": (0.04, 0.1, 0),
    "upper_arm": (0.14, 0, 0),
    "lower_arm": (0.29, 0, 0),
    "hand": (0.26, 0, 0),
} | {
    f"{finger}_{bone}": (0.03, 0, 0) if index else (0.09 if place else 0.03, 0, 0.02 * (place - 2))
    for place, (finger, bones) in enumerate(FINGERS.items())
    for index, bone in enumerate(bones)
}


def to_device(pose: Pose, up: Literal["y", "z"] = "y", metres_per_unit: float = 1.0) -> Pose:
    """A site pose as a device with this up axis and unit reports it."""
    return from_site(pose, "z-up" if up == "z" else "y-up", metres_per_unit)


def matrix_of(pose: Pose) -> tuple[float, ...]:
    """The rotation, column by column."""
    return rotate(pose[3:], (1, 0, 0)) + rotate(pose[3:], (0, 1, 0)) + rotate(pose[3:], (0, 0, 1))


@dataclass(frozen=True)
class Moment:
    """What a device measures in one frame."""

    number: int
    seconds: float
    bodies: list[Pose]
    """The head, the wand, and then props."""
    buttons: tuple[bool, ...] = (False,) * BUTTONS
    axes: tuple[float, float] = (0.0, 0.0)
    """The stick, right and forward, from -1 to 1."""
    grip: float = 0.0
    """From 0 for open hands to 1 for fists."""
    skeleton: dict[str, Pose] = field(default_factory=dict)
    """Every joint's absolute pose, if the emulator `has_skeleton`."""

    @property
    def head(self) -> Pose:
        return self.bodies[0]

    @property
    def wand(self) -> Pose:
        return self.bodies[1]

    @property
    def pressed(self) -> int:
        """The buttons as bits."""
        return sum(down << bit for bit, down in enumerate(self.buttons))


class Performer:
    """Shifts about near the middle of the room, and leaves the controls as they are set."""

    def __init__(
        self, bodies: int = 2, skeleton: bool = False, noise: float = 0.0, seed: int = 0, askew: bool = False
    ) -> None:
        self.buttons, self.axes = (False,) * BUTTONS, (0.0, 0.0)
        self.tip: Pose | None = None
        """Where the wand's tip is held still, if it is."""
        self._is_askew = askew
        self._props, self.has_skeleton = range(bodies - 2), skeleton
        self._noise, self._random = noise, Random(seed)

    def at(self, number: int, seconds: float) -> Moment:
        x, z = 0.3 * math.sin(0.4 * seconds), 0.2 + 0.2 * math.sin(0.27 * seconds)
        look = from_angles(yaw=20 * math.sin(0.5 * seconds), pitch=6 * math.sin(0.8 * seconds))
        head = (x, 1.65 + 0.02 * math.sin(1.3 * seconds), z, *look)
        wand = (x + 0.25, 1.2, z - 0.4, *from_angles(yaw=10 * math.sin(0.3 * seconds), pitch=3))
        bodies = [head, self.tip or wand, *(_prop(index, seconds) for index in self._props)]
        grip = 0.5 - 0.5 * math.cos(seconds)
        joints = _skeleton(head, seconds, grip) if self.has_skeleton else {}
        if self._is_askew:
            room = invert(_TRACKER_IN_ROOM)
            bodies[1] = compose(bodies[1], invert(_TIP_FROM_SENSOR))
            bodies = [compose(room, pose) for pose in bodies]
            joints = {joint: compose(room, pose) for joint, pose in joints.items()}
        if self._noise:
            bodies = [self._shaken(pose) for pose in bodies]
            joints = {joint: self._shaken(pose) for joint, pose in joints.items()}
        return Moment(number, seconds, bodies, self.buttons, self.axes, grip, joints)

    def work_the_controls(self, seconds: float) -> None:
        """Each button in turn, and the stick in a circle."""
        self.buttons = tuple(int(2 * seconds) % (2 * BUTTONS) == 2 * button + 1 for button in range(BUTTONS))
        self.axes = (0.5 * math.sin(seconds), 0.5 * math.cos(seconds))

    def _shaken(self, pose: Pose) -> Pose:
        x, y, z, a, b, c = (self._random.gauss(0, self._noise) for _ in range(6))
        turn = from_turn(scale((a, b, c), _RADIANS_OF_NOISE_PER_METRE))
        return add(pose[:3], (x, y, z)) + multiply(pose[3:], turn)


def _prop(index: int, seconds: float) -> Pose:
    angle = 2.4 * index + 0.2 * seconds
    return (math.cos(angle), 0.5 + 0.1 * (index % 12), math.sin(angle), *from_angles(math.degrees(angle)))


def _skeleton(head: Pose, seconds: float, grip: float) -> dict[str, Pose]:
    bends: dict[str, Quat] = {"head": head[3:]}
    for side, outwards in zip(SIDES, (-1, 1), strict=True):
        bends[f"{side}_upper_arm"] = from_angles(roll=-outwards * (60 + 10 * math.sin(seconds)))
        bends[f"{side}_lower_arm"] = from_angles(yaw=outwards * 40)
        curl = from_angles(roll=-outwards * 70 * grip)
        bends |= {f"{side}_{finger}_{bone}": curl for finger, bones in FINGERS.items() for bone in bones}
    poses: dict[str, Pose] = {}
    for joint, parent in JOINTS.items():
        if parent is None:
            poses[joint] = add(head[:3], (0, -_HIPS_BELOW_HEAD, 0)) + UNROTATED
            continue
        x, y, z = _BONES[joint.removeprefix("left_").removeprefix("right_")]
        offset = (-x if joint.startswith("left_") else x, y, z)
        poses[joint] = compose(poses[parent], offset + bends.get(joint, UNROTATED))
    return poses
