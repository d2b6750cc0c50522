"""What is done to a figure. All of it can be called inside kernels."""

import math

import numpy as np

from cyclorama_core.bodies import skeleton as s
from cyclorama_core.bodies.skeleton import PARENTS, POSED, REST, ROTATION, Build, Figure
from cyclorama_core.pose.algebra import (
    add,
    between,
    conjugate,
    cross,
    dot,
    from_turn,
    length,
    multiply,
    normalise,
    read_vector,
    rotate,
    scale,
    subtract,
    to_turn,
)
from cyclorama_core.pose.kernels import inside_kernels, kernel
from cyclorama_proto.values import Quat, Vec3

FIGURE, BUILD = "f8[:, ::1]", "f8[::1]"
"""For kernels' signatures."""
_STANDARD_MEASURES = np.array(
    [s.ANKLE_HEIGHT, 0.135, 0.42, 0.425, 0.18, 0.56, 0.11, 0.05, 0.36, 0.29, 0.255, 0.094]
)
_NECK_OVER_SHOULDERS = 0.56 / 0.505
MEASURES_M = dict(zip(s.MEASURES, _STANDARD_MEASURES.tolist(), strict=True))
"""The standard body's, as `find_build` takes them."""


@inside_kernels
def position_of(figure: Figure, joint: int) -> Vec3:
    return read_vector(figure, joint, 0)


@inside_kernels
def rest_of(figure: Figure, joint: int) -> Vec3:
    return read_vector(figure, joint, REST)


@inside_kernels
def rotation_of(figure: Figure, joint: int) -> Quat:
    return figure[joint, ROTATION], figure[joint, 4], figure[joint, 5], figure[joint, 6]


@inside_kernels
def put(figure: Figure, joint: int, position: Vec3) -> None:
    figure[joint, 0], figure[joint, 1], figure[joint, 2] = position


@inside_kernels
def turn(figure: Figure, joint: int, rotation: Quat) -> None:
    """Give a joint its absolute rotation. What is under it neither turns nor moves."""
    figure[joint, ROTATION], figure[joint, 4], figure[joint, 5], figure[joint, 6] = rotation
    figure[joint, POSED] = 1.0


@inside_kernels
def own_rotation(figure: Figure, joint: int) -> Quat:
    """Relative to its parent."""
    return multiply(conjugate(rotation_of(figure, PARENTS[joint])), rotation_of(figure, joint))


@inside_kernels
def bend(figure: Figure, joint: int, own: Quat) -> None:
    """`turn`, relative to its parent."""
    turn(figure, joint, multiply(rotation_of(figure, PARENTS[joint]), own))


@inside_kernels
def place_joints(figure: Figure, first: int, end: int) -> None:
    """Put these rows where their parents carry them. One that is not `POSED` is relaxed."""
    for joint in range(first, end):
        parent = PARENTS[joint]
        above, step = rotation_of(figure, parent), subtract(rest_of(figure, joint), rest_of(figure, parent))
        put(figure, joint, add(position_of(figure, parent), rotate(above, step)))
        if not figure[joint, POSED]:
            relaxed = (s.RELAXED[joint, 0], s.RELAXED[joint, 1], s.RELAXED[joint, 2], s.RELAXED[joint, 3])
            turn(figure, joint, multiply(above, relaxed))
            figure[joint, POSED] = 0.0


@inside_kernels
def set_build(figure: Figure, build: Build) -> None:
    """Write the rest pose. The joints stay where they are."""
    legs = s.ANKLE_HEIGHT * build[0]
    for joint in range(s.UPPER_LEG, s.TOES):
        legs -= s.STEPS[joint, 1] * build[s.SCALED_BY[joint, 1]]
    figure[s.HIPS, REST], figure[s.HIPS, REST + 1], figure[s.HIPS, REST + 2] = 0.0, legs, 0.0
    for joint in range(1, s.COUNT):
        for axis in range(3):
            step = s.STEPS[joint, axis] * build[s.SCALED_BY[joint, axis]]
            figure[joint, REST + axis] = figure[PARENTS[joint], REST + axis] + step


@inside_kernels
def _apart(figure: Figure, a: int, b: int) -> float:
    return length(subtract(rest_of(figure, a), rest_of(figure, b)))


@inside_kernels
def _bone(figure: Figure, end: int) -> float:
    """The mean of both sides."""
    return (_apart(figure, end, end - 1) + _apart(figure, end + s.RIGHT, end + s.RIGHT - 1)) / 2


@inside_kernels
def find_build(figure: Figure, build: Build) -> None:
    """The build that comes nearest to a figure's rest pose, as it would travel. It undoes `set_build`."""
    build[0] = figure[s.FOOT, REST + 1]
    build[1] = figure[s.FOOT, REST + 2] - figure[s.TOES, REST + 2]
    build[2], build[3] = _bone(figure, s.FOOT), _bone(figure, s.LOWER_LEG)
    build[4] = _apart(figure, s.UPPER_LEG, s.UPPER_LEG + s.RIGHT)
    hips = figure[s.UPPER_LEG, REST + 1]  # skeletons agree on where the shoulders are, but not the neck
    build[5] = (figure[s.UPPER_ARM, REST + 1] - hips) * _NECK_OVER_SHOULDERS
    build[6] = figure[s.HEAD, REST + 1] - hips - build[5]
    build[7] = figure[s.EYE, REST + 1] - figure[s.HEAD, REST + 1]
    build[8] = _apart(figure, s.UPPER_ARM, s.UPPER_ARM + s.RIGHT)
    build[9], build[10] = _bone(figure, s.LOWER_ARM), _bone(figure, s.HAND)
    build[11] = abs(figure[s.THUMB + 6, REST] - figure[s.HAND, REST])
    for measure in range(len(build)):
        steps = math.floor(build[measure] / _STANDARD_MEASURES[measure] * s.BUILD_STEPS + 0.5)
        build[measure] = min(255.0, max(1.0, steps)) / s.BUILD_STEPS


