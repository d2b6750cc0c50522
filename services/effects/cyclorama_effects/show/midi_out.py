"""Sends MIDI to one port, and sees to it that no note is left sounding."""

import asyncio
from collections.abc import Mapping
from contextlib import closing
from typing import Any

from cyclorama_effects.show import midi
from cyclorama_effects.show.destination import Destination
from cyclorama_effects.show.midi_port import MidiPort
from cyclorama_proto.control import Show
from cyclorama_proto.errors import SetupError
from cyclorama_proto.show_control import MidiOut, MidiRule

_LOOK_AGAIN_S = 2.0
_Key = tuple[int, int]
"""A channel and a note."""


class MidiOutput(Destination[MidiRule]):
    def __init__(self, name: str, settings: MidiOut) -> None:
        super().__init__(f"midi_out.{name}", settings.send, settings.rate)
        self._settings, self._sent = settings, 0
        self._port: MidiPort | None = None
        self._fault: str | None = None
        self._sounding: dict[_Key, asyncio.TimerHandle | None] = {}
        self._controls: dict[bytes, bytes] = {}
        """The last message for each, since a source has more values than a control's 128."""

    async def run(self) -> None:
        while True:
            try:
                opened = await asyncio.to_thread(MidiPort, self._settings.port, self._settings.jack)
                with closing(opened):
                    await self._keep(opened)
            except SetupError as error:
                self._fault = str(error)
            await asyncio.sleep(_LOOK_AGAIN_S)

    async def _keep(self, port: MidiPort) -> None:
        self._port, self._fault, self._controls = port, None, {}
        try:
            notes = {(rule.channel, rule.note) for rule in self._settings.send if rule.note is not None}
            for key in sorted(notes):  # a service that was killed may have left them on
                self._write(midi.note_off(*key))
            self.tell_levels_again()
            while self._fault is None:
                await asyncio.sleep(_LOOK_AGAIN_S)
                port.check()
        finally:
            self._end_notes()
            self._port = None

    def follow(self, values: Mapping[str, Any], show: Show) -> None:
        if show.blackout != self._show.blackout:
            self._end_notes()
            self.tell_levels_again()
        super().follow(values, show)

    def send(self, rule: MidiRule, value: Any) -> bool:
        if self._port is None:
            return False
        if rule.note is not None:
            return self._play(rule, (rule.channel, rule.note), bool(rule.event or value))
        message = midi.message(rule, value, self._settings)
        if not rule.event and rule.is_level and self._controls.get(message[:2]) == message:
            return True
        if not self.allowance.take():
            return False
        self._controls[message[:2]] = message
        self._write(message)
        return True

    def let_go(self, rule: MidiRule) -> None:
        if rule.note is not None:
            self._end_note((rule.channel, rule.note))

    def _play(self, rule: MidiRule, key: _Key, is_on: bool) -> bool:
        """The end of a note is never held back."""
        if not is_on or self._show.blackout:
            self._end_note(key)
        elif rule.event or key not in self._sounding:
            if not self.allowance.take():
                return False
            self._end_note(key)
            later = asyncio.get_running_loop().call_later
            self._sounding[key] = later(rule.length, self._end_note, key) if rule.event else None
            self._write(midi.note_on(*key, rule.velocity))
        return True

    def _end_note(self, key: _Key) -> None:
        if key in self._sounding:
            if timer := self._sounding.pop(key):
                timer.cancel()
            self._write(midi.note_off(*key))

    def _end_notes(self) -> None:
        for key in list(self._sounding):
            self._end_note(key)

    def _write(self, message: bytes) -> None:
        try:
            if self._port:
                self._port.send(message)
                self._sent += 1
        except SetupError as error:
            self._fault = str(error)

    def faults(self) -> list[str]:
        return ([f"[{self.table}] {self._fault}"] if self._fault else []) + self.allowance.faults(self.table)

    def details(self) -> dict[str, Any]:
        counts = {"sent": self._sent, "over_rate": self.allowance.refused, "notes": len(self._sounding)}
        return {"port": self._port.name if self._port else None, **counts}
