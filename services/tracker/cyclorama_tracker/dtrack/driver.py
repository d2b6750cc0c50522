"""Listens to a DTrack controller. It needs no handshake: the operator points its output at our port."""

import asyncio
from typing import Any

from cyclorama_core.sensors.driver import SensorDriver
from cyclorama_tracker.dtrack.layout import SENSOR_NAMES
from cyclorama_tracker.udp import UdpPort, UdpSettings

_MOST_AT_ONCE = 2000
"""A flood must not keep the frame waiting for ever."""


class DTrack(SensorDriver):
    """ART DTrack2 and DTRACK3: `body0` to `body255` and `flystick0` to `flystick15`, by wire id."""

    settings_type = UdpSettings
    settings: UdpSettings
    up = "z"  # the controller's "Normal" room calibration; "Powerwall" is "y"
    metres_per_unit = 0.001

    @classmethod
    def sensor_names(cls, settings: UdpSettings) -> list[str]:
        return SENSOR_NAMES

    def init(self) -> None:
        from cyclorama_tracker.dtrack.parser import Parser

        self._parser = Parser()
        self._garbled = self._ignored = 0
        self._only_sender = str(self.settings.sender) if self.settings.sender else None
        self.udp = self.open_port()
        asyncio.get_running_loop().add_reader(self.udp.socket, self._read_one)

    def open_port(self) -> UdpPort:
        return UdpPort(self.settings, self.settings.port, self.clock)

    def accepts(self, sender: tuple[str, int]) -> bool:
        return self._only_sender in (None, sender[0])

    def heard_from(self, sender: tuple[str, int]) -> None:
        """Called for each sound datagram."""

    def read(self) -> None:
        for _ in range(_MOST_AT_ONCE):
            if not self._read_one():
                return

    def _read_one(self) -> bool:
        received = self.udp.receive()
        if received is None:
            return False
        length, arrival, sender = received
        if not self.accepts(sender):
            self._ignored += 1
        elif (count := self._parser.parse(self.udp.buffer, length, arrival)) < 0:
            self._garbled += 1
        else:
            self.heard_from(sender)
            self.sensors.absorb(self._parser.samples, count)
        return True

    def shutdown(self) -> None:
        asyncio.get_running_loop().remove_reader(self.udp.socket)
        self.udp.socket.close()

    def source(self) -> str:
        return f"UDP port {self.udp.port}"

    def status(self) -> dict[str, Any]:
        return {"port": self.udp.port, "garbled": self._garbled, "ignored": self._ignored}
