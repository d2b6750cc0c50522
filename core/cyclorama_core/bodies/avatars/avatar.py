"""Finds the humanoid in a model, and ties all that the model shows to its joints."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cyclorama_core.bodies import skeleton as s
from cyclorama_core.bodies.avatars import layout
from cyclorama_core.bodies.avatars.layout import Matrices, carried
from cyclorama_core.bodies.names import joints_among, require_humanoid
from cyclorama_core.bodies.retarget.alignment import align
from cyclorama_core.bodies.skeleton import Figure
from cyclorama_core.models.mesh import LINES, POINTS, TRIANGLES, is_bounded
from cyclorama_core.models.model import NONE, Model, P
from cyclorama_core.pose.algebra import between
from cyclorama_proto.errors import Refusal
from cyclorama_proto.skeleton import JOINT_ROWS, SIDES
from cyclorama_proto.values import UNROTATED

HEAD_ROWS = (s.HEAD, s.JAW, s.EYE, s.EYE + s.RIGHT)
_FOOT_ROWS = [joint + side for joint in (s.FOOT, s.TOES) for side in (0, s.RIGHT)]
MOST_NODES, _MOST_TRIANGLES = 5000, 2_000_000
_HEAD_RADII, BESIDE_HEAD = (0.05, 0.2), 0.05
"""As shares of the height. Long hair does not count, and an eye may be a little outside."""


@dataclass(eq=False)
class Avatar:
    """It has the units of its model. A joint's own axes are those that it has in a T pose."""

    nodes: dict[str, int]
    """For the joints that the model has."""
    figure: Figure
    height: float
    owners: NDArray[np.intp]
    """The joint that carries each of the model's parts, then each lamp, and then each joint of its skins."""
    matrices: Matrices
    """From each of those to its owner's axes."""
    reach: NDArray[np.float64]
    """How far from each joint the vertices that it moves are."""
    head: NDArray[np.float64]
    """The centre and the radius, in the head's axes, of the sphere in which an eye is the avatar's own."""
    head_box: NDArray[np.float64]
    """The lowest and the highest corner of all that the head carries, in its axes."""


