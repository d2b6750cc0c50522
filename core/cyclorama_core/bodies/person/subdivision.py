"""Rounds a coarse cage of quads by Catmull and Clark's rules, which also gives its levels of detail."""

import numpy as np

from cyclorama_core.bodies.person.surface import POSITION, Paint, Piece, closed, normals_of

_FITTING_ROUNDS = 3
"""More would bring the surface nearer to the cage's points, but make it ripple between them."""


def rounded(paint: Paint, cage: np.ndarray, quads: np.ndarray) -> list[Piece]:
    """A smooth surface through the cage's points, with 16, 4 and 1 quads for each of the cage's."""
    once = _Split(quads)
    twice = _Split(once.quads)
    swollen = cage.copy()  # rounding shrinks it
    for _ in range(_FITTING_ROUNDS):
        swollen[:, POSITION] += cage[:, POSITION] - twice(once(swollen[:, POSITION]))[: len(cage)]
    points = twice(once(swollen))
    normals = normals_of(points, twice.quads)
    levels = (twice.quads, once.quads, quads)
    return [closed(paint, points[: each.max() + 1], each, normals[: each.max() + 1]) for each in levels]


class _Split:
    """Cuts each quad in four. The old points keep their numbers, and a rim stays a rim."""

    def __init__(self, quads: np.ndarray) -> None:
        count, following = quads.max() + 1, np.roll(quads, -1, axis=1)
        keys = np.minimum(quads, following) * count + np.maximum(quads, following)
        edges, sides = np.unique(keys.ravel(), return_inverse=True)
        self._corners, self._sides = quads, sides.reshape(-1, 4)
        self._ends = np.column_stack(np.divmod(edges, count))
        self._is_rim = np.bincount(sides) == 1
        middles = count + self._sides
        centres = np.broadcast_to(count + len(edges) + np.arange(len(quads))[:, None], quads.shape)
        self.quads = np.stack([quads, middles, centres, np.roll(middles, 1, axis=1)], axis=2).reshape(-1, 4)

    def __call__(self, points: np.ndarray) -> np.ndarray:
        centres, middles, is_rim = points[self._corners].mean(1), points[self._ends].mean(1), self._is_rim
        on_edges = np.where(is_rim[:, None], middles, (middles + _means(centres, self._sides)) / 2)
        edges = np.bincount(self._ends.ravel())[:, None]
        moved = (
            _means(centres, self._corners) + 2 * _means(middles, self._ends) + (edges - 3) * points
        ) / edges
        on_rim = np.unique(self._ends[is_rim])
        moved[on_rim] = (points[on_rim] + _means(middles[is_rim], self._ends[is_rim])) / 2
        return np.vstack([moved, on_edges, centres])


def _means(rows: np.ndarray, touched: np.ndarray) -> np.ndarray:
    """For each number in `touched`, in order, the mean of the rows that touch it."""
    order = np.argsort(touched.ravel(), kind="stable")
    _, starts, counts = np.unique(touched.ravel()[order], return_index=True, return_counts=True)
    return np.asarray(np.add.reduceat(rows[order // touched.shape[1]], starts) / counts[:, None])
