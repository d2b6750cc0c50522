"""Screens as lines and dots in space, for drawings of the room. Each line is an array of points."""

import numpy as np

from cyclorama_core.display.calibration import Calibration
from cyclorama_core.pose.algebra import rotate
from cyclorama_proto.screens import Screen

_UNSIZED_DOME_M = 2.5
_CAMERA_SHARE = 0.15
_MOST_DOTS = 900


def outline(corners: np.ndarray) -> np.ndarray:
    """All four, anticlockwise from the lower left."""
    lower_left, lower_right, upper_left = corners
    return np.array([lower_left, lower_right, lower_right + upper_left - lower_left, upper_left])


def placed(screen: Screen, points: np.ndarray) -> np.ndarray:
    """From a camera's or a dome's own axes to those of what it is mounted on."""
    axes = np.array([rotate(screen.rotation, axis) for axis in map(tuple, np.eye(3))])
    return np.asarray(screen.position + points @ axes)


def tile_lines(screen: Screen) -> list[np.ndarray]:
    start, (across, up) = np.array(screen.corners[0]), np.subtract(screen.corners[1:], screen.corners[0])
    return [
        start + along * tile / count + [0 * line, line]
        for count, along, line in zip(screen.tiles, (across, up), (up, across), strict=True)
        for tile in range(1, count)
    ]


def camera_lines(screen: Screen) -> list[np.ndarray]:
    """A small pyramid, in the camera's own axes."""
    frame = outline(np.array(screen.corners)) * _CAMERA_SHARE
    return [frame[[0, 1, 2, 3, 0]], *(np.array([np.zeros(3), corner]) for corner in frame)]


def dome_lines(screen: Screen) -> list[np.ndarray]:
    """Meridians, which start at its pole, and then rings."""
    degrees = (screen.field_of_view or 180) if screen.projection == "fisheye" else 360
    down, around = np.meshgrid(np.linspace(0, np.radians(degrees / 2), 25), np.linspace(0, 2 * np.pi, 49))
    sphere = np.stack([np.sin(down) * np.sin(around), np.cos(down), np.sin(down) * np.cos(around)], axis=-1)
    grid = placed(screen, sphere * (screen.radius or _UNSIZED_DOME_M))
    return [*grid[:-1:4], *grid.swapaxes(0, 1)[6::6]]


def surface_points(calibration: Calibration) -> np.ndarray:
    used = np.zeros(len(calibration.mesh.vertices), bool)
    used[calibration.mesh.triangles] = True
    return np.asarray(calibration.mesh.vertices[used, 2:5], float)


def thinned(points: np.ndarray) -> np.ndarray:
    """Enough of them to show their shape."""
    return points[np.random.default_rng(0).permutation(len(points))[:_MOST_DOTS]]
