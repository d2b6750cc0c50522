"""The face's morph targets. Each is a field of shifts over the right half, and is mirrored for the left."""

from collections.abc import Callable

import numpy as np

from cyclorama_core.bodies.person.features import lid_heights, over_eyeball
from cyclorama_core.bodies.person.skull import MOUTH, near
from cyclorama_core.bodies.person.surface import POSITION, WEIGHTS, Piece, ramp, vectors
from cyclorama_core.bodies.skeleton import JAW
from cyclorama_core.models.mesh import smooth_normals, unit

_LID_GAP = 0.0016


class _Regions:
    """How much each point belongs to each part of the face."""

    def __init__(self, piece: Piece) -> None:
        x, self.y, self.z = piece.points[:, POSITION].T
        self.x = x = np.abs(x)
        self.front = ramp(self.z, -0.035, -0.06)
        self.mouth = ramp(x, 0.062, 0.027) * near(0 * x, self.y, (0, MOUTH, 1, 0.021))
        self.outward = np.minimum(x / 0.025, 1.1)
        self.corner = self.mouth * self.outward**2
        self.lips = ramp(x, 0.028, 0.008) * near(0 * x, self.y, (0, MOUTH, 1, 0.013))
        self.lower = ramp(piece.points[:, WEIGHTS][:, JAW], 0.3, 0.7)
        self.cheek = near(x, self.y, (0.039, 1.609, 0.017, 0.016))
        self.brow = ramp(self.y, 1.651, 1.662) * ramp(self.y, 1.705, 1.672) * ramp(x, 0.072, 0.054)
        self.inner = ramp(x, 0.052, 0.012)
        self.is_brow = piece.paint == "hair"

    def brows(self, inner: float, outer: float, inward: float = 0.0) -> np.ndarray:
        rise = outer + (inner - outer) * self.inner
        forward = -0.15 * np.abs(rise) - 0.0008 * self.is_brow
        shifts = vectors(-inward * self.inner * ramp(self.x, 0, 0.014), rise, forward)
        return np.asarray(shifts * self.brow[:, None])

    def corners(self, out: float, up: float, back: float) -> np.ndarray:
        return vectors(out * self.mouth * self.outward, up * self.corner, back * self.corner)

    def parted(self, upper: float, lower: float) -> np.ndarray:
        return vectors(0, self.lips * (upper * (1 - self.lower) - lower * self.lower), 0)

    def lids(self, upper: float, lower: float) -> np.ndarray:
        """Each closes this share of the opening, and slides over the eyeball as it does."""
        bottom, top = lid_heights(self.x)
        is_upper = self.y > (bottom + top) / 2
        beyond = np.where(is_upper, self.y - top, bottom - self.y)
        rise = np.where(is_upper, -upper, lower) * (top - bottom) * ramp(beyond, 0.0105, 0.0012)
        rise *= (beyond > -0.001) & (not self.is_brow)  # what closes the hole behind the eyeball stays
        clear = over_eyeball(np.column_stack([self.x, self.y + rise]), _LID_GAP)
        forward = np.fmin(0, clear - self.z) * ramp(np.abs(rise), 0, 0.004)
        return vectors(0, rise, forward)


def _smile(face: _Regions) -> np.ndarray:
    cheeks = np.outer(face.cheek, (0.0015, 0.003, -0.004))
    mouth = face.corners(0.0065, 0.0075, 0.003) + face.parted(0.0026, 0.0022)
    return np.asarray(mouth + cheeks + face.lids(0.03, 0.17) + face.brows(0.0015, 0.002))


def _round(face: _Regions) -> np.ndarray:
    return np.asarray(face.corners(-0.008, 0, -0.003) + np.outer(face.lips, (0, 0, -0.004)))


_TARGETS: dict[str, Callable[[_Regions], np.ndarray]] = {
    "smile": _smile,
    "frown": lambda f: f.brows(-0.0075, 0.001, 0.004) + f.corners(-0.001, -0.0045, 0) + f.lids(0.14, 0.14),
    "surprise": lambda f: f.brows(0.009, 0.0075) + f.lids(-0.26, -0.1) + 0.6 * _round(f),
    "sad": lambda f: f.brows(0.0075, -0.003, 0.002) + f.corners(0.001, -0.007, 0.001) + f.lids(0.24, 0),
    "blink": lambda f: f.lids(1.03, 0),
    "round": _round,
    "wide": lambda f: f.corners(0.004, 0.001, 0.002) + f.parted(0.0015, 0),
}
NAMES = list(_TARGETS)


def morphs_of(piece: Piece) -> np.ndarray:
    """For each point and target, the change in position and in normal."""
    face, positions = _Regions(piece), piece.points[:, POSITION]
    mirror = vectors(np.sign(positions[:, 0]), 1, 1) * face.front[:, None]
    before = unit(smooth_normals(positions, piece.triangles))
    shifts = [target(face) * mirror for target in _TARGETS.values()]
    turns = [unit(smooth_normals(positions + shift, piece.triangles)) - before for shift in shifts]
    return np.concatenate([np.stack(shifts, axis=1), np.stack(turns, axis=1)], axis=2, dtype=np.float32)
