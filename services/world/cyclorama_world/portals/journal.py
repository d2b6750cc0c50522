"""The passages that this site has begun and not seen to their end. It says which ledgers to look in."""

import asyncio
from pathlib import Path

import msgspec

from cyclorama_core.files import write_atomically
from cyclorama_proto.errors import Refusal
from cyclorama_world.choices import PASSAGES_FILE
from cyclorama_world.standby.tenure import secure
from cyclorama_world.stored import read_stored

FORMAT = 1


class Passage(msgspec.Struct):
    id: str
    source: str
    destination: str
    """Both are `WORLD` or `WORLD@HOST`."""
    room_in: str
    room_to: str
    """As the room names them, which may be `@HOST`."""
    begun: float
    """Unix seconds."""


class _File(msgspec.Struct):
    format: int
    passages: list[Passage] = msgspec.field(default_factory=list)
    came_from: str | None = None


class Journal:
    def __init__(self, data: Path) -> None:
        self._path, self._one_at_a_time = data / PASSAGES_FILE, asyncio.Lock()
        self._kept = read_stored(self._path, _File, FORMAT) or _File(FORMAT)

    @property
    def passages(self) -> list[Passage]:
        return self._kept.passages

    @property
    def came_from(self) -> str | None:
        """The world that the room last left by a portal."""
        return self._kept.came_from

    async def begin(self, passage: Passage) -> None:
        async with self._one_at_a_time:
            await self._write(_File(FORMAT, [*self.passages, passage], self.came_from))

    async def end(self, passage: Passage, has_moved: bool) -> None:
        async with self._one_at_a_time:
            others = [each for each in self.passages if each.id != passage.id]
            await self._write(_File(FORMAT, others, passage.room_in if has_moved else self.came_from))

    async def _write(self, kept: _File) -> None:
        try:
            await asyncio.to_thread(
                write_atomically, self._path, msgspec.json.format(msgspec.json.encode(kept))
            )
        except OSError as error:
            raise Refusal(f"cannot write to the data folder: {error.strerror}", "unavailable") from None
        self._kept = kept
        await secure(self._path)
