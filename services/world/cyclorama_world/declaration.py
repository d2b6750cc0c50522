"""Reconciles what a script or a site file declares with a scene that has lived on since its last run.

Only what differs from that origin's last declaration is applied. So a changed line wins, and everything
else keeps its run-time value, or stays deleted.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from msgspec import Struct, field
from msgspec.structs import replace

from cyclorama_core.scene.attributes import attributes
from cyclorama_core.scene.writers import covered, objection
from cyclorama_proto.edits import Attach, Bind, Change, Delete, Put, SetDataset, SetProcessor, Tune, Update
from cyclorama_proto.errors import Refusal
from cyclorama_proto.scene import SITE, BehaviourSpec, Binding, Dataset, Flow, ProcessorSpec
from cyclorama_world.transaction import Transaction


class _Declared(Struct, array_like=True):
    made: bool = False
    """Otherwise it is somebody else's entity, of which some attributes are declared."""
    values: dict[str, Any] = field(default_factory=dict)
    behaviours: dict[str, BehaviourSpec] = field(default_factory=dict)
    bindings: dict[str, str] = field(default_factory=dict)


class Declaration(Struct):
    entities: dict[str, _Declared] = field(default_factory=dict)
    processors: dict[str, ProcessorSpec] = field(default_factory=dict)
    datasets: dict[str, dict[str, Any]] = field(default_factory=dict)

    @property
    def made(self) -> set[str]:
        return {name for name, declared in self.entities.items() if declared.made}

    @property
    def flow(self) -> Flow:
        bindings = [
            Binding(name, *each) for name, own in self.entities.items() for each in own.bindings.items()
        ]
        return Flow(bindings, self.processors, {name: Dataset(each) for name, each in self.datasets.items()})


class _Tree:
    """Finds declared entities' children without looking through all."""

    def __init__(self, entities: dict[str, _Declared]) -> None:
        self._entities = entities
        self._ever_under: dict[str, set[str]] = {}

    def note(self, name: str, values: dict[str, Any]) -> None:
        if isinstance(parent := values.get("parent"), str):
            self._ever_under.setdefault(parent, set()).add(name)

    def _children(self, name: str) -> list[str]:
        candidates = self._entities.keys() & self._ever_under.get(name, ())
        return [each for each in candidates if self._entities[each].values.get("parent") == name]

    def targets(self, name: str, children: bool) -> list[_Declared]:
        names = self._children(name) if children else [name]
        return [self._entities.setdefault(each, _Declared()) for each in names]

    def forget(self, name: str) -> None:
        waiting = [name]
        while waiting:
            del self._entities[name := waiting.pop()]
            waiting += self._children(name)


def fold(changes: Iterable[Change]) -> tuple[Declaration, list[Change]]:
    """The state that some changes leave, and those of them, such as signals, that leave none."""
    declaration = Declaration()
    events: list[Change] = []
    entities, tree = declaration.entities, _Tree(declaration.entities)
    for change in changes:
        match change:
            case Put(name, values):
                entities[name] = _Declared(True, dict(values))
                tree.note(name, values)
            case Update(name, values):
                entities.setdefault(name, _Declared()).values.update(values)
                tree.note(name, values)
            case Delete(name) if name in entities and entities[name].made:
                tree.forget(name)
            case Bind(name, attribute, source):
                _set(entities.setdefault(name, _Declared()).bindings, attribute, source)
            case Attach(name, label, spec, to_children):
                for target in tree.targets(name, to_children):
                    _set(target.behaviours, label, spec)
            case Tune(name, label, settings, to_children):
                for target in tree.targets(name, to_children):
                    if before := target.behaviours.get(label):
                        target.behaviours[label] = replace(before, settings=before.settings | settings)
            case SetProcessor(name, processor):
                _set(declaration.processors, name, processor)
            case SetDataset(name, given):
                _set(
                    declaration.datasets,
                    name,
                    None if given is None else declaration.datasets.get(name, {}) | given,
                )
            case _:
                events.append(change)
    return declaration, events


def _is_made(declaration: Declaration, name: Any) -> bool:
    return isinstance(name, str) and name in declaration.entities and declaration.entities[name].made


def _set(table: dict[str, Any], key: str, value: object) -> None:
    if value is None:
        table.pop(key, None)
    else:
        table[key] = value


