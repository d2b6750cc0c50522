"""Puts the pieces together, with three levels of detail. The face is a part of its own, as it has morphs."""

from functools import cache
from typing import NamedTuple, get_args

import numpy as np

from cyclorama_core.bodies.person.arms import arm
from cyclorama_core.bodies.person.clothes import shirt, shoe, trousers
from cyclorama_core.bodies.person.head import head
from cyclorama_core.bodies.person.look import GIRTHS, HairStyle, Person, Physique
from cyclorama_core.bodies.person.morphs import NAMES, morphs_of
from cyclorama_core.bodies.person.rigging import BOUND, STEPS, as_bound
from cyclorama_core.bodies.person.surface import POSITION, TINT, WEIGHTS, Paint, Piece
from cyclorama_core.bodies.skeleton import PARENTS
from cyclorama_core.models.builder import AT_REST, ModelBuilder
from cyclorama_core.models.materials import Material
from cyclorama_core.models.mesh import SKINNED, TRIANGLES, Geometry, Vertices, make_vertices
from cyclorama_core.models.model import Model
from cyclorama_proto.skeleton import JOINTS
from cyclorama_proto.values import srgb

ERRORS = (0.0, 0.01, 0.018)
"""How far, in metres, what can be seen of each level strays from the full one at rest, for any look."""
_PAINTS: tuple[Paint, ...] = get_args(Paint)
_WHOLE_WEIGHT = 65535


class _Unpainted(NamedTuple):
    vertices: Vertices
    triangles: np.ndarray
    paints: np.ndarray
    tints: np.ndarray
    morphs: np.ndarray | None = None

    def painted(self, palette: np.ndarray) -> Geometry:
        vertices = self.vertices.copy()
        vertices["color"][:, :3] = np.rint(255 * np.clip(palette[self.paints] * self.tints, 0, 1))
        return Geometry(TRIANGLES, vertices, self.triangles, self.morphs)


def person_model(look: Person | None = None) -> Model:
    """It stands on its origin in the standard rest pose, and its nodes are named as `JOINTS`."""
    colors = dict(look := look or Person()) | {"white": "white"}
    palette = np.array([srgb(colors[paint]) for paint in _PAINTS])
    builder = ModelBuilder("person")
    nodes = [
        builder.add_node(joint, parent, (*step, *AT_REST[3:]))
        for joint, parent, step in zip(JOINTS, PARENTS, STEPS, strict=True)
    ]
    material = builder.add_material(Material(double_sided=False))
    skin = builder.add_skin(nodes, np.linalg.inv(BOUND)[:, :3])
    weights = builder.add_weights(NAMES, [0.0] * len(NAMES))
    for levels in zip(*_levels(look.figure, look.hair_style), strict=True):
        painted = [(level.painted(palette), error) for level, error in zip(levels, ERRORS, strict=True)]
        builder.add_part(nodes[0], builder.add_levels(painted), material, skin, weights)
    return builder.finish()


@cache
def _levels(figure: Physique, style: HairStyle) -> list[tuple[_Unpainted, _Unpainted]]:
    """For each level, the body and the face."""
    girths = GIRTHS[figure]
    single, paired = [shirt(girths), trousers(girths)], [arm(girths), *shoe()]
    parts = []
    for level in range(len(ERRORS)):
        face, rest_of_head = head(girths, style, level)
        body = _joined(
            *(levels[level] for levels in single),
            *(piece for levels in paired for piece in levels[level].with_mirror_image()),
            *rest_of_head,
        )
        parts.append((body, _joined(*face)._replace(morphs=np.concatenate([*map(morphs_of, face)]))))
    return parts


def _joined(*pieces: Piece) -> _Unpainted:
    counts = [len(piece.points) for piece in pieces]
    points, normals = (
        np.vstack([piece.points for piece in pieces]),
        np.vstack([each.normals for each in pieces]),
    )
    joints, shares = _strongest(points[:, WEIGHTS])
    bound = as_bound(points[:, POSITION], normals, joints, shares / _WHOLE_WEIGHT)
    vertices = make_vertices(*bound, layout=SKINNED)
    vertices["joints"], vertices["weights"] = joints, shares
    firsts = np.cumsum(counts) - counts
    triangles = np.vstack([piece.triangles + first for piece, first in zip(pieces, firsts, strict=True)])
    paints = np.repeat([_PAINTS.index(piece.paint) for piece in pieces], counts)
    return _Unpainted(vertices, triangles, paints, points[:, TINT].copy())


def _strongest(weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each point's four joints, and their shares of `_WHOLE_WEIGHT`."""
    joints = np.argsort(-weights, axis=1, kind="stable")[:, :5]
    five = np.take_along_axis(weights, joints, axis=1)
    four = five[:, :4] - five[:, 4:]  # so that a joint fades out before it is dropped
    shares = np.rint(_WHOLE_WEIGHT * four / four.sum(axis=1, keepdims=True))
    shares[:, 0] += _WHOLE_WEIGHT - shares.sum(axis=1)
    return joints[:, :4], shares
