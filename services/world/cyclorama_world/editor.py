"""Turns an edit into a commit, or refuses it whole."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Protocol

from cyclorama_core.dataflow.extracts import feeding
from cyclorama_core.dataflow.footing import is_wired_alike, names_in
from cyclorama_core.dataflow.plan import MAX_STEPS, make_plan, processor_label
from cyclorama_core.dataflow.sources import Sources
from cyclorama_core.scene.store import Scene, SceneChange
from cyclorama_proto import wire
from cyclorama_proto.edits import Change, Clear, Edit
from cyclorama_proto.errors import Refusal
from cyclorama_proto.scene import GUEST, HOST, SCRIPT, SITE, Commit, Flow, Signal, WorldTime
from cyclorama_proto.site import Site
from cyclorama_world.bodies import BodyRules
from cyclorama_world.declaration import Declaration, Reconciler, fold
from cyclorama_world.devices import DeviceRules
from cyclorama_world.draft import Draft
from cyclorama_world.fitting import Fitter
from cyclorama_world.physics_rules import PhysicsRules
from cyclorama_world.spares import SpareRules
from cyclorama_world.transaction import Transaction

_decode_declaration: wire.Decoder[Declaration] = wire.Decoder(Declaration)


def read_declaration(content: bytes | None) -> Declaration:
    return _decode_declaration(content) if content else Declaration()


class Assets(Protocol):
    def __contains__(self, digest: object) -> bool: ...
    def get(self, digest: str) -> bytes | None: ...
    def put(self, content: bytes) -> str: ...


class Manoeuvre(Edit, kw_only=True):
    """An edit of the world service's own, which no message can ask for."""

    work: Callable[[Transaction, Callable[[], set[str]]], object]
    """Is also given a way to learn the names that the script makes."""


