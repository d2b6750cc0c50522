"""A table from the ids in a frame to rows of readings, and what kernels do with it."""

import numpy as np
from numpy.typing import NDArray

from cyclorama_core.bodies.names import joints_among
from cyclorama_core.pose.algebra import dot, write_pose
from cyclorama_core.pose.kernels import inside_kernels
from cyclorama_proto.sensors import HEARD, ROW, TIMESTAMP, TRACKED, Reading
from cyclorama_proto.skeleton import JOINT_ROWS, JOINTS
from cyclorama_proto.values import Pose
from cyclorama_tracker.mocap.cast import BODIES, Cast, CastSettings

Routes = NDArray[np.int64]
"""Sorted by key. A bone that is no joint has the row -1; it may still be a parent."""
KEY, TO_ROW, PARENT_KEY = range(3)
NO_SKELETON = -1


def plan_routes(settings: CastSettings, cast: Cast) -> Routes:
    chosen = enumerate(settings.chosen_bodies(cast), BODIES)
    routes = [(key_of(NO_SKELETON, id), row, -1) for row, id in chosen if id is not None]
    for number, skeleton in enumerate(settings.chosen_skeletons(cast)):
        if skeleton is not None:
            first = BODIES + len(settings.bodies) + number * len(JOINTS)
            joints = joints_among([bone.name for bone in skeleton.bones])
            rows = {place: first + JOINT_ROWS[joint] for joint, place in joints.items()}
            for place, bone in enumerate(skeleton.bones):
                routes.append(
                    (key_of(skeleton.id, bone.id), rows.get(place, -1), key_of(skeleton.id, bone.parent))
                )
    return np.array(sorted(routes), np.int64).reshape(-1, 3)


@inside_kernels
def key_of(skeleton: int, id: int) -> int:
    return (skeleton + 1 & 0x3FFFFFFF) << 32 | id & 0xFFFFFFFF


@inside_kernels
def first_route(routes: Routes, key: int) -> int:
    """The first whose key is no less than this one."""
    low, high = 0, len(routes)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if routes[middle, KEY] < key else (low, middle)
    return low


@inside_kernels
def find_route(routes: Routes, key: int) -> int:
    route = first_route(routes, key)
    return route if route < len(routes) and routes[route, KEY] == key else -1


@inside_kernels
def add_sample(samples: Reading, count: int, row: int, pose: Pose, tracked: bool) -> int:
    """Returns the new count. There is room for every row once, so only repeats can be left out."""
    if row < 0 or count == len(samples):
        return count
    write_pose(samples, count, pose)
    is_rotation = abs(dot(pose[3:6], pose[3:6]) + pose[6] ** 2 - 1) < 0.1
    samples[count, ROW], samples[count, TRACKED] = row, tracked and is_rotation
    return count + 1


@inside_kernels
def add_body(samples: Reading, count: int, routes: Routes, id: int, pose: Pose, tracked: bool) -> int:
    """Under its number, and under each name that the site gives it."""
    count = add_sample(samples, count, id if id < BODIES else -1, pose, tracked)
    key = key_of(NO_SKELETON, id)
    for route in range(first_route(routes, key), first_route(routes, key + 1)):
        count = add_sample(samples, count, routes[route, TO_ROW], pose, tracked)
    return count


@inside_kernels
def stamp(samples: Reading, count: int, arrival: int, latency: float) -> None:
    for index in range(count):
        samples[index, HEARD], samples[index, TIMESTAMP] = arrival, arrival - int(latency)
