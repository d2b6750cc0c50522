"""A whole body from the few joints that sensors are worn on.

`worn` is a figure that holds their poses, in which they alone are `POSED`.
"""

import math

import numpy as np
from numpy.typing import NDArray

from cyclorama_core.bodies import skeleton as s
from cyclorama_core.bodies.capture.bridging import Links, bridge
from cyclorama_core.bodies.capture.feet import Feet, plant_feet
from cyclorama_core.bodies.capture.limbs import ankle_goal, pose_arm, pose_leg, pose_toes, turn_within_limits
from cyclorama_core.bodies.figure import (
    FIGURE,
    place_joints,
    position_of,
    put,
    rest_of,
    rotation_of,
    turn,
)
from cyclorama_core.bodies.motors.elbow import unit
from cyclorama_core.bodies.motors.shared import seconds_since
from cyclorama_core.bodies.skeleton import POSED, Figure
from cyclorama_core.pose.algebra import (
    add,
    between,
    conjugate,
    flatten,
    from_turn,
    length,
    multiply,
    read_pose,
    rotate,
    scale,
    subtract,
    to_turn,
    write_pose,
)
from cyclorama_core.pose.kernels import inside_kernels, kernel
from cyclorama_proto.sensors import Reading

_SHARES = np.array([0.0, 0.14, 0.24, 0.34, 0.65, 1.0])
"""How much of the turn from hips to head has been made at each joint of the trunk."""


@inside_kernels
def _pose_trunk(worn: Figure, figure: Figure) -> None:
    write_pose(figure, s.HIPS, read_pose(worn, s.HIPS))
    below = s.HIPS
    for above in range(s.SPINE, s.HEAD + 1):
        if not worn[above, POSED]:
            continue
        start = rotation_of(worn, below)
        whole = to_turn(multiply(rotation_of(worn, above), conjugate(start)))
        for joint in range(below + 1, above):
            share = (_SHARES[joint] - _SHARES[below]) / (_SHARES[above] - _SHARES[below])
            turn_within_limits(figure, joint, multiply(from_turn(scale(whole, share)), start))
        turn(figure, above, rotation_of(worn, above))
        below = above
    place_joints(figure, s.SPINE, s.HEAD + 1)
    # A head's rotation says little of the back's. Its place says more.
    root = position_of(figure, s.SPINE)
    lean = between(
        unit(subtract(position_of(figure, s.HEAD), root)), unit(subtract(position_of(worn, s.HEAD), root))
    )
    for joint in range(s.SPINE, s.HEAD):
        if not worn[joint, POSED]:
            turn_within_limits(figure, joint, multiply(lean, rotation_of(figure, joint)))
    place_joints(figure, s.SPINE, s.HEAD + 1)


@inside_kernels
def _sink_to_feet(worn: Figure, figure: Figure) -> None:
    """Mounts are a little off, and a foot that hovers shows more than hips that are low."""
    sink, full = 0.0, figure[s.UPPER_LEG, s.REST + 1] - figure[s.FOOT, s.REST + 1]
    for hip in (s.UPPER_LEG, s.UPPER_LEG + s.RIGHT):
        if worn[hip + 2, POSED]:
            place_joints(figure, hip, hip + 1)
            leg = subtract(ankle_goal(worn, hip + 2), position_of(figure, hip))
            sink = max(sink, min(0.08, length(leg) - 0.985 * full) * max(0.0, -unit(leg)[1]))
    put(figure, s.HIPS, add(position_of(figure, s.HIPS), (0.0, -sink, 0.0)))
    place_joints(figure, s.SPINE, s.HEAD + 1)


@kernel(f"f8(f8[:, ::1], f8, f8[::1], f8[:, ::1], {FIGURE}, f8[::1])", allocates=False)
def gather(
    readings: Reading, now: float, clock: NDArray[np.float64], links: Links, worn: Figure, upright: Reading
) -> float:
    """Fill in `worn`, and return the seconds that passed. `upright` gets eyes straight over the hips."""
    seconds = seconds_since(clock, now)
    bridge(readings, links, seconds, worn)
    x, _, z = rotate(rotation_of(worn, s.HIPS), (1.0, 0.0, 0.0))
    heading = from_turn((0.0, math.atan2(-z, x), 0.0))
    eyes = flatten(subtract(rest_of(worn, s.EYE), rest_of(worn, s.HIPS)), (1.0, 0.0, 0.0))
    upright[0], upright[1], upright[2] = add(position_of(worn, s.HIPS), rotate(heading, eyes))
    upright[3], upright[4], upright[5], upright[6] = heading
    return seconds


@kernel(f"void({FIGURE}, {FIGURE}, f8[:, :, ::1], b1, f8, {FIGURE})", allocates=False)
def solve(worn: Figure, guess: Figure, feet: Feet, plants_feet: bool, seconds: float, figure: Figure) -> None:
    """A limb that has no sensor moves as in `guess`."""
    _pose_trunk(worn, figure)
    _sink_to_feet(worn, figure)
    for side in (0, s.RIGHT):
        pose_arm(worn, guess, figure, side)
        pose_leg(worn, guess, figure, side)
        pose_toes(worn, figure, s.TOES + side)
    place_joints(figure, 1, s.COUNT)
    if plants_feet:
        plant_feet(figure, feet, seconds)
