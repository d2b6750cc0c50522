"""The solver of soft bodies."""

import math

import numpy as np
from numpy.typing import NDArray

from cyclorama_core.physics.forms import Form
from cyclorama_core.physics.lattices.building import build_lattice
from cyclorama_physics.soft.bodies import Body
from cyclorama_physics.soft.movers import Movers, bound_movers
from cyclorama_physics.soft.records import (
    BODY,
    CRUMPLED,
    EVENT,
    MOST_TOUCHES,
    NOT_FINITE,
    PAIR,
    SOUND,
    SPACE,
    table,
)
from cyclorama_physics.soft.settling import settle
from cyclorama_physics.soft.stepping import ASLEEP, find_islands, simulate
from cyclorama_physics.soft.trees import MOST_FOUND
from cyclorama_physics.soft.untangling import untangle
from cyclorama_physics.solver import Colliders, Contact, Drift, Meshes
from cyclorama_proto.errors import Refusal
from cyclorama_proto.motion import Slots
from cyclorama_proto.physics import MOST_MASSES, MOST_SOFT, Nature
from cyclorama_proto.soft import Soft
from cyclorama_proto.values import Pose, Vec3

MOST_BODIES, _MOST_PAIRS = MOST_SOFT, 1 << 18


class SoftSolver:
    """A `Solver[Soft]`, which has skins too."""

    def __init__(self) -> None:
        self._bodies: dict[int, Body] = {}
        self._held: set[int] = set()
        self._were_held: set[int] = set()
        self._faults: dict[int, str] = {}
        self._nature: Nature | None = None
        self._movers = Movers()
        self._rows, self._events = table(BODY, MOST_BODIES), table(EVENT, MOST_BODIES * MOST_TOUCHES)
        self._pairs, self._found = table(PAIR, _MOST_PAIRS), np.zeros(MOST_FOUND, np.int64)
        space = table(SPACE, 1)
        self._space, self._address = space[0], space.ctypes.data
        arrays = {"bodies": self._rows, "events": self._events, "pairs": self._pairs, "found": self._found}
        for name, array in arrays.items():
            self._space[name] = array.ctypes.data
        self._space["most_pairs"] = _MOST_PAIRS

    def add(self, slot: int, form: Form, settings: Soft, pose: Pose) -> None:
        lattice = build_lattice(form, settings)
        others = (self._rows["slot"] != slot) & (self._rows["slot"] != 0)
        if others.all():
            raise Refusal(f"a world has at most {MOST_BODIES} soft bodies")
        if self._rows["mass_count"][others].sum() + len(lattice.masses) > MOST_MASSES:
            raise Refusal(f"a world's soft bodies have at most {MOST_MASSES} masses together")
        self.remove(slot)
        row = int(others.argmin())
        self._bodies[slot] = Body(self._rows[row : row + 1], slot, lattice, settings, form.size)
        self._bodies[slot].place(pose)
        self._space["body_count"] = max(self._space["body_count"], row + 1)

    def remove(self, slot: int) -> None:
        if body := self._bodies.pop(slot, None):
            body.record["slot"] = body.record["has_moved"] = self._rows["calm"] = 0
            self._held.discard(slot)
            self._were_held.discard(slot)
            self._faults.pop(slot, None)

    def place(self, slot: int, pose: Pose) -> None:
        self._bodies[slot].place(pose)
        self._faults.pop(slot, None)
        self._rows["calm"] = 0  # others may have lain on it

    def hold(self, slot: int, pose: Pose, grip: Vec3) -> None:
        self._bodies[slot].hold(pose, grip)
        self._held.add(slot)

    def launch(self, slot: int, velocity: Vec3 | None, spin: Vec3 | None) -> None:
        self._bodies[slot].launch(velocity, spin)

    def push(self, slot: int, impulse: Vec3, point: Vec3 | None) -> None:
        self._bodies[slot].push(impulse, point)

    def step(self, seconds: float, nature: Nature, colliders: Colliders, meshes: Meshes) -> list[Contact]:
        if not self._bodies:
            colliders["impulse"] = colliders["twist"] = 0
            return []
        space, movers = self._space, self._movers
        if nature is not self._nature and nature != self._nature:
            self._obey(nature)
        if colliders is not movers.colliders or meshes is not movers.meshes:
            movers.follow(colliders, meshes)
            space["movers"], space["mover_count"] = movers.rows.ctypes.data, len(movers.rows)
        for slot in self._were_held - self._held:
            self._bodies[slot].release()
        self._were_held, self._held = self._held, set()
        space["seconds"] = seconds
        for phase in (bound_movers, untangle, find_islands, simulate, settle):
            phase(self._address)
        if space["fault_count"] or space["is_crowded"]:
            self._mend()
        events = self._events[: space["event_count"]].tolist()
        return [Contact(*event[:5], tuple(event[5].tolist())) for event in events]  # type: ignore[call-arg]

    def poses(self) -> tuple[Slots, NDArray[np.float64]]:
        moved = np.flatnonzero(self._rows["has_moved"])
        return self._rows["slot"][moved].astype(np.uint32), self._rows["pose"][moved]

    def skins(self, every: bool = False) -> list[tuple[int, bytes, bytes, int]]:
        """Of those that moved in the last step: the slot, and a `Stream`'s vertices, indices and layout."""
        slots = self._bodies if every else self._rows["slot"][self._rows["has_moved"] != 0].tolist()
        bodies = ((slot, self._bodies[slot]) for slot in slots)
        return [(slot, b.skin.vertices(b.address), b.skin.indices, b.skin.layout) for slot, b in bodies]

    def drift(self, slot: int) -> Drift:
        record = self._bodies[slot].record
        resting = bool(record["calm"] >= ASLEEP)
        velocity, spin = (tuple((record[name][:3] * (not resting)).tolist()) for name in ("velocity", "spin"))
        return Drift(velocity, spin, float(record["mass"]), resting)

    def save(self, slot: int) -> bytes:
        return self._bodies[slot].state().tobytes()

    def restore(self, slot: int, saved: bytes) -> None:
        self._bodies[slot].restore(saved)

    def faults(self) -> dict[int, str]:
        return dict(self._faults)

    def _obey(self, nature: Nature) -> None:
        space, self._nature, self._rows["calm"] = self._space, nature, 0
        space["gravity"][:3], space["wind"][:3], space["air"] = nature.gravity, nature.wind, nature.air
        space["ground"] = nature.ground_level if nature.ground else -math.inf
        space["friction"], space["bounce"] = nature.friction, nature.bounce
        self._faults.clear()  # a body with pins is never placed, and its fault would stay for ever

    def _mend(self) -> None:
        for slot, body in self._bodies.items():
            fault, body.record["fault"] = body.record["fault"], SOUND
            if fault == NOT_FINITE:
                self._faults[slot] = "its motion ran out of bounds, so it was put back"
                body.place(body.pose)
            elif fault == CRUMPLED:
                drift = self.drift(slot)
                body.place(body.pose)
                body.launch(drift.velocity, drift.spin)
            elif self._space["is_crowded"] and body.record["is_paired"] and body.record["has_moved"]:
                self._faults[slot] = (
                    f"over {_MOST_PAIRS} pairs of parts were near each other, and some were missed"
                )
        self._space["is_crowded"] = 0
