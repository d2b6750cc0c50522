"""Tells the site's controllers of the live lab's cues, signals, sources and switches."""

import asyncio
from typing import Any

from cyclorama_core.service.lifecycle import Lab, first_of
from cyclorama_effects.limits import Recent
from cyclorama_effects.show.destination import Destination
from cyclorama_effects.show.midi_out import MidiOutput
from cyclorama_effects.show.osc_out import OscOutput
from cyclorama_effects.sources import Sources
from cyclorama_proto import subjects
from cyclorama_proto.scene import Signal

_READING_S = 1 / 30


class Relay:
    def __init__(self, lab: Lab, echoes: Recent) -> None:
        self._lab, self._echoes = lab, echoes
        self._destinations: list[Destination[Any]] = [
            *(OscOutput(name, each, echoes) for name, each in lab.site.osc_out.items()),
            *(MidiOutput(name, each) for name, each in lab.site.midi_out.items()),
        ]
        self._sources = Sources(lab.bus, (name for each in self._destinations for name in each.sources))

    async def run(self) -> None:
        self._tell({})
        self._lab.on_show.append(lambda: self._tell({}))
        await self._lab.bus.listen(subjects.SIGNALS, self._hear)
        await first_of(self._keep_reading(), *(each.run() for each in self._destinations))

    def _hear(self, signal: Signal) -> None:
        if sum(each.hear(signal) for each in self._destinations):
            self._echoes.add((signal.entity, signal.name))

    async def _keep_reading(self) -> None:
        while True:
            self._tell(await self._sources.read())
            await asyncio.sleep(_READING_S)

    def _tell(self, values: dict[str, Any]) -> None:
        for destination in self._destinations:
            destination.lose(self._sources.unread)
            destination.follow(values, self._lab.show)

    def faults(self) -> list[str]:
        return [fault for each in self._destinations for fault in each.faults()]

    def details(self) -> dict[str, Any]:
        details: dict[str, Any] = {}
        for each in self._destinations:
            kind, _, name = each.table.partition(".")
            unread = {source: why for source, why in self._sources.unread.items() if source in each.sources}
            details.setdefault(kind, {})[name] = each.details() | {"unread": unread}
        return details
