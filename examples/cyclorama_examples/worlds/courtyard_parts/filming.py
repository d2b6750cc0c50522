"""Stands in for a camera on the real set. It traces its own rays, and knows nothing of what is virtual."""

import asyncio
import math
from collections.abc import Iterator
from itertools import count, product

import numpy as np

from cyclorama import Entity, World
from cyclorama_examples.worlds.courtyard_parts import plan
from cyclorama_examples.worlds.kit import Array, Pixels, Sensor, mix, rgb, smoothstep

VIDEO, FIELD_OF_VIEW = "generated-set", 44
"""As the site's see-through screen has them."""
_WIDTH, _HEIGHT, _RATE, _GAMMA = 768, 432, 20, 2.2
_FOCAL = _HEIGHT / 2 / math.tan(math.radians(FIELD_OF_VIEW / 2))
_SUN = np.array(plan.SUN) / math.hypot(*plan.SUN)
_CORNERS = np.array(list(product((-0.5, 0.5), repeat=3)))
_BULB_RADIUS = 0.15


def _entry(box: plan.Box, origins: Array, ways: Array) -> tuple[Array, Array]:
    """How far each ray goes to the box, or infinity; and how far to its near plane on each axis.

    Here and below, X, Y and Z are an array's first axis.
    """
    middle = (np.reshape(box.centre, (3, 1, 1)) - origins) / ways
    half = np.reshape(box.size, (3, 1, 1)) / 2 / abs(ways)
    near = (planes := middle - half).max(axis=0)
    return np.where((near > 0) & (near < (middle + half).min(axis=0)), near, np.inf), planes


class Shot:
    """The set from one place, with its lamp lit and out."""

    def __init__(self, position: tuple[float, ...], rotation: tuple[float, ...]) -> None:
        axis, w, units = np.array(rotation[:3]), rotation[3], np.eye(3)
        self._axes = units + 2 * np.cross(axis, np.cross(axis, units) + w * units)
        self._eye = np.reshape(position, (3, 1, 1))
        down, across = np.mgrid[:_HEIGHT, :_WIDTH] + 0.5
        ways = np.stack([across - _WIDTH / 2, _HEIGHT / 2 - down, np.full_like(down, -_FOCAL)])
        self._ways = np.tensordot(self._axes.T, ways / np.linalg.norm(ways, axis=0), 1) + 1e-9
        self._depth, self._normals = np.full(down.shape, 100.0), np.zeros_like(ways)
        self._colors = np.zeros((*down.shape, 3))
        standing = [*plan.houses(), *plan.crates()]
        for box in (*standing, *plan.paving(), *plan.unmodelled()):
            self._trace(box)
        self._points = self._eye + self._ways * self._depth + 1e-3 * self._normals
        self.out, self.lit = self._exposures(self._sunlit(standing))

    def _window(self, corners: Array) -> tuple[slice, slice]:
        """The rows and columns in which what has these corners can show."""
        x, y, z = self._axes @ (corners - self._eye.ravel()).T
        ahead = np.maximum(-z, 1e-6)
        if z.min() >= 0:
            return slice(0), slice(0)
        rows, columns = (
            slice(int(np.clip(at.min(), 0, size)), int(np.clip(at.max() + 1, 0, size)))
            for at, size in (
                (_HEIGHT / 2 - _FOCAL * y / ahead, _HEIGHT),
                (_WIDTH / 2 + _FOCAL * x / ahead, _WIDTH),
            )
        )
        return rows, columns

    def _trace(self, box: plan.Box) -> None:
        window = self._window(_CORNERS * box.size + box.centre)
        ways = self._ways[:, *window]
        depth, planes = _entry(box, self._eye, ways)
        nearer = depth < self._depth[window]
        self._depth[window][nearer], self._colors[window][nearer] = depth[nearer], box.color
        self._normals[:, *window][:, nearer] = -np.sign(ways[:, nearer]) * (planes == depth)[:, nearer]

    def _sunlit(self, boxes: list[plan.Box]) -> Array:
        light = np.tensordot(_SUN, self._normals, 1).clip(0)
        for box in boxes:
            corners = _CORNERS * box.size + box.centre
            window = self._window(np.vstack([corners, corners - corners[:, 1:2] * _SUN / _SUN[1]]))
            light[window] *= np.isinf(_entry(box, self._points[:, *window], _SUN[:, None, None])[0])
        return light

    def _exposures(self, sunlit: Array) -> Iterator[Pixels]:
        x, y, z = self._points
        stains = 1 + 0.04 * np.sin(3.1 * x + 2 * np.sin(2.3 * y + 1.7 * z)) * np.sin(2.9 * y + 3.7 * z + x)
        to_lamp = np.reshape(plan.LAMP, (3, 1, 1)) - self._points
        lamplight = (to_lamp * self._normals).sum(axis=0).clip(0) / np.linalg.norm(to_lamp, axis=0) ** 3
        daylight = (0.36 + 0.08 * self._normals[1] + 0.8 * sunlit) * stains
        sky = mix(rgb(plan.HORIZON), rgb(plan.ZENITH), smoothstep(0, 0.45, self._ways[1]))
        lamp = np.reshape(plan.LAMP, (3, 1, 1)) - self._eye
        along = (lamp * self._ways).sum(axis=0)
        missed_by = np.linalg.norm(lamp - along * self._ways, axis=0)
        bulb = smoothstep(_BULB_RADIUS, 0.9 * _BULB_RADIUS, missed_by) * (along < self._depth + 0.02)
        for power, glass in ((0.0, "#4b4741"), (0.12, "#fff6d8")):
            light = daylight[..., None] + power * lamplight[..., None] * rgb(plan.LAMP_COLOR) ** _GAMMA
            is_sky = np.asarray(~self._normals.any(axis=0), float)
            picture = mix(self._colors * light ** (1 / _GAMMA), sky, is_sky)
            yield (255 * mix(picture, rgb(glass), bulb).clip(0, 1)).astype(np.uint8)


def film(world: World, camera: Entity, lamp: Entity) -> None:
    """Feed `VIDEO` while a screen shows it. If the camera is moved, the picture follows in a moment."""
    feed, sensor = world.video_feed(VIDEO), Sensor(_WIDTH, _HEIGHT)

    @world.on_start
    async def roll() -> None:
        shot, shot_from = None, None
        for frame in count():
            await asyncio.sleep(1 / _RATE)  # a real camera goes on while world time is paused
            if feed.is_wanted and camera.exists:
                pose = camera.world_position, camera.world_rotation
                if shot is None or pose != shot_from:
                    shot, shot_from = await asyncio.to_thread(Shot, *pose), pose
                feed.show(sensor.read(shot.lit if lamp.lamps else shot.out, frame))
