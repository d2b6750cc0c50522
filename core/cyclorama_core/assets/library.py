"""Gets meshes for a renderer: from this machine's cache, or once over the bus. Never in the frame loop."""

import asyncio
import logging
from collections.abc import Callable

from cyclorama_core.assets.mesh import Mesh
from cyclorama_core.assets.store import AssetStore
from cyclorama_core.bus.connection import Bus
from cyclorama_core.files import cache_folder
from cyclorama_proto import subjects
from cyclorama_proto.errors import Refusal
from cyclorama_proto.scene import AssetId

log = logging.getLogger(__name__)
_CACHE_BYTES = 2_000_000_000


class MeshLibrary:
    def __init__(self, bus: Bus) -> None:
        self.loading: dict[str, asyncio.Task[Mesh | None]] = {}
        self.faults: dict[str, str] = {}
        self._bus = bus
        self._cache = AssetStore(cache_folder("assets"))

    def request(self, digest: str, deliver: Callable[[Mesh], None]) -> None:
        """Calls `deliver` later, from the event loop."""

        def loaded(task: asyncio.Task[Mesh | None]) -> None:
            self.loading.pop(digest, None)
            if not task.cancelled() and (mesh := task.result()):
                deliver(mesh)

        if digest not in self.loading:
            self.loading[digest] = asyncio.create_task(self._load(digest))
        self.loading[digest].add_done_callback(loaded)

    def close(self) -> None:
        for task in self.loading.values():
            task.cancel()

    async def _load(self, digest: str) -> Mesh | None:
        try:
            content = await asyncio.to_thread(self._cache.get, digest)
            if content is None:
                content = (await self._bus.insist(subjects.GET_ASSET, AssetId(digest), timeout_s=60)).content
                await asyncio.to_thread(self._keep, content)
            return await asyncio.to_thread(Mesh.unpack, content)
        except (Refusal, OSError) as error:
            self.faults[digest] = f"model {digest[:12]} cannot be drawn: {error}"
            return None

    def _keep(self, content: bytes) -> None:
        try:
            self._cache.put(content)
            self._cache.trim(_CACHE_BYTES)
        except OSError as error:
            log.warning("cannot cache a model: %s", error)
