"""Makes closed surfaces from grids of points. Grids join wherever their points coincide.

A point is a row: its position, a tint by which its piece's colour is multiplied, and each joint's weight.
"""

from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from cyclorama_core.bodies.skeleton import COUNT, OUTWARD, RIGHT
from cyclorama_core.models.grouping import group_rows
from cyclorama_core.models.mesh import sums_by, unit

POSITION, TINT, WEIGHTS = slice(0, 3), slice(3, 6), slice(6, 6 + COUNT)
FINE, MEDIUM, COARSE = range(3)
Paint = Literal["skin", "hair", "eyes", "shirt", "trousers", "shoes", "white"]
_OPPOSITE = np.arange(COUNT) + RIGHT * (OUTWARD < 0) - RIGHT * (np.arange(COUNT) >= COUNT - RIGHT)
_WELD_M = 1e-6
_INSIDE_TINT = 0.55


class Piece(NamedTuple):
    paint: Paint
    points: np.ndarray
    normals: np.ndarray
    triangles: np.ndarray

    def with_mirror_image(self) -> list["Piece"]:
        other = Piece(self.paint, mirrored(self.points), self.normals * (-1, 1, 1), self.triangles[:, ::-1])
        return [self, other]


def vectors(x: ArrayLike, y: ArrayLike, z: ArrayLike) -> np.ndarray:
    return np.stack(np.broadcast_arrays(x, y, z), axis=-1)


def points_at(positions: ArrayLike, weights: ArrayLike, tint: ArrayLike = 1.0) -> np.ndarray:
    points = np.empty((*np.shape(positions)[:-1], WEIGHTS.stop))
    points[..., POSITION], points[..., TINT], points[..., WEIGHTS] = positions, tint, weights
    return points


def mirrored(points: np.ndarray) -> np.ndarray:
    return points_at(
        points[..., POSITION] * (-1, 1, 1), points[..., WEIGHTS][..., _OPPOSITE], points[..., TINT]
    )


def ramp(values: ArrayLike, start: ArrayLike, end: ArrayLike) -> np.ndarray:
    """Rises smoothly from 0 at `start` to 1 at `end`."""
    share = np.clip(np.subtract(values, start) / np.subtract(end, start), 0, 1)
    return np.asarray(share * share * (3 - 2 * share))


def curve(values: ArrayLike, knots: ArrayLike, results: ArrayLike) -> np.ndarray:
    """As `np.interp`, but with cubics that join smoothly."""
    xs, ys = np.asarray(knots), np.asarray(results)
    slopes = np.gradient(ys, xs)
    left = np.clip(np.searchsorted(xs, values) - 1, 0, len(xs) - 2)
    span, gain = np.diff(xs)[left], np.diff(ys)[left]
    t = np.clip((values - xs[left]) / span, 0, 1)
    bow = (1 - t) * (slopes[left] * span - gain) - t * (slopes[left + 1] * span - gain)
    return np.asarray(ys[left] + t * gain + t * (1 - t) * bow)


def finer(rows: np.ndarray, parts: int) -> np.ndarray:
    """With each step from one row to the next cut into so many parts."""
    steps = np.linspace(rows[:-1], rows[1:], parts, endpoint=False, axis=1)
    return np.concatenate([*steps, rows[-1:]])


def circle(count: int) -> np.ndarray:
    return np.linspace(0, 2 * np.pi, count, endpoint=False)


def blend(a: ArrayLike, b: ArrayLike, share: ArrayLike) -> np.ndarray:
    """Of rows, with one share for each."""
    return np.asarray(a + np.subtract(b, a) * np.asarray(share)[..., None])


def sheet(grid: ArrayLike, *holes: tuple[slice, slice]) -> np.ndarray:
    """The four corners of each of its quads. From outside, if the rows go up, the columns go left."""
    rows = np.asarray(grid)
    corners = np.stack([rows[:-1, :-1], rows[1:, :-1], rows[1:, 1:], rows[:-1, 1:]], axis=2)
    is_kept = np.ones(corners.shape[:2], bool)
    for hole in holes:
        is_kept[hole] = False
    return corners[is_kept]


