"""The built-in shapes. All but the person are one metre across, and centred on their origins."""

from functools import cache

import numpy as np

from cyclorama_core.bodies.person import person_model
from cyclorama_core.models.builder import model_of
from cyclorama_core.models.mesh import Mesh, face_normals
from cyclorama_core.models.model import Model

_SEGMENTS, _RINGS = 24, 12
TUBE = 0.15
"""The radius of the torus's tube."""
_Profile = list[tuple[float, float, float, float]]
"""From the bottom up: radius, height, and the normal's outward and upward parts."""


def shape_model(shape: str) -> Model:
    return person_model() if shape == "person" else model_of(primitive(shape))


@cache
def primitive(shape: str) -> Mesh:
    base: _Profile = [(0, -0.5, 0, -1), (0.5, -0.5, 0, -1)]
    if shape == "sphere":
        latitudes = np.linspace(-np.pi / 2, np.pi / 2, _RINGS + 1)
        return _turned([(np.cos(a) / 2, np.sin(a) / 2, np.cos(a), np.sin(a)) for a in latitudes])
    if shape == "cylinder":
        return _turned([*base, (0.5, -0.5, 1, 0), (0.5, 0.5, 1, 0), (0.5, 0.5, 0, 1), (0, 0.5, 0, 1)])
    if shape == "cone":
        return _turned([*base, (0.5, -0.5, 2, 1), (0, 0.5, 2, 1)])
    if shape == "torus":
        around = [(np.cos(a), np.sin(a)) for a in np.linspace(-np.pi, np.pi, _RINGS + 1)]
        return _turned([(0.5 - TUBE + TUBE * out, TUBE * up, out, up) for out, up in around])
    if shape == "panel":
        return _squares(np.array([[0.0, 0.0, 1.0]]), reach=0.0)
    if shape == "plane":
        return _squares(np.array([[0.0, 1.0, 0.0]]), reach=0.0)
    return _squares(np.concatenate([np.eye(3), -np.eye(3)]), reach=0.5)


def _squares(normals: np.ndarray, reach: float) -> Mesh:
    across = np.roll(normals, 1, axis=1)
    up = np.cross(normals, across)
    corners = [
        reach * normals + a * across + b * up for a, b in ((-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5))
    ]
    triangles = 4 * np.arange(len(normals))[:, None] + [0, 1, 2, 0, 2, 3]
    return Mesh(np.stack(corners, axis=1), triangles, normals=normals.repeat(4, axis=0))


def _turned(profile: _Profile) -> Mesh:
    radius, height, outward, upward = np.array(profile).T[:, :, None]
    angles = np.linspace(0, 2 * np.pi, _SEGMENTS, endpoint=False)
    x, z, ones = np.sin(angles), np.cos(angles), np.ones(_SEGMENTS)
    vertices = np.stack([radius * x, height * ones, radius * z], axis=-1).reshape(-1, 3)
    normals = np.stack([outward * x, upward * ones, outward * z], axis=-1)
    here = np.arange(len(vertices) - _SEGMENTS).reshape(-1, _SEGMENTS)
    beside = np.roll(here, -1, axis=1)
    triangles = np.stack([here, beside, beside + _SEGMENTS, here, beside + _SEGMENTS, here + _SEGMENTS], -1)
    triangles = triangles.reshape(-1, 3)
    has_area = np.linalg.norm(face_normals(vertices, triangles), axis=1) > 1e-9
    return Mesh(vertices, triangles[has_area], normals=normals)
