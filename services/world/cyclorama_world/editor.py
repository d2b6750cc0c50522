"""The rules of editing: turns an edit into a commit, or refuses it whole."""

import hashlib
from collections.abc import Container, Mapping
from typing import Any

from msgspec.structs import replace

from cyclorama_core.dataflow.plan import MAX_STEPS, binding_label, make_plan, processor_label
from cyclorama_core.dataflow.sources import Sources
from cyclorama_core.scene.attributes import find_attribute
from cyclorama_core.scene.store import Scene, bound_refusal, covered
from cyclorama_core.sensors.catalogue import device_kinds
from cyclorama_proto import wire
from cyclorama_proto.errors import Refusal, checked, suggest
from cyclorama_proto.scene import (
    POSE_PARTS,
    SITE,
    Bind,
    Binding,
    Change,
    Commit,
    Dataset,
    Delete,
    Derive,
    Edit,
    Flow,
    Put,
    SetDataset,
    SetProcessor,
    Update,
)
from cyclorama_proto.site import Site
from cyclorama_proto.values import to_datum, to_name, to_token
from cyclorama_world.draft import Draft

_MOST_DATASET_VALUES = 256


class Editor:
    """Owns the authoritative scene. `prepare` changes nothing; `apply` makes a logged commit current."""

    def __init__(self, site: Site, assets: Container[str]) -> None:
        self.scene = Scene()
        self._site, self._devices, self._assets = site, device_kinds(site), assets
        self._free_slots: set[int] = set()
        self._broken: dict[str, str] | None = None

    def prepare(self, edit: Edit) -> Commit:
        scene = self.scene
        transaction = _Transaction(scene, Draft(scene, self._free_slots, self._assets), edit.origin)
        declared = scene.declared
        if edit.declares:
            digest = hashlib.sha256(wire.encode(edit.changes)).hexdigest()[:16]
            transaction.declare(edit.changes, repeated=declared.get(edit.origin) == digest)
            declared = declared | {edit.origin: digest}
        else:
            for change in edit.changes:
                transaction.make(change)
        draft, flow = transaction.draft, transaction.flow()
        # The site file is the truth about the room, even where it breaks something stored.
        if edit.origin != SITE and (flow or draft.reshaped):
            self._check_flow(flow or scene.flow, draft, transaction.wired)
        entities, removed = list(draft.changed.values()), [s for s in draft.removed if s in scene.by_slot]
        return Commit(scene.id, draft.revision, draft.next_id, declared, entities, removed, flow)

    def apply(self, commit: Commit) -> None:
        rows = self.scene.rows
        change = self.scene.apply(commit)
        self._free_slots.update(range(rows, self.scene.rows), (entity.slot for entity in change.removed))
        self._free_slots.difference_update(entity.slot for entity in change.entities)
        if change.rewired or (change.reshaped and self._broken):
            self._broken = None

    def _problems(self, flow: Flow, draft: Draft) -> dict[str, str]:
        return make_plan(Sources(self._site, self._devices, flow, draft), draft.lineage).broken

    def _check_flow(self, flow: Flow, draft: Draft, wired: set[str]) -> None:
        if len(flow.bindings) + len(flow.processors) + len(flow.datasets) > MAX_STEPS:
            raise Refusal(
                f"the flow holds at most {MAX_STEPS} bindings, processors and datasets", "too_large"
            )
        if self._broken is None:
            self._broken = self._problems(self.scene.flow, Draft(self.scene, (), ()))
        problems = self._problems(flow, draft)
        for label, why in problems.items():
            if label in wired:
                raise Refusal(f"{label}: {why}")
        for label, why in problems.items():
            if label not in self._broken:
                raise Refusal(f"that would break {label} ({why}); remove or change it first", "conflict")


