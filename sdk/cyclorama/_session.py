"""A world's link to the lab: its replica, the changes on their way, and the motion that it sends."""

import asyncio
import logging
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from cyclorama_core.assets.mesh import Mesh
from cyclorama_core.assets.store import digest_of
from cyclorama_core.scene.attributes import attributes, check_values
from cyclorama_core.scene.replica import Replica
from cyclorama_core.scene.store import Scene, bound_refusal, covered
from cyclorama_core.scene.tables import PART_COLUMNS, put_rows, slot_table
from cyclorama_core.service.lifecycle import Lab
from cyclorama_proto import subjects
from cyclorama_proto.errors import Refusal
from cyclorama_proto.motion import Motion, PoseRows, Poses, Slots
from cyclorama_proto.scene import POSE_PARTS, USER, Asset, Bind, Change, Edit, Put, Update

log = logging.getLogger("cyclorama")
_REFRESH_S = 1.0


class Session:
    """Changes made in one turn of the event loop go as one edit. Reads see them before it is confirmed."""

    def __init__(self) -> None:
        self.scene = Scene()
        self.replica = Replica(self.scene, self.scene.move)
        self.lab: Lab | None = None
        self.origin = USER
        self._queued: list[Change] = []
        self._assets: dict[str, bytes] = {}
        self._unconfirmed: dict[str, dict[str, Any]] = {}
        self._rebound: dict[tuple[str, str], bool] = {}
        self._has_changes = asyncio.Event()
        self._sending = asyncio.Lock()
        self._refusal: Refusal | None = None
        self._moved_at = slot_table(np.int64)

    def change(self, change: Change) -> None:
        self._queued.append(change)
        self._note(change)
        self._has_changes.set()

    def _note(self, change: Change) -> None:
        if isinstance(change, Put):
            self._unconfirmed[change.name] = {**dict.fromkeys(attributes()), **change.values}
        elif isinstance(change, Update):
            self._unconfirmed.setdefault(change.name, {}).update(change.values)
        elif isinstance(change, Bind):
            self._rebound |= {
                (change.entity, part): bool(change.source) for part in covered(change.attribute)
            }

    def update(self, name: str, values: Mapping[str, Any]) -> None:
        self.refuse_if_bound(name, values)
        self.change(Update(name, check_values(values)))

    def refuse_if_bound(self, name: str, wanted: Iterable[str]) -> None:
        for attribute in wanted:
            binding = self.scene.writers.get((name, attribute))
            if self._rebound.get((name, attribute)):
                raise Refusal(f"{name}'s {attribute} is bound; unbind it first", "conflict")
            if binding and (name, attribute) not in self._rebound:
                raise bound_refusal(attribute, binding)

    def add_asset(self, mesh: Mesh) -> str:
        content = mesh.pack()
        self._assets[digest := digest_of(content)] = content
        return digest

    def value(self, name: str, attribute: str) -> Any:
        unconfirmed, entity = self._unconfirmed.get(name, {}), self.scene.by_name.get(name)
        if attribute in unconfirmed or (entity is None and self.lab is None):
            value = unconfirmed.get(attribute)
        elif attribute in POSE_PARTS:
            value = self.scene.pose(self.scene.find(name).slot)[PART_COLUMNS[POSE_PARTS[attribute][0]]]
        elif attribute == "parent":
            value = self.scene.parent_name(self.scene.find(name))
        else:
            value = self.scene.find(name).values.get(attribute)
        return (
            attributes()[attribute].default
            if value is None
            else tuple(value)
            if isinstance(value, list)
            else value
        )

    def is_settled(self, names: Iterable[str]) -> bool:
        """Whether motion for these would be in order: no placing of theirs is still on its way."""
        placing = {
            name for name, values in self._unconfirmed.items() if values.keys() & {"position", "rotation"}
        }
        return self.lab is not None and (not placing or placing.isdisjoint(names))

    def move(self, slots: Slots, poses: Poses) -> None:
        assert self.lab is not None
        differs = (poses != self.scene.local.take(slots, axis=0)).any(axis=1)
        put_rows(self.scene.local, slots, poses)
        self._moved_at[slots] = now = self.lab.clock.now()
        self._send_motion(self.lab, slots[differs], now)

    def _send_motion(self, lab: Lab, slots: Slots, now: int) -> None:
        if len(slots):
            lab.bus.post(
                subjects.MOTION,
                Motion(self.scene.revision, now, False, PoseRows.pack(slots, self.scene.local)),
            )

    async def refresh_motion(self, lab: Lab) -> None:
        """A lost message is mended by the next, but the last has no next, so it is sent again for a while."""
        while True:
            await asyncio.sleep(_REFRESH_S)
            now, moved_at = lab.clock.now(), self._moved_at[: self.scene.rows]
            resting_s = (now - moved_at) / 1e9
            due = (moved_at > 0) & (resting_s > _REFRESH_S) & (resting_s < 10 * _REFRESH_S)
            self._send_motion(lab, np.flatnonzero(due).astype(np.uint32), now)

    async def send_changes(self, lab: Lab, declares: bool = False) -> None:
        async with self._sending:
            changes, assets, self._queued, self._assets = self._queued, self._assets, [], {}
            self._has_changes.clear()
            try:
                for content in assets.values():
                    await lab.bus.insist(subjects.PUT_ASSET, Asset(content), timeout_s=60)
                if changes or declares:
                    accepted = await lab.bus.insist(subjects.EDIT, Edit(changes, self.origin, declares), 60)
                    await self.replica.reach(accepted.revision)
            finally:
                self._unconfirmed, self._rebound = {}, {}
                for change in self._queued:
                    self._note(change)

    async def keep_sending(self, lab: Lab) -> None:
        while True:
            await self._has_changes.wait()
            try:
                await self.send_changes(lab)
            except Refusal as refusal:
                log.error("the world refused a change, and those made along with it: %s", refusal)
                self._refusal = refusal

    async def flush(self) -> None:
        await self.send_changes(self.connected())
        refusal, self._refusal = self._refusal, None
        if refusal:
            raise refusal

    def connected(self) -> Lab:
        if self.lab is None:
            raise Refusal("the world is not running yet; do this in a handler, or after connecting")
        return self.lab
