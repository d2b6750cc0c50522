"""The UDP sockets of the links to other systems. Neither kind ever waits."""

import asyncio
import socket
import sys
from collections.abc import Callable, Collection
from contextlib import closing

_REOPENING_S = 2.0
Address = tuple[str, int]


class Inlet(asyncio.DatagramProtocol):
    def __init__(
        self,
        table: str,
        address: Address,
        senders: Collection[str] | None,
        take: Callable[[bytes], None],
        group: str | None = None,
    ) -> None:
        self.is_open, self.strangers = False, 0
        self.faults: list[str] = []
        self._table, self._address, self._take, self._group = table, address, take, group
        self._senders = frozenset(senders or ())

    async def run(self) -> None:
        while True:
            with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as udp:
                try:
                    self._bind(udp)
                except OSError as error:
                    host, port = self._address
                    self.faults = [f"[{self._table}] cannot listen on UDP {host}:{port}: {error.strerror}"]
                else:
                    loop = asyncio.get_running_loop()
                    with closing((await loop.create_datagram_endpoint(lambda: self, sock=udp.dup()))[0]):
                        self.is_open, self.faults = True, []
                        await asyncio.Future()
            await asyncio.sleep(_REOPENING_S)

    def _bind(self, udp: socket.socket) -> None:
        interface, port = self._address
        if self._group:
            udp.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            membership = socket.inet_aton(self._group) + socket.inet_aton(interface)
            udp.bind((interface if sys.platform == "win32" else self._group, port))
            udp.setsockopt(socket.IPPROTO_IP, socket.IP_ADD_MEMBERSHIP, membership)
        else:
            udp.bind(self._address)

    def datagram_received(self, data: bytes, addr: tuple[str | object, ...]) -> None:
        if self._senders and addr[0] not in self._senders:
            self.strangers += 1
        else:
            self._take(data)


class Spout:
    """Sends to fixed addresses."""

    def __init__(
        self, table: str, peers: Collection[Address], broadcast: bool = False, interface: str | None = None
    ) -> None:
        """`interface` is the one for multicast."""
        self.sent = 0
        self.faults: list[str] = []
        self._table, self._peers, self._broadcast, self._interface = table, peers, broadcast, interface
        self._udp: socket.socket | None = None

    def send(self, datagram: bytes) -> None:
        self.faults = []
        for host, port in self._peers:
            try:
                (self._udp or self._open()).sendto(datagram, (host, port))
                self.sent += 1
            except OSError as error:
                self.faults.append(f"[{self._table}] cannot send to {host}:{port}: {error.strerror}")

    def _open(self) -> socket.socket:
        udp = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        udp.setblocking(False)
        udp.setsockopt(socket.SOL_SOCKET, socket.SO_BROADCAST, self._broadcast)
        if self._interface:
            udp.setsockopt(socket.IPPROTO_IP, socket.IP_MULTICAST_IF, socket.inet_aton(self._interface))
        self._udp = udp
        return udp

    def close(self) -> None:
        if self._udp:
            self._udp.close()
        self._udp = None
