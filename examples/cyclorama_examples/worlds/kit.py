"""A small modelling kit: faceted pieces of one colour each, gathered into a mesh."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cyclorama import Mesh

Array = NDArray[np.float64]
Pixels = NDArray[np.uint8]
Point = tuple[float, float, float]


def rgb(color: str) -> Array:
    return np.array([channel / 255 for channel in bytes.fromhex(color.removeprefix("#"))])


def smoothstep(low: float, high: float, value: ArrayLike) -> Array:
    share = np.clip((np.asarray(value) - low) / (high - low), 0, 1)
    return np.asarray(share * share * (3 - 2 * share))


def mix(a: ArrayLike, b: ArrayLike, share: Array) -> Array:
    """Blend colours, with a share for each."""
    return np.asarray(np.asarray(a) * (1 - share[..., None]) + np.asarray(b) * share[..., None])


def grid_triangles(rows: int, columns: int) -> NDArray[np.intp]:
    here = np.arange(rows * columns).reshape(rows, columns)[:-1, :-1].ravel()
    return np.stack(
        [here, here + 1, here + columns + 1, here, here + columns + 1, here + columns], 1
    ).reshape(-1, 3)


class Sensor:
    """Gives generated pictures a camera's noise."""

    def __init__(self, width: int, height: int, noise: float = 2.5) -> None:
        self._height, chance = height, np.random.default_rng(0)
        self._grain = (noise * chance.standard_normal((2 * height, width, 3), np.float32)).astype(np.int16)

    def read(self, picture: Pixels, frame: int) -> Pixels:
        first = frame * 37 % self._height
        return (picture + self._grain[first : first + self._height]).clip(0, 255).astype(np.uint8)


class Kit:
    def __init__(self) -> None:
        self._corners: list[Array] = []
        self._colors: list[Array] = []

    def skin(self, rings: ArrayLike, color: str | Array) -> Self:
        """Stretch a surface from each row of points to the next."""
        points = np.asarray(rings, np.float64)
        corners = points.reshape(-1, 3)[grid_triangles(*points.shape[:2])]
        corners = corners[np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]).any(axis=1)]
        self._corners.append(corners.reshape(-1, 3))
        self._colors.append(
            np.broadcast_to(rgb(color) if isinstance(color, str) else color, (3 * len(corners), 3))
        )
        return self

    def turned(
        self, centre: Point, profile: list[tuple[float, float]], color: str, sides: int = 10, axis: int = 1
    ) -> Self:
        """Spin (radius, distance along the axis) pairs about X, Y or Z."""
        angles = np.linspace(0, 2 * np.pi, sides + 1) + np.pi / sides
        radius, along = np.array(profile).T[:, :, None]
        rings = np.stack([along + 0 * angles, radius * np.cos(angles), radius * np.sin(angles)], axis=-1)
        return self.skin(np.roll(rings, axis, axis=-1) + centre, color)

    def drum(
        self, centre: Point, radius: float, length: float, color: str, axis: int = 1, sides: int = 10
    ) -> Self:
        half = length / 2
        return self.turned(
            centre, [(0, -half), (radius, -half), (radius, half), (0, half)], color, sides, axis
        )

    def box(
        self, centre: ArrayLike, size: Point, color: str | Array, top: tuple[float, float] = (1, 1)
    ) -> Self:
        """`top` narrows the upper face along X and Z, for roofs and piers."""
        square = np.array([(-1, 0, -1), (-1, 0, 1), (1, 0, 1), (1, 0, -1), (-1, 0, -1)])
        up = np.array([0, 1, 0])
        rings = np.array([0 * square - up, square - up, square * (top[0], 0, top[1]) + up, 0 * square + up])
        return self.skin(rings * size / 2 + centre, color)

    def mesh(self) -> Mesh:
        return Mesh(np.concatenate(self._corners), colors=np.concatenate(self._colors))