class Editor:
    """Owns the authoritative scene. `prepare` leaves it as it is; `apply` makes a logged commit current."""

    def __init__(self, site: Site, assets: Assets) -> None:
        self.scene = Scene()
        self._site, self._devices, self._assets = site, DeviceRules(site), assets
        self._fitter, self._physics = Fitter(assets.get), PhysicsRules(self.scene, assets.get)
        self._bodies = BodyRules(self.scene, self._fitter)
        self._spares = SpareRules(site, self._devices, self._site_flow)
        self._free_slots: set[int] = set()
        self._broken: dict[str, str] | None = None
        self._named: set[str] | None = None

    def prepare(self, edit: Edit, time: WorldTime) -> tuple[Commit, list[Signal]]:
        """The signals are to be sent once the commit is."""
        scene, draft = self.scene, Draft(self.scene, self._free_slots, self._assets, self._fitter)
        scene.seconds = time.seconds
        transaction = Transaction(scene, draft, edit.origin, time, self._devices, self._spares)
        transaction.fixtures = self._site.fixtures
        for change in self._declare(edit, transaction) if edit.declares else edit.changes:
            transaction.make(change)
        if isinstance(edit, Manoeuvre):
            edit.work(transaction, lambda: read_declaration(self._declaration_of(SCRIPT)).made)
        if edit.origin == SITE:
            transaction.settle_spares()
        if draft.removed:
            draft.drop_dangling_references()
            if edit.origin not in (SITE, GUEST, HOST) and not edit.declares:  # that must be sound as written
                self._drop_stranded_processors(transaction)
        flow, is_loaded = transaction.flow(), any(isinstance(change, Clear) for change in edit.changes[:1])
        # The site file is the truth about the room, even where it breaks something stored.
        # People come and go, and a host's world changes, whatever that breaks.
        if edit.origin not in (SITE, GUEST, HOST):
            if transaction.wired or self._may_break_flow(flow, draft):
                self._check_flow(flow or scene.flow, draft, transaction.wired)
            self._bodies.check(draft, partial(self._sources, flow or scene.flow, draft), is_loaded)
        self._physics.check(draft, is_loaded)
        entities, removed = list(draft.changed.values()), [s for s in draft.removed if s in scene.by_slot]
        header = (scene.id, draft.revision, draft.next_id, transaction.declared, transaction.time)
        commit = Commit(*header, entities, removed, flow, edit=edit.id, ledger=transaction.ledger)
        return commit, transaction.signals

    def _may_break_flow(self, flow: Flow | None, draft: Draft) -> bool:
        """A new parent can close a loop, but only through a binding, which is allowed."""
        if (flow and not is_wired_alike(self.scene.flow, flow)) or self._bodies.loses_one(draft):
            return True
        if draft.came_or_went and self._named is None:
            self._named = names_in(self.scene.flow)
        return not draft.came_or_went.isdisjoint(self._named or ())

    def _declare(self, edit: Edit, transaction: Transaction) -> list[Change]:
        """Returns the changes that are not part of a declaration, and are simply made."""
        new, events = fold(edit.changes)
        before, ledger = self._declaration_of(edit.origin), self.scene.ledger
        if edit.origin == SCRIPT and (ledger.abroad or ledger.passports):
            from cyclorama_world.portals.homeland import make_way, put_off

            new = put_off(read_declaration(before), read_declaration(wire.encode(new)), self.scene)
            make_way(transaction, self.scene, new.made)
        content = wire.encode(new)
        if content != before:
            # Both go through the wire, so that a tuple and the list that it comes back as compare equal.
            site = None if edit.origin == SITE else self._declaration_of(SITE)
            Reconciler(transaction, *map(read_declaration, (before, content, site))).apply()
            transaction.declared = transaction.declared | {edit.origin: self._assets.put(content)}
        return events

    def _declaration_of(self, origin: str) -> bytes | None:
        return self._assets.get(self.scene.declared.get(origin, ""))

    def _site_flow(self, declared: Mapping[str, str]) -> Flow:
        return read_declaration(self._assets.get(declared.get(SITE, ""))).flow

    def apply(self, commit: Commit) -> SceneChange:
        rows = self.scene.rows
        change = self.scene.apply(commit)
        self._free_slots.update(range(rows, self.scene.rows), (entity.slot for entity in change.removed))
        self._free_slots.difference_update(entity.slot for entity in change.entities)
        self._bodies.changed(change)
        self._physics.changed(change)
        if change.rewired or (change.reshaped and self._broken):
            self._broken = self._named = None
        return change

    def _sources(self, flow: Flow, draft: Draft) -> Sources:
        return Sources(self._site, self._devices.kinds(flow.devices), flow, draft)

    def _problems(self, flow: Flow, draft: Draft) -> dict[str, str]:
        return make_plan(self._sources(flow, draft), draft.lineage).broken

    def _drop_stranded_processors(self, transaction: Transaction) -> None:
        """Those that lay between deleted entities go with them, as a slider's do."""
        stored, draft = self.scene.flow, transaction.draft
        gone = {name for name in draft.came_or_went if name not in draft}
        served = feeding(stored, (each for each in stored.bindings if each.entity in gone)).processors
        if served and (flow := transaction.flow()):
            broken = self._problems(flow, draft).keys() - transaction.wired - self._already_broken().keys()
            for name, spec in served.items():
                if processor_label(name) in broken and spec.origin != SITE:
                    del transaction.processors[name]

    def _already_broken(self) -> dict[str, str]:
        if self._broken is None:
            self._broken = self._problems(self.scene.flow, Draft(self.scene, (), (), self._fitter))
        return self._broken

    def _check_flow(self, flow: Flow, draft: Draft, wired: set[str]) -> None:
        if len(flow.bindings) + len(flow.processors) + len(flow.datasets) > MAX_STEPS:
            raise Refusal(
                f"the flow holds at most {MAX_STEPS} bindings, processors and datasets", "too_large"
            )
        problems = self._problems(flow, draft)
        for label, why in problems.items():
            if label in wired:
                raise Refusal(f"{label}: {why}")
        for label, why in problems.items():
            if label not in self._already_broken():
                raise Refusal(f"that would break {label} ({why}); remove or change it first", "conflict")
