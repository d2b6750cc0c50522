"""Finds what a ray or a touch meets first, among everything that is visible and solid."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cyclorama_core.assets.mesh import Mesh
from cyclorama_core.assets.primitives import primitive
from cyclorama_core.assets.store import DIGEST
from cyclorama_core.behaviours.attributes import SOLID
from cyclorama_core.pose.algebra import (
    add,
    carry,
    conjugate,
    dot,
    length,
    nest,
    read_placement,
    read_vector,
    rotate,
    scale,
    subtract,
    unnest,
)
from cyclorama_core.pose.kernels import kernel
from cyclorama_core.rays import bvh
from cyclorama_core.rays.bvh import Bvh, Floats, Integers
from cyclorama_core.scene.echoes import FIRST_ECHO
from cyclorama_core.scene.solids import NO_MESH, Solids
from cyclorama_core.scene.store import Scene, SceneChange
from cyclorama_proto.motion import Poses
from cyclorama_proto.scene import ROOT, Entity
from cyclorama_proto.values import Placement, Vec3

Fetch = Callable[[str, Callable[[bytes], Bvh], Callable[[Bvh], None]], None]
"""Gets an asset by its digest, decodes it, and delivers the result, at once or later."""
_SLOT, _ROOT_NODE = 0, 1
_RADIUS = 3


class Hit(NamedTuple):
    entity: Entity
    """For something that is shown through `shows`, the entity that shows it."""
    distance: float
    point: Vec3
    normal: Vec3
    """Facing back at the ray, or at the touch."""


@kernel("i8(i4[:, ::1], f4[:, ::1], f4[:, ::1], f4[:, ::1], i4[:, ::1], f4[:, ::1], f8[:, ::1])")
def _search(
    instances: Integers,
    sizes: Floats,
    world: Poses,
    boxes: Floats,
    links: Integers,
    triangles: Floats,
    query: NDArray[np.float64],
) -> int:
    """`query` has an origin, a direction (zero for a touch) and a limit. The answer is written over it."""
    origin, direction, limit = read_vector(query, 0, 0), read_vector(query, 1, 0), query[2, 0]
    touching, found, stack = dot(direction, direction) == 0, -1, np.empty(bvh.STACK, np.int32)
    for index in range(len(instances)):
        slot, root = instances[index, _SLOT], instances[index, _ROOT_NODE]
        offset, radius = subtract(origin, read_vector(world, slot, 0)), sizes[index, _RADIUS] * world[slot, 7]
        along = min(max(-dot(offset, direction), 0.0), limit)
        gap = add(offset, scale(direction, along))
        if root < 0 or dot(gap, gap) > (radius + limit * touching) ** 2:
            continue
        placement = read_placement(world, slot)
        back, size = conjugate(placement[3:7]), scale(read_vector(sizes, index, 0), placement[7])
        shrink, start = (1 / size[0], 1 / size[1], 1 / size[2]), rotate(back, offset)
        if touching:
            distance, nearest = bvh.nearest_point(boxes, links, triangles, stack, root, start, size, limit)
            normal = subtract(start, nearest)
        else:
            heading = bvh.stretch(rotate(back, direction), shrink)
            distance, face = bvh.first_hit(
                boxes, links, triangles, stack, root, bvh.stretch(start, shrink), heading, limit
            )
            normal = bvh.stretch(scale(face, -1.0 if dot(face, heading) > 0 else 1.0), shrink)
        if distance < limit:
            found, limit, query[2, 0] = slot, distance, distance
            query[1, 0], query[1, 1], query[1, 2] = scale(
                rotate(placement[3:7], normal), 1 / max(length(normal), 1e-300)
            )
    return found


class RayCaster:
    """Reads `world` as it stands. Whatever participants carry in their rooms is never in the way."""

    def __init__(self, scene: Scene, world: Poses, rooms: list[str], fetch: Fetch) -> None:
        self._scene, self._world, self._rooms, self._fetch = scene, world, rooms, fetch
        self._solids = Solids(scene)
        self._passable: set[int] = set()
        self._trees: dict[str, Bvh | None] = {}
        self._packed: tuple[list[str], Bvh, dict[str, int]] | None = None
        self._instances: tuple[Integers, Floats] | None = None
        self._query = np.zeros((3, 3))
        self._take(scene.by_slot.values(), ())

    def changed(self, change: SceneChange) -> None:
        if change.entities or change.removed:
            self._take(change.entities, change.removed)

    def _take(self, changed: Iterable[Entity], removed: Iterable[Entity]) -> None:
        changed, removed, self._instances = list(changed), list(removed), None
        self._solids.update(changed, removed)
        self._passable -= {entity.slot for entity in changed + removed}
        self._passable |= {entity.slot for entity in changed if not SOLID.of(entity.values)}
        used = self._solids.used()
        self._trees = {key: tree for key, tree in self._trees.items() if key in used}
        for key in used - self._trees.keys():
            self._trees[key] = None if DIGEST.fullmatch(key) else bvh.build(primitive(key))
            if self._trees[key] is None:
                self._fetch(key, lambda content: bvh.build(Mesh.unpack(content)), partial(self._arrived, key))

    def _arrived(self, key: str, tree: Bvh) -> None:
        if key in self._trees:
            self._trees[key], self._instances = tree, None

    def cast(self, origin: Vec3, direction: Vec3, limit: float = 1e9, ignoring: int = ROOT) -> Hit | None:
        """`direction` is a unit vector. The subtree at the slot `ignoring` is passed through."""
        return self._find(origin, direction, limit, ignoring)

    def touch(self, point: Vec3, radius: float, ignoring: int = ROOT) -> Hit | None:
        return self._find(point, (0.0, 0.0, 0.0), radius, ignoring)

    def _find(self, origin: Vec3, direction: Vec3, limit: float, ignoring: int) -> Hit | None:
        instances, sizes = self._instances = self._instances or self._gather()
        assert self._packed is not None
        if ignoring != ROOT:
            instances = instances.copy()
            instances[
                np.isin(instances[:, _SLOT], list(self._scene.descendants([ignoring]))), _ROOT_NODE
            ] = -1
        self._query[:] = origin, direction, (limit, 0, 0)
        slot = _search(instances, sizes, self._world, *self._packed[1], self._query)
        if slot < 0:
            return None
        while slot >= FIRST_ECHO:
            slot = int(self._scene.echoes[slot - FIRST_ECHO, 1])
        _, (x, y, z), (distance, _, _) = self._query.tolist()
        point = add(origin, scale(direction, distance) if any(direction) else scale((x, y, z), -distance))
        return Hit(self._scene.by_slot[slot], distance, point, (x, y, z))

    def _gather(self) -> tuple[Integers, Floats]:
        scene, solids = self._scene, self._solids
        trees = {key: tree for key, tree in sorted(self._trees.items()) if tree}
        if self._packed is None or self._packed[0] != list(trees):
            self._packed = (list(trees), *_pack(trees))
        _, packed, roots = self._packed
        slots, sources = solids.visible()
        rooms = [scene.by_name[room].slot for room in self._rooms if room in scene.by_name]
        root_of = np.array([roots.get(key, -1) for key in solids.keys], np.int32)[solids.mesh_of[sources]]
        wanted = (root_of >= 0) & ~np.isin(sources, list(scene.descendants([*rooms, *self._passable])))
        slots, root_of, sizes = slots[wanted], root_of[wanted], solids.size_of[sources[wanted]]
        corners = np.abs(packed.boxes[root_of]).reshape(-1, 2, 3).max(axis=1)
        radii = np.linalg.norm(corners * sizes, axis=1) * np.float32(1.001)
        return np.column_stack([slots.astype(np.int32), root_of]), np.column_stack([sizes, radii])

    def outline(self, slot: int, placement: Placement) -> "Outline":
        """Of a subtree, if its root were placed so in the world."""
        scene, solids, clouds = self._scene, self._solids, [np.zeros((0, 3))]
        moved = nest((0.0, 0.0, 0.0) + placement[3:], unnest(scene.world_placement(slot)))
        for each in scene.descendants([slot]):
            if solids.mesh_of[each] != NO_MESH and (tree := self._trees[solids.keys[solids.mesh_of[each]]]):
                x, y, z = (tree.triangles.reshape(-1, 3) * solids.size_of[each]).T
                clouds.append(np.array(carry(nest(moved, scene.world_placement(each)), (x, y, z))).T)
        return Outline(np.concatenate(clouds) if len(clouds) > 1 else np.zeros((1, 3)))


class Outline:
    """The shape of a subtree about its origin, in the world's axes."""

    def __init__(self, points: NDArray[np.float64]) -> None:
        self._points = points
        x, y, z = (points.min(axis=0) + points.max(axis=0)).tolist()
        self.middle: Vec3 = (x / 2, y / 2, z / 2)

    def reach(self, direction: Vec3) -> float:
        return float((self._points @ direction).max())


def _pack(trees: dict[str, Bvh]) -> tuple[Bvh, dict[str, int]]:
    """All the trees in one set of arrays, and the root of each."""
    parts, roots, nodes, triangles = (
        [Bvh(np.zeros((0, 6), np.float32), np.zeros((0, 2), np.int32), np.zeros((0, 9), np.float32))],
        {},
        0,
        0,
    )
    for key, tree in trees.items():
        links = tree.links.copy()
        links[:, 0] += np.where(links[:, 1] == 0, nodes, triangles).astype(np.int32)
        parts.append(tree._replace(links=links))
        roots[key], nodes, triangles = nodes, nodes + len(links), triangles + len(tree.triangles)
    return Bvh(*(np.concatenate(arrays) for arrays in zip(*parts, strict=True))), roots
