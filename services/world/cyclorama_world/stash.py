"""Keeps what the physics service would lose in a restart: velocities, and the shapes of soft bodies."""

import asyncio
from contextlib import suppress
from pathlib import Path

from cyclorama_core.files import write_atomically
from cyclorama_proto import wire
from cyclorama_proto.control import Nothing
from cyclorama_proto.errors import Refusal
from cyclorama_proto.physics import Stash

_decode: wire.Decoder[Stash] = wire.Decoder(Stash)


class StashKeeper:
    """Without its file, bodies resume where the scene has them, still and undeformed."""

    def __init__(self, file: Path) -> None:
        self._file, self._is_saved = file, True
        self._stash = Stash()
        with suppress(OSError, Refusal):
            self._stash = _decode(file.read_bytes())

    async def put(self, stash: Stash) -> Stash:
        self._stash, self._is_saved = stash, False
        return Stash()

    async def get(self, _: Nothing) -> Stash:
        return self._stash

    async def save(self) -> None:
        if not self._is_saved:
            self._is_saved = True
            await asyncio.to_thread(write_atomically, self._file, wire.encode(self._stash))
