"""Chooses the mirrors that a view shows, and finds their planes."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from cyclorama_core.pose.algebra import facing, rotate
from cyclorama_core.scene.solids import FIXED, STAYS_UPRIGHT, Solids
from cyclorama_proto.motion import Poses
from cyclorama_render.scene.styles import Body
from cyclorama_render.scene.views import View, matrix_of

_CLEARANCE = 0.002
"""The plane is this far in front of the mirror, so that the mirror is not seen in itself."""


class _Slab(NamedTuple):
    """The box around a mirror's broadest part, in its model."""

    matrix: np.ndarray
    """From the box's own axes, about its centre."""
    halves: np.ndarray


def _broadest(body: Body, parts: np.ndarray) -> _Slab:
    matrices, (low, high) = body.rig.rest["matrix"][parts].reshape(-1, 3, 4), body.boxes[parts].swapaxes(0, 1)
    edges = np.linalg.norm(matrices[:, :, :3], axis=1) * (high - low)
    part = np.sort(edges)[:, 1:].prod(axis=1).argmax()
    centre = matrices[part] @ np.append((low[part] + high[part]) / 2, 1)
    return _Slab(np.column_stack([matrices[part, :, :3], centre]), (high[part] - low[part]) / 2)


def _plane(axes: np.ndarray, halves: np.ndarray, centre: np.ndarray, eye: np.ndarray) -> np.ndarray:
    """Of the box's broad side that is nearer the eye. A stream has no box, and so lies level."""
    thickness = np.linalg.norm(axes, axis=0) * halves
    thin = min((1, 2, 0), key=thickness.__getitem__)
    normal = np.cross(axes[:, thin - 1], axes[:, thin - 2])
    normal /= np.copysign(np.linalg.norm(normal) + 1e-30, normal @ (eye - centre))
    return np.append(normal, -normal @ centre - abs(normal @ axes[:, thin]) * halves[thin])


class Mirrors:
    def __init__(self, solids: Solids) -> None:
        self.slabs: dict[int, _Slab] = {}
        self._solids = solids
        self._listed: tuple[np.ndarray, np.ndarray, _Slab] | None = None
        """What was shown; those of its rows that are mirrors; and their slabs, stacked."""

    def add(self, slot: int, body: Body, parts: np.ndarray) -> None:
        if len(parts):
            self.slabs[slot], self._listed = _broadest(body, parts), None

    def remove(self, slot: int) -> None:
        if self.slabs.pop(slot, None):
            self._listed = None

    def _shown(self) -> tuple[np.ndarray, _Slab]:
        if self._listed is None or self._listed[0] is not self._solids.shown():
            shown = self._solids.shown()
            rows = shown[np.isin(shown[:, 1], list(self.slabs))]
            slabs = [self.slabs[source] for source in rows[:, 1].tolist()]
            matrices = np.reshape([each.matrix for each in slabs], (-1, 3, 4))
            self._listed = shown, rows, _Slab(matrices, np.reshape([each.halves for each in slabs], (-1, 3)))
        return self._listed[1:]

    def in_view(self, view: View, world: Poses, viewer: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
        """Each one's slot and its plane, which faces the eye. Those that look largest come first."""
        (rows, slabs), matrix, eye = self._shown(), matrix_of(view), view[16:19]
        (slots, sources), poses = rows.T, world[rows[:, 0]].astype(np.float64)
        turning = self._solids.turning_of[sources]
        for at in np.flatnonzero(turning != FIXED).tolist():
            poses[at, 3:7] = facing(tuple(viewer - poses[at, :3]), turning[at] == STAYS_UPRIGHT)
        sized: Any = (slabs.matrix * (self._solids.size_of[sources] * poses[:, 7:])[..., None]).swapaxes(0, 1)
        turns: Any = poses.T[3:7, :, None]
        placed = np.stack(rotate(turns, sized), axis=1)
        axes, centres = placed[..., :3], placed[..., 3] + poses[:, :3]
        reaches = np.linalg.norm(axes * slabs.halves[:, None], axis=(1, 2))
        reaches[reaches == 0] = np.inf
        sides = matrix[3] + np.concatenate([matrix[:2], -matrix[:2]])
        sides /= np.linalg.norm(sides[:, :3], axis=1, keepdims=True)
        is_seen = (centres @ sides[:, :3].T + sides[:, 3]).min(axis=1) > -reaches
        order = np.lexsort((slots, np.linalg.norm(eye - centres, axis=1) / reaches))
        for at in order[is_seen[order]].tolist():
            plane = _plane(axes[at], slabs.halves[at], centres[at], eye) - (
                0,
                0,
                0,
                _CLEARANCE * poses[at, 7],
            )
            if plane @ view[16:] > 0:
                yield int(slots[at]), plane
