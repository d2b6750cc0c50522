"""Turns an edit into a commit, or refuses it whole."""

from typing import Protocol

from cyclorama_core.bodies.attributes import BODY
from cyclorama_core.dataflow.body_chain import drive_of, drive_sources
from cyclorama_core.dataflow.plan import MAX_STEPS, make_plan
from cyclorama_core.dataflow.sources import Sources
from cyclorama_core.physics.attributes import PHYSICAL
from cyclorama_core.scene.store import Scene, SceneChange
from cyclorama_proto import wire
from cyclorama_proto.edits import Change, Edit
from cyclorama_proto.errors import Refusal
from cyclorama_proto.scene import SITE, Commit, Flow, Signal, WorldTime
from cyclorama_proto.site import Site
from cyclorama_world.declaration import Declaration, Reconciler, fold
from cyclorama_world.devices import DeviceRules
from cyclorama_world.draft import Draft
from cyclorama_world.fitting import Fitter
from cyclorama_world.physics_rules import PhysicsRules
from cyclorama_world.transaction import Transaction

_decode_declaration: wire.Decoder[Declaration] = wire.Decoder(Declaration)


class Assets(Protocol):
    def __contains__(self, digest: object) -> bool: ...
    def get(self, digest: str) -> bytes | None: ...
    def put(self, content: bytes) -> str: ...


class Editor:
    """Owns the authoritative scene. `prepare` leaves it as it is; `apply` makes a logged commit current."""

    def __init__(self, site: Site, assets: Assets) -> None:
        self.scene = Scene()
        self._site, self._devices, self._assets = site, DeviceRules(site), assets
        self._fitter, self._physics = Fitter(assets.get), PhysicsRules(assets.get)
        self._free_slots: set[int] = set()
        self._broken: dict[str, str] | None = None

    def prepare(self, edit: Edit, time: WorldTime) -> tuple[Commit, list[Signal]]:
        """The signals are to be sent once the commit is."""
        scene, draft = self.scene, Draft(self.scene, self._free_slots, self._assets, self._fitter)
        scene.seconds = time.seconds
        transaction = Transaction(scene, draft, edit.origin, time, self._devices)
        for change in self._declare(edit, transaction) if edit.declares else edit.changes:
            transaction.make(change)
        if draft.removed:
            draft.drop_dangling_references()
        flow = transaction.flow()
        # The site file is the truth about the room, even where it breaks something stored.
        if edit.origin != SITE and (flow or draft.reshaped):
            self._check_flow(flow or scene.flow, draft, transaction.wired)
        if edit.origin != SITE:
            self._check_bodies(flow or scene.flow, draft)
        for entity in [each for each in draft.changed.values() if not PHYSICAL.isdisjoint(each.values)]:
            self._physics.check(entity, scene.by_slot.get(entity.slot), draft)
        entities, removed = list(draft.changed.values()), [s for s in draft.removed if s in scene.by_slot]
        header = (scene.id, draft.revision, draft.next_id, transaction.declared, transaction.time)
        return Commit(*header, entities, removed, flow, edit=edit.id), transaction.signals

    def _declare(self, edit: Edit, transaction: Transaction) -> list[Change]:
        """Returns the changes that are not part of a declaration, and are simply made."""
        new, events = fold(edit.changes)
        before, content = self._assets.get(self.scene.declared.get(edit.origin, "")), wire.encode(new)
        if content != before:
            # Both go through the wire, so that a tuple and the list that it comes back as compare equal.
            old = _decode_declaration(before) if before else Declaration()
            Reconciler(transaction, old, _decode_declaration(content)).apply()
            transaction.declared = transaction.declared | {edit.origin: self._assets.put(content)}
        return events

    def apply(self, commit: Commit) -> SceneChange:
        rows = self.scene.rows
        change = self.scene.apply(commit)
        self._free_slots.update(range(rows, self.scene.rows), (entity.slot for entity in change.removed))
        self._free_slots.difference_update(entity.slot for entity in change.entities)
        if change.rewired or (change.reshaped and self._broken):
            self._broken = None
        return change

    def _problems(self, flow: Flow, draft: Draft) -> dict[str, str]:
        sources = Sources(self._site, self._devices.kinds(flow.devices), flow, draft)
        return make_plan(sources, draft.lineage).broken

    def _check_bodies(self, flow: Flow, draft: Draft) -> None:
        """Only what is new. A body does without a source that goes later, and the status says so."""
        for entity in [each for each in draft.changed.values() if BODY.name in each.values]:
            before = self.scene.by_slot.get(entity.slot)
            old, new = (before.values if before else {}), entity.values
            sources = Sources(self._site, self._devices.kinds(flow.devices), flow, draft)
            if BODY.of(old) != BODY.of(new):
                for key, why in drive_sources(drive_of(new, self._site), sources)[1].items():
                    raise Refusal(f"{entity.name}: body: {key}: {why}")
            self._fitter.check_body(entity.name, old, new)

    def _check_flow(self, flow: Flow, draft: Draft, wired: set[str]) -> None:
        if len(flow.bindings) + len(flow.processors) + len(flow.datasets) > MAX_STEPS:
            raise Refusal(
                f"the flow holds at most {MAX_STEPS} bindings, processors and datasets", "too_large"
            )
        if self._broken is None:
            self._broken = self._problems(self.scene.flow, Draft(self.scene, (), (), self._fitter))
        problems = self._problems(flow, draft)
        for label, why in problems.items():
            if label in wired:
                raise Refusal(f"{label}: {why}")
        for label, why in problems.items():
            if label not in self._broken:
                raise Refusal(f"that would break {label} ({why}); remove or change it first", "conflict")
