"""Stands in for the recorder: it writes no file, and keeps the markers for a test to see."""

import asyncio
from dataclasses import dataclass, field
from typing import Any

from cyclorama_core.clock import NS
from cyclorama_core.plugins.commands import Commands, command
from cyclorama_core.service.lifecycle import Lab
from cyclorama_proto import subjects
from cyclorama_proto.control import Outcome
from cyclorama_proto.errors import Refusal
from cyclorama_proto.recording import Marker, MarkerKind


@dataclass(frozen=True)
class Marked:
    text: str
    kind: MarkerKind
    task: str | None
    details: dict[str, Any]
    seconds: float
    """From the start of its recording or, outside any, of the simulation."""


@dataclass
class Recorded:
    name: str
    markers: list[Marked] = field(default_factory=list)
    seconds: float | None = None
    """Its length, once it has been stopped."""


class Notebook:
    def __init__(self) -> None:
        self.markers: list[Marked] = []
        self.recordings: list[Recorded] = []
        self._running: dict[str, Any] | None = None

    async def serve(self, lab: Lab) -> None:
        self._clock = lab.clock
        self._opened = self._started = lab.clock.now()
        await lab.bus.answer(subjects.RECORDER_COMMAND, Commands(self).run, "deck")
        await lab.bus.answer(subjects.MARK, self._mark)
        await asyncio.Future()

    @command
    def start(self, order: dict[str, Any]) -> dict[str, Any]:
        if self._running:
            raise Refusal(f"{self._running['name']} is being recorded; stop it first", "conflict")
        self._running, self._started = order | {"name": order["name"] or "recording"}, self._clock.now()
        self.recordings.append(Recorded(self._running["name"]))
        return self._running

    @command
    def stop(self) -> None:
        self._running, self.recordings[-1].seconds = None, (self._clock.now() - self._started) / NS

    @command
    def status(self) -> dict[str, Any]:
        return {"recording": self._running}

    async def _mark(self, marker: Marker) -> Outcome:
        since = max(0, marker.timestamp - (self._started if self._running else self._opened))
        self.markers.append(Marked(marker.text, marker.kind, marker.task, marker.details, since / NS))
        if self._running:
            self.recordings[-1].markers.append(self.markers[-1])
        return Outcome(None)
