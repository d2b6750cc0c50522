"""The rules for each kind of change."""

from collections import defaultdict
from collections.abc import Mapping
from copy import copy
from typing import Any

from msgspec.structs import astuple, replace

from cyclorama_core.behaviours.attributes import GRAB
from cyclorama_core.dataflow.plan import binding_label, processor_label
from cyclorama_core.scene.attributes import find_attribute
from cyclorama_core.scene.store import Scene
from cyclorama_core.scene.writers import PARTS, by_target, covered, objection
from cyclorama_proto import edits
from cyclorama_proto.errors import Refusal, checked, suggest
from cyclorama_proto.fixtures import Fixture
from cyclorama_proto.parcels import Ledger
from cyclorama_proto.scene import GUEST, POSE_PARTS, SITE, Binding, Dataset, Entity, Flow, Signal, WorldTime
from cyclorama_proto.values import to_datum, to_name, to_number, to_token
from cyclorama_world.attachments import Attachments
from cyclorama_world.devices import DeviceRules
from cyclorama_world.draft import Draft
from cyclorama_world.fixtures import set_channels
from cyclorama_world.spares import SpareRules

_MOST_DATASET_VALUES = 256
_FASTEST_RATE = 100


class Transaction:
    def __init__(
        self, scene: Scene, draft: Draft, origin: str, time: WorldTime, rules: DeviceRules, spares: SpareRules
    ) -> None:
        self.draft, self.origin, self.time, self.declared = draft, origin, time, scene.declared
        draft.seconds = time.seconds
        self.signals: list[Signal] = []
        self.ledger: Ledger | None = None
        """The new one, if it has been opened."""
        self._stored_ledger = scene.ledger
        self.fixtures: Mapping[str, Fixture] = {}
        self.wired: set[str] = set()
        """The labels of the steps that this edit sets."""
        self.bindings, self._stored_bindings = dict(scene.bindings), scene.bindings
        self._bound: defaultdict[str, list[str]] | None = None
        """Each entity's attributes that may be among those, from the first deletion on."""
        self.processors, self.datasets = dict(scene.flow.processors), dict(scene.flow.datasets)
        self.devices = rules.still_good(scene.flow.devices) if origin == SITE else scene.flow.devices
        self.spares = spares.still_worn(scene.flow)
        self._stored, self._device_rules, self._spare_rules = scene.flow, rules, spares
        self._attachments = Attachments(draft, self.bindings, time.seconds, self.signals)

    def open_ledger(self) -> Ledger:
        """A copy whose tables may be changed."""
        self.ledger = self.ledger or Ledger(*map(copy, astuple(self._stored_ledger)))
        return self.ledger

    def flow(self) -> Flow | None:
        """The new flow, if it has changed. An equal one may be for an entity that was made again."""
        flow = self._flow_now()
        return flow if self.wired or flow != self._stored else None

    def _flow_now(self) -> Flow:
        is_as_stored = self.bindings == self._stored_bindings
        bindings = self._stored.bindings if is_as_stored else list(dict.fromkeys(self.bindings.values()))
        return Flow(bindings, self.processors, self.datasets, self.devices, self.spares)

    def settle_spares(self) -> None:
        """Call once the site file's declaration has been applied."""
        for change in list(self._spare_rules.after_declaration(self._flow_now(), self.wired, self.declared)):
            self.make(change)

    def make(self, change: edits.Change) -> None:
        match change:
            case edits.Put(name, values):
                self._put(name, values)
            case edits.Update(name, values):
                self._update(name, values)
            case edits.Delete(name):
                if self.draft.find(name).origin == SITE != self.origin:
                    raise Refusal(f"{name} belongs to the site file, so it cannot be deleted", "conflict")
                if self.draft.find(name).origin == GUEST:
                    raise Refusal(f"{name} belongs to a guest, and goes when that site leaves", "conflict")
                self.remove(self.draft.find(name))
            case edits.Bind(entity, attribute, None):
                self._unbind(entity, attribute)
            case edits.Bind(entity, attribute, str(source)):
                self._bind(Binding(entity, attribute, source, self.origin))
            case edits.Derive(entity, attribute, source, value):
                binding = self.bindings.get((entity, attribute))
                if binding and binding.source == source:
                    self.draft.assign(self.draft.open(entity), {attribute: value})
            case edits.SetProcessor(name, None):
                _remove("processor", name, self.processors)
            case edits.SetProcessor(name, spec) if spec:
                is_the_sites = name in self.processors and self.processors[name].origin == SITE
                origin = SITE if is_the_sites else self.origin  # or the next `Clear` would take it away
                self.processors[checked(to_name, name)] = replace(spec, origin=origin)
                self.wired.add(processor_label(name))
            case edits.SetDataset(name, None):
                _remove("dataset", name, self.datasets)
            case edits.SetDataset(name, dict(values)):
                self._set_dataset(name, values)
            case edits.SetDevice(name, table, until_restart):
                self.devices = self._device_rules.change(self.devices, name, table, until_restart)
            case edits.Wear():
                self._wear(change)
            case edits.Attach():
                self._attachments.attach(change)
            case edits.Tune():
                self._attachments.tune(change)
            case edits.Start(entity, name):
                self._attachments.start(self.draft.open(entity), name)
            case edits.Finish(entity, name) if entity in self.draft:
                self._attachments.finish(self.draft.open(entity), name)
            case edits.Grab(entity, participant):
                self._grab(self.draft.open(entity), participant)
            case edits.Release():
                self._release(change)
            case edits.Send(entity, signal, value):
                name = self.draft.find(entity).name if entity else ""
                self.signals.append(Signal(name, checked(to_name, signal, "signal"), value))
            case edits.SetLevels():
                set_channels(change, self.draft, self.bindings, self.fixtures)
            case edits.SetRate(rate):
                if not 0 <= rate <= _FASTEST_RATE:
                    raise Refusal(
                        f"rate: world time runs at 0 to {_FASTEST_RATE} times real time, not {rate}"
                    )
                self.time = replace(self.time, rate=rate)
            case edits.Clear():
                self._clear(change)

    def _put(self, name: str, values: Mapping[str, Any]) -> None:
        entity = self.draft.get(name)
        if entity is None:
            self.draft.assign(self.draft.create(name, self.origin), values)
        elif entity.origin in (SITE, GUEST):  # a head stays in its room
            self._update(name, values)
        else:
            before = [
                "parent",
                *PARTS,
                *(key for key in entity.values if key != "interactive" or not entity.behaviours),
            ]
            self._update(
                name, {**{key: None for key in before if not objection(entity, key, self.bindings)}, **values}
            )

    def _update(self, name: str, values: Mapping[str, Any]) -> None:
        entity = self.draft.open(name)
        for attribute in values:
            self._attachments.take_over(entity, attribute)
        self.draft.assign(entity, values)

    def remove(self, entity: Entity) -> set[str]:
        """With all that is under it, and their bindings."""
        if self._bound is None:
            self._bound = defaultdict(list)
            for name, attribute in self.bindings:
                self._bound[name].append(attribute)
        for name in (gone := set(self.draft.delete(entity))):
            for attribute in self._bound.pop(name, ()):
                self.bindings.pop((name, attribute), None)
        return gone

    def rewire(self, bindings: list[Binding]) -> None:
        """Put these in place of all bindings, unchecked."""
        self._bound = None
        self.bindings.clear()
        self.bindings.update(by_target(bindings))

    def _bind(self, binding: Binding) -> None:
        if binding.attribute != "pose":
            find_attribute(binding.attribute)
        entity = self.draft.open(binding.entity)
        for attribute in covered(binding.attribute):
            other = self.bindings.get((entity.name, attribute))
            if other and (other.attribute != "pose" or binding.attribute == "pose"):
                del self.bindings[entity.name, attribute]
            self._attachments.take_over(entity, attribute)
            self.bindings[entity.name, attribute] = binding
            if self._bound is not None:
                self._bound[entity.name].append(attribute)
        self.draft.hand_over(entity, POSE_PARTS.get(binding.attribute, ()))
        self.wired.add(binding_label(binding))

    def _unbind(self, name: str, attribute: str) -> None:
        entity = self.draft.open(name)
        parts = [part for part in covered(attribute) if (name, part) in self.bindings]
        if not parts:
            raise Refusal(f"{name}'s {attribute[:60]} is not bound", "unknown")
        for part in parts:
            if self.bindings[name, part].attribute == "pose" and attribute != "pose":
                self._attachments.take_over(entity, part)  # which refuses, and names the binding
            del self.bindings[name, part]
            self.draft.hand_over(entity, POSE_PARTS.get(part, ()))

    def _set_dataset(self, name: str, values: Mapping[str, Any]) -> None:
        before = self.datasets.get(name) or Dataset({}, self.origin)
        fresh = {checked(to_token, key): checked(to_datum, value, key) for key, value in values.items()}
        if len(before.values | fresh) > _MOST_DATASET_VALUES:
            raise Refusal(f"a dataset holds at most {_MOST_DATASET_VALUES} values", "too_large")
        self.datasets[checked(to_name, name)] = Dataset(before.values | fresh, before.origin)

    def _wear(self, change: edits.Wear) -> None:
        """The way from the sensor stays the site's, so that no saved world holds it and no load undoes it."""
        flow, origin = self._flow_now(), self.origin
        self.spares, self.origin = self._spare_rules.change(flow, change), SITE
        for step in list(self._spare_rules.rewiring(flow, change, self.declared)):
            self.make(step)
        self.origin = origin

    def _grab(self, entity: Entity, participant: str) -> None:
        if entity.holder == participant:
            return
        if not GRAB.of(entity.values):
            raise Refusal(f"{entity.name} cannot be grabbed", "conflict")
        for part in PARTS:
            self._attachments.take_over(entity, part)
        entity.holder = participant
        self.draft.hand_over(entity, range(len(PARTS)))
        self.signals.append(Signal(entity.name, "grab", None, participant))

    def _release(self, change: edits.Release) -> None:
        held = self.draft.get(change.entity)
        if held and held.holder == change.participant:
            entity = self.draft.open(held.name)
            entity.holder, last = None, change.placement or entity.placement
            self.draft.assign(entity, {"position": last[:3], "rotation": last[3:7], "scale": last[7]})
            self.signals.append(Signal(entity.name, "release", change.velocity, change.participant))

    def _clear(self, change: edits.Clear) -> None:
        for key in [key for key, binding in self.bindings.items() if binding.origin != SITE]:
            del self.bindings[key]
        self.processors = {name: spec for name, spec in self.processors.items() if spec.origin == SITE}
        self.datasets = {name: dataset for name, dataset in self.datasets.items() if dataset.origin == SITE}
        for name in list(self.draft):
            if (entity := self.draft.get(name)) and entity.origin != SITE:
                self.remove(entity)
        for entity in map(self.draft.open, list(self.draft)):
            entity.behaviours, entity.holder = {}, None
            if not entity.name.endswith(".body") or change.forget_declarations:  # no saved world holds it
                entity.values = {}
            if entity.name.endswith(".room"):
                self.draft.assign(entity, dict.fromkeys(("parent", *PARTS)))
        self.time = replace(self.time, seconds=checked(to_number, change.seconds, "time"))
        self.draft.seconds = self.time.seconds
        self._attachments = Attachments(self.draft, self.bindings, self.time.seconds, self.signals)
        self.declared = {} if change.forget_declarations else self.declared
        if change.forget_declarations and self._stored_ledger.abroad:
            self.open_ledger().abroad = {}


def _remove(noun: str, name: str, table: dict[str, Any]) -> None:
    if table.pop(name, None) is None:
        raise Refusal(f"there is no {noun} {name[:130]!r}; {suggest(name, table)}", "unknown")
