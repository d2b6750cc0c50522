"""Reads what a VRPN server sends on one connection."""

from collections.abc import Sequence

import numpy as np

from cyclorama_core.clock import NS
from cyclorama_proto.sensors import AXES, AXIS_COUNT, BUTTON_COUNT, BUTTONS, HEARD, MAX_AXES, MAX_BUTTONS
from cyclorama_tracker.states import SensorStates
from cyclorama_tracker.vrpn import wire
from cyclorama_tracker.vrpn.poses import SENDER_CLOCK, UNWANTED, happened_at, read_poses
from cyclorama_tracker.vrpn.settings import SENSORS_PER_TRACKER, Parts

_LARGEST_PIECE = 1 << 16


class Parser:
    def __init__(self, sensors: Sequence[Parts], states: SensorStates) -> None:
        named = (name for parts in sensors for name in (parts.tracker, parts.buttons, parts.analog))
        self.wanted = list(dict.fromkeys(filter(None, named)))
        """The server's devices that matter. A device's place here is our id for it."""
        self.garbled = 0
        self._states = states
        self._rows = np.full((len(self.wanted), SENSORS_PER_TRACKER), UNWANTED, np.int64)
        self._buttons: list[list[tuple[int, int]]] = [[] for _ in self.wanted]
        self._analogs: list[list[tuple[int, int]]] = [[] for _ in self.wanted]
        for row, parts in enumerate(sensors):
            if parts.tracker:
                self._rows[self.wanted.index(parts.tracker), parts.sensor] = row
            if parts.buttons:
                self._buttons[self.wanted.index(parts.buttons)].append((row, parts.first_button))
            if parts.analog:
                self._analogs[self.wanted.index(parts.analog)].append((row, parts.first_channel))
        self._buffer = np.zeros(wire.LONGEST_MESSAGE + _LARGEST_PIECE, np.uint8)
        self._bytes = self._buffer.data
        self.start_again()

    def start_again(self) -> None:
        self.greeted = False
        self.offered: dict[int, str] = {}
        """The names of the server's senders, by its ids."""
        self.answering: int | None = None
        """A wanted device that has answered a ping. Not all do."""
        self._kept = 0
        self._types, self._devices = np.full((2, wire.MOST_IDS), UNWANTED, np.int64)
        self._clocks, states = np.zeros(len(self._states.table), SENDER_CLOCK), self._states
        self._tables = (self._types, self._devices, self._rows, self._clocks, states.table, states.fresh)

    def feed(self, data: bytes, arrival: int) -> None:
        """Take the stream's next piece, of up to 64 kB. Raises `NotVrpn` if it cannot be followed."""
        buffer, at, end = self._bytes, 0, self._kept + len(data)
        buffer[self._kept : end] = data
        if not self.greeted and end >= len(wire.COOKIE):
            wire.check_cookie(bytes(buffer[: len(wire.COOKIE)]))
            self.greeted, at = True, len(wire.COOKIE)
        while end - at >= wire.HEADER_SIZE:
            at = read_poses(self._buffer, at, end, arrival, *self._tables)
            if end - at < wire.HEADER_SIZE:
                break
            length, seconds, microseconds, sender, kind = wire.HEADER.unpack_from(buffer, at)
            if (following := at + wire.padded_length(length)) > end:
                break
            payload, sent = (
                bytes(buffer[at + wire.HEADER_SIZE : at + length]),
                seconds * NS + microseconds * 1000,
            )
            if self._take(sender, kind, payload, sent, arrival):
                at = following
            else:
                self._states.flush()
        self._states.flush()
        self._kept = end - at
        if self._kept:
            buffer[: self._kept] = buffer[at:end]

    def _take(self, sender: int, kind: int, payload: bytes, sent: int, arrival: int) -> bool:
        """Returns False for a pose that must wait until the frame before it has been passed on."""
        if kind < 0:
            self._learn(sender, kind, payload)
            return True
        kind, device = self._types.item(kind), self._devices.item(sender)
        if kind == wire.POSE and len(payload) == wire.POSE_PAYLOAD.size:
            return False
        if kind == wire.ANALOG and (values := wire.read_counted(payload, "d")) is not None:
            self._set_axes(device, values, arrival)
        elif kind == wire.BUTTON_STATES and (values := wire.read_counted(payload, "i")) is not None:
            self._set_buttons(device, 0, values, sent, arrival)
        elif kind == wire.BUTTON_CHANGE and len(payload) == wire.CHANGE_PAYLOAD.size:
            button, state = wire.CHANGE_PAYLOAD.unpack(payload)
            self._set_buttons(device, button, [state], sent, arrival)
        elif kind == wire.PONG:
            self.answering = device
        elif kind != wire.PING:
            self.garbled += 1
        return True

    def _learn(self, number: int, kind: int, payload: bytes) -> None:
        if kind == wire.SENDER_NAME:
            name = wire.read_name(number, payload)
            self._devices[number] = self.wanted.index(name) if name in self.wanted else UNWANTED
            self.offered[number] = name
        elif kind == wire.TYPE_NAME:
            name = wire.read_name(number, payload)
            self._types[number] = wire.TYPES.index(name) if name in wire.TYPES else UNWANTED

    def _set_axes(self, device: int, channels: Sequence[float], arrival: int) -> None:
        table = self._states.table
        for row, first in self._analogs[device]:
            values = channels[first : first + MAX_AXES]
            table[row, AXES : AXES + len(values)] = values
            table[row, AXIS_COUNT], table[row, HEARD], self._states.fresh[row] = len(values), arrival, True

    def _set_buttons(self, device: int, start: int, states: Sequence[float], sent: int, arrival: int) -> None:
        table, changed = self._states.table, False
        for row, first in self._buttons[device]:
            before = pressed = int(table.item(row, BUTTONS))
            count = int(table.item(row, BUTTON_COUNT))
            for bit, state in enumerate(states, start - first):
                if 0 <= bit < MAX_BUTTONS:
                    pressed, count = pressed & ~(1 << bit) | bool(state) << bit, max(count, bit + 1)
            table[row, BUTTONS], table[row, BUTTON_COUNT], table[row, HEARD] = pressed, count, arrival
            self._states.fresh[row] = True
            if pressed != before:
                table[row, HEARD], changed = happened_at(self._clocks, row, sent, arrival), True
        if changed:  # at once, or a press and its release in the same piece would cancel
            self._states.flush()
