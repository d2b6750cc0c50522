"""How a screen's picture reaches its projector: the warp, the masks and the soft edges.

The world service makes this from the site's files and serves it as an asset, so a wall needs no files.
"""

from collections.abc import Iterator
from itertools import product

import numpy as np
from msgspec import Struct

from cyclorama_core.assets import packing
from cyclorama_core.pose.algebra import cross, length, scale, subtract
from cyclorama_proto.errors import Refusal
from cyclorama_proto.screens import Screen
from cyclorama_proto.site import Site

MOST_OVERLAPS = 12
_SIGNATURE = b"Cyclorama calibration 1\n"
_SAME_PLANE_M = 0.02


class WarpMesh(Struct):
    vertices: np.ndarray
    """Rows of x and y in the projector's image, then the source, then an intensity.

    The source is u and v in the picture and a zero, or a point in the room. All of x, y, u and v run from 0
    at the lower left to 1.
    """
    triangles: np.ndarray
    holds_points: bool = False


class Veil(Struct):
    """A mask, as an image's file. Its values, to the power `gamma`, are shares of light."""

    file: np.ndarray
    gamma: float


class Calibration(Struct):
    mesh: WarpMesh
    blend: Veil | None = None
    black_level: Veil | None = None
    overlaps: np.ndarray | None = None
    """For each screen that it fades into, the two rows that take (u, v, 1) to that screen's u and v."""

    def pack(self) -> bytes:
        return packing.pack(_SIGNATURE, self)

    @staticmethod
    def unpack(content: bytes) -> "Calibration":
        try:
            return packing.unpack(_SIGNATURE, Calibration, content)
        except ValueError as error:
            raise Refusal(f"not a screen's calibration: {error}") from None


def even_grid(columns: int, rows: int) -> np.ndarray:
    """Each node's x and y, by row from the bottom."""
    return np.stack(np.meshgrid(np.linspace(0, 1, columns), np.linspace(0, 1, rows)), axis=-1)


@np.errstate(all="ignore")  # a number that is too large becomes infinite, and is left out too
def grid_mesh(places: np.ndarray, sources: np.ndarray, intensity: np.ndarray | float = 1.0) -> WarpMesh:
    """From arrays by row and column. A cell is left out if a number at any of its corners is NaN."""
    rows, columns, width = sources.shape
    nodes = np.zeros((rows, columns, 6), np.float32)
    nodes[..., :2], nodes[..., 2 : 2 + width], nodes[..., 5] = places, sources, intensity
    vertices = nodes.reshape(-1, 6)
    cells = np.arange(rows * columns, dtype=np.uint32).reshape(rows, columns)[:-1, :-1].reshape(-1, 1)
    cells = cells + np.array([0, 1, columns + 1, 0, columns + 1, columns], np.uint32)
    sound = np.isfinite(vertices.sum(axis=1))
    vertices[~sound] = 0
    return WarpMesh(vertices, cells[sound[cells].all(axis=1)].reshape(-1, 3), width == 3)


def tiled_mesh(screen: Screen) -> WarpMesh:
    """A square for each tile, which skips what lies behind the bezels. One tile is the whole picture."""
    tiles, square = np.array(screen.tiles), even_grid(2, 2)
    gap = np.divide(screen.bezel, screen.size)
    tile = (1 - gap * (tiles - 1)) / tiles
    meshes = [
        grid_mesh((square + at) / tiles, square * tile + (tile + gap) * at)
        for at in product(*map(range, screen.tiles))
    ]
    triangles = [mesh.triangles + 4 * number for number, mesh in enumerate(meshes)]
    return WarpMesh(np.concatenate([mesh.vertices for mesh in meshes]), np.concatenate(triangles))


def overlaps(site: Site, name: str) -> Iterator[tuple[str, np.ndarray]]:
    """The screens that this one fades into, each with its rows for `Calibration.overlaps`."""

    def kind(name: str) -> tuple[object, ...]:
        screen = site.screens[name]
        eyes = None if screen.stereo == "mono" else set(screen.eyes)
        return screen.soft_edges, screen.mounted_on, site.viewer_of(name), eyes

    def axes(screen: Screen) -> np.ndarray:
        across, up = (subtract(corner, screen.corners[0]) for corner in screen.corners[1:])
        normal = cross(across, up)
        return np.array([across, up, scale(normal, 1 / length(normal))]).T

    own = site.screens[name]
    for other, screen in site.screens.items() if own.soft_edges else ():
        if other != name and kind(other) == kind(name):
            steps = np.column_stack([axes(own)[:, :2], np.subtract(own.corners[0], screen.corners[0])])
            rows = np.linalg.solve(axes(screen), steps)
            u, v, off_plane = rows @ [[0, 1, 0, 1], [0, 0, 1, 1], [1, 1, 1, 1]]
            meets = min(u.max(), v.max()) > 1e-4 and max(u.min(), v.min()) < 1 - 1e-4
            if meets and np.abs(off_plane).max() < _SAME_PLANE_M:
                yield other, rows[:2]
