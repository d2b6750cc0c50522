"""The position hierarchy: world poses from poses that are relative to parents."""

import numpy as np

from cyclorama_core.pose.algebra import compose, read_pose, write_pose
from cyclorama_core.pose.kernels import kernel
from cyclorama_core.scene.store import Scene
from cyclorama_core.scene.tables import slot_table
from cyclorama_proto.motion import Poses, Slots
from cyclorama_proto.scene import ROOT


@kernel("i8(u4[::1], u4[::1], f4[:, ::1], f4[:, ::1], u4[::1])")
def _resolve(order: Slots, parents: Slots, local: Poses, world: Poses, moved: Slots) -> int:
    count = 0
    for slot in order:
        before, pose = read_pose(world, slot), read_pose(local, slot)
        write_pose(
            world, slot, pose if parents[slot] == ROOT else compose(read_pose(world, parents[slot]), pose)
        )
        if read_pose(world, slot) != before:
            moved[count] = slot
            count += 1
    return count


class Hierarchy:
    """Resolves in two passes: everything before the frame's latch, then only what follows a source."""

    def __init__(self, scene: Scene, world: Poses) -> None:
        self.all: Slots = np.zeros(0, np.uint32)
        self.latched: Slots = self.all
        """Slots with a bound pose, and those under them."""
        self.bound: Slots = self.all
        self.stale = True
        self._scene, self._world = scene, world
        self._moved: Slots = slot_table(np.uint32)

    def resolve_all(self) -> Slots:
        """Returns the slots that moved, good until the next call."""
        if self.stale:
            self._put_parents_first()
        scene = self._scene
        return self._moved[: _resolve(self.all, scene.parents, scene.local, self._world, self._moved)]

    def resolve_latched(self) -> None:
        _resolve(self.latched, self._scene.parents, self._scene.local, self._world, self._moved)

    def _put_parents_first(self) -> None:
        scene, self.stale = self._scene, False
        depth, above = np.zeros(scene.rows, np.uint16), scene.parents[: scene.rows]
        while above.any():
            depth += above != ROOT
            above = scene.parents[above]
        self.all = np.argsort(depth, kind="stable")[1:].astype(np.uint32)  # the root sorts first
        self.bound = np.flatnonzero(scene.bound[: scene.rows].any(axis=1)).astype(np.uint32)
        follows = np.zeros(scene.rows, np.bool_)
        follows[list(scene.descendants(self.bound.tolist()))] = True
        self.latched = self.all[follows[self.all]]
