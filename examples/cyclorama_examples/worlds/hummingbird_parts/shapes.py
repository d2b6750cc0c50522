"""Rounded and turned pieces, to build creatures of."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from cyclorama import Mesh
from cyclorama_examples.worlds.kit import Array, grid_triangles, rgb


@dataclass
class Piece:
    """A surface through rows of points. `colors` are names with spaces between, from first row to last."""

    rows: Array
    colors: str
    smooth: bool = True

    def mirrored(self) -> Self:
        return type(self)(self.rows[:, ::-1] * (-1, 1, 1), self.colors, self.smooth)

    def mesh(self) -> Mesh:
        count, around = self.rows.shape[:2]
        stops = np.array([rgb(color) for color in self.colors.split()])
        shades = [np.interp(np.linspace(0, len(stops) - 1, count), range(len(stops)), c) for c in stops.T]
        triangles = grid_triangles(count, around + 1)
        closed = triangles // (around + 1) * around + triangles % (around + 1) % around
        colors = np.transpose(shades).repeat(around, axis=0)
        return Mesh(self.rows.reshape(-1, 3), closed, colors=colors, smooth=self.smooth)


def turned(
    start: ArrayLike, end: ArrayLike, along: Array, radii: Array, sides: int, depth: float = 1.0
) -> Array:
    """Rings round a line, at shares of its length. `depth` flattens them from front to back."""
    line = np.subtract(end, start)
    across = np.cross(line, (1e-6, 0, 1))
    across /= np.linalg.norm(across)
    deep = np.cross(line, across) / np.linalg.norm(line) * depth
    angles = (np.arange(sides)[:, None] + 0.5) * 2 * np.pi / sides
    ring = np.cos(angles) * across + np.sin(angles) * deep
    return np.asarray(np.add(start, along[:, None, None] * line + radii[:, None, None] * ring))


def ball(centre: ArrayLike, radii: ArrayLike, colors: str) -> Piece:
    """Its colours run from the bottom up."""
    angles = np.linspace(0, np.pi, 13)
    rows = turned((0, 0, 0), (0, 1, 0), -np.cos(angles), np.sin(angles), 18)
    return Piece(rows * np.asarray(radii) + np.asarray(centre), colors)


def limb(start: ArrayLike, end: ArrayLike, radii: list[float], colors: str, depth: float = 1.0) -> Piece:
    """It swells through these radii, and has round ends."""
    shares, quarter = np.linspace(0, 1, 4 * len(radii)), np.linspace(0, np.pi / 2, 4)[:-1]
    widths = np.interp(shares, np.linspace(0, 1, len(radii)), radii)
    widths[1:-1] = np.convolve(widths, [1 / 3] * 3, "valid")
    cap = np.cos(quarter) / np.linalg.norm(np.subtract(end, start))
    along = np.concatenate([-radii[0] * cap, shares, 1 + radii[-1] * cap[::-1]])
    widths = np.concatenate([radii[0] * np.sin(quarter), widths, radii[-1] * np.sin(quarter[::-1])])
    return Piece(turned(start, end, along, widths, 14, depth), colors)


def leaf(root: ArrayLike, tip: ArrayLike, width: float, colors: str, facing: ArrayLike = (0, 0, 1)) -> Piece:
    """A wing or a petal, which bulges the way it faces."""
    line, shares = np.subtract(tip, root), np.linspace(0, 1, 15)[:, None, None]
    across = np.cross(line, np.asarray(facing))
    across /= np.linalg.norm(across)
    out, angles = np.cross(across, line), np.linspace(0, 2 * np.pi, 10, endpoint=False)[:, None]
    ring = np.cos(angles) * across * width / 2 - np.sin(angles) * out * 0.008
    outline = np.sin(np.pi * shares**1.5).clip(0) ** 0.7
    return Piece(np.add(root, shares * line) + 0.09 * np.sin(np.pi * shares) * out + outline * ring, colors)


def bar(
    start: ArrayLike,
    end: ArrayLike,
    first: float,
    last: float,
    color: str,
    sides: int = 4,
    depth: float = 1.0,
) -> Piece:
    """A faceted strut with bevelled ends, from the `first` radius to the `last`."""
    along, radii = np.array([0, 0, 0.08, 0.92, 1, 1]), [0, 0.8 * first, first, last, 0.8 * last, 0]
    return Piece(turned(start, end, along, np.array(radii), sides, depth), color, smooth=False)


def cog(centre: ArrayLike, axle: ArrayLike, radius: float, color: str) -> Piece:
    """`axle` goes from its centre to one face."""
    ends = np.subtract(centre, axle), np.add(centre, axle)
    rows = turned(*ends, np.array([0, 0, 1, 1]), np.array([0, radius, radius, 0]), 48)
    hubs = rows.mean(axis=1, keepdims=True)
    return Piece(hubs + (rows - hubs) * np.tile([1, 1, 0.8, 0.8], 12)[:, None], color, smooth=False)
