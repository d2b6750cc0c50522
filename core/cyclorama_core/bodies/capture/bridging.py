"""From readings to joints. A joint that is lost is carried by the one above it, and eases back when found."""

import numpy as np
from numpy.typing import NDArray

from cyclorama_core.bodies import skeleton as s
from cyclorama_core.bodies.retarget.retargeting import ease
from cyclorama_core.bodies.skeleton import Figure
from cyclorama_core.pose.algebra import blend, compose, invert, normalise, read_pose, write_pose
from cyclorama_core.pose.kernels import inside_kernels
from cyclorama_proto.sensors import TIMESTAMP, TRACKED, Reading
from cyclorama_proto.values import LARGEST, Pose

Links = NDArray[np.float64]
"""A row for each joint: its mount; its pose relative to the joint above; that joint; and the seconds for
which it has been seen."""
_OWN, ABOVE, _SEEN_S = 7, 14, 15
UNMEASURED = -1
"""In place of the joint above."""
_RETURN_S = 0.3


def new_links(mounts: NDArray[np.float64], measured: NDArray[np.bool_], figure: Figure) -> Links:
    """`mounts` lead from each reading to its joint. Until one is seen, it is as in `figure`."""
    links, poses = np.zeros((s.COUNT, _SEEN_S + 1)), figure[:, : s.REST].tolist()
    links[:, :_OWN], links[:, ABOVE], links[:, _SEEN_S] = mounts, UNMEASURED, _RETURN_S
    links[s.HIPS, ABOVE] = s.HIPS
    for joint in np.flatnonzero(measured)[1:]:
        above = s.PARENTS[joint]
        while not measured[above]:
            above = s.PARENTS[above]
        links[joint, _OWN:_SEEN_S] = *compose(invert(tuple(poses[above])), tuple(poses[joint])), above
    return links


@inside_kernels
def is_seen(readings: Reading, joint: int) -> bool:
    x, y, z, i, j, k, w = read_pose(readings, joint)
    is_sane = abs(x) + abs(y) + abs(z) < LARGEST and abs(i * i + j * j + k * k + w * w - 1) < 0.1
    return is_sane and readings[joint, TRACKED] != 0 and readings[joint, TIMESTAMP] != 0


@inside_kernels
def is_followed(links: Links, joint: int) -> bool:
    """Whether it is just where its reading says."""
    return bool(links[joint, ABOVE] != UNMEASURED and links[joint, _SEEN_S] >= _RETURN_S)


@inside_kernels
def _measured(readings: Reading, links: Links, joint: int) -> Pose:
    pose = compose(read_pose(readings, joint), read_pose(links, joint))
    return pose[:3] + normalise(pose[3:])


@inside_kernels
def _carried_hips(readings: Reading, links: Links, figure: Figure) -> Pose:
    """Nothing is above the hips, so they go with the first joint that is still followed."""
    hips = read_pose(figure, s.HIPS)
    for joint in range(1, s.COUNT):
        if is_followed(links, joint) and is_seen(readings, joint):
            return compose(_measured(readings, links, joint), compose(invert(read_pose(figure, joint)), hips))
    return hips


@inside_kernels
def _returning_to(readings: Reading, links: Links, figure: Figure, joint: int) -> Pose:
    """If the joint above is on its way back too, this one keeps to it and does not run ahead."""
    above, pose = int(links[joint, ABOVE]), _measured(readings, links, joint)
    if joint == s.HIPS or not is_seen(readings, above):
        return pose
    return compose(read_pose(figure, above), compose(invert(_measured(readings, links, above)), pose))


@inside_kernels
def bridge(readings: Reading, links: Links, seconds: float, figure: Figure) -> None:
    """Write the pose of each joint that is measured. `figure` must be as the last call left it."""
    for joint in range(s.COUNT):
        above, before = int(links[joint, ABOVE]), links[joint, _SEEN_S]
        if above == UNMEASURED:
            continue
        seen = is_seen(readings, joint)
        links[joint, _SEEN_S] = min(_RETURN_S, before + seconds) if seen else 0.0
        if is_followed(links, joint):
            pose = _measured(readings, links, joint)
        else:
            if joint == s.HIPS:
                pose = _carried_hips(readings, links, figure)
            else:
                pose = compose(read_pose(figure, above), read_pose(links[:, _OWN:], joint))
            if seen:
                left = 1 - ease(links[joint, _SEEN_S], 0.0, _RETURN_S)
                share = 1 - left / max(1e-9, 1 - ease(before, 0.0, _RETURN_S))
                pose = blend(pose, _returning_to(readings, links, figure, joint), share)
        write_pose(figure, joint, pose[:3] + normalise(pose[3:]))
        if seen:
            write_pose(links[:, _OWN:], joint, compose(invert(read_pose(figure, above)), pose))
