"""Arrays with a row for every possible slot. They never move, so views into them stay good."""

import math
import mmap
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from cyclorama_proto.motion import Poses, Slots
from cyclorama_proto.scene import MAX_ECHOES, MAX_ENTITIES, ROOT
from cyclorama_proto.values import UNPLACED

PART_COLUMNS = (slice(0, 3), slice(3, 7), slice(7, 8))
_WHOLE_POSE = np.dtype((np.void, 32))


def slot_table(dtype: DTypeLike, *columns: int, rows_each: int = 1) -> NDArray[Any]:
    """Zeros. The pages come straight from the system, so rows that are never touched take no memory."""
    shape = ((1 + MAX_ENTITIES + MAX_ECHOES) * rows_each, *columns)
    pages = mmap.mmap(-1, math.prod(shape) * np.dtype(dtype).itemsize, access=mmap.ACCESS_COPY)
    return np.ndarray(shape, dtype, pages)


def pose_table() -> Poses:
    table = slot_table(np.float32, 8)
    table[ROOT] = UNPLACED
    return table


def put_rows(table: Poses, slots: Slots, poses: Poses) -> None:
    """`table[slots] = poses`, which numpy does several times faster when a row is a single item."""
    table.view(_WHOLE_POSE).put(slots, poses.view(_WHOLE_POSE))
