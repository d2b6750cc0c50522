"""Makes an avatar of meshes that a script has drawn."""

from collections.abc import Mapping, Sequence

import numpy as np

from cyclorama_core.bodies import skeleton as s
from cyclorama_core.models.builder import AT_REST, ModelBuilder
from cyclorama_core.models.materials import Material
from cyclorama_core.models.mesh import LAYOUTS, SKINNED, TRIANGLES, Geometry, Vertices
from cyclorama_core.models.model import Model
from cyclorama_proto.bodies import to_joint
from cyclorama_proto.errors import Refusal
from cyclorama_proto.skeleton import JOINT_ROWS, JOINTS
from cyclorama_proto.values import Vec3, to_vector

_FACE = (s.JAW, s.EYE, s.EYE + s.RIGHT)
_WIDEST_BLEND_M = 0.06


def assemble(
    parts: Mapping[str, Geometry | Sequence[Geometry]],
    smooth: bool = False,
    joints: Mapping[str, Vec3] | None = None,
) -> Model:
    """An avatar, from meshes that are drawn around a T pose: on the origin, facing -Z, 1.75 m tall.

    Args:
        parts: For each joint, what it carries.
        smooth: Whether a part bends with the neighbouring bones near its ends. Otherwise it is rigid.
        joints: Where some joints are, for other proportions. Those below one move with it.
    """
    places, builder = joint_places(joints or {}), ModelBuilder("avatar")
    pieces = [
        (_row(joint), each)
        for joint, given in parts.items()
        for each in (given if isinstance(given, Sequence) else [given])
    ]
    if not all(isinstance(each, Geometry) for _, each in pieces):
        raise Refusal("each joint's part must be a Mesh, Lines or Points, or a list of them")
    for joint, parent, place in zip(JOINTS, s.PARENTS.tolist(), places, strict=True):
        builder.add_node(joint, parent, (*(place - places[parent] * (parent >= 0)), *AT_REST[3:]))
    binds = np.tile(np.eye(4)[:3], (s.COUNT, 1, 1))
    binds[:, :, 3] = -places
    skin = builder.add_skin(range(s.COUNT), binds) if smooth else (0, 0)
    carriers = {row for row, _ in pieces}
    groups: dict[tuple[int, int], list[Geometry]] = {}
    for row, piece in pieces:
        if smooth:
            piece = Geometry(piece.corners, _skinned(piece.vertices, row, places, carriers), piece.indices)
        groups.setdefault((s.HIPS if smooth else row, piece.corners), []).append(piece)
    lit, unlit = (builder.add_material(Material(shading)) for shading in ("matte", "unlit"))
    for (row, corners), group in groups.items():
        shown, node = builder.add_geometry(_joined(group)), builder.add_node("", row, base=binds[row])
        builder.add_part(node, shown, lit if corners == TRIANGLES else unlit, skin)
    return builder.finish()


def joint_places(given: Mapping[str, Vec3]) -> np.ndarray:
    """Of the standard T pose, with some joints moved."""
    try:
        moved = {_row(joint): to_vector(place) for joint, place in given.items()}
    except ValueError as error:
        raise Refusal(f"joints: {error}") from None
    places = np.zeros((s.COUNT, 3))
    places[s.HIPS] = moved.get(s.HIPS, (0, s.ANKLE_HEIGHT - s.STEPS[s.UPPER_LEG : s.TOES, 1].sum(), 0))
    for row in range(1, s.COUNT):
        places[row] = moved.get(row, places[s.PARENTS[row]] + s.STEPS[row])
    return places


def _row(joint: str) -> int:
    try:
        return JOINT_ROWS[to_joint(joint)]
    except ValueError as error:
        raise Refusal(str(error)) from None


def _widened(vertices: Vertices, layout: int) -> Vertices:
    wide = np.zeros(len(vertices), LAYOUTS[layout])
    for name in vertices.dtype.names or ():
        wide[name] = vertices[name]
    return wide


def _joined(group: list[Geometry]) -> Geometry:
    layout, firsts = max(each.layout for each in group), np.cumsum([0, *(len(g.vertices) for g in group)])
    vertices = np.concatenate([_widened(each.vertices, layout) for each in group])
    indices = np.concatenate([each.indices + first for each, first in zip(group, firsts, strict=False)])
    return Geometry(group[0].corners, vertices, indices)


def _ramp(values: np.ndarray, low: float, high: float) -> np.ndarray:
    share: np.ndarray = np.clip((values - low) / (high - low), 0, 1)
    return np.asarray(share * share * (3 - 2 * share))


def _across(points: np.ndarray, joint: int, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How far each point is past a joint, and how near it is. Both run from 0 to 1."""
    below = [child for child in np.flatnonzero(joint == s.PARENTS) if child not in _FACE]
    step = places[joint] - places[s.PARENTS[joint]]
    bone = places[below[0]] - places[joint] if len(below) == 1 else step
    length = max(1e-6, float(np.linalg.norm(bone)))
    width, offsets = min(_WIDEST_BLEND_M, length / 3), points - places[joint]
    nearness = 1 - _ramp(np.linalg.norm(offsets, axis=1), 2 * width, 4 * width)
    return _ramp(offsets @ bone / length, -width, width), nearness


def _skinned(vertices: Vertices, own: int, places: np.ndarray, carriers: set[int]) -> Vertices:
    """Two parts that meet at a joint get the same weights there, so the seam stays closed."""
    skinned, shares = _widened(vertices, SKINNED), np.zeros((len(vertices), s.COUNT))
    for joint in carriers - {s.HIPS, *_FACE}:
        if own in (joint, s.PARENTS[joint]):
            past, nearness = _across(vertices["position"], joint, places)
            other, share = (s.PARENTS[joint], 1 - past) if joint == own else (joint, past)
            shares[:, other] = share * nearness
    shares[:, own] = (1 - shares.sum(axis=1)).clip(0)
    skinned["joints"] = np.argsort(-shares, axis=1)[:, :4]
    weights = np.take_along_axis(shares, skinned["joints"].astype(np.intp), axis=1)
    skinned["weights"] = np.rint(weights / weights.sum(axis=1, keepdims=True) * 65535)
    return skinned