@inside_kernels
def height_of(figure: Figure) -> float:
    """To the top of the head, when it stands."""
    eyes = figure[s.EYE, REST + 1]
    return float(eyes + (eyes - figure[s.HEAD, REST + 1]) * (s.HEIGHT - s.EYE_HEIGHT) / s.STEPS[s.EYE, 1])


@inside_kernels
def angles_of(joint: int, own: Quat) -> Vec3:
    """A joint's three angles, in radians about x, y and z. It twists about its bone, and then swings."""
    axis = s.BONE_AXES[joint]
    twist = normalise((own[0] * (axis == 0), own[1] * (axis == 1), own[2] * (axis == 2), own[3]))
    return add(to_turn(twist), to_turn(multiply(own, conjugate(twist))))


@inside_kernels
def from_angles(joint: int, angles: Vec3) -> Quat:
    """Undoes `angles_of`."""
    axis = s.BONE_AXES[joint]
    twist = (angles[0] * (axis == 0), angles[1] * (axis == 1), angles[2] * (axis == 2))
    return multiply(from_turn(subtract(angles, twist)), from_turn(twist))


@inside_kernels
def within_limits(joint: int, angles: Vec3) -> Vec3:
    return (
        min(max(angles[0], s.LIMITS[joint, 0, 0]), s.LIMITS[joint, 0, 1]),
        min(max(angles[1], s.LIMITS[joint, 1, 0]), s.LIMITS[joint, 1, 1]),
        min(max(angles[2], s.LIMITS[joint, 2, 0]), s.LIMITS[joint, 2, 1]),
    )


@inside_kernels
def reach_for(figure: Figure, upper: int, goal: Vec3) -> None:
    """Bend a knee or an elbow, and swing its limb the shortest way, to bring ankle or wrist to the goal.

    `upper` is the limb's first bone, and must be in place. Out of reach, the limb is straight.
    """
    root, above, below = (
        position_of(figure, upper),
        rotation_of(figure, upper),
        rotation_of(figure, upper + 1),
    )
    first = rotate(above, subtract(rest_of(figure, upper + 1), rest_of(figure, upper)))
    second = rotate(below, subtract(rest_of(figure, upper + 2), rest_of(figure, upper + 1)))
    is_arm = s.BONE_AXES[upper] == 0
    hinge = rotate(above, (0.0, s.OUTWARD[upper], 0.0) if is_arm else (-1.0, 0.0, 0.0))
    wanted = subtract(goal, root)
    along = dot(first, hinge) * dot(second, hinge)
    cosine, sine = dot(first, second) - along, dot(hinge, cross(first, second))
    needed = (dot(wanted, wanted) - dot(first, first) - dot(second, second)) / 2 - along
    flexed = math.acos(min(1.0, max(-0.94, needed / max(1e-12, math.hypot(cosine, sine)))))
    fold = from_turn(scale(hinge, flexed - math.atan2(sine, cosine)))
    reached = add(first, rotate(fold, second))
    swing = (0.0, 0.0, 0.0, 1.0)
    if length(wanted) > 1e-6 and length(reached) > 1e-6:
        swing = between(scale(reached, 1 / length(reached)), scale(wanted, 1 / length(wanted)))
    turn(figure, upper, normalise(multiply(swing, above)))
    turn(figure, upper + 1, normalise(multiply(swing, multiply(fold, below))))
    put(figure, upper + 1, add(root, rotate(swing, first)))
    put(figure, upper + 2, add(root, rotate(swing, reached)))


@kernel(f"void({FIGURE})", allocates=False)
def settle(figure: Figure) -> None:
    """Put every joint where the hips and the rotations carry it."""
    place_joints(figure, 1, s.COUNT)


@kernel(f"void({FIGURE}, {BUILD})", allocates=False)
def _stand(figure: Figure, build: Build) -> None:
    set_build(figure, build)
    put(figure, s.HIPS, rest_of(figure, s.HIPS))
    turn(figure, s.HIPS, (0.0, 0.0, 0.0, 1.0))


def new_figure(build: Build | float = 1.0) -> Figure:
    """At rest. Only its hips are posed."""
    figure = np.zeros((s.COUNT, s.FIGURE_COLUMNS))
    _stand(figure, np.rint(np.ones(len(s.MEASURES)) * build * s.BUILD_STEPS).clip(1, 255) / s.BUILD_STEPS)
    settle(figure)
    return figure


@kernel(f"void({FIGURE}, {FIGURE}, f8, {FIGURE})", allocates=False)
def mix(a: Figure, b: Figure, share: float, result: Figure) -> None:
    """From `a` at 0 to `b` at 1, with `b`'s build. Beyond 1 it goes on. `result` may be either."""
    hips = add(scale(position_of(a, s.HIPS), 1 - share), scale(position_of(b, s.HIPS), share))
    for joint in range(s.COUNT):
        agreement = 0.0
        for column in range(ROTATION, REST):
            agreement += a[joint, column] * b[joint, column]
        p, q, toward = rotation_of(a, joint), rotation_of(b, joint), math.copysign(share, agreement * share)
        x, y, z = add(scale(p[:3], 1 - share), scale(q[:3], toward))
        is_posed = max(a[joint, POSED], b[joint, POSED])
        turn(result, joint, normalise((x, y, z, p[3] * (1 - share) + q[3] * toward)))
        result[joint, POSED] = is_posed
        for column in range(REST, POSED):
            result[joint, column] = b[joint, column]
    put(result, s.HIPS, hips)
    place_joints(result, 1, s.COUNT)
