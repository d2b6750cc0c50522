"""Computes the motors that are running: one entity's for a reader, or all of them in batches for a frame."""

from collections.abc import Collection, Iterator, Set
from typing import Any

import numpy as np

from cyclorama_core.behaviours.motor import WIDTHS, Motor, Rows
from cyclorama_core.plugins import registry
from cyclorama_core.scene.tables import PART_COLUMNS
from cyclorama_proto.motion import Poses, Slots
from cyclorama_proto.scene import POSE_PARTS, BehaviourSpec, Entity, Run

_Kind = tuple[str, tuple[str, ...], int]
"""Motors that agree in type, in what they write and in their number of parameters share a batch."""
_STARTED, _DURATION, _PARAMETERS = range(3)
PLACING = frozenset(("position", "rotation", "scale"))
LOOKS = frozenset(WIDTHS) - PLACING


def _evaluate(type_name: str, writes: tuple[str, ...], table: Rows, seconds: float) -> dict[str, Rows]:
    motor: type[Motor] = registry.load("behaviours", type_name)
    elapsed = np.minimum(np.maximum(seconds - table[_STARTED], 0), table[_DURATION])
    rows, outputs = motor.evaluate(table[_PARAMETERS:], elapsed), {}
    if rows.shape != (sum(map(WIDTHS.__getitem__, writes)), len(elapsed)) or not np.isfinite(rows).all():
        raise ValueError(f"it must give finite numbers for {', '.join(writes)}")
    for attribute in writes:
        outputs[attribute], rows = rows[: WIDTHS[attribute]], rows[WIDTHS[attribute] :]
    if "scale" in outputs:
        outputs["scale"] = np.maximum(outputs["scale"], 1e-6)
    return outputs


def _column(run: Run) -> tuple[float, ...]:
    return (run.started, run.duration, *run.parameters)


def run_values(spec: BehaviourSpec, run: Run, seconds: float) -> dict[str, Any]:
    """What a motor writes at that time, as attribute values."""
    values: dict[str, Any] = {}
    for attribute, rows in _evaluate(spec.type, run.writes, np.array(_column(run))[:, None], seconds).items():
        numbers = (rows.clip(0, 1) if attribute in ("color", "glow") else rows).ravel().tolist()
        values[attribute] = tuple(numbers) if len(numbers) > 1 else numbers[0]
    if "image" in values:
        values["image"] = spec.settings["images"][int(values["image"])]
    return values


def values_at(entity: Entity, seconds: float, wanted: Set[str] = WIDTHS.keys()) -> dict[str, Any]:
    """Of the motors that write anything wanted. One that fails writes nothing; `RunningMotors` reports it."""
    values: dict[str, Any] = {}
    for spec in entity.behaviours.values():
        try:
            if spec.run and not wanted.isdisjoint(spec.run.writes):
                values |= run_values(spec, spec.run, seconds)
        except Exception:
            continue
    return values


class _Batch:
    def __init__(self, parameters: int) -> None:
        self.members: list[tuple[int, str]] = []
        self.slots: Slots = np.zeros(4, np.uint32)
        self.table = np.zeros((_PARAMETERS + parameters, 4))
        self._index: dict[tuple[int, str], int] = {}

    def add(self, slot: int, name: str, run: Run) -> None:
        index = self._index[slot, name] = len(self.members)
        if index == len(self.slots):
            self.slots, self.table = np.tile(self.slots, 2), np.tile(self.table, 2)
        self.members.append((slot, name))
        self.slots[index], self.table[:, index] = slot, _column(run)

    def remove(self, slot: int, name: str) -> None:
        index, last = self._index.pop((slot, name)), self.members.pop()
        if index < len(self.members):
            self.members[index], self._index[last] = last, index
            self.slots[index], self.table[:, index] = last[0], self.table[:, len(self.members)]


class RunningMotors:
    def __init__(self) -> None:
        self.failed: dict[tuple[int, str], str] = {}
        """Why a motor cannot be computed here, by its entity's slot and its name."""
        self._batches: dict[_Kind, _Batch] = {}
        self._runs: dict[int, dict[str, tuple[_Kind, Run]]] = {}

    def __bool__(self) -> bool:
        return bool(self._runs)

    def update(self, entity: Entity) -> None:
        runs = {
            name: ((spec.type, run.writes, len(run.parameters)), run)
            for name, spec in entity.behaviours.items()
            if (run := spec.run)
        }
        if runs == self._runs.get(entity.slot, {}):
            return
        self.remove(entity.slot)
        for name, (kind, run) in runs.items():
            if kind not in self._batches:
                self._batches[kind] = _Batch(kind[2])
            self._batches[kind].add(entity.slot, name, run)
            self._runs[entity.slot] = runs

    def remove(self, slot: int) -> None:
        for name, (kind, _) in self._runs.pop(slot, {}).items():
            if self.failed.pop((slot, name), None) is None:
                self._leave(kind, slot, name)

    def _leave(self, kind: _Kind, slot: int, name: str) -> None:
        self._batches[kind].remove(slot, name)
        if not self._batches[kind].members:
            del self._batches[kind]

    def outputs(self, seconds: float, wanted: Collection[str]) -> Iterator[tuple[str, Slots, Rows]]:
        """An attribute, the slots for which motors write it, and its values."""
        for kind, batch in list(self._batches.items()):
            if any(attribute in wanted for attribute in kind[1]):
                count = len(batch.members)
                try:
                    outputs = _evaluate(kind[0], kind[1], batch.table[:, :count], seconds)
                except Exception:
                    self._weed_out(kind, batch, seconds)
                    continue
                yield from (
                    (name, batch.slots[:count], rows) for name, rows in outputs.items() if name in wanted
                )

    def _weed_out(self, kind: _Kind, batch: _Batch, seconds: float) -> None:
        for slot, name in list(batch.members):
            try:
                _evaluate(kind[0], kind[1], np.array(_column(self._runs[slot][name][1]))[:, None], seconds)
            except Exception as error:
                self.failed[slot, name] = repr(error)
                self._leave(kind, slot, name)

    def place(self, local: Poses, seconds: float) -> None:
        """Write every motor's position, rotation and scale into a table."""
        for attribute, slots, rows in self.outputs(seconds, PLACING):
            local[slots, PART_COLUMNS[POSE_PARTS[attribute][0]]] = rows.T
