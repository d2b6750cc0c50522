"""The recorder on the bus. Each of its parts answers commands under a name of its own."""

import asyncio
from pathlib import Path
from typing import Any

from cyclorama_core.files import read_part
from cyclorama_core.plugins.commands import Commands, command
from cyclorama_core.service.leases import Lease
from cyclorama_core.service.lifecycle import Lab, Service, first_of
from cyclorama_proto import subjects
from cyclorama_proto.control import Report
from cyclorama_proto.errors import Refusal
from cyclorama_proto.recording import FileContent, FilePart
from cyclorama_recorder.deck import Deck
from cyclorama_recorder.exports.jobs import Exports
from cyclorama_recorder.library import FileName, Library
from cyclorama_recorder.replay.player import Player
from cyclorama_recorder.studies import Studies
from cyclorama_recorder.viewing.relay import ROLES, Relay


class RecorderService(Service):
    def __init__(self, lab: Lab, data: Path) -> None:
        super().__init__(lab)
        self._library = Library(data / "recordings")
        self._deck = Deck(lab, self._library)
        self._exports = Exports(data / "exports", self._library, lambda: self._deck.path)
        self._relays = {role: Relay(lab, role, self._library.folder) for role in ROLES}
        self._player = Player(lab, self._library, self._deck)
        self._studies = Studies(lab.bus, self._library, self._deck, self._exports, self._player)
        self._is_serving = False

    async def run(self) -> None:
        bus, lease = self.lab.bus, Lease(self.lab.bus, "recorder")
        await lease.acquire([], ["recorder"])
        try:
            await self._deck.recover()
            await bus.answer(subjects.RECORDER_COMMAND, Commands(self._deck).run, "deck")
            await bus.answer(subjects.RECORDER_COMMAND, Commands(self).run, "library")
            await self._exports.recover()
            await bus.answer(subjects.RECORDER_COMMAND, Commands(self._exports).run, "exports")
            await bus.answer(subjects.RECORDER_COMMAND, Commands(self._studies).run, "studies")
            for role, relay in self._relays.items():
                await bus.answer(subjects.RECORDER_COMMAND, relay.run, f"{role}-view")
            await self._player.serve()
            await bus.answer(subjects.MARK, self._deck.mark)
            await bus.answer(subjects.GET_FILE, self._get_file)
            self._is_serving = True
            await first_of(lease.keep(), self._player.run())
        finally:
            await self._deck.close()
            await self._exports.close()
            for relay in self._relays.values():
                await relay.close()
            await lease.release()

    @command
    async def recordings(self) -> list[dict[str, Any]]:
        return await asyncio.to_thread(self._library.listing, self._deck.path)

    @command
    async def recording(self, name: str) -> dict[str, Any]:
        return await asyncio.to_thread(self._library.describe, name)

    @command
    def rename(self, name: str, to: FileName) -> None:
        self._library.rename(self._finished(name), to)

    @command
    async def delete(self, name: str) -> None:
        await asyncio.to_thread(self._finished(name).unlink)

    def _finished(self, name: str) -> Path:
        """For changing a recording, which nothing may be using."""
        path = self._library.path(name)
        self._exports.check_unneeded(name)
        if path == self._player.path:
            raise Refusal(f"{name} is being replayed; close the replay first", "conflict")
        if path == self._deck.path:
            raise Refusal(f"{name} is being recorded; stop it first", "conflict")
        return path

    async def _get_file(self, wanted: FilePart) -> FileContent:
        path = (self._exports.content if wanted.kind == "export" else self._library.path)(wanted.name)
        if path == self._deck.path:
            raise Refusal(f"{wanted.name} is being recorded; stop it first", "conflict")
        return await asyncio.to_thread(read_part, path, wanted.offset)

    def report(self) -> Report:
        if not self._is_serving:
            return Report(f"recorder-standby-{self.lab.bus.sender[-6:]}", "standby")
        details = self._deck.status() | {"replay": self._player.status()}
        return Report("recorder", "ready", self._deck.faults() + self._player.faults(), details)
