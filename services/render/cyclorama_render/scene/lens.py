"""What the kernels that find and order a pass share: its views, and the list of what is in sight."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from cyclorama_core.models.posing import PLACED
from cyclorama_core.pose.algebra import add, dot, facing, length, read_vector, rotate, scale, subtract
from cyclorama_core.pose.kernels import inside_kernels
from cyclorama_core.pose.lanes import Lanes, below_zero, prefetch
from cyclorama_core.scene.solids import FIXED, STAYS_UPRIGHT
from cyclorama_proto.motion import Poses
from cyclorama_proto.values import Quat, Vec3
from cyclorama_render.scene.tables import FINISH, ITEM, LOOK, OUTFIT

CULLED, CLOCKWISE, SIDES = 1, 2, 4
"""A run's state is its call times SIDES, plus these."""
AHEAD, MANY_ITEMS = 12, 1000
"""How many turns of a loop before its use an item is expected, if there are too many to stay in the cache."""
FOUND = np.dtype(
    [*((name, "u4") for name in ("slot", "source", "item", "row", "bucket", "state")), ("nearness", "f4")]
)
"""`row` is in `placed`. A bucket is an item, a level and a state of the sides, and takes one command."""
LENS = np.dtype(
    [
        ("planes", "f4", (4, 8)),  # x, y, z and w, of the four sides of two views
        ("depth", "f8", 4),
        ("viewer", "f8", 3),  # whom billboards face
        ("eye", "f8", 3),
        *((name, "f8") for name in ("views", "width", "tolerance", "focal", "margin", "shadows", "mirrored")),
        *((name, "i8") for name in ("instances", "blended", "extras", "commands", "runs", "opaque_runs")),
    ]
)
RECORDS: dict[str, Any] = {"look": LOOK, "finish": FINISH, "outfit": OUTFIT, "item": ITEM, "placed": PLACED}
RECORDS |= {"found": FOUND, "lens": LENS}
SCENE = "f4[:, ::1], f4[:, ::1], u1[::1], look[::1], finish[::1], outfit[::1], item[::1], placed[::1]"


@inside_kernels
def expect(items: Any, number: int) -> None:
    """With thousands of guises, waiting for each one's item would take longer than all else."""
    address = np.int64(items.ctypes.data) + np.int64(number) * items.itemsize
    prefetch(address)
    prefetch(address + 64)


@inside_kernels
def _row(view: NDArray[np.float32], row: int) -> Vec3:
    return view[row] * 1.0, view[4 + row] * 1.0, view[8 + row] * 1.0


@inside_kernels
def focus(views: NDArray[np.float32], lens: Any) -> None:
    for plane in range(8):
        view, row, sign = views[min(plane // 4, len(views) - 1)], plane // 2 % 2, 1 - 2 * (plane % 2)
        normal = add(_row(view, 3), scale(_row(view, row), sign))
        for axis in range(3):
            lens.planes[axis, plane] = normal[axis] / length(normal)
        lens.planes[3, plane] = (view[15] + sign * view[12 + row]) / length(normal)
    across, depth = _row(views[0], 0), _row(views[0], 3)
    along = dot(across, depth) / max(dot(depth, depth), 1e-30)
    lens.focal = length(subtract(across, scale(depth, along))) * lens.width / 2
    lens.depth[0], lens.depth[1], lens.depth[2], lens.depth[3] = depth + (views[0, 15] * 1.0,)
    lens.eye[0], lens.eye[1], lens.eye[2] = read_vector(views, 0, 16)
    # The other eye, and the corners of the near plane, may be inside something that this eye is outside of.
    apart = length(subtract(read_vector(views, 0, 16), read_vector(views, len(views) - 1, 16)))
    lens.margin = apart + 0.3 / max(length(depth), 1e-30)


@inside_kernels
def in_sight(planes: tuple[Lanes, ...], centre: Vec3, radius: float) -> bool:
    outside = below_zero(
        planes[3] + radius + planes[0] * centre[0] + planes[1] * centre[1] + planes[2] * centre[2]
    )
    return not (outside & 15 and outside >> 4)


@inside_kernels
def size_in_world(world: Poses, slot: int, size_of: Any, source: int) -> Vec3:
    """In single precision."""
    zoom = world[slot, 7]
    return size_of[source, 0] * zoom, size_of[source, 1] * zoom, size_of[source, 2] * zoom


@inside_kernels
def rotation_of(world: Poses, slot: int, turning: int, lens: Any) -> Quat:
    if turning == FIXED:
        return read_vector(world, slot, 3) + (world[slot, 6] * 1.0,)
    viewer = (lens.viewer[0], lens.viewer[1], lens.viewer[2])
    return facing(subtract(viewer, read_vector(world, slot, 0)), turning == STAYS_UPRIGHT)


@inside_kernels
def is_own_head(world: Poses, slot: int, size: Vec3, head: Any, lens: Any) -> bool:
    """Whether the viewer looks out of an avatar's head. All their eyes and walls agree on it."""
    own = (head.centre[0] * size[0], head.centre[1] * size[1], head.centre[2] * size[2])
    centre = add(read_vector(world, slot, 0), rotate(rotation_of(world, slot, FIXED, lens), own))
    apart = length(subtract(centre, (lens.viewer[0], lens.viewer[1], lens.viewer[2])))
    return not (lens.shadows or lens.mirrored) and bool(apart < head.radius * max(size))
