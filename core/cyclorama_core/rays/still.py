"""The solid things of one moment, which a thread can search while the scene moves on."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cyclorama_core.rays.bvh import Bvh
from cyclorama_proto.motion import Poses


class Still(NamedTuple):
    """Each array has a row for each thing."""

    owners: NDArray[np.uint32]
    """Its entity's slot. For something that is shown through `shows`, that of the entity that shows it."""
    trees: NDArray[Any]
    poses: Poses
    sizes: NDArray[np.float32]
    turning: NDArray[np.uint8]
    kept: list[Bvh | None]
    """What `trees` points into."""

    def only(self, rows: NDArray[Any]) -> "Still":
        return Still(
            self.owners[rows],
            self.trees[rows],
            self.poses[rows],
            self.sizes[rows],
            self.turning[rows],
            self.kept,
        )
