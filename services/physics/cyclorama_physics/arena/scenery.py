"""The colliders: fixed entities, and the boxes of avatars."""

import math
from itertools import count
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cyclorama_core.bodies import skeleton as s
from cyclorama_core.bodies.wire import Unpacker
from cyclorama_core.physics.checking import FLAT_AXES, SHEET
from cyclorama_core.physics.forms import Form
from cyclorama_core.pose.algebra import blend, length, read_pose, subtract
from cyclorama_core.pose.kernels import kernel
from cyclorama_physics.arena.shadows import BOXES, PARTS, box_sizes, place_boxes
from cyclorama_physics.solver import BOX, COLLIDER, CYLINDER, MESH, SPHERE, Colliders, Shell
from cyclorama_proto.motion import Poses
from cyclorama_proto.rigid import Rigid

_KINDS = {"box": BOX, "plane": BOX, "panel": BOX, "sphere": SPHERE, "cylinder": CYLINDER}
_SKIN = Rigid(friction=0.8, bounce=1.0)
_MOST_SUDDEN, _FASTEST, _MOST_SUDDEN_TURN = 12.0, 60.0, 90.0
"""Metres and radians a second. What speeds up by more than this between two steps has jumped."""
_TRAIL = np.dtype([("id", "i8"), ("speed", "f8"), ("is_new", "i8"), ("is_timed", "i8")])


class _Entry(NamedTuple):
    rows: bytes
    """Colliders. numpy would join those field by field."""
    first_id: int
    shell: Shell | None = None
    centres: np.ndarray | None = None
    build: bytes = b""


@kernel(
    "void(collider[::1], trail[::1], f8[:, ::1], f8, i8)", allocates=False, collider=COLLIDER, trail=_TRAIL
)
def _travel(colliders: Any, trails: Any, goals: Any, seconds: float, steps_left: int) -> None:
    """A collider that has jumped starts where it ends, so it has no velocity to pass on."""
    for row in range(len(colliders)):
        trail, at, goal = trails[row], colliders[row].after, read_pose(goals, row)
        start, steps = (at[0], at[1], at[2], at[3], at[4], at[5], at[6]), 1 if trail.is_timed else steps_left
        speed, agreement = length(subtract(goal[:3], start[:3])) / (steps * seconds), 0.0
        for part in range(3, 7):
            agreement += start[part] * goal[part]
        turning = 2 * math.acos(min(1.0, abs(agreement))) / (steps * seconds)
        is_sudden = speed > min(_FASTEST, trail.speed + _MOST_SUDDEN) or turning > _MOST_SUDDEN_TURN
        if trail.is_new or is_sudden:
            start, speed = goal, 0.0
        trail.speed, trail.is_new = max(speed, 0.5 * trail.speed), 0
        end = goal if steps == 1 or start == goal else blend(start, goal, 1 / steps)
        for part in range(7):
            colliders[row].before[part], colliders[row].after[part] = start[part], end[part]


