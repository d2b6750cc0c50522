"""Where the masses of each kind of soft body lie, and which of them are joined."""

from dataclasses import dataclass
from itertools import combinations
from typing import Literal

import numpy as np

from cyclorama_core.models.mesh import face_normals, unit
from cyclorama_core.models.primitives import TUBE
from cyclorama_proto.errors import Refusal

MOST_MASSES = 16384
MOST_MESH_MASSES = 4096
_FEWEST_MESH_MASSES, _STRUTS = 60, 5
_SHEAR, _BEND = 0.25, 0.02


@dataclass(frozen=True)
class Net:
    kind: Literal["solid", "cloth", "rope", "lines"]
    places: np.ndarray
    """In metres, in the entity's axes."""
    springs: np.ndarray
    shares: np.ndarray
    """Each spring's part of the stiffness."""
    faces: np.ndarray
    """The skin's triangles. A strand is one that names its second mass twice."""
    weights: np.ndarray
    """In proportion to the masses."""
    radius: float = 0.0
    """Of its strands."""
    uvs: np.ndarray | None = None


def torus(size: np.ndarray, around: int) -> Net:
    """A grid whose masses are joined to those one, two and three away, on a ring of masses inside it."""
    across = max(8, round(around * 4 / 7))
    check_count(around * (across + 1), MOST_MESH_MASSES)
    turn = np.linspace(0, 2 * np.pi, around, endpoint=False)[:, None]
    twist = np.linspace(0, 2 * np.pi, across, endpoint=False)
    radius = np.append(0.5 - TUBE + TUBE * np.cos(twist), 0.5 - TUBE)
    height = np.append(TUBE * np.sin(twist), 0) + 0 * turn
    places = np.stack([radius * np.sin(turn), height, radius * np.cos(turn)], -1).reshape(-1, 3)
    numbers = np.arange(len(places)).reshape(around, -1)
    skin, core = numbers[:, :-1], numbers[:, -1:]
    springs = [_pairs(skin, np.roll(skin, by, axis)) for by in (1, 2, 3) for axis in (0, 1)]
    springs += [_pairs(skin, np.roll(core, by, 0)) for by in (-1, 0, 1)] + [_pairs(core, np.roll(core, 1, 0))]
    faces = squares(np.pad(skin, (0, 1), "wrap"))
    return _solid(places * size, np.concatenate(springs), faces)


def ball(size: np.ndarray, around: int) -> Net:
    """A divided icosahedron, with struts across it in a pattern that favours no direction."""
    corners = [(0, a, b * (1 + 5**0.5) / 2) for a in (-1, 1) for b in (-1, 1)]
    places = unit(np.concatenate([np.roll(corners, by, 1) for by in range(3)]))
    near = places @ places.T > 0.4
    faces = np.array([t for t in combinations(range(12), 3) if all(near[p] for p in combinations(t, 2))])
    inward = np.linalg.det(places[faces]) < 0
    faces[inward] = faces[inward, ::-1]
    for _ in range(int(np.clip(round(np.log2(around / 5)), 1, 3))):
        places, faces = _divided(places, faces)
        places = unit(places)
    cosines = np.triu(places @ places.T, 1).round(6)
    misses = [np.abs(cosines - wanted) for wanted in (0.6, -0.3, -1.0)]
    struts = [np.argwhere(m <= np.partition(m, 2 * len(m), None)[2 * len(m)]) for m in misses]
    return _solid(places * size / 2, _distinct(np.concatenate([_edges(faces), *struts])), faces)


def cloth(size: np.ndarray, along: int, upright: bool) -> Net:
    sides = size[[1 if upright else 2, 0]]
    rows, columns = np.maximum(2, np.round(sides / sides.max() * (along - 1)) + 1).astype(int)
    check_count(rows * columns, MOST_MASSES)
    uvs = np.stack(np.meshgrid(np.linspace(0, 1, columns), np.linspace(0, 1, rows)), -1).reshape(-1, 2)
    places = (uvs - 0.5) @ [(1, 0, 0), (0, -1, 0) if upright else (0, 0, 1)] * size
    at = np.arange(len(places)).reshape(rows, columns)
    groups = [(_pairs(grid[:-1], grid[1:]), 1.0) for grid in (at, at.T)]
    groups += [(_pairs(grid[:-1, :-1], grid[1:, 1:]), _SHEAR) for grid in (at, at[::-1])]
    groups += [(_pairs(grid[:-2], grid[2:]), _BEND) for grid in (at, at.T)]
    springs, shares = _grouped(groups)
    return Net("cloth", places, springs, shares, squares(at), pull_on(springs, shares), uvs=uvs)


def rope(size: np.ndarray, along: int) -> Net:
    at, links = np.arange(along), along - 1.0
    places = np.linspace(0.5, -0.5, along)[:, None] * (0, size[1], 0)
    springs, shares = _grouped([(_pairs(at[:-1], at[1:]), links), (_pairs(at[:-2], at[2:]), links * _BEND)])
    shares /= 1 + 4 * _BEND  # the springs that skip a mass resist stretching too
    faces = springs[: along - 1, [0, 1, 1]]
    return Net("rope", places, springs, shares, faces, pull_on(springs, shares), float(size[0]) / 2)


