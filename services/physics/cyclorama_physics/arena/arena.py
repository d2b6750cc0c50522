"""Steps all that is physical in a scene. No I/O, and time is passed in."""

from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from cyclorama_core.assets.library import Fetch
from cyclorama_core.behaviours.attributes import SOLID
from cyclorama_core.bodies.attributes import BODY
from cyclorama_core.physics.attributes import NATURE
from cyclorama_core.pose.algebra import blend, nest, read_placement, read_pose, unnest, write_pose
from cyclorama_core.pose.kernels import kernel
from cyclorama_core.scene.hierarchy import Hierarchy
from cyclorama_core.scene.solids import mark_subtrees
from cyclorama_core.scene.store import Scene, SceneChange
from cyclorama_core.scene.tables import pose_table
from cyclorama_core.scene.writers import MOTOR, PHYSICS
from cyclorama_physics.arena.roster import Roster
from cyclorama_physics.solver import GROUND, Colliders, Contact, Meshes
from cyclorama_proto.errors import Refusal, checked
from cyclorama_proto.motion import Poses, Slots, Stream
from cyclorama_proto.physics import Launch, Movement, Nature, Push
from cyclorama_proto.scene import Entity, Signal
from cyclorama_proto.values import Vec3

_FULL_STRENGTH = 5.0
"""Metres a second at which a hit strikes a sound at a strength of 1."""
_USUAL_NATURE = Nature()


@kernel("void(u4[::1], f8[:, ::1], u4[::1], f4[:, ::1], f4[:, ::1], f4[:, ::1])", allocates=False)
def _take_poses(slots: Slots, poses: Any, parents: Slots, world: Poses, known: Poses, local: Poses) -> None:
    for index in range(len(slots)):
        write_pose(world, slots[index], read_pose(poses, index))
        write_pose(known, slots[index], read_pose(poses, index))
    for slot in slots:
        above = unnest(read_placement(world, parents[slot]))
        write_pose(local, slot, nest(above, read_placement(world, slot))[:7])