class Scenery:
    def __init__(self, world: Poses) -> None:
        self.colliders: Colliders = np.zeros(0, COLLIDER)
        self.meshes: dict[int, Shell] = {}
        self._world, self._ids, self._unpack = world, count(1), Unpacker()
        self._fixed: dict[int, _Entry] = {}
        self._avatars: dict[int, _Entry] = {}
        self._slots, self._figures = self._unpack(b"")
        self._trails, self._goals = np.zeros(0, _TRAIL), np.zeros((0, 7))
        self._is_stale = True

    def _rows(self, slot: int, settings: Rigid, halves: np.ndarray, kind: int) -> tuple[bytes, int]:
        rows = np.zeros(len(halves), COLLIDER)
        rows["id"] = rows["mesh"] = [next(self._ids) for _ in halves]
        rows["slot"], rows["kind"], rows["half"] = slot, kind, halves
        rows["friction"], rows["bounce"] = settings.friction, settings.bounce
        return rows.tobytes(), int(rows["id"][0])

    def fix(self, slot: int, form: Form, settings: Rigid, shell: Shell) -> None:
        half, kind = np.divide(form.size, 2), _KINDS.get(form.shape or "", MESH)
        across = half[::2] if kind == CYLINDER else half
        if kind in (SPHERE, CYLINDER) and np.ptp(across) > 0.01 * across.max():  # it is oval
            kind = MESH
        if form.shape in FLAT_AXES:
            half[FLAT_AXES[form.shape]] = SHEET / 2
        rows = self._rows(slot, settings, half[None], kind)
        self._fixed[slot], self._is_stale = _Entry(*rows, shell if kind == MESH else None), True

    def remove(self, slot: int) -> None:
        self._is_stale |= self._fixed.pop(slot, None) is not None

    def jumped(self, slots: list[int]) -> None:
        self._trails["is_new"][np.isin(self.colliders["slot"], slots)] = 1

    def take_postures(self, records: bytes, passable: set[int]) -> None:
        slots, figures = self._unpack(records)
        if passable:
            solid = ~np.isin(slots, list(passable))
            slots, figures = slots[solid], figures[solid]
        self._slots, self._figures, before, self._avatars = slots, figures, self._avatars, {}
        for slot, figure in zip(slots.tolist(), figures, strict=True):
            scale = round(self._world.item(slot, 7), 2)
            build, entry = figure[:, s.REST : s.POSED].tobytes() + str(scale).encode(), before.get(slot)
            if entry is None or entry.build != build:
                centres, halves = box_sizes(figure)
                rows, first = self._rows(slot, _SKIN, halves * max(scale, 0.01), BOX)
                if entry:  # while a height is being learnt, the limbs must keep their velocity
                    ids = self._trails["id"]
                    ids[(ids >= entry.first_id) & (ids < entry.first_id + BOXES)] += first - entry.first_id
                entry, self._is_stale = _Entry(rows, first, None, centres, build), True
            self._avatars[slot] = entry
        self._is_stale |= list(before) != list(self._avatars)

    def part(self, slot: int, collider: int) -> str | None:
        """The joint whose box has this id."""
        entry = self._avatars.get(slot)
        box = collider - entry.first_id if entry else -1
        return PARTS[box] if 0 <= box < BOXES else None

    def set_out(self, timed: NDArray[np.bool_] | None) -> None:
        """Before a frame's steps. `timed` marks the slots that will be placed anew for each of them."""
        if self._is_stale:
            self._line_up()
        if self._avatars:
            place_boxes(self._figures, self._slots, self._centres, self._world, self._goals)
        if timed is not None:
            self._trails["is_timed"][BOXES * len(self._avatars) :] = timed[self._fixed_slots]

    def travel(self, seconds: float, steps_left: int) -> None:
        """One step of the way to where the scene has them."""
        self._goals[BOXES * len(self._avatars) :] = self._world[self._fixed_slots, :7]
        _travel(self.colliders, self._trails, self._goals, seconds, steps_left)

    def _line_up(self) -> None:
        entries, self._is_stale = [*self._avatars.values(), *self._fixed.values()], False
        colliders = np.frombuffer(bytearray(b"".join(entry.rows for entry in entries)), COLLIDER)
        trails, goals = np.zeros(len(colliders), _TRAIL), np.zeros((len(colliders), 7))
        _, old, new = np.intersect1d(self._trails["id"], colliders["id"], return_indices=True)
        trails["is_new"] = 1
        trails[new], colliders["after"][new] = self._trails[old], self.colliders["after"][old]
        trails["id"] = colliders["id"]
        self.colliders, self._trails, self._goals = colliders, trails, goals
        self.meshes = {entry.first_id: entry.shell for entry in entries if entry.shell}
        self._centres = np.array([entry.centres for entry in self._avatars.values()]).reshape(-1, BOXES, 3)
        self._fixed_slots = np.array(list(self._fixed), np.intp)
