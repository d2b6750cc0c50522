"""Copies the host's entities into a guest's own scene, by name and through the checks of any edit. No I/O.

Whatever fails a check, or needs an asset that has not come yet, is left out of its entity.
"""

import math
from collections.abc import Container, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from cyclorama_core.assets.store import DIGEST, digests_in
from cyclorama_core.scene.attributes import attributes
from cyclorama_core.scene.writers import PARTS
from cyclorama_proto.errors import Refusal, checked
from cyclorama_proto.link import Whereabouts
from cyclorama_proto.scene import GUEST, HOST, ROOT, SITE, USER, Entity
from cyclorama_proto.site import Site
from cyclorama_proto.values import to_name
from cyclorama_world.attachments import MAX_BEHAVIOURS
from cyclorama_world.draft import Draft
from cyclorama_world.link.customs import admitted_values, check_motor, wire_up
from cyclorama_world.link.names import Names
from cyclorama_world.link.original import Original
from cyclorama_world.transaction import Transaction

_THE_SITES_OWN = ("eye_separation", "measures", "body")
"""On its own participants, these stay unless the host gives others."""
_Mark = tuple[int, tuple[int, int, int]]
"""An entity's id and epochs at the host."""


@dataclass
class Outcome:
    """Of one copying, by the host's names. It counts only once it has been committed."""

    marks: dict[str, _Mark | None] = field(default_factory=dict)
    lacking: dict[str, set[str]] = field(default_factory=dict)
    """For each asset, the entities that wait for it."""
    faults: dict[str, str | None] = field(default_factory=dict)