class Arena:
    def __init__(self, scene: Scene, fetch: Fetch, orders: deque[Signal]) -> None:
        """It takes pushes and launches from `orders` as they fall due."""
        self.hits: list[Signal] = []
        """For whoever steps it to take."""
        self._scene, self._world, self._known = scene, pose_table(), pose_table()
        self._hierarchy = Hierarchy(scene, self._world)
        self.roster = Roster(scene, self._world, self._known, fetch)
        self._natures: dict[int, Nature] = {}
        self._passable: set[int] = set()
        self._orders = orders
        self._moved: list[Slots] = []
        self._skins: dict[int, tuple[int, bytes, bytes, int]] = {}
        self._both: tuple[Any, Any, Colliders, Meshes] | None = None
        self._note(list(scene.by_slot.values()), [])

    def changed(self, change: SceneChange) -> None:
        self._hierarchy.stale |= change.reshaped
        self.roster.changed(change)
        self._note(change.entities, change.removed)

    def _note(self, entities: list[Entity], removed: list[Entity]) -> None:
        for entity in removed + entities if self._natures or self._passable else ():
            self._natures.pop(entity.id, None)
            self._passable.discard(entity.slot)
        for entity in entities:
            if nature := NATURE.of(entity.values):
                self._natures[entity.id] = Nature.model_validate(nature)
            if BODY.name in entity.values and not SOLID.of(entity.values):
                self._passable.add(entity.slot)

    def awaits(self, name: str) -> bool:
        """Whether the body cannot be made until a model has loaded."""
        entity = self._scene.by_name.get(name)
        return entity is not None and entity.slot in self.roster.awaiting

    def advance(
        self, steps: int, step_s: float, postures: bytes | None, has_time: Callable[[], bool] = lambda: True
    ) -> int:
        """Take the steps that end at `scene.seconds`. Returns how many it had time for."""
        scene, roster, end = self._scene, self.roster, self._scene.seconds
        self._resolve(end)
        if roster.catch_up():
            self._take_skins(every=True)
        if postures is not None:
            roster.scenery.take_postures(postures, self._passable)
        for order in [self._orders.popleft() for _ in range(len(self._orders))]:
            is_early = order.revision > scene.revision or self.awaits(order.entity)
            (self._orders.append if is_early else self._obey)(order)
        if not steps:
            return 0
        timed = self._under_motors() if steps > 1 else None
        roster.scenery.set_out(timed)
        for step in range(steps):
            left = steps - step
            scene.seconds = end - (left - 1) * step_s
            if steps > 1 and scene.motors:
                self._resolve(scene.seconds)
            roster.scenery.travel(step_s, left)
            self._lead(left, timed)
            self._step(step_s, scene.seconds)
            if not has_time():
                return step + 1
        return steps

    def _resolve(self, seconds: float) -> None:
        self._scene.motors.place(self._scene.local, seconds)
        self._hierarchy.resolve_all()

    def _under_motors(self) -> np.ndarray:
        """These are where world time puts them. Whatever else moves is known only once a frame."""
        writers = self._scene.writers[: self._scene.rows]
        return mark_subtrees(self._scene, np.flatnonzero((writers == MOTOR).any(axis=1)).tolist())

    def _obey(self, order: Signal) -> None:
        entity = self._scene.by_name.get(order.entity)
        member = self.roster.members.get(entity.slot) if entity else None
        with suppress(Refusal):  # a script may use these names for signals of its own
            if entity and member and member.solver:
                if order.name == "push":
                    push = checked(Push.model_validate, order.value)
                    member.solver.push(entity.slot, push.impulse, push.point)
                else:
                    given = {"velocity": order.value} if order.name == "release" else order.value
                    launch = checked(Launch.model_validate, given)
                    member.solver.launch(entity.slot, launch.velocity, launch.spin)

    def _place_of(self, name: str) -> Vec3 | None:
        entity = self._scene.by_name.get(name)
        return entity and tuple(self._world[entity.slot, :3].tolist())  # type: ignore[return-value]

    def _lead(self, steps_left: int, timed: np.ndarray | None) -> None:
        roster = self.roster
        for slot in sorted(roster.carried):
            share = 1.0 if timed is None or timed[slot] else 1 / steps_left
            pose = blend(read_pose(self._known, slot), read_pose(self._world, slot), share)
            self._known[slot, :7], solver = pose, roster.members[slot].solver
            if solver:
                solver.hold(
                    slot, pose, self._place_of(f"{self._scene.by_slot[slot].holder}.wand") or pose[:3]
                )
        for slot in sorted(roster.followers):
            if target := self._place_of(getattr(roster.members[slot].settings, "follows", "")):
                roster.rigid.aim(slot, target)

    def _step(self, seconds: float, world_time: float) -> None:
        roster, scenery = self.roster, self.roster.scenery
        nature = self._natures[min(self._natures)] if self._natures else _USUAL_NATURE
        contacts = roster.rigid.step(seconds, nature, scenery.colliders, scenery.meshes)
        colliders, meshes = self._with_rigid_bodies()
        contacts += roster.soft.step(seconds, nature, colliders, meshes)
        bodies = colliders[len(scenery.colliders) :]
        for body in bodies[bodies["impulse"].any(axis=1)] if len(bodies) else ():
            impulse = body["impulse"]
            point = body["after"][:3] + np.cross(impulse, body["twist"]) / (impulse @ impulse)
            roster.rigid.push(int(body["slot"]), tuple(impulse.tolist()), tuple(point.tolist()))
        for solver in (roster.rigid, roster.soft):
            slots, poses = solver.poses()
            if len(slots):
                own = self._scene.writers[slots, 0] == PHYSICS
                self._moved.append(slots := np.ascontiguousarray(slots[own], np.uint32))
                _take_poses(
                    slots, poses[own], self._scene.parents, self._world, self._known, self._scene.local
                )
        self._take_skins(every=False)
        for contact in contacts:
            self._announce(contact, world_time)

    def _with_rigid_bodies(self) -> tuple[Colliders, Meshes]:
        scenery, (bodies, hulls) = self.roster.scenery, self.roster.rigid.as_colliders()
        if not (len(bodies) and self.roster.soft_count):
            return scenery.colliders, scenery.meshes
        both = self._both
        if not both or both[0] is not scenery.colliders or both[1] is not bodies:
            both = self._both = (
                scenery.colliders,
                bodies,
                np.concatenate([scenery.colliders, bodies]),
                {**scenery.meshes, **hulls},
            )
        np.concatenate([scenery.colliders.view("u1"), bodies.view("u1")], out=both[2].view("u1"))
        return both[2], both[3]

    def _take_skins(self, every: bool) -> None:
        self._skins |= {skin[0]: skin for skin in self.roster.soft.skins(every=every)}

    def _announce(self, contact: Contact, world_time: float) -> None:
        scene, part = self._scene, self.roster.scenery.part(contact.other, contact.collider)
        told = {
            "impulse": contact.impulse,
            "speed": contact.speed,
            "point": contact.point,
            "time": world_time,
        }
        told |= {"strength": contact.speed / _FULL_STRENGTH, "part": part}
        pair = [scene.by_slot.get(slot) if slot != GROUND else None for slot in (contact.slot, contact.other)]
        for entity, other in (pair, pair[::-1]):
            if entity:
                value = told | {"other": other and other.name}
                with suppress(Refusal):
                    movement = self.movement(entity.name)
                    value |= {
                        "position": movement.position,
                        "velocity": movement.velocity,
                        "spin": movement.spin,
                    }
                self.hits.append(Signal(entity.name, "hit", value, None, scene.revision))

    def movement(self, name: str) -> Movement:
        slot = self._scene.find(name).slot
        if not ((member := self.roster.members.get(slot)) and member.solver):
            why = self.roster.faults.get(slot, "it is fixed" if member else "it is not yet rigid or soft")
            raise Refusal(f"{name} is not simulated: {why}", "conflict")
        position: Any = tuple(self._world[slot, :3].tolist())
        return Movement(self._scene.seconds, position, *member.solver.drift(slot))

    def take_changes(self, everything: bool) -> tuple[Slots, list[Stream]]:
        """The bodies that have moved since the last call, and their skins."""
        members, moved, self._moved = self.roster.members, self._moved, []
        if everything:
            self._take_skins(every=True)
            moved = [np.array(list(members), np.uint32)]
        slots = np.unique(np.concatenate([np.zeros(0, np.uint32), *moved]))
        skins = {name: Stream(name) for name in self.roster.ended_skins}
        for slot, vertices, indices, layout in self._skins.values():
            if slot in members and members[slot].solver is self.roster.soft:
                skins[members[slot].name] = Stream(members[slot].name, 3, layout, vertices, indices)
        self._skins, self.roster.ended_skins = {}, []
        return slots[self._scene.writers[slots, 0] == PHYSICS], list(skins.values())

    def stash(self) -> dict[int, bytes]:
        members = self.roster.members.items()
        return {member.id: member.solver.save(slot) for slot, member in members if member.solver}

    def faults(self) -> list[str]:
        roster, by_slot = self.roster, self._scene.by_slot
        faults = roster.faults | roster.rigid.faults() | roster.soft.faults()
        return [f"{by_slot[slot].name}: {why}" for slot, why in faults.items() if slot in by_slot]
