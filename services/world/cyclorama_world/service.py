"""Orders edits, logs them, tells the replicas, and answers for the scene and its assets."""

import asyncio
import logging
import secrets
from contextlib import suppress
from pathlib import Path

from cyclorama_core.assets.mesh import Mesh
from cyclorama_core.assets.store import AssetStore
from cyclorama_core.service.lifecycle import Lab, Service, first_of
from cyclorama_proto import subjects
from cyclorama_proto.control import Nothing, Report
from cyclorama_proto.errors import Refusal, SetupError
from cyclorama_proto.motion import Motion
from cyclorama_proto.scene import (
    SCRIPT,
    SITE,
    Accepted,
    Asset,
    AssetId,
    Beacon,
    Commit,
    Edit,
    Findings,
    Query,
)
from cyclorama_world.editor import Editor
from cyclorama_world.script_host import ScriptHost
from cyclorama_world.site_declaration import declare_site
from cyclorama_world.storage import Deposed, Log, read_snapshot, write_snapshot

log = logging.getLogger(__name__)
_CHECKPOINT_S = 10
_CHECKPOINT_COMMITS = 2000


class WorldService(Service):
    def __init__(self, lab: Lab, script: Path, data: Path) -> None:
        super().__init__(lab)
        folder = data / "worlds" / lab.setup.world
        self._snapshot_file = folder / "scene.msgpack"
        self._assets = AssetStore(data / "assets")
        self._editor = Editor(lab.site, self._assets)
        self._scene = self._editor.scene
        self._log = Log(lab.bus)
        self._script = ScriptHost(script, folder / "script-error.txt", lab)
        self._one_at_a_time = asyncio.Lock()
        self._unsaved = False
        self._saved_revision = 0
        self._storage_fault: str | None = None
        self._deposed: asyncio.Future[None] = asyncio.get_running_loop().create_future()

    async def run(self) -> None:
        await self._recover()
        bus = self.lab.bus
        await bus.listen(subjects.COMMITS, self._overhear)
        await bus.listen(subjects.MOTION, self._move)
        await bus.answer(subjects.EDIT, self._edit)
        await bus.answer(subjects.SNAPSHOT, self._snapshot)
        await bus.answer(subjects.QUERY, self._query)
        await bus.answer(subjects.PUT_ASSET, self._put_asset)
        await bus.answer(subjects.GET_ASSET, self._get_asset)
        try:
            await first_of(self._script.run(), self._keep_house())
        finally:
            if self._unsaved and not self._deposed.done():
                await write_snapshot(self._snapshot_file, self._scene.snapshot())

    async def _recover(self) -> None:
        snapshot = read_snapshot(self._snapshot_file)
        self._editor.apply(snapshot or Commit(secrets.token_hex(8), 0, 1, {}, whole=True))
        if snapshot is None:  # from now on, the log's entries can be matched to this scene
            await write_snapshot(self._snapshot_file, self._scene.snapshot())
        self._saved_revision = self._scene.revision
        while True:
            try:
                await self._commit(declare_site(self.lab.site))  # this also fences out any earlier writer
                return
            except Deposed:
                continue  # that writer is still at work, and got in first
            except Refusal as refusal:
                if refusal.reason != "unavailable":
                    raise SetupError(f"the site does not fit the stored scene: {refusal}") from None
                log.warning("%s; trying again", refusal)
                await asyncio.sleep(1)

    async def _commit(self, edit: Edit) -> None:
        if self._log.in_doubt:
            async for logged in self._log.catch_up():
                if logged.scene == self._scene.id and logged.revision > self._scene.revision + 1:
                    raise SetupError(f"{self._snapshot_file} is older than the broker's log; restore both")
                if (logged.scene, logged.revision) == (self._scene.id, self._scene.revision + 1):
                    self._announce(logged)
        commit = self._editor.prepare(edit)
        await self._log.append(commit)
        self._announce(commit)

    def _announce(self, commit: Commit) -> None:
        self.lab.bus.post(subjects.COMMITS, commit)
        self._editor.apply(commit)
        self._unsaved = True

    async def _edit(self, edit: Edit) -> Accepted:
        if edit.origin == SITE:
            raise Refusal("only the site file speaks for the site")
        async with self._one_at_a_time:
            try:
                if self._deposed.done():
                    raise Deposed
                await self._commit(edit)
            except SetupError as error:
                self._stand_down(error)
                raise Refusal(str(error), "unavailable") from None
            if edit.declares and edit.origin == SCRIPT:
                self._script.on_declared()
            shown = self._scene.by_name.get(edit.show or "")
            return Accepted(self._scene.revision, self._scene.view(shown) if shown else None)

    def _overhear(self, message: Commit | Beacon) -> None:
        if message.scene == self._scene.id and message.revision > self._scene.revision:
            self._stand_down(Deposed())

    def _stand_down(self, error: SetupError) -> None:
        if not self._deposed.done():
            self._deposed.set_exception(error)

    def _move(self, motion: Motion) -> None:
        self._scene.move(motion)
        self._unsaved = True

    async def _snapshot(self, _: Nothing) -> Commit:
        return self._scene.snapshot()

    async def _query(self, query: Query) -> Findings:
        scene = self._scene
        entities = scene.by_name.values() if query.entities is None else map(scene.find, query.entities)
        return Findings(scene.revision, list(map(scene.view, entities)), scene.flow if query.flow else None)

    async def _put_asset(self, asset: Asset) -> AssetId:
        Mesh.unpack(asset.content)
        return AssetId(await asyncio.to_thread(self._assets.put, asset.content))

    async def _get_asset(self, wanted: AssetId) -> Asset:
        content = await asyncio.to_thread(self._assets.get, wanted.digest)
        if content is None:
            raise Refusal("the world's data folder does not hold it, or holds a damaged copy", "unknown")
        return Asset(content)

    async def _keep_house(self) -> None:
        seconds = 0
        while True:
            self.lab.bus.post(subjects.COMMITS, Beacon(self._scene.id, self._scene.revision))
            with suppress(TimeoutError):
                await asyncio.wait_for(asyncio.shield(self._deposed), 1)
            seconds += 1
            logged = self._scene.revision - self._saved_revision
            if self._unsaved and (seconds >= _CHECKPOINT_S or logged >= _CHECKPOINT_COMMITS):
                seconds = 0
                await self._checkpoint()

    async def _checkpoint(self) -> None:
        """Save moving poses, and cut the log back to what the file lacks."""
        async with self._one_at_a_time:
            snapshot, sequence, self._unsaved = self._scene.snapshot(), self._log.sequence, False
        try:
            await write_snapshot(self._snapshot_file, snapshot)
            if snapshot.revision > self._saved_revision:
                await self._log.forget_through(sequence)
            self._saved_revision, self._storage_fault = snapshot.revision, None
        except (OSError, Refusal) as error:
            self._unsaved, self._storage_fault = True, f"cannot checkpoint the scene: {error}"

    def report(self) -> Report:
        return Report(
            "world",
            "starting" if self._script.state == "starting" else "ready",
            [fault for fault in (self._script.fault, self._storage_fault) if fault],
            {
                "revision": self._scene.revision,
                "entities": len(self._scene.by_slot),
                "script": self._script.status(),
            },
        )
