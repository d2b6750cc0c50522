"""The table that the kernels share: a row for each body and each collider."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from cyclorama_core.pose.algebra import add, cross, from_turn, multiply, normalise, scale, subtract
from cyclorama_core.pose.kernels import inside_kernels
from cyclorama_core.rays.trees import TREE
from cyclorama_proto.physics import MOST_RIGID
from cyclorama_proto.values import Pose, Vec3

MOST_BODIES, MOST_CORNERS, MOST_TOUCHES = MOST_RIGID, 96, 8192
WORLD, FLOOR, FACET, CORE, FIRST_BODY = range(5)
"""Rows: what joints to the world hang on, the ground, and the triangle and the core being looked at."""
FIRST_COLLIDER = FIRST_BODY + MOST_BODIES
BOX, ELLIPSOID, CYLINDER, MESH, BALL, CONE, HULL, HALF_SPACE = range(8)
"""The first four are numbered as a collider's kinds are."""
DRIVEN, ASLEEP, FLOWN, LOOSE, LINKED = range(5)
"""What moves a thing in this substep: its owner, nothing, a kernel of ours, or one of the two engines."""
FREE, HINGE, SLIDE, SWIVEL, WELD = range(5)

GAP = 5e-5
"""Things rest this far apart, so that there is a direction between them."""
DEEP = 0.004
"""An overlap beyond this did not come of a collision."""
BLOW = 0.1
"""What meets more slowly does not rebound, and is not reported."""
FASTEST, FASTEST_SPIN = 150.0, 2000.0


def _fields(**names_by_type: str) -> list[tuple[Any, ...]]:
    types = {"integers": ("i8",), "numbers": ("f8",), "vectors": ("f8", 3), "poses": ("f8", 7)}
    return [(name, *types[key]) for key, names in names_by_type.items() for name in names.split()]


THING = np.dtype(
    [
        *_fields(integers="slot id state is_held was_moved is_supported has_rebounded has_moved"),
        *_fields(integers="has_failed was_put_back"),
        # Its shape, about `pose`. For a body, that is the centre of mass and the principal axes.
        *_fields(integers="kind count", numbers="radius bound", vectors="half"),
        *_fields(numbers="friction bounce rolling drag lift mass", vectors="inertia"),
        # `origin` is the entity's own pose, from `pose`. `start` is the pose as the step began.
        *_fields(poses="pose origin start", vectors="velocity spin"),
        # How it moved before the last substep slowed it, and the impulse which that took.
        *_fields(vectors="incoming incoming_spin", numbers="absorbed"),
        *_fields(vectors="low high", numbers="travel calm", integers="island first_pair crowd"),
        # The motion that its cluster's sweeps have got to, and the impulse that its touches have given it.
        *_fields(vectors="trial trial_spin", numbers="borne", integers="first_touch"),
        # `rest` is its pose from its parent's when the joint is at zero. `group` is what it is welded to.
        *_fields(integers="joint parent group ignores is_linked was_placed was_launched", poses="rest"),
        *_fields(vectors="at axis rates", numbers="angle"),
        ("swivel", "f8", 4),
        *_fields(vectors="impulse twist grip", poses="goal"),
        *_fields(integers="seat qpos dof"),  # its places in a MuJoCo model
        ("warm", "f8", 6),
        ("tree", TREE),
        ("corners", "f8", (MOST_CORNERS, 3)),
    ]
)
TOUCH = np.dtype(
    _fields(
        integers="a b is_blow next",
        numbers="gap friction closing target slip impulse",
        vectors="point normal across carried",
    )
)
"""Where `a` may meet `b` in this substep. The normal is towards `a`, which is a body that is awake."""
IMPACT = np.dtype(_fields(integers="a b", numbers="impulse speed", vectors="point"))
SCENE = np.dtype(_fields(numbers="seconds air", vectors="gravity wind", integers="touches impacts found"))
"""A substep's length and weather, how much of two tables is filled, and how many touches were found."""
RECORDS: dict[str, Any] = {"thing": THING, "touch": TOUCH, "impact": IMPACT, "scene": SCENE}
Table = NDArray[np.void]
Rows = NDArray[np.int64]
Floats = NDArray[np.float64]


@inside_kernels
def vec(numbers: Any) -> Vec3:
    return numbers[0], numbers[1], numbers[2]


@inside_kernels
def put(numbers: Any, v: Vec3) -> None:
    numbers[0], numbers[1], numbers[2] = v


@inside_kernels
def pose_in(numbers: Any) -> Pose:
    return numbers[0], numbers[1], numbers[2], numbers[3], numbers[4], numbers[5], numbers[6]


@inside_kernels
def put_pose(numbers: Any, pose: Pose) -> None:
    numbers[0], numbers[1], numbers[2], numbers[3], numbers[4], numbers[5], numbers[6] = pose


@inside_kernels
def along(start: Vec3, direction: Vec3, distance: float) -> Vec3:
    return add(start, scale(direction, distance))


@inside_kernels
def velocity_at(thing: Any, point: Vec3) -> Vec3:
    return add(vec(thing.velocity), cross(vec(thing.spin), subtract(point, vec(thing.pose))))


@inside_kernels
def drifted(pose: Pose, velocity: Vec3, spin: Vec3, seconds: float) -> Pose:
    return along(pose[:3], velocity, seconds) + normalise(multiply(from_turn(scale(spin, seconds)), pose[3:]))


@inside_kernels
def report(scene: Any, impacts: Table, a: int, b: int, impulse: float, speed: float, point: Vec3) -> None:
    if scene.impacts < len(impacts):
        impact = impacts[scene.impacts]
        impact["a"], impact["b"], impact["impulse"], impact["speed"] = a, b, impulse, speed
        put(impact["point"], point)
        scene.impacts += 1
