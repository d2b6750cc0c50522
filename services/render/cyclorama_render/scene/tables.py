"""The tables from which a frame's draw commands are gathered."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from cyclorama_core.models.model import LEVELS
from cyclorama_core.models.posing import PLACED
from cyclorama_core.scene.tables import slot_table

# Rows are unsigned, which spares the kernels a test for an index that counts from the end.
LOOK = np.dtype(
    [("guise", "u4"), ("placed", "u4"), ("color", "f4", 4), ("lit_up", "i4"), ("mirror_layer", "i4")]
)
"""An entity's. `placed` is 0 unless it has a pose of its own. Mirror layers count from 1."""
FINISH = np.dtype(
    [("metallic", "f4"), ("roughness", "f4"), ("thickness", "f4"), ("mirror", "f4"), ("glow", "f4", 3)]
)
"""What few entities need beside. A metallic or a roughness below 0 leaves the material's."""
OUTFIT = np.dtype([("first", "u4"), ("items", "u4"), ("placed", "u4")])
"""A guise's items, and where its model's rest pose is."""
ITEM = np.dtype(
    [
        ("place", "u4"),  # in its model's pose
        ("lead", "i4"),  # how far back the first item with the same geometry and call is
        ("call", "i4"),
        ("shadow_call", "i4"),  # or 0
        ("flags", "i4"),
        ("reach", "f4"),  # from its entity's origin, at rest
        ("color", "f4", 4),
        ("errors", "f4", LEVELS),
        ("first_index", "u4", LEVELS),
        ("indices", "u4", LEVELS),
        ("first_vertex", "u4"),
        ("metallic", "f4"),
        ("roughness", "f4"),
        ("cutoff", "f4"),
        ("glow", "f4", 3),
    ]
)
"""One part of one guise."""
BLENDED, ONE_SIDED, CLOSED, HAS_EXTRAS, WIDENED, CENTRED, UNMOVED = (1 << bit for bit in range(7))
"""Its flags. A closed one is one-sided when seen from outside. Lines and points are widened.

The last two are short cuts: at rest, it lies about its entity's origin; and its model's nodes do not move it.
"""


class Rows:
    """A table that grows, in which runs of rows come and go. Row 0 is never given out."""

    def __init__(self, dtype: DTypeLike, *columns: int) -> None:
        self.table: NDArray[Any] = np.zeros((64, *columns), dtype)
        self.end = 1
        self._free: dict[int, list[int]] = {}

    def add(self, rows: NDArray[Any]) -> int:
        if self._free.get(len(rows)):
            first = self._free[len(rows)].pop()
        else:
            first, self.end = self.end, self.end + len(rows)
        if self.end > len(self.table):
            grown = np.zeros((2 * self.end, *self.table.shape[1:]), self.table.dtype)
            grown[:first].view("u1")[:], self.table = self.table[:first].view("u1"), grown
        self.table[first : first + len(rows)].view("u1")[:] = rows.view("u1")  # far quicker than by field
        return first

    def remove(self, first: int, count: int) -> None:
        if count:
            self._free.setdefault(count, []).append(first)


class Tables:
    def __init__(self) -> None:
        self.looks, self.finishes = slot_table(LOOK), slot_table(FINISH)
        self.outfits = slot_table(OUTFIT, rows_each=2)  # each entity may wear one and wait for another
        self.items, self.placed, self.palette = Rows(ITEM), Rows(PLACED), Rows(np.float32, 4)
        self.palette_changed = True

    def add_pose(self, placed: NDArray[np.void], palette: NDArray[np.float32]) -> tuple[int, int]:
        """Returns where each starts."""
        at, first = self.placed.add(placed), self.palette.add(palette)
        for column in ("joints", "weights"):
            self.placed.table[column][at : at + len(placed)] += first
        self.palette_changed |= bool(len(palette))
        return at, first

    def remove_pose(
        self, at: tuple[int, int], placed: NDArray[np.void], palette: NDArray[np.float32]
    ) -> None:
        self.placed.remove(at[0], len(placed))
        self.palette.remove(at[1], len(palette))
