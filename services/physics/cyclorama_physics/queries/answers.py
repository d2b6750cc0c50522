"""Answers queries from a replica of the scene. The searching is done in threads, on stills."""

import asyncio
import math
from collections.abc import Collection
from hashlib import blake2b

import numpy as np
from numpy.typing import NDArray

from cyclorama_core.assets.library import Fetch
from cyclorama_core.bodies.attributes import BODY
from cyclorama_core.physics.walkable import WALKABLE
from cyclorama_core.rays.caster import RayCaster
from cyclorama_core.rays.every_hit import every_hit
from cyclorama_core.rays.still import Still
from cyclorama_core.scene.hierarchy import Hierarchy
from cyclorama_core.scene.solids import FIXED, VISIBLE, mark_subtrees
from cyclorama_core.scene.store import Scene, SceneChange
from cyclorama_core.scene.tables import pose_table, slot_table
from cyclorama_physics.queries.sampling import Doubles
from cyclorama_physics.queries.walk_map import WalkMap, what_matters
from cyclorama_proto.errors import Refusal, checked
from cyclorama_proto.queries import PATIENCE_S, Crossings, Journey, Rays, Walkable, Walker, Way
from cyclorama_proto.scene import Entity
from cyclorama_proto.values import Vec3, to_vector

_MAPS_KEPT = 3
_ONLY_AN_OBSTACLE = 2.0


class Queries:
    """Whoever owns the scene keeps its `local` and `seconds` current, and passes on each change."""

    def __init__(self, scene: Scene, rooms: list[str], fetch: Fetch) -> None:
        self._scene, world = scene, pose_table()
        self._hierarchy, self._caster = Hierarchy(scene, world), RayCaster(scene, world, rooms, fetch)
        self._floors: set[int] = set()
        self._bodies: set[int] = set()
        self._least_up = slot_table(np.float64)
        """For each floor, the cosine of its steepest slope."""
        self._maps: dict[bytes, WalkMap] = {}
        """The one that was used last comes last."""
        self._casting, self._walking = asyncio.Lock(), asyncio.Lock()
        self._take(scene.by_slot.values(), ())

    def changed(self, change: SceneChange) -> None:
        self._hierarchy.stale |= change.reshaped
        self._caster.changed(change)
        self._take(change.entities, change.removed)

    def _take(self, changed: Collection[Entity], removed: Collection[Entity]) -> None:
        slots = [entity.slot for entity in (*removed, *changed)]
        self._floors.difference_update(slots)
        self._bodies.difference_update(slots)
        for entity in changed:
            if BODY.of(entity.values) is not None:
                self._bodies.add(entity.slot)
            elif (walkable := WALKABLE.of(entity.values)) is not None:
                self._floors.add(entity.slot)
                self._least_up[entity.slot] = math.cos(math.radians(Walkable(**walkable).slope + 0.01))

    async def rays(self, message: Rays) -> Crossings:
        rays = message.unpack()
        await self._catch_up(message.revision)
        async with self._casting:
            still = self._caster.still(self._without(self._look(), self._slots(message.ignoring)))
            entities = self._scene.by_slot.copy()  # a slot may be another's by the time that the hits are in
            return await asyncio.to_thread(_cast, still, entities, rays, message.range or math.inf)

    async def path(self, message: Journey) -> Way:
        start, goal = checked(to_vector, message.start, "start"), checked(to_vector, message.goal, "goal")
        walker = checked(Walker.model_validate, message.walker)
        await self._catch_up(message.revision)
        async with self._walking:
            instances = self._without(
                self._with_floors(self._look()), self._slots(message.ignoring) | self._bodies
            )
            instances = self._caster.with_triangles(instances)
            instances = instances[self._caster.solids.turning_of[instances[:, 1]] == FIXED]
            is_floor = np.isin(instances[:, 1], list(self._floors))
            if not is_floor.any():
                return Way([], why="nothing is walkable; give a shape or a model the attribute `walkable`")
            least_up = np.where(is_floor, self._least_up[instances[:, 1]], _ONLY_AN_OBSTACLE)
            still = self._caster.still(instances)
            return await asyncio.to_thread(self._find, still, least_up, start, goal, walker)

    def _find(self, still: Still, least_up: Doubles, start: Vec3, goal: Vec3, walker: Walker) -> Way:
        still, least_up = what_matters(still, least_up, walker.height)
        sources = still.trees, still.poses, still.sizes, least_up, np.array([walker.height, walker.step])
        key = blake2b(b"".join(array.tobytes() for array in sources)).digest()
        kept = self._maps.pop(key, None)
        self._maps[key] = kept or WalkMap(still, least_up, walker.height, walker.step)
        if len(self._maps) > _MAPS_KEPT:
            del self._maps[next(iter(self._maps))]
        return self._maps[key].find(start, goal, walker.radius)

    async def _catch_up(self, revision: int) -> None:
        deadline = asyncio.get_running_loop().time() + PATIENCE_S / 2
        while self._scene.revision < revision or self._caster.awaited:
            if asyncio.get_running_loop().time() > deadline:
                late = "models are still loading" if self._caster.awaited else "the scene has not arrived yet"
                raise Refusal(f"{late}; ask again", "unavailable")
            await asyncio.sleep(0.002)

    def _look(self) -> NDArray[np.uint32]:
        """Places everything as of now, and returns the instances that can be met."""
        self._scene.motors.place(self._scene.local, self._scene.seconds)
        self._hierarchy.resolve_all()
        return self._caster.instances()

    def _slots(self, names: list[str]) -> set[int]:
        return {self._scene.find(name).slot for name in names}

    def _without(self, instances: NDArray[np.uint32], slots: set[int]) -> NDArray[np.uint32]:
        if not slots:
            return instances
        return instances[~mark_subtrees(self._scene, slots)[self._caster.owners(instances[:, 0])]]

    def _with_floors(self, instances: NDArray[np.uint32]) -> NDArray[np.uint32]:
        """A walk mesh need not itself be visible or solid, but it goes when something above it is hidden."""
        scene, floors = self._scene, np.array(sorted(self._floors), np.uint32)
        unmet = [
            slot
            for slot in floors[~np.isin(floors, instances[:, 0])].tolist()
            if all(VISIBLE.of(above.values) for above in list(scene.lineage(scene.by_slot[slot]))[1:])
        ]
        return np.concatenate([instances, np.array(unmet, np.uint32).repeat(2).reshape(-1, 2)])


def _cast(still: Still, entities: dict[int, Entity], rays: Doubles, limit: float) -> Crossings:
    hits = every_hit(still, rays, limit)
    slots, hits["entity"] = np.unique(hits["entity"], return_inverse=True)
    return Crossings([entities[slot].name for slot in slots.tolist()], hits.tobytes())
