"""Paints rounded, shaded shapes on a picture, in metres, with Y up."""

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageDraw, ImageFilter

from cyclorama_examples.worlds.kit import Array, Pixels, rgb

_FINE = 3
"""Outlines are drawn this many times as large, for smooth edges."""
_CIRCLE = np.stack([f(np.linspace(0, 2 * np.pi, 24, endpoint=False)) for f in (np.cos, np.sin)], axis=1)


def mirrored(half: ArrayLike) -> Array:
    """A whole outline, from its right half."""
    return np.vstack([half, np.asarray(half)[::-1] * (-1, 1)])


class Easel:
    def __init__(self, backdrop: Pixels, origin: tuple[float, float], pixels_a_metre: float) -> None:
        self._picture, self._origin, self._scale = Image.fromarray(backdrop), origin, pixels_a_metre
        self.place = np.eye(3, 2)
        """Takes (x, y, 1) to where it is painted, so that what follows can lean and shift."""

    def pixels(self) -> Pixels:
        return np.asarray(self._picture)

    def shape(self, outline: ArrayLike, color: str, bulge: float = 0.0, rounding: int = 2) -> None:
        """It darkens over `bulge` metres towards its edges, and most on the side away from the light."""
        points = np.asarray(outline, float) @ self.place[:2] + self.place[2]
        for _ in range(rounding):
            step = (np.roll(points, -1, axis=0) - points) / 4
            points = np.stack([points + step, points + 3 * step], axis=1).reshape(-1, 2)
        points, blur = points * (self._scale, -self._scale) + self._origin, bulge * self._scale
        points = points.clip(-4 * blur - 1, np.add(self._picture.size, 4 * blur + 1))
        corner = np.floor(points.min(axis=0) - 2 * blur - 1)
        width, height = np.ceil(points.max(axis=0) + 2 * blur + 1 - corner).astype(int).tolist()
        mask = Image.new("L", (_FINE * width, _FINE * height))
        ImageDraw.Draw(mask).polygon((_FINE * (points - corner)).ravel().tolist(), fill=255)
        mask = mask.reduce(_FINE)
        paint: Image.Image | str = color
        if bulge:
            depth = np.asarray(mask.filter(ImageFilter.GaussianBlur(blur)), np.float32) / 255
            down, across = np.gradient(depth)
            light = 0.45 + 0.55 * depth + blur * (0.45 * across + 0.3 * down)
            paint = Image.fromarray((255 * light[..., None] * rgb(color)).clip(0, 255).astype(np.uint8))
        self._picture.paste(paint, (int(corner[0]), int(corner[1])), mask)

    def oval(self, centre: ArrayLike, radii: ArrayLike, color: str, bulge: float = 0.0) -> None:
        self.shape(_CIRCLE * np.asarray(radii) + np.asarray(centre), color, bulge, rounding=0)

    def limb(self, joints: ArrayLike, radii: ArrayLike, color: str, bulge: float = 0.0) -> None:
        middle = np.asarray(joints, float)
        along = np.gradient(middle, axis=0)
        along *= np.asarray(radii)[:, None] / np.linalg.norm(along, axis=1, keepdims=True)
        aside, ends = along[:, ::-1] * (1, -1), (middle[0] - along[0], middle[-1] + along[-1])
        self.shape(np.vstack([ends[0], middle + aside, ends[1], (middle - aside)[::-1]]), color, bulge)
