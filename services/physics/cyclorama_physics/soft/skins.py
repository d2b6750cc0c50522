"""What is drawn of a body: its faces, or a tube around each of its strands."""

import math

import numpy as np

from cyclorama_core.models.mesh import LAYOUTS, make_vertices
from cyclorama_core.physics.lattices.nets import Net, squares
from cyclorama_core.pose import algebra
from cyclorama_core.pose.kernels import inside_kernels, kernel
from cyclorama_physics.soft.movers import as_quad, axes_of
from cyclorama_physics.soft.nearest import mix
from cyclorama_physics.soft.quads import Quad, cross, dot, part, point
from cyclorama_physics.soft.records import body_at, mass_in
from cyclorama_proto.values import Vec3

_SIDES = 8


class Skin:
    def __init__(self, net: Net, size: Vec3) -> None:
        self._size = [each or 1.0 for each in size]
        self._radius = net.radius
        self._rings, faces, count = np.zeros((0, 4), np.int64), net.faces, len(net.places)
        if net.radius:
            self._rings, faces = _tubes(np.arange(count)[None] if net.kind == "rope" else net.springs)
            count = len(self._rings) * _SIDES
        self._vertices = make_vertices(np.zeros((count, 3), np.float32), uvs=net.uvs)
        self._numbers = self._vertices.view(np.float32).reshape(count, -1)
        self.indices, self.layout = faces.astype("<u4").tobytes(), LAYOUTS.index(self._vertices.dtype)

    def vertices(self, body: int) -> bytes:
        x, y, z = self._size
        _draw(body, self._rings, self._radius, x, y, z, self._numbers)
        return self._numbers.tobytes()


def _tubes(chains: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Rings (a mass, those before and after it, and -1 or 1 for a cap), and the triangles between them."""
    last = chains.shape[1] - 1
    at = np.arange(-1, last + 2)
    here = at.clip(0, last)
    columns = [chains[:, each.clip(0, last)] for each in (here, here - 1, here + 1)]
    rings = np.stack([*columns, np.broadcast_to(at - here, columns[0].shape)], -1).reshape(-1, 4)
    one = squares(np.pad(np.arange(len(at) * _SIDES).reshape(-1, _SIDES), ((0, 0), (0, 1)), "wrap").T)
    return np.ascontiguousarray(rings), one + len(at) * _SIDES * np.arange(len(chains))[:, None, None]


@inside_kernels
def _unit(vector: Quad) -> Quad:
    return vector / math.sqrt(dot(vector, vector)) if dot(vector, vector) > 1e-30 else point(0, 1, 0)


@kernel("void(int64, int64[:, ::1], float64, float64, float64, float64, float32[:, ::1])", allocates=False)
def _draw(
    address: int, rings: np.ndarray, radius: float, x: float, y: float, z: float, vertices: np.ndarray
) -> None:
    body, size, shrink = body_at(address), point(x, y, z), point(1 / x, 1 / y, 1 / z)
    right, up, front = axes_of(algebra.conjugate(body.pose[3:]))
    origin, across = as_quad(algebra.subtract(body.pose[:3], body.origin)), point(0.8, 0.36, 0.48)
    for number in range(len(vertices)):
        if radius:
            ring, angle = number // _SIDES, number % _SIDES * (2 * math.pi / _SIDES)
            along = _unit(
                mass_in(body.masses, rings[ring, 2]).position - mass_in(body.masses, rings[ring, 1]).position
            )
            across = _unit(
                across - along * dot(across, along)
            )  # carried from ring to ring, so it has no twist
            normal = across * math.cos(angle) + cross(along, across) * math.sin(angle)
            normal = along * rings[ring, 3] if rings[ring, 3] else normal
            place = mass_in(body.masses, rings[ring, 0]).position + normal * radius
        else:
            place, normal = mass_in(body.masses, number).position, mass_in(body.masses, number).normal
        place = mix(right, up, front, place - origin) * shrink
        normal = _unit(mix(right, up, front, normal) * size)
        for axis in range(3):
            vertices[number, axis], vertices[number, 3 + axis] = part(place, axis), part(normal, axis)