@dataclass
class Copying:
    transaction: Transaction
    original: Original
    names: Names
    site: Site
    assets: Container[str]
    marks: dict[str, _Mark]
    """Of what was copied before."""
    claimed: Container[str]
    """Things that a hand here has taken or put down, and of which the host has yet to hear."""
    told: dict[str, Whereabouts]
    """What the guest said of its rooms when it came. It has moved on since."""
    outcome: Outcome = field(default_factory=Outcome)

    def run(self, changed: Iterable[str], is_new: bool, is_rewired: bool) -> Outcome:
        draft, original = self._draft, self.original
        pairs = [pair for name in changed if (pair := self._open(name))]
        for theirs, ours in pairs:  # first all let go, or two that swap places would make a cycle
            if not self._is_tracked(ours) and self._parent_now(ours) != self._parent_wanted(theirs):
                draft.assign(ours, {"parent": None})
        for theirs, ours in pairs:
            self._copy(theirs, ours, is_new)
        gone = [self.names.inward(name) for name in changed if name not in original.by_name]
        if is_new:
            gone += set(draft) - set(map(self.names.inward, original.by_name))
        for name in gone:
            if (entity := draft.get(name)) and entity.origin not in (SITE, USER):
                self.transaction.remove(entity)
        if is_rewired or (draft.reshaped and original.flow.bindings):
            faults = wire_up(self.transaction, original.flow, self.names, self.site)
            self.outcome.faults[""] = f"its way of getting about: {faults[0]}" if faults else None
        return self.outcome

    @property
    def _draft(self) -> Draft:
        return self.transaction.draft

    def _open(self, name: str) -> tuple[Entity, Entity] | None:
        draft, local, theirs = self._draft, self.names.inward(name), self.original.by_name.get(name)
        self.outcome.faults[name] = None
        if theirs is None:
            self.outcome.marks[name] = None
            return None
        try:
            origin = GUEST if theirs.origin in (SITE, GUEST) and _is_a_persons(local) else HOST
            ours = draft.open(local) if local in draft else draft.create(local, origin)
        except Refusal as refusal:
            self.outcome.faults[name] = str(refusal)
            return None
        if ours.origin != SITE:
            ours.origin = origin
        elif not self._is_own(ours):
            return None
        return theirs, ours

    def _is_own(self, entity: Entity) -> bool:
        person, _, part = entity.name.partition(".")
        return person in self.names.people and part in ("room", "head", "wand", "body")

    def _is_tracked(self, entity: Entity) -> bool:
        return entity.origin == SITE and entity.name.endswith((".head", ".wand"))

    def _parent_now(self, entity: Entity) -> str | None:
        return None if entity.parent == ROOT else self._draft.at(entity.parent).name

    def _parent_wanted(self, theirs: Entity) -> str | None:
        return self.names.inward(parent) if (parent := self.original.parent_of(theirs)) else None

    def _copy(self, theirs: Entity, ours: Entity, is_new: bool) -> None:
        self._copy_values(theirs, ours)
        if self._is_tracked(ours):
            return
        self._copy_motors(theirs, ours)
        if (parent := self._parent_wanted(theirs)) != self._parent_now(ours):
            with suppress(Refusal):
                self._draft.reparent(ours, parent)
        if ours.name not in self.claimed:
            self._copy_place(theirs, ours, is_new)

    def _assign(self, theirs: Entity, ours: Entity, values: dict[str, Any], is_fault: bool = True) -> None:
        before = dict(ours.values)
        try:
            self._draft.assign(ours, values)
        except Refusal as refusal:
            ours.values = before
            if len(values) > 1:
                for key in sorted(values, key=lambda key: attributes()[key].refers_to != "asset"):
                    self._assign(theirs, ours, {key: values[key]}, is_fault)
            elif is_fault:
                self.outcome.faults[theirs.name] = str(refusal)

    def _lacks(self, theirs: Entity, digests: Iterable[object]) -> bool:
        lacking = [d for d in digests if isinstance(d, str) and DIGEST.fullmatch(d) and d not in self.assets]
        for digest in lacking:
            self.outcome.lacking.setdefault(digest, set()).add(theirs.name)
        return bool(lacking)

    def _copy_values(self, theirs: Entity, ours: Entity) -> None:
        """As a saved world is loaded, so that what the host's world has filled in is kept."""
        is_own = ours.origin == SITE
        values = admitted_values(theirs.values, self.names, is_own)
        if values == ours.values:
            return
        assets = [key for key in values if attributes()[key].refers_to == "asset"]
        awaited = [key for key in assets if self._lacks(theirs, [values[key]])]
        ours.values = {key: ours.values[key] for key in _THE_SITES_OWN if is_own and key in ours.values}
        if "model" in awaited and "body" not in values:
            awaited.append("shape")
        self._assign(theirs, ours, {k: v for k, v in values.items() if k not in awaited}, not awaited)

    def _copy_motors(self, theirs: Entity, ours: Entity) -> None:
        before, ours.behaviours = ours.behaviours, {}
        for name, spec in list(theirs.behaviours.items())[:MAX_BEHAVIOURS]:
            try:
                if before.get(name) != spec:
                    check_motor(spec, self._draft.seconds)
                    if (
                        spec.run
                        and "image" in spec.run.writes
                        and self._lacks(theirs, digests_in(spec.settings))
                    ):
                        continue
                ours.behaviours[checked(to_name, name)] = spec
            except Refusal as refusal:
                self.outcome.faults[theirs.name] = f"{ours.name}: behaviour {name[:60]!r}: {refusal}"

    def _copy_place(self, theirs: Entity, ours: Entity, is_new: bool) -> None:
        mark, at = self.marks.get(theirs.name), theirs.placement
        self.outcome.marks[theirs.name] = (theirs.id, theirs.epochs)
        holder = self.names.inward(theirs.holder[:130]) if theirs.holder else None
        if holder in self.names.people and ours.holder == holder:
            return
        is_afresh = (
            not mark or mark[0] != theirs.id or holder != ours.holder or (is_new and ours.origin != SITE)
        )
        ours.holder = holder
        told = self.told.get(theirs.name) if is_new else None
        if told and told.parent == self.original.parent_of(theirs) and math.dist(told.placement, at) < 1e-4:
            return
        parts = dict(zip(PARTS, (at[:3], at[3:7], at[7]), strict=True))
        if mark and not is_afresh:
            parts = {part: parts[part] for n, part in enumerate(PARTS) if mark[1][n] != theirs.epochs[n]}
        if parts:
            self._assign(theirs, ours, parts)


def _is_a_persons(name: str) -> bool:
    return name.endswith((".room", ".head", ".wand", ".body"))
