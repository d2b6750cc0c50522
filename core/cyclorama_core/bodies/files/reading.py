"""From a BVH or HTR file to figures of its own skeleton: upright, in metres, and on the floor."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cyclorama_core.bodies import skeleton as s
from cyclorama_core.bodies.figure import height_of
from cyclorama_core.bodies.files import recognising
from cyclorama_core.bodies.files.bvh import read_bvh
from cyclorama_core.bodies.files.htr import read_htr
from cyclorama_core.bodies.files.overrides import SkeletonOverrides, raising
from cyclorama_core.bodies.files.tables import Floats, kind_of, read_content
from cyclorama_core.bodies.files.take import Take, multiply, rotate
from cyclorama_core.bodies.names import joints_among, require_humanoid, unmapped
from cyclorama_core.bodies.skeleton import Figure
from cyclorama_core.pose import algebra
from cyclorama_proto.errors import Refusal, checked
from cyclorama_proto.skeleton import FINGERS, JOINT_ROWS, SIDES
from cyclorama_proto.values import Quat, Vec3

READERS = {".bvh": read_bvh, ".htr": read_htr}


@dataclass(frozen=True)
class Capture:
    kind: str
    poses: Floats
    """(55, 7, frames). The rotations are a figure's."""
    at_rest: Figure
    seconds_per_frame: float
    bones: dict[str, str]
    """The file's name for each joint that it has."""
    other_bones: list[str]
    height: float
    metres_per_unit: float
    vertical: str
    heading: float
    shift: Vec3
    """A point of the file is scaled, raised upright, turned by `heading` degrees, and then shifted so."""
    rest: str
    first_frame: int
    notes: list[str]

    def figures(self, frames: slice = slice(None)) -> Floats:
        poses = self.poses[:, :, frames].transpose(2, 0, 1)
        figures = np.empty((len(poses), s.COUNT, s.FIGURE_COLUMNS))
        figures[:, :, : s.REST], figures[:, :, s.REST :] = poses, self.at_rest[:, s.REST :]
        return figures


def read_figures(path: Path, **overrides: Any) -> tuple[Floats, float]:
    """Also gives the seconds from one frame to the next."""
    given = checked(SkeletonOverrides.model_validate, overrides)
    capture = checked(lambda at: read_capture(read_content(at), at.name, given), Path(path), str(path))
    return capture.figures(), capture.seconds_per_frame


def read_capture(content: bytes, name: str, given: SkeletonOverrides) -> Capture:
    if not (kind := kind_of(content, name)):
        raise Refusal("it is neither a BVH nor an HTR file")
    take = READERS[kind](content)
    joints = _joints_of(take, given)
    bones, known = np.zeros(s.COUNT, int), np.zeros(s.COUNT, bool)
    for joint, bone in joints.items():
        bones[JOINT_ROWS[joint]], known[JOINT_ROWS[joint]] = bone, True
    poses, notes = take.poses[bones], list(take.notes)

    first = int(recognising.starts_with_a_jump(poses[known], take.seconds_per_frame))
    rest, rest_up, corrections, at_rest = recognising.find_rest(take.base[bones], poses, known, given)
    if first:
        poses = poses[:, :, first:]
        notes.append("its first frame is a pose that was added to the motion, so it is not played")
    height = height_of(at_rest)
    scale = recognising.find_scale(height, take.unit, given, notes)
    poses[:, :3] *= scale
    at_rest[:, :3] *= scale
    at_rest[:, s.REST : s.POSED] *= scale
    vertical = given.vertical if given.vertical != "auto" else recognising.find_up(poses, take.up or rest_up)
    heading = given.heading
    if heading is None:
        heading = recognising.find_heading(poses, raising(vertical), take.seconds_per_frame)
    turn = algebra.multiply(algebra.from_turn((0.0, math.radians(heading), 0.0)), raising(vertical))
    _make_figures(poses, known, turn, corrections, at_rest)
    x, _, z = poses[s.HIPS, :3, 0].tolist() if given.centre else (0.0, 0.0, 0.0)
    shift = (-x, -(recognising.find_floor(poses, at_rest) if given.floor is None else given.floor), -z)
    poses[:, :3] += np.array(shift)[:, None]
    if not np.abs(poses).max() < 1e6:
        raise Refusal("it moves further than any person does; the file is damaged, or its unit is wrong")
    names = {joint: take.names[bone] for joint, bone in joints.items()}
    return Capture(
        take.kind, poses, at_rest, take.seconds_per_frame, names, unmapped(take.names, joints),
        height * scale, scale, vertical, heading, shift, rest, first, notes,
    )  # fmt: skip


def _joints_of(take: Take, given: SkeletonOverrides) -> dict[str, int]:
    joints = joints_among(take.names, take.parents, given.names)
    require_humanoid(take.names, joints)
    for side in SIDES:
        for finger, bones in FINGERS.items():
            present = [joint for bone in bones if (joint := f"{side}_{finger}_{bone}") in joints]
            if len(present) == 1 and present[0] not in given.names:  # it only marks how the hand is turned
                del joints[present[0]]
    return joints


def _make_figures(
    poses: Floats, known: NDArray[np.bool_], turn: Quat, corrections: Floats, at_rest: Figure
) -> None:
    """In place. Joints that the file lacks are carried by their parents, relaxed."""
    rest = at_rest[:, s.REST : s.POSED]
    for joint, pose in enumerate(poses):
        if known[joint]:
            pose[:3] = rotate(turn, pose[:3])
            pose[3:] = multiply(multiply(turn, pose[3:]), corrections[joint])
        else:
            parent = s.PARENTS[joint]
            pose[:3] = poses[parent, :3] + rotate(poses[parent, 3:], rest[joint] - rest[parent])
            pose[3:] = multiply(poses[parent, 3:], s.RELAXED[joint])
