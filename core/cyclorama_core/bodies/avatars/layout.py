"""Where a model's nodes and vertices are when it stands still. Matrices are 4 x 4."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cyclorama_core.models.model import NODE_FLOATS, NONE, G, Model, P
from cyclorama_core.pose.algebra import rotate

Matrices = NDArray[np.float64]


class Influences(NamedTuple):
    """One row for each pair of a vertex and a node that moves it."""

    nodes: np.ndarray
    points: np.ndarray
    """Where the vertex would be, if that node alone moved it."""
    shares: np.ndarray
    play: np.ndarray
    """How far morph targets can move it."""


def square(rows: np.ndarray) -> Matrices:
    """From rows of twelve."""
    matrices = np.tile(np.eye(4), (len(rows), 1, 1))
    matrices[:, :3] = rows.reshape(-1, 3, 4)
    return matrices


def turning(rotations: np.ndarray) -> Matrices:
    units = rotations / np.linalg.norm(rotations, axis=1, keepdims=True).clip(1e-12)
    matrices = np.tile(np.eye(4), (len(units), 1, 1))
    for column, axis in enumerate(((1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0))):
        matrices[:, :3, column] = np.transpose(rotate(tuple(units.T), axis))
    return matrices


def carried(matrices: np.ndarray, points: np.ndarray) -> NDArray[np.float64]:
    return np.asarray(np.einsum("...rc,...c->...r", matrices[..., :3, :3], points) + matrices[..., :3, 3])


def stretch_of(matrices: Matrices) -> NDArray[np.float64]:
    """The most that each lengthens anything."""
    return np.asarray(np.linalg.svd(matrices[..., :3, :3], compute_uv=False)[..., 0])


def node_matrices(model: Model, fixed: dict[int, Matrices]) -> Matrices:
    """At rest, except that some are given."""
    states = model.rest[: len(model.parents) * NODE_FLOATS].reshape(-1, NODE_FLOATS).astype(np.float64)
    own = turning(states[:, 3:7])
    own[:, :3, :3] *= states[:, None, 7:]
    own[:, :3, 3] = states[:, :3]
    world = square(model.bases) @ own
    for node, parent in enumerate(model.parents.tolist()):
        if node in fixed:
            world[node] = fixed[node]
        elif parent != NONE:
            world[node] = world[parent] @ world[node]
    return world


def bind_pose(model: Model, rest: Matrices, hips: int) -> Matrices | None:
    """The pose in which the largest skin that has the hips was modelled, at the size that it has at rest."""
    skins = {(count, first) for first, count in model.parts[:, [P.FIRST_JOINT, P.JOINTS]].tolist()}
    for count, first in sorted(skins, reverse=True):
        nodes, binds = model.joints[first:][:count].tolist(), square(model.binds[first:][:count])
        if hips in nodes and np.linalg.det(binds).all():
            size = stretch_of(rest[hips] @ binds[nodes.index(hips)])
            bound = np.diag([size, size, size, 1]) @ np.linalg.inv(binds)
            return node_matrices(model, dict(zip(nodes, bound, strict=True)))
    return None


def influences(model: Model, world: Matrices) -> Influences:
    nothing = Influences(np.zeros(0, int), np.zeros((0, 3)), np.zeros(0), np.zeros(0))
    return Influences(*map(np.concatenate, zip(nothing, *_influences(model, world), strict=True)))


def _influences(model: Model, world: Matrices) -> Iterator[Influences]:
    skin = world[model.joints] @ square(model.binds)
    for node, geometry, _, first, joints, _ in model.parts.tolist():
        (vertices, indices), row = model.level(geometry), model.geometries[geometry]
        used = np.flatnonzero(np.bincount(indices))  # a mesh's parts may each list all its vertices
        points, play = vertices["position"][used], np.zeros(len(used))
        if targets := row[G.TARGETS]:
            morphs = model.morphs[row[G.FIRST_MORPH] :][: targets * len(vertices), :3]
            play = np.linalg.norm(morphs.reshape(-1, targets, 3)[used], axis=2).sum(axis=1)
        if not joints:  # its own sphere bounds it
            ones = np.ones(len(used))
            yield Influences(np.full(len(used), node), carried(world[node], points), ones, 0 * ones)
            continue
        stretches = stretch_of(skin[first:][:joints])
        for numbers, weights in zip(vertices["joints"][used].T, vertices["weights"][used].T, strict=True):
            moved = np.flatnonzero(weights)
            own = numbers[moved].astype(np.intp).clip(max=joints - 1)
            places = carried(skin[first + own], points[moved])
            shares = weights[moved] / 65535
            yield Influences(model.joints[first + own], places, shares, play[moved] * stretches[own])
