"""Gathers one pass: from the tables and some views, to instances and draw commands."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from cyclorama_core.models.model import LEVELS
from cyclorama_core.scene.solids import Solids
from cyclorama_proto.motion import Poses
from cyclorama_render.scene.finding import find
from cyclorama_render.scene.lens import FOUND, LENS, SIDES
from cyclorama_render.scene.ordering import write_commands
from cyclorama_render.scene.tables import Tables

INSTANCE_FLOATS, EXTRA_FLOATS, COMMAND_WORDS = 16, 12, 5
MOST_INSTANCES = 4_000_000


class Gatherer:
    """After `gather`, the arrays hold as many rows as `counts` says."""

    def __init__(self, tables: Tables) -> None:
        self._tables, self._lens = tables, np.zeros(1, LENS)
        self._settings = self._lens.view("f8")[LENS.fields["views"][1] // 8 :][:7]  # type: ignore[index]
        self.viewer, self.counts = self._lens["viewer"][0], self._lens.view("i8")[-6:]
        """Instances, those that are blended, extras, commands, runs, and those that are opaque."""
        self.overflowed = False
        self._buckets, self._states = np.zeros(0, np.uint32), np.zeros(0, np.uint32)
        self._make_room(1024)

    def _make_room(self, room: int) -> None:
        self.instances = np.zeros((room, INSTANCE_FLOATS), np.float32)
        self.extras = np.zeros((room, EXTRA_FLOATS), np.float32)
        self.commands = np.zeros((room, COMMAND_WORDS), np.uint32)
        self.runs = np.zeros((room, 3), np.int32)
        """A state, its first command, and their number."""
        self._found, self._firsts = np.zeros(room, FOUND), np.zeros(room, np.uint32)

    @property
    def focal(self) -> float:
        """Pixels that a metre of the world takes, at a depth of 1."""
        return float(self._settings[3])

    def gather(
        self,
        solids: Solids,
        world: Poses,
        views: NDArray[np.float32],
        width: int,
        tolerance: float,
        calls: int,
        shadows: bool = False,
        mirrored: bool = False,
    ) -> None:
        """A coarser level is used while it strays by no more than `tolerance` pixels."""
        tables, items = self._tables, self._tables.items.table
        if len(self._buckets) < len(items) * LEVELS * SIDES or len(self._states) < calls * SIDES:
            self._buckets = np.zeros(len(items) * LEVELS * SIDES, np.uint32)
            self._states = np.zeros(2 * calls * SIDES, np.uint32)
        self._settings[:] = len(views), width, tolerance, 0, 0, shadows, mirrored
        scene: list[Any] = [world, solids.size_of, solids.turning_of, tables.looks, tables.finishes]
        scene += [tables.outfits, items, tables.placed.table]
        arguments: list[Any] = [*scene, solids.shown(), views, self._lens, self._found]
        if (count := find(*arguments)) > len(self._found) < MOST_INSTANCES:
            self._make_room(min(MOST_INSTANCES, count + count // 2))
            arguments[-1] = self._found
            find(*arguments)
        self.overflowed = count > MOST_INSTANCES
        if blended := int(self.counts[1]):
            far_first = self._found[len(self._found) - blended :]
            far_first[:] = far_first.take(far_first["nearness"].argsort(kind="stable"))
        scene += [self._lens, self._found, self._buckets, self._firsts, self._states]
        scene += [self.instances, self.extras, self.commands, self.runs]
        write_commands(*scene)
