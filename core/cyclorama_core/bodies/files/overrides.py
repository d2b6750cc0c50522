"""What can be said of a motion file, where it is not recognised rightly."""

from typing import Annotated, Literal

import numpy as np
from pydantic import Field, StrictBool

from cyclorama_core.pose.algebra import between
from cyclorama_proto.bodies import BoneNames, Height
from cyclorama_proto.values import AnyCase, Number, Quat, Scale, Settings

AXES = {"x": (1.0, 0.0, 0.0), "y": (0.0, 1.0, 0.0), "z": (0.0, 0.0, 1.0)}
AXES |= {f"-{name}": (-x, -y, -z) for name, (x, y, z) in AXES.items()}


def nearest_axis(direction: np.ndarray) -> str:
    return max(AXES, key=lambda name: float(direction @ AXES[name]))


def raising(axis: str) -> Quat:
    """Turns this axis to +Y."""
    return between(AXES[axis], AXES["y"])


class Overrides(Settings):
    unit: Annotated[Literal["auto", "m", "dm", "cm", "mm", "in", "ft"], AnyCase] = "auto"
    metres_per_unit: Scale | None = None
    """For a unit that has no name."""
    vertical: Annotated[Literal["auto", "x", "y", "z", "-x", "-y", "-z"], AnyCase] = "auto"
    """The file's axis that points up."""
    floor: Number | None = None
    """Metres. The height of the floor above the file's origin."""
    heading: Number | None = None
    """Degrees to turn it to the left, from the file's own axes. By default a skeleton starts facing -Z."""


class SkeletonOverrides(Overrides):
    height: Height | None = None
    """Metres. Scales it to be so tall, whatever its unit."""
    centre: StrictBool = True
    """Start above the origin, and not where the file has it."""
    rest: Annotated[Literal["auto", "base"], AnyCase] | Annotated[int, Field(ge=0, strict=True)] = "auto"
    """Where it stands upright and looks ahead: in its base pose, or in a frame, counted from 0."""
    names: BoneNames = Field(default_factory=dict)
