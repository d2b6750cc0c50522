"""Receivers of DMX on loopback, which share no code with the product."""

import os
import select
import socket
import threading
import time
import tty

from sacn.receiver import sACNreceiver
from sacn.receiving.receiver_socket_base import ReceiverSocketBase


class _Listener:
    def __enter__(self):
        self._stop, self._thread = threading.Event(), threading.Thread(target=self._listen)
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._stop.set()
        self._thread.join()
        self.close()

    def _listen(self):
        while not self._stop.is_set():
            if select.select([self.source], [], [], 0.05)[0]:
                self.read()


class UdpNode(_Listener):
    def __init__(self):
        self.source, self.packets = socket.socket(socket.AF_INET, socket.SOCK_DGRAM), []
        self.source.bind(("127.0.0.1", 0))
        self.port, self.close = self.source.getsockname()[1], self.source.close

    def read(self):
        self.packets.append(self.source.recv(2048))


class ArtNetNode(UdpNode):
    def at(self, address, count=1):
        return list(self.packets[-1][17 + address :][:count]) if self.packets else None


class _Fed(ReceiverSocketBase):
    """The package's own socket would listen on every interface."""

    def stop(self):
        pass


class SacnNode(UdpNode):
    """The `sacn` package's receiver, with its rules for sequences, priorities and the end of a stream."""

    def __init__(self, universe=1):
        super().__init__()
        self.frames, self.is_available = [], False
        self._receiver = sACNreceiver(socket=_Fed(None))
        self._receiver.register_listener("universe", self._take, universe=universe)
        self._receiver.register_listener("availability", self._note)

    def _take(self, packet):
        self.frames.append(packet.dmxData)

    def _note(self, universe, changed):
        self.is_available = changed == "available"

    def read(self):
        super().read()
        self._receiver._handler.on_data(list(self.packets[-1]), time.time())

    def at(self, address, count=1):
        return list(self.frames[-1][address - 1 :][:count]) if self.frames else None


class Enttec(_Listener):
    """A pseudo-terminal, which is plugged in at `link`."""

    def __init__(self, link):
        self.source, self._far = os.openpty()
        tty.setraw(self._far)
        self.frames, self._link, self._bytes = [], link, b""
        link.symlink_to(os.ttyname(self._far))

    def read(self):
        self._bytes += os.read(self.source, 4096)
        while len(self._bytes) >= 518:
            frame, self._bytes = self._bytes[:518], self._bytes[518:]
            assert frame[:5] == bytes.fromhex("7E06010200") and frame[-1] == 0xE7
            self.frames.append(frame[5:-1])

    def at(self, address, count=1):
        return list(self.frames[-1][address - 1 :][:count]) if self.frames else None

    def close(self):
        self._link.unlink()
        os.close(self.source)
        os.close(self._far)
