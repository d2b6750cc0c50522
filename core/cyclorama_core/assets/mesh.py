"""Triangle meshes, and the packed form in which they are stored and sent."""

import msgspec
import numpy as np
from numpy.typing import ArrayLike, NDArray

from cyclorama_proto.errors import Refusal
from cyclorama_proto.values import LARGEST

FORMAT = 1
MAX_ASSET_BYTES = 128_000_000
VERTEX = np.dtype([("position", "<f4", 3), ("normal", "<f4", 3), ("color", "u1", 4)])


class _Packed(msgspec.Struct):
    format: int
    vertices: memoryview
    indices: memoryview


class Mesh:
    """Triangles that are anticlockwise seen from the front.

    Args:
        vertices: Positions in metres, one row each.
        triangles: Three vertex numbers a row. Without it, each three vertices are a triangle.
        normals: One for each vertex. Without them the mesh is faceted, unless `smooth` is set.
        colors: sRGB from 0 to 1: one for the mesh, or one for each vertex.
    """

    vertices: NDArray[np.void]
    indices: NDArray[np.uint32]

    def __init__(
        self,
        vertices: ArrayLike,
        triangles: ArrayLike | None = None,
        *,
        normals: ArrayLike | None = None,
        colors: ArrayLike = (1.0, 1.0, 1.0),
        smooth: bool = False,
    ) -> None:
        positions = _rows("vertices", vertices)
        corners = np.arange(len(positions)) if triangles is None else np.asarray(triangles).ravel()
        _check_indices(corners, len(positions))
        packed = np.zeros(len(positions), VERTEX)
        packed["position"] = positions
        packed["color"][:, :3] = np.clip(_rows("colors", colors, len(positions)), 0, 1) * 255 + 0.5
        if normals is not None:
            packed["normal"] = _rows("normals", normals, len(positions))
        elif smooth:
            packed["normal"] = smooth_normals(positions, corners.reshape(-1, 3))
        else:
            packed = packed[corners]
            packed["normal"] = face_normals(positions, corners.reshape(-1, 3)).repeat(3, axis=0)
            corners = np.arange(len(packed))
        lengths = np.linalg.norm(packed["normal"], axis=1, keepdims=True)
        packed["normal"] = np.where(lengths > 0, packed["normal"] / np.maximum(lengths, 1e-30), (0, 1, 0))
        self.vertices, self.indices = packed, corners.astype("<u4")

    def pack(self) -> bytes:
        content = msgspec.msgpack.encode(_Packed(FORMAT, self.vertices.data, self.indices.data))
        if len(content) > MAX_ASSET_BYTES:
            raise Refusal(f"the mesh takes {len(content) / 1e6:.0f} MB; the limit is 128 MB", "too_large")
        return content

    @staticmethod
    def unpack(content: bytes) -> "Mesh":
        mesh = Mesh.__new__(Mesh)
        try:
            packed = msgspec.msgpack.decode(content, type=_Packed)
            if packed.format != FORMAT:
                raise ValueError(f"its format is {packed.format}, and this program reads {FORMAT}")
            mesh.vertices = np.frombuffer(packed.vertices, VERTEX)
            mesh.indices = np.frombuffer(packed.indices, "<u4")
        except ValueError as error:
            raise Refusal(f"not a packed mesh: {error}") from None
        _check_indices(mesh.indices, len(mesh.vertices))
        return mesh


def face_normals(positions: NDArray[np.float64], triangles: NDArray[np.intp]) -> NDArray[np.float64]:
    """Each as long as twice its triangle's area."""
    a, b, c = positions[triangles.T]
    return np.cross(b - a, c - a)


def smooth_normals(positions: NDArray[np.float64], triangles: NDArray[np.intp]) -> NDArray[np.float64]:
    sums = np.zeros_like(positions)
    np.add.at(sums, triangles.ravel(), face_normals(positions, triangles).repeat(3, axis=0))
    return sums


def _rows(name: str, values: ArrayLike, count: int | None = None) -> NDArray[np.float64]:
    array = np.asarray(values, np.float64)
    if array.shape[-1:] != (3,) or (count is not None and array.size not in (3, 3 * count)):
        raise Refusal(f"{name} must have three numbers for each vertex, but its shape is {array.shape}")
    if not (np.abs(array) <= LARGEST).all():
        raise Refusal(f"{name} holds a number that is not finite, or is beyond ±{LARGEST:g}")
    return array.reshape(-1, 3)


def _check_indices(corners: NDArray[np.integer], vertex_count: int) -> None:
    if not len(corners) or len(corners) % 3 or corners.dtype.kind not in "iu":
        raise Refusal("a mesh needs at least one triangle, each of three whole vertex numbers")
    if corners.min() < 0 or corners.max() >= vertex_count:
        raise Refusal(f"a triangle names a vertex outside 0 to {vertex_count - 1}")
