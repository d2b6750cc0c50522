"""The geometry that a body is made from."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cyclorama_proto.values import Vec3


class Form(NamedTuple):
    shape: str | None
    """A built-in one, or None for a model."""
    size: Vec3
    """What the shape or the model is multiplied by along each of its axes, with the entity's scale."""
    triangles: NDArray[np.float32]
    """(count, 3, 3), before `size`. A shape has its own too."""
    lines: NDArray[np.float32]
    """(count, 2, 3), likewise."""
