"""A skeleton and its motion, in a file's own units and axes.

Poses here have their seven components along the first axis, so that `algebra` works on all frames at once.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from cyclorama_core.bodies.files.tables import Floats, bridge, describe_gaps
from cyclorama_core.pose import algebra
from cyclorama_proto.values import UNROTATED

_algebra: Any = algebra


def multiply(a: Any, b: Any) -> Floats:
    return np.array(_algebra.multiply(a, b))


def conjugate(rotation: Any) -> Floats:
    return np.array(_algebra.conjugate(rotation))


def rotate(rotation: Any, vectors: Any) -> Floats:
    return np.array(_algebra.rotate(rotation, vectors))


def from_euler(axes: Iterable[int], degrees: Floats) -> Floats:
    """The product, from left to right, of turns about these axes. `degrees` has a row for each."""
    rotation = np.multiply.outer(UNROTATED, np.ones(degrees.shape[1:]))
    for axis, half in zip(axes, np.radians(degrees) / 2, strict=True):
        turn: list[Any] = [0.0, 0.0, 0.0, np.cos(half)]
        turn[axis] = np.sin(half)
        rotation = multiply(rotation, turn)
    return rotation


def in_world(poses: Floats, parents: Sequence[int]) -> Floats:
    """From poses (bones, 7, ...) that are relative to their parents, which come first. It works in place."""
    for bone, parent in enumerate(parents):
        if parent >= 0:
            poses[bone] = _algebra.compose(poses[parent], poses[bone])
    return poses


@dataclass
class Take:
    kind: str
    names: list[str]
    parents: list[int]
    """-1 for a root. A parent comes before its children."""
    base: Floats
    """(bones, 7), absolute: a BVH's offsets with nothing turned, or an HTR's base pose."""
    poses: Floats
    """(bones, 7, frames), absolute."""
    seconds_per_frame: float
    notes: list[str] = field(default_factory=list)
    unit: str | None = None
    up: str | None = None
    """These two are what the file says, if it does."""


def bridge_bones(poses: Floats, base: Floats, seconds_per_frame: float) -> list[str]:
    """Fill in relative poses, and give a note of it. What is never there stays as in the base pose."""
    is_lost = np.zeros((len(poses), poses.shape[2]), bool)
    for bone, pose in enumerate(poses):
        is_lost[bone] = bridge(pose[:3]) | bridge(pose[3:], is_rotation=True)
        for part in (slice(0, 3), slice(3, 7)):
            if np.isnan(pose[part]).any():
                pose[part] = base[bone, part, None]
    return describe_gaps(is_lost, "bones", seconds_per_frame)
