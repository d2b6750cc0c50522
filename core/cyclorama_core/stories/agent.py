"""One agent: its variables, and what else must outlive the world service."""

from collections.abc import Mapping
from hashlib import blake2b
from typing import Any, NamedTuple

import msgspec

from cyclorama_core.stories.attributes import Memory
from cyclorama_core.stories.frame import Place
from cyclorama_core.stories.kinds import Kind
from cyclorama_core.stories.limits import STEPS_A_STATE, Meter
from cyclorama_core.stories.machines import fingerprint
from cyclorama_core.stories.program import Type
from cyclorama_core.stories.values import copied, typed
from cyclorama_proto.errors import Refusal, suggest

_MOST_FAULTS = 5


class Record(NamedTuple):
    """Its entity's attributes of these names."""

    state: dict[str, Any] | None
    memory: dict[str, Any] | None


class Agent:
    def __init__(self, name: str, entity_id: int) -> None:
        self.name, self.id, self.kind = name, entity_id, Kind()
        self.settings: dict[str, Any] = {}
        self.stored = self.storing = Record(None, None)
        """What the scene holds, and what it is about to."""
        self.size = 0
        """The steps that its last record took."""
        self.is_stopped = self.has_left = False
        self.overheard: frozenset[str] = frozenset()
        """Signals that others listen for too; `*` for all."""
        self.faults: dict[Place, tuple[str, int]] = {}
        self.restore(self.stored)

    def restore(self, record: Record) -> None:
        memory = msgspec.convert(copied(Meter(), record.memory or {}), Memory)
        self.state: dict[str, Any] = copied(Meter(), record.state or {})
        self.declared, self.hooked, self.timers = memory.declared, memory.hooked, memory.timers
        self.seen, self._draws = memory.seen, memory.draws

    def record(self) -> Record:
        memory = Memory(self.declared, self.hooked, self.timers, self.seen, self._draws)
        meters = Meter(), Meter()
        record = Record(*map(copied, meters, (self.state, msgspec.to_builtins(memory))))
        self.size = sum(STEPS_A_STATE - meter.steps for meter in meters)
        return record

    def become(self, kind: Kind) -> None:
        """As for any declaration: a variable keeps its value until its type or first value is changed."""
        first = kind.first_values(self.settings.get("state", {}))
        marks = {name: fingerprint([kind.variables[name].type, repr(first[name])]) for name in first}
        for name in [name for name, mark in self.declared.items() if marks.get(name) != mark]:
            self.state.pop(name, None)
        self.kind, self.declared, self.is_stopped, self.faults = kind, marks, False, {}
        kept, self.state = self.state, first
        for name, value in kept.items():
            try:
                self.state[name] = typed(Meter(), name, self.type_of(name), value)
            except Refusal as refusal:
                self.note_fault(kind.place, f"{refusal}, so it has its first value")
        self.seen = {each.key: self.seen[each.key] for each in kind.watches if each.key in self.seen}

    def type_of(self, name: str) -> Type:
        return self.kind.variables[name].type if name in self.kind.variables else "any"

    def set(self, meter: Meter, name: str, value: Any) -> None:
        if name not in self.state:
            raise self.lacks(name)
        if self.state[name] is not value:  # as after `+=`, which changes a list in place
            self.state[name] = typed(meter, name, self.type_of(name), value)

    def checked(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """Values from outside, as its variables would hold them."""
        for name in given.keys() - self.state.keys():
            raise self.lacks(str(name))
        return {name: typed(Meter(), name, self.type_of(name), value) for name, value in given.items()}

    def lacks(self, name: str) -> Refusal:
        return Refusal(f"{self.name} has no variable {name[:60]!r}; {suggest(name, self.state)}")

    def draw(self) -> float:
        self._draws += 1
        digest = blake2b(f"{self.kind.seed} {self._draws} {self.name}".encode(), digest_size=8).digest()
        return (int.from_bytes(digest) >> 11) / 2**53

    def note_fault(self, place: Place, why: str) -> int:
        """Returns how often it has failed there."""
        count = self.faults.pop(place, ("", 0))[1] + 1
        self.faults[place] = (why[:500], count)
        if len(self.faults) > _MOST_FAULTS:
            del self.faults[next(iter(self.faults))]
        return count

    def described_faults(self) -> list[str]:
        return [
            ": ".join(filter(None, [str(place), f"agent {self.name}", why]))
            + " (more than once)" * (count > 1)
            for place, (why, count) in self.faults.items()
        ]