def own_lines(lines: np.ndarray) -> Net:
    """Each line is a spring, and there are equal masses where they end."""
    places, springs = _welded(lines, MOST_MESH_MASSES)
    if (springs[:, 0] == springs[:, 1]).any():
        raise Refusal("one of its lines has no length, so it cannot be a spring")
    springs = _distinct(springs)
    radius = min(0.01, float(lengths_of(places, springs).min()) / 8)
    ones = np.ones(len(springs))
    return Net("lines", places, springs, ones, springs[:, [0, 1, 1]], np.ones(len(places)), radius)


def closed_mesh(triangles: np.ndarray) -> Net:
    """Its edges are springs, and so are struts between far masses, which keep its shape and its volume."""
    places, faces = _welded(triangles, MOST_MESH_MASSES)
    faces = faces[(faces != np.roll(faces, 1, 1)).all(1)]
    if not face_normals(places, faces).any():
        raise Refusal("its mesh is degenerate: no triangle has any area")
    used, faces = np.unique(faces, return_inverse=True)
    places, faces = places[used], faces.reshape(-1, 3)
    edges = _edges(faces)
    if loose := len(np.setdiff1d(edges @ (len(places), 1), edges @ (1, len(places)))):
        raise Refusal(
            f"its mesh is open: {loose} edges border a hole, or a triangle that faces the other way"
        )
    volume = volume_of(places, faces)
    if abs(volume) < 1e-5 * np.ptp(places, axis=0).max() ** 3:
        raise Refusal("its mesh is degenerate: it is flat, and encloses nothing")
    faces = faces if volume > 0 else faces[:, ::-1]
    while len(places) < _FEWEST_MESH_MASSES:
        places, faces = _divided(places, faces)
    areas = areas_about(places, faces)
    weights = np.clip(areas / areas.mean(), 0.3, 3)
    at, chance = np.arange(len(places)), np.random.default_rng(0)
    struts = [_pairs(at, chance.permutation(at)) for _ in range(_STRUTS)]
    springs = _distinct(np.concatenate([_edges(faces), *struts]))
    # A mass with many springs, as at a pole, would otherwise set the substeps for all.
    bearable = weights / np.bincount(springs.ravel())
    shares = bearable[springs].min(1)
    return Net("solid", places, springs, shares / shares.mean(), faces, weights)


def check_count(count: int, most: int) -> None:
    if count > most:
        raise Refusal(f"it would have {count} masses, and the most is {most}; use a coarser one")


def lengths_of(places: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    spans = places.take(pairs[:, 0], 0) - places.take(pairs[:, 1], 0)
    return np.asarray(np.sqrt(np.einsum("ij,ij->i", spans, spans)))


def volume_of(places: np.ndarray, faces: np.ndarray) -> float:
    return float((face_normals(places, faces) * (places[faces[:, 0]] - places[0])).sum() / 6)


def areas_about(places: np.ndarray, faces: np.ndarray) -> np.ndarray:
    thirds = np.linalg.norm(face_normals(places, faces), axis=1) / 6
    return np.bincount(faces.ravel(), thirds.repeat(3), len(places))


def pull_on(springs: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """For each mass, the sum over its springs."""
    return np.bincount(springs.ravel(), shares.repeat(2))


def _solid(places: np.ndarray, springs: np.ndarray, faces: np.ndarray) -> Net:
    shares = np.ones(len(springs))
    return Net("solid", places, springs, shares, faces, pull_on(springs, shares))


def _pairs(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.stack(np.broadcast_arrays(first, second), -1).reshape(-1, 2)


def _grouped(groups: list[tuple[np.ndarray, float]]) -> tuple[np.ndarray, np.ndarray]:
    springs, shares = zip(*groups, strict=True)
    return np.concatenate(springs), np.repeat(shares, [len(each) for each in springs])


def squares(grid: np.ndarray) -> np.ndarray:
    a, b, c, d = grid[:-1, :-1], grid[1:, :-1], grid[1:, 1:], grid[:-1, 1:]
    return np.stack([a, b, c, a, c, d], -1).reshape(-1, 3)


def _edges(faces: np.ndarray) -> np.ndarray:
    return _pairs(faces, np.roll(faces, -1, 1))


def _distinct(pairs: np.ndarray) -> np.ndarray:
    keys = np.unique(np.sort(pairs[pairs[:, 0] != pairs[:, 1]], 1) @ (MOST_MASSES, 1))
    return np.stack(np.divmod(keys, MOST_MASSES), 1)


def _divided(places: np.ndarray, faces: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    edges, which = np.unique(np.sort(_edges(faces), 1), axis=0, return_inverse=True)
    six = np.hstack([faces, len(places) + which.reshape(-1, 3)])
    quarters = six[:, [0, 3, 5, 1, 4, 3, 2, 5, 4, 3, 4, 5]].reshape(-1, 3)
    return np.concatenate([places, places[edges].mean(1)]), quarters


def _welded(pieces: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
    """Corners that all but coincide become one mass."""
    if len(pieces) > 16 * most:
        raise Refusal(f"its model has {len(pieces)} pieces, too many for {most} masses; use a coarser one")
    corners = pieces.reshape(-1, 3)
    if not np.isfinite(corners).all() or not (span := np.ptp(corners, axis=0).max()):
        raise Refusal("its mesh is degenerate: it has no extent")
    # The odd offset keeps round numbers away from the cells' borders.
    cells = ((corners - corners.min(0)) / span * 1e5 + 0.437).astype(np.int64) @ (1 << 40, 1 << 20, 1)
    _, first, numbers = np.unique(cells, return_index=True, return_inverse=True)
    check_count(len(first), most)
    return corners[first], numbers.reshape(len(pieces), -1)