class _Transaction:
    def __init__(self, scene: Scene, draft: Draft, origin: str) -> None:
        self.draft, self.origin = draft, origin
        self.wired: set[str] = set()
        """The labels of the steps that this edit sets."""
        self._stored = scene.flow
        self._writers = dict(scene.writers)
        self._processors, self._datasets = dict(scene.flow.processors), dict(scene.flow.datasets)

    def flow(self) -> Flow | None:
        """The new flow, if it differs."""
        flow = Flow(list(dict.fromkeys(self._writers.values())), self._processors, self._datasets)
        return flow if flow != self._stored else None

    def make(self, change: Change) -> None:
        match change:
            case Put(name, values):
                self._put(name, values)
            case Update(name, values):
                self._update(name, values)
            case Delete(name):
                if self.draft.find(name).origin == SITE:
                    raise Refusal(f"{name} belongs to the site file, so it cannot be deleted", "conflict")
                self._delete(name)
            case Bind(entity, attribute, None):
                self._unbind(entity, attribute)
            case Bind(entity, attribute, str(source)):
                self._bind(Binding(entity, attribute, source, self.origin))
            case Derive(entity, attribute, source, value):
                binding = self._writers.get((entity, attribute))
                if binding and binding.source == source:
                    self.draft.assign(self.draft.open(entity), {attribute: value})
            case SetProcessor(name, None):
                _remove("processor", name, self._processors)
            case SetProcessor(name, spec) if spec:
                self._processors[checked(to_name, name)] = replace(spec, origin=self.origin)
                self.wired.add(processor_label(name))
            case SetDataset(name, None):
                _remove("dataset", name, self._datasets)
            case SetDataset(name, dict(values)):
                self._set_dataset(name, values)

    def declare(self, changes: list[Change], repeated: bool) -> None:
        if repeated:
            self._make_what_is_missing(changes)
            return
        for binding in set(self._writers.values()):
            if binding.origin == self.origin:
                self._unbind(binding.entity, binding.attribute)
        self._processors = {name: p for name, p in self._processors.items() if p.origin != self.origin}
        self._datasets = {name: d for name, d in self._datasets.items() if d.origin != self.origin}
        for change in changes:
            if isinstance(change, Put | Update):  # somebody may have bound it since the last run
                free = {key: v for key, v in change.values.items() if (change.name, key) not in self._writers}
                change = type(change)(change.name, free)
            if not (isinstance(change, Bind) and change.source is None and not self._is_bound(change)):
                self.make(change)
        wanted = {change.name for change in changes if isinstance(change, Put)}
        for name in [name for name in self.draft if name not in wanted]:
            if (entity := self.draft.get(name)) and entity.origin == self.origin:
                self._delete(name)

    def _make_what_is_missing(self, changes: list[Change]) -> None:
        made: set[str] = set()
        for change in changes:
            match change:
                case Put(name) if name not in self.draft or name in made:
                    made.add(name)
                case Update(name) | Delete(name) if name in made:
                    pass
                case Bind(entity, _, source) if entity in made or (source and not self._is_bound(change)):
                    pass
                case SetProcessor(name, spec) if spec and name not in self._stored.processors:
                    pass
                case SetDataset(name, values) if values is not None and name not in self._stored.datasets:
                    pass
                case _:
                    continue
            self.make(change)

    def _is_bound(self, change: Bind) -> bool:
        return any((change.entity, attribute) in self._writers for attribute in covered(change.attribute))

    def _put(self, name: str, values: Mapping[str, Any]) -> None:
        entity = self.draft.get(name)
        if entity is None:
            self.draft.assign(self.draft.create(name, self.origin), values)
        elif entity.origin == SITE:  # a head stays in its room
            self._update(name, values)
        else:
            before = ("parent", "position", "rotation", *entity.values)
            cleared = {attribute: None for attribute in before if (name, attribute) not in self._writers}
            self._update(name, {**cleared, **values})
            self.draft.open(name).origin = self.origin

    def _update(self, name: str, values: Mapping[str, Any]) -> None:
        for attribute in values:
            if binding := self._writers.get((name, attribute)):
                raise bound_refusal(attribute, binding)
        self.draft.assign(self.draft.open(name), values)

    def _delete(self, name: str) -> None:
        gone = set(self.draft.delete(self.draft.find(name)))
        self._writers = {key: binding for key, binding in self._writers.items() if key[0] not in gone}

    def _bind(self, binding: Binding) -> None:
        if binding.attribute != "pose":
            find_attribute(binding.attribute)
        entity = self.draft.open(binding.entity)
        for attribute in covered(binding.attribute):
            other = self._writers.get((binding.entity, attribute))
            if other and other.attribute == "pose" and binding.attribute != "pose":
                raise bound_refusal(attribute, other)
            self._writers[binding.entity, attribute] = binding
        self.draft.hand_over(entity, POSE_PARTS.get(binding.attribute, ()))
        self.wired.add(binding_label(binding))

    def _unbind(self, name: str, attribute: str) -> None:
        entity = self.draft.open(name)
        bindings = {
            part: self._writers[name, part] for part in covered(attribute) if (name, part) in self._writers
        }
        if not bindings:
            raise Refusal(f"{name}'s {attribute[:60]} is not bound", "unknown")
        for part, binding in bindings.items():
            if binding.attribute == "pose" and attribute != "pose":
                raise bound_refusal(attribute, binding)
            del self._writers[name, part]
            self.draft.hand_over(entity, POSE_PARTS.get(part, ()))

    def _set_dataset(self, name: str, values: Mapping[str, Any]) -> None:
        before = self._datasets.get(name) or Dataset({}, self.origin)
        fresh = {checked(to_token, key): checked(to_datum, v, key) for key, v in values.items()}
        if len(before.values | fresh) > _MOST_DATASET_VALUES:
            raise Refusal(f"a dataset holds at most {_MOST_DATASET_VALUES} values", "too_large")
        self._datasets[checked(to_name, name)] = Dataset(before.values | fresh, before.origin)


def _remove(noun: str, name: str, table: dict[str, Any]) -> None:
    if table.pop(name, None) is None:
        raise Refusal(f"there is no {noun} {name[:130]!r}; {suggest(name, table)}", "unknown")
