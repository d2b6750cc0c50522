"""Each frame of a live skeleton."""

import math

import numpy as np
from numpy.typing import NDArray

from cyclorama_core.bodies import skeleton as s
from cyclorama_core.bodies.capture.bridging import ABOVE, UNMEASURED, Links, bridge, is_followed, is_seen
from cyclorama_core.bodies.capture.feet import Feet, plant_feet
from cyclorama_core.bodies.figure import FIGURE, place_joints, position_of, rest_of
from cyclorama_core.bodies.motors.shared import seconds_since
from cyclorama_core.bodies.retarget.retargeting import retarget
from cyclorama_core.bodies.skeleton import Figure
from cyclorama_core.pose.algebra import length, subtract
from cyclorama_core.pose.kernels import inside_kernels, kernel
from cyclorama_proto.sensors import Reading

FITS, HAS_MORE_JOINTS, IS_ANOTHER = range(3)
"""What a frame shows of the skeleton."""
_BONE_ENDS = np.add.outer([0, s.RIGHT], [s.LOWER_LEG, s.FOOT, s.LOWER_ARM, s.HAND]).ravel()
_NOTICE_S, _OTHER_BONES = 0.3, 0.01
"""It is another performer if, smoothed over so long, the limbs' bones are so many metres off."""
Memory = NDArray[np.float64]
"""The time, and how much longer each of those bones has become."""


def new_memory() -> Memory:
    return np.array([math.nan, *np.zeros(len(_BONE_ENDS))])


@inside_kernels
def _is_another(own: Figure, links: Links, memory: Memory, seconds: float) -> bool:
    squares = 0.0
    for bone, end in enumerate(_BONE_ENDS):
        if is_followed(links, end) and is_followed(links, end - 1):
            longer = length(subtract(position_of(own, end), position_of(own, end - 1)))
            longer -= length(subtract(rest_of(own, end), rest_of(own, end - 1)))
            memory[1 + bone] += (longer - memory[1 + bone]) * seconds / (seconds + _NOTICE_S)
        squares += memory[1 + bone] ** 2
    return squares > _OTHER_BONES**2 * len(_BONE_ENDS)


@kernel(f"i8(f8[:, :], f8, f8[:, ::1], f8[::1], f8[:, :, ::1], b1, {FIGURE}, {FIGURE})", allocates=False)
def follow(
    readings: Reading,
    now: float,
    links: Links,
    memory: Memory,
    feet: Feet,
    plants_feet: bool,
    own: Figure,
    result: Figure,
) -> int:
    """Pose the skeleton's `own` figure, and `result` like it."""
    seconds, finding = seconds_since(memory, now), FITS
    bridge(readings, links, seconds, own)
    for joint in range(1, s.COUNT):
        if links[joint, ABOVE] == UNMEASURED:
            place_joints(own, joint, joint + 1)
            if is_seen(readings, joint):
                finding = HAS_MORE_JOINTS
    retarget(own, result, False)
    if plants_feet:
        plant_feet(result, feet, seconds)
    return IS_ANOTHER if _is_another(own, links, memory, seconds) else finding
