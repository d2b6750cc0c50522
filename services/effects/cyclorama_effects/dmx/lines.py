"""The way to one universe. Sending never waits, and trouble is only noted, so the next frame tries again."""

import os
import socket
import threading
import uuid
from abc import ABC, abstractmethod
from dataclasses import dataclass

import serial

from cyclorama_effects.dmx import packets

_SOURCES = uuid.UUID("5c1b0e0a-8d0f-4c55-9d57-3f6f1c7b2a41")
_WRITE_S, _ENDINGS = 0.5, 3


@dataclass(frozen=True)
class Target:
    protocol: str
    host: str
    """Or a serial port."""
    port: int = 0
    universe: int = 0
    priority: int = 100
    interface: str | None = None
    broadcast: bool = False
    sender: str = ""


class Line(ABC):
    def __init__(self, target: Target) -> None:
        self.target, self.sequence = target, 0
        self.fault: str | None = None

    @abstractmethod
    def send(self, levels: bytes) -> None: ...

    @abstractmethod
    def close(self, last: bytes | None) -> None:
        """With the `last` levels, receivers are told that the stream has ended. It may wait a moment."""


class _Network(Line):
    def __init__(self, target: Target) -> None:
        super().__init__(target)
        self._source = uuid.uuid5(_SOURCES, ascii(target.sender)).bytes
        self._socket: socket.socket | None = None

    def send(self, levels: bytes, ends: bool = False) -> None:
        target = self.target
        if target.protocol == "sacn":
            packet = packets.sacn(
                levels, target.universe, self.sequence, self._source, target.sender, target.priority, ends
            )
        else:
            packet = packets.artnet(levels, target.universe, self.sequence)
        self.sequence += 1
        try:
            (self._socket or self._open()).sendto(packet, (target.host, target.port))
            self.fault = None
        except OSError as error:
            is_broadcast = isinstance(error, PermissionError) and not target.broadcast
            self.fault = f"{error.strerror}" + "; a broadcast address needs broadcast = true" * is_broadcast
            self.close(None)

    def _open(self) -> socket.socket:
        self._socket = made = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        made.setblocking(False)
        made.setsockopt(socket.SOL_SOCKET, socket.SO_BROADCAST, self.target.broadcast)
        if interface := self.target.interface:
            made.bind((interface, 0))
            made.setsockopt(socket.IPPROTO_IP, socket.IP_MULTICAST_IF, socket.inet_aton(interface))
        return made

    def close(self, last: bytes | None) -> None:
        if last and self.target.protocol == "sacn":
            for _ in range(_ENDINGS):
                self.send(last, ends=True)
        if self._socket:
            self._socket.close()
            self._socket = None


class _Enttec(Line):
    """A thread writes the newest frame, since a serial port can block as it opens, writes or closes."""

    def __init__(self, target: Target, exclusive: bool) -> None:
        super().__init__(target)
        self._port = serial.Serial(None, 115_200, write_timeout=_WRITE_S, exclusive=exclusive or None)
        self._port.port = target.host
        self._waiting: bytes | None = None
        self._is_closing, self._news = False, threading.Condition()
        self._thread = threading.Thread(target=self._work, name="enttec", daemon=True)
        self._thread.start()

    def send(self, levels: bytes) -> None:
        with self._news:
            self._waiting = levels
            self._news.notify()

    def close(self, last: bytes | None) -> None:
        with self._news:
            self._waiting, self._is_closing = last, True
            self._news.notify()
        self._thread.join(2 * _WRITE_S)

    def _next(self) -> bytes | None:
        with self._news:
            self._news.wait_for(lambda: self._waiting or self._is_closing)
            levels, self._waiting = self._waiting, None
            return levels

    def _work(self) -> None:
        while levels := self._next():
            try:
                if not self._port.is_open:
                    self._port.open()
                self._port.write(packets.enttec(levels))
                self.fault = None
            except Exception as error:  # pyserial also lets termios's own errors through
                number = getattr(error, "errno", None)
                self.fault = f"{os.strerror(number) if number else error}; is it plugged in, and free?"
                self._port.close()
        self._port.close()


def open_line(target: Target, exclusive: bool = True) -> Line:
    return _Enttec(target, exclusive) if target.protocol == "enttec" else _Network(target)
