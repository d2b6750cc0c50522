"""The valley: hills around a lake, with the railway's loop cut through them."""

import numpy as np
from numpy.typing import ArrayLike

from cyclorama import Mesh
from cyclorama_examples.worlds.kit import Array, grid_triangles, mix, rgb, smoothstep

SUN = (-0.62, 0.52, 0.42)
RAIL_HEIGHT = 5.0
TUNNEL = (3.44, 4.31)
"""The angles round the loop between which the line is underground."""
LOOKOUT_AT = (22.0, 96.0)
_REACH, _COLUMNS = 520.0, 120


def loop_radius(angle: ArrayLike) -> Array:
    """The railway's distance from the middle of the valley, at an angle from +X towards +Z."""
    angle = np.asarray(angle)
    return np.asarray(66 + 9 * np.cos(2 * angle) + 3 * np.sin(3 * angle))


def from_railway(x: Array, z: Array) -> Array:
    return np.asarray(np.abs(np.hypot(x, z) - loop_radius(np.arctan2(z, x))))


def _bump(x: Array, z: Array, at: tuple[float, float], width: float) -> Array:
    return np.asarray(np.exp(-((x - at[0]) ** 2 + (z - at[1]) ** 2) / width**2))


def ripple(x: Array, z: Array, wavelength: float, seed: int) -> Array:
    """Smooth noise from about -1 to 1."""
    heading, phase, stretch = np.random.default_rng(seed).uniform((0, 0, 0.6), (6.28, 6.28, 1.6), (6, 3)).T
    along = x[..., None] * np.cos(heading) + z[..., None] * np.sin(heading)
    return np.asarray(np.sin(along * stretch * 6.28 / wavelength + phase).sum(axis=-1) / 3)


def natural_height(x: Array, z: Array) -> Array:
    radius = np.hypot(x, z)
    ridges = 1.1 - np.abs(ripple(x, z, 330, 1)) - 0.25 * np.abs(ripple(x, z, 90, 2))
    mountains = (
        smoothstep(125, 330, radius) * (1 - 0.8 * smoothstep(400, _REACH, radius)) * (38 + 95 * ridges)
    )
    hills = 5.5 + 2.2 * ripple(x, z, 70, 3) + 9 * smoothstep(80, 150, radius) * (1 + ripple(x, z, 110, 4))
    water = 13 * _bump(x, z, (2, 0), 44) + 12 * _bump(x, z, (30, 52), 27) + 8 * _bump(x, z, (58, -24), 22)
    peaks = 30 * _bump(x, z, (-52, -47), 25) + 17 * _bump(x, z, (16, 112), 26) + 13 * _bump(x, z, (-4, -8), 9)
    return np.asarray(mountains + hills - water + peaks)


def height(x: ArrayLike, z: ArrayLike) -> Array:
    """The ground, with the cutting for the line. At the tunnel it is a slot, which gets a roof."""
    x, z = np.asarray(x, np.float64), np.asarray(z, np.float64)
    cutting = RAIL_HEIGHT - 0.6 + np.maximum(0, from_railway(x, z) - 4.5) * np.where(in_tunnel(x, z), 50, 1.1)
    return np.asarray(np.minimum(natural_height(x, z), cutting))


def in_tunnel(x: Array, z: Array) -> Array:
    angle = np.arctan2(z, x) % (2 * np.pi)
    return np.asarray((angle > TUNNEL[0]) & (angle < TUNNEL[1]))


def sunlit(points: Array) -> Array:
    """1 in the sun, 0 in the shadow of a hill."""
    steps = points[..., None, :] + np.geomspace(5, 260, 9)[:, None] * np.array(SUN)
    clearance = (steps[..., 1] - natural_height(steps[..., 0], steps[..., 2])).min(axis=-1)
    return smoothstep(-3, 2, clearance)