@np.errstate(all="ignore")  # what is not finite is refused
def find_avatar(model: Model, names: Mapping[str, str]) -> Avatar:
    """One that was saved part-way through a motion is taken in the pose in which its skin was bound."""
    if max(len(model.parents), len(model.parts), len(model.joints) // 10) > MOST_NODES:
        raise Refusal(f"an avatar has at most {MOST_NODES:,} nodes, and as many parts", "too_large")
    if sum(map(model.primitives, (POINTS, LINES, TRIANGLES))) > _MOST_TRIANGLES:
        raise Refusal(f"an avatar has at most {_MOST_TRIANGLES:,} triangles", "too_large")
    nodes, rest = _joint_nodes(model, names), layout.node_matrices(model, {})
    if not is_bounded(rest):
        raise Refusal("its nodes are scaled beyond all measure")
    if not len(model.joints) and not np.ptp(rest[list(nodes.values()), :3, 3], axis=0).any():
        raise Refusal("its joints are all at one place; an OBJ needs an HTR base pose of the same name")
    if (bound := layout.bind_pose(model, rest, nodes["hips"])) is None or not is_bounded(bound):
        return _tie(model, nodes, rest)
    first, second = (rest, bound) if model.humanoid or _is_symmetrical(rest, nodes) else (bound, rest)
    with suppress(Refusal):
        return _tie(model, nodes, first)
    return _tie(model, nodes, second)


def _joint_nodes(model: Model, given: Mapping[str, str]) -> dict[str, int]:
    names = model.node_names
    if model.humanoid:
        named = joints_among(names, None, given) if any(given.values()) else {}
        chosen = {joint: named[joint] for joint, name in given.items() if name}
        nodes = {
            j: n for j, n in model.humanoid.items() if j not in given and n not in chosen.values()
        } | chosen
    else:
        if len(model.joints):  # a skinned mesh called "Head" is no bone
            meshes = set(model.parts[:, P.NODE].tolist()) - {*model.joints.tolist(), *model.parents.tolist()}
            names = ["" if node in meshes else name for node, name in enumerate(names)]
        nodes = joints_among(names, model.parents.tolist(), given)
    require_humanoid(names, nodes, "fit.names")
    return nodes


def _is_symmetrical(world: Matrices, nodes: dict[str, int]) -> bool:
    ends = ("lower_leg", "foot", "lower_arm", "hand")
    left, right = (world[[nodes[f"{side}_{end}"] for end in ends], :3, 3] for side in SIDES)
    across = world[nodes["right_upper_leg"], :3, 3] - world[nodes["left_upper_leg"], :3, 3]
    skew = np.linalg.norm(np.cross(right - left, across), axis=1)
    return bool((skew <= 0.1 * across @ across).all())


def _upright(world: Matrices, nodes: dict[str, int]) -> Matrices:
    """Turned so that the axis that is nearest to its spine is +Y."""
    up = (world[nodes["head"]] - world[nodes["hips"]])[:3, 3]
    x, y, z = (np.sign(up) * (np.arange(3) == np.abs(up).argmax())).tolist()
    return layout.turning(np.array([between((x, y, z), (0.0, 1.0, 0.0))])) @ world


def _owners(model: Model, nodes: dict[str, int]) -> NDArray[np.intp]:
    """Each node's nearest joint, at or above it. The hips carry what has none."""
    rows, owners = {node: JOINT_ROWS[joint] for joint, node in nodes.items()}, list[int]()
    for node, parent in enumerate(model.parents.tolist()):
        owners.append(rows.get(node, s.HIPS if parent == NONE else owners[parent]))
    return np.array(owners)


def _tie(model: Model, nodes: dict[str, int], world: Matrices) -> Avatar:
    world, rows = _upright(world, nodes), [JOINT_ROWS[joint] for joint in nodes]
    poses, known = np.tile((0.0, 0.0, 0.0, *UNROTATED), (s.COUNT, 1)), np.isin(np.arange(s.COUNT), rows)
    poses[rows, :3] = world[list(nodes.values()), :3, 3]
    owners, moved = _owners(model, nodes), layout.influences(model, world)
    movers = owners[moved.nodes]
    feet, head = (moved.points[np.isin(movers, of) & (moved.shares >= 0.5)] for of in (_FOOT_ROWS, HEAD_ROWS))
    floor, top = feet[:, 1].min(initial=np.inf), head[:, 1].max(initial=-np.inf)
    corrections, figure = align(
        poses, known, floor if floor < poses[s.FOOT, 1] else None, top if top > poses[s.HEAD, 1] else None
    )
    into_joints = layout.turning(corrections).transpose(0, 2, 1)
    into_joints[:, :3, 3] = -carried(into_joints, poses[:, :3])

    shown = np.array([*model.parts[:, P.NODE], *(lamp.node for lamp in model.lamps), *model.joints], int)
    matrices = into_joints[owners[shown]] @ world[shown]
    matrices[len(shown) - len(model.joints) :] @= layout.square(model.binds)
    reach = np.zeros(s.COUNT)
    np.maximum.at(reach, movers, np.linalg.norm(moved.points - poses[movers, :3], axis=1) + moved.play)

    eyes, skull = figure[s.EYE, 1], figure[s.EYE, 1] - figure[s.HEAD, 1]
    height = eyes * s.HEIGHT / s.EYE_HEIGHT
    if not known[s.EYE]:
        height = eyes + skull * (s.HEIGHT - s.EYE_HEIGHT) / s.STEPS[s.EYE, 1]
    if not (height > 0 and np.isfinite(matrices).all()):
        raise Refusal("its skeleton has no height")
    head = carried(into_joints[s.HEAD], head)
    sphere, box = (
        _head_sphere(head, figure, height),
        np.array([head.min(0, initial=0), head.max(0, initial=0)]),
    )
    return Avatar(nodes, figure, float(height), owners[shown], matrices, reach, sphere, box)


def _head_sphere(points: np.ndarray, figure: Figure, height: float) -> NDArray[np.float64]:
    eyes = (figure[s.EYE, :3] + figure[s.EYE + s.RIGHT, :3]) / 2 - figure[s.HEAD, :3]
    centre = eyes * (1, 1, 0.5)
    if len(points) and not figure[s.EYE, s.POSED]:  # the wearer's are near the crown, however large the head
        centre[1] = max(centre[1], points[:, 1].max() / 2)
    radius = np.median(np.linalg.norm(points - centre, axis=1)) if len(points) else 0.0
    return np.append(centre, np.clip(radius / height, *_HEAD_RADII) * height + BESIDE_HEAD * height)