def tube(rings: ArrayLike, *holes: tuple[slice, slice]) -> np.ndarray:
    """A `sheet` whose last column is joined to its first."""
    rows = np.asarray(rings)
    return sheet(np.concatenate([rows, rows[:, :1]], axis=1), *holes)


def edge_of(grid: np.ndarray, hole: tuple[slice, slice]) -> np.ndarray:
    """The ring that starts a `tube` out of a hole: from its first corner, along its first row, and on."""
    block = grid[hole[0].start : hole[0].stop + 1, hole[1].start : hole[1].stop + 1]
    return np.concatenate([block[0, :-1], block[:-1, -1], block[-1, :0:-1], block[:0:-1, 0]])


def sew(*sheets: np.ndarray, both_sides: bool = False) -> tuple[np.ndarray, np.ndarray]:
    """The points, and the numbers of each quad's."""
    corners = np.concatenate(sheets).reshape(-1, WEIGHTS.stop)
    points, quads = _welded(corners, np.arange(len(corners)).reshape(-1, 4))
    if not both_sides:
        return points, quads
    return _welded(np.vstack([points, mirrored(points)]), np.vstack([quads, quads[:, ::-1] + len(points)]))


def _welded(points: np.ndarray, quads: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    members, groups = group_rows(list(np.rint(points[:, POSITION].T / _WELD_M)))
    return points[members], groups[quads]


def _triangles_of(points: np.ndarray, quads: np.ndarray) -> np.ndarray:
    """Each quad is cut along its shorter diagonal. One that meets a pole gives a single triangle."""
    corners = points[:, POSITION][quads]
    first, second = np.linalg.norm(corners[:, :2] - corners[:, 2:], axis=2).T
    halves = np.where((first <= second)[:, None], quads[:, [0, 1, 2, 0, 2, 3]], quads[:, [1, 2, 3, 1, 3, 0]])
    triangles = halves.reshape(-1, 3)
    return np.asarray(triangles[(triangles != np.roll(triangles, 1, axis=1)).all(axis=1)])


def normals_of(points: np.ndarray, quads: np.ndarray) -> np.ndarray:
    """From the quads, since the way in which each is cut would show as streaks."""
    a, b, c, d = points[:, POSITION][quads.T]
    return unit(sums_by(quads.ravel(), unit(np.cross(c - a, d - b)).repeat(4, axis=0), len(points)))


def closed(paint: Paint, points: np.ndarray, quads: np.ndarray, normals: np.ndarray | None = None) -> Piece:
    """Each opening, such as a cuff, gets a darker lid with points of its own, so that its edge is sharp."""
    triangles = _triangles_of(points, quads)
    parts = [(points, normals_of(points, quads) if normals is None else normals, triangles)]
    for rim in _rims(triangles):
        lid, around = np.vstack([points[rim], points[rim].mean(axis=0)]), np.arange(len(rim))
        lid[:, TINT] *= _INSIDE_TINT
        fan = vectors(np.roll(around, -1), around, len(rim))
        parts.append((lid, normals_of(lid, fan[:, [0, 1, 2, 2]]), fan + sum(len(part[0]) for part in parts)))
    return Piece(paint, *map(np.concatenate, zip(*parts, strict=True)))


def _rims(triangles: np.ndarray) -> list[list[int]]:
    """The loops of the edges that have a triangle on one side only."""
    starts, ends = triangles.ravel(), np.roll(triangles, -1, axis=1).ravel()
    _, edges = group_rows([np.minimum(starts, ends), np.maximum(starts, ends)])
    is_open = np.bincount(edges)[edges] == 1
    following, rims = dict(zip(starts[is_open].tolist(), ends[is_open].tolist(), strict=True)), []
    while following:
        rim = [next(iter(following))]
        while (point := following.pop(rim[-1])) != rim[0]:
            rim.append(point)
        rims.append(rim)
    return rims