def _paint(corners: Array) -> Array:
    """A colour for each triangle, by its height and slope."""
    centres = corners.mean(axis=1)
    x, y, z = centres.T
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    flatness = np.abs(normals[:, 1]) / np.linalg.norm(normals, axis=1)
    patches = ripple(x, z, 55, 5)
    color = mix(rgb("#5f9c45"), rgb("#9dbb58"), smoothstep(-0.7, 0.9, patches))
    color = mix(color, rgb("#47773f"), smoothstep(22, 55, y))
    color = mix(color, rgb("#8d867c"), np.maximum(smoothstep(0.78, 0.62, flatness), smoothstep(62, 84, y)))
    color = mix(color, rgb("#f6f8fb"), smoothstep(96, 104, y + 9 * patches))
    color = mix(color, rgb("#dccb9a"), smoothstep(1.3, 0.5, y))
    color = mix(color * (0.66, 0.72, 0.84), color, sunlit(centres))
    return np.asarray(color * np.random.default_rng(6).uniform(0.965, 1.035, (len(color), 1)))


def _ring_grid(angles: Array, offsets: Array) -> tuple[Array, Array]:
    """Points at these distances outside the loop. Following the loop keeps the cutting's edges clean."""
    radius = loop_radius(angles) + offsets[:, None]
    return radius * np.cos(angles), radius * np.sin(angles)


def terrain() -> Mesh:
    # The tunnel's ends get two columns each, so that the hill stops there in a face.
    ends = np.add.outer(TUNNEL, (-1e-4, 1e-4)).ravel()
    angles = np.sort(np.concatenate([np.linspace(0, 2 * np.pi, _COLUMNS + 1), ends]))
    beside = np.array([4.5, 5.0, 8.0])
    offsets = np.concatenate(
        [[-18.0, -14.5, -11.5], -beside[::-1], beside, np.geomspace(40, _REACH - 40, 34) - 28]
    )
    x, z = _ring_grid(angles, offsets)
    scatter = np.random.default_rng(7).uniform(-0.011, 0.011, (2, *x.shape)) * np.hypot(x, z)
    scatter *= (np.abs(offsets) > 9)[:, None] & (np.abs(angles[:, None] - ends).min(axis=1) > 0.001)
    scatter[:, :, -1] = scatter[:, :, 0]
    x, z = x + scatter[0], z + scatter[1]
    ground = np.stack([x, height(x, z), z], axis=-1).reshape(-1, 3)[grid_triangles(*x.shape)]

    # Rings would end in slivers, so the middle is a square grid, tucked under their edge.
    x, z = np.meshgrid(*[np.linspace(-68, 68, 35)] * 2) + np.random.default_rng(10).uniform(
        -1, 1, (2, 35, 35)
    )
    inside = loop_radius(np.arctan2(z, x)) - np.hypot(x, z)
    points, triangles = (
        np.stack([x, height(x, z) - (inside < 15), z], axis=-1).reshape(-1, 3),
        grid_triangles(*x.shape),
    )
    basin = points[triangles[inside.ravel()[triangles].min(axis=1) > 7]]
    ground = np.concatenate([ground, basin])

    x, z = _ring_grid(angles[(angles > TUNNEL[0]) & (angles < TUNNEL[1])], np.array([-5.0, 0.0, 5.0]))
    roof = np.stack([x, natural_height(x, z), z], axis=-1).reshape(-1, 3)[grid_triangles(*x.shape)]
    corners = np.concatenate([ground[ground[:, :, 1].max(axis=1) > 0], roof])
    return Mesh(corners.reshape(-1, 3), colors=_paint(corners).repeat(3, axis=0))


def lake() -> Mesh:
    """Paler where it is shallow."""
    x, z = np.meshgrid(*[np.linspace(-96, 96, 49)] * 2)
    points, depth = np.stack([x, 0 * x, z], axis=-1).reshape(-1, 3), -natural_height(x, z).ravel()
    triangles = grid_triangles(*x.shape)
    color = mix(rgb("#7fd0cc"), rgb("#2b7fb8"), smoothstep(-0.5, 5, depth))
    color = mix(color, rgb("#5aa5d6"), 0.35 * smoothstep(0, 1, ripple(x, 2.5 * z, 40, 8).ravel()))
    return Mesh(points, triangles[depth[triangles].max(axis=1) > -2], colors=color, smooth=True)