def _differing(old: dict[str, Any], new: dict[str, Any]) -> list[str]:
    return [key for key in old | new if key not in old or key not in new or old[key] != new[key]]


class Reconciler:
    def __init__(
        self, transaction: Transaction, old: Declaration, new: Declaration, site: Declaration
    ) -> None:
        """What a script makes and the `site` makes too, such as a person's body, stays the site's."""
        self._transaction, self._draft, self._make = transaction, transaction.draft, transaction.make
        self._old, self._new, self._site = old, new, site
        self._references = [
            name for name, attribute in attributes().items() if attribute.refers_to == "entity"
        ]
        self._made: dict[str, None] = {}

    def apply(self) -> None:
        old, new = self._old, self._new
        changed, rewired = _differing(old.entities, new.entities), _differing(old.processors, new.processors)
        for name in changed:
            self._make_if_missing(name)
        for name in [name for name in changed if name not in self._made] + list(self._made):
            if name in self._draft or name in new.entities:
                before = None if name in self._made else old.entities.get(name)
                self._settle(name, before or _Declared(), new.entities.get(name) or _Declared())
        for name in rewired:
            if name in new.processors or name in self._transaction.processors:
                self._make(SetProcessor(name, new.processors.get(name)))
        for change in self._dataset_changes():
            self._make(change)
        for name in changed:
            is_kept = _is_made(new, name) or _is_made(self._site, name)
            if name in self._draft and _is_made(old, name) and not is_kept:
                self._make(Delete(name))

    def _make_if_missing(self, name: str) -> None:
        """With whatever it refers to, which may have been deleted at run time."""
        waiting = [name]
        while waiting:
            declared = self._new.entities.get(name := waiting.pop())
            if declared and declared.made and name not in self._draft:
                self._draft.create(name, self._transaction.origin)
                self._made[name] = None
            elif declared and declared.made and self._transaction.origin == SITE:
                self._draft.open(name).origin = SITE
            referred = [declared.values.get(key) for key in self._references] if declared else []
            waiting += [
                str(each) for each in referred if _is_made(self._new, each) and each not in self._draft
            ]

    def _settle(self, name: str, old: _Declared, new: _Declared) -> None:
        """What the declaration itself has driving a changed value lets go while that value is set."""
        entity = self._draft.open(name)
        beneath = self._site.entities.get(name, _Declared()).values if old.made else {}
        values = {key: new.values.get(key, beneath.get(key)) for key in _differing(old.values, new.values)}
        if "scale" in old.bindings.keys() - new.bindings.keys():  # or a room would keep its body's growth
            values["scale"] = new.values.get("scale")
        rebound = _differing(old.bindings, new.bindings)
        rebound += [key for key in new.bindings if key not in rebound and values.keys() & set(covered(key))]
        for attribute in rebound:
            with suppress(Refusal):  # somebody has unbound it already
                self._make(Bind(name, attribute, None))
        restarted = _differing(old.behaviours, new.behaviours)
        for label in old.behaviours.keys() & entity.behaviours.keys():
            writes = run.writes if (run := entity.behaviours[label].run) else ()
            if label in restarted or values.keys() & set(writes):
                restarted.append(label)
                self._make(Attach(name, label, None))
                values |= {
                    key: new.values.get(key) for key in writes
                }  # a motor starts from the declared value
        bindings = self._transaction.bindings
        self._make(
            Update(
                name, {key: value for key, value in values.items() if not objection(entity, key, bindings)}
            )
        )
        for label in [label for label in new.behaviours if label in restarted]:
            self._make(Attach(name, label, new.behaviours[label]))
        for attribute in [attribute for attribute in new.bindings if attribute in rebound]:
            self._make(Bind(name, attribute, new.bindings[attribute]))

    def _dataset_changes(self) -> Iterator[Change]:
        for name in _differing(self._old.datasets, self._new.datasets):
            before, after = self._old.datasets.get(name, {}), self._new.datasets.get(name)
            if after is not None:
                exists = name in self._transaction.datasets
                yield SetDataset(
                    name, {key: after[key] for key in after if not exists or before.get(key) != after[key]}
                )
            elif name in self._transaction.datasets:
                yield SetDataset(name, None)
