"""Machines for a test: namespaces, joined by links that can be cut, delayed and made to lose packets.

    with network() as net:
        near, far = net.host("near"), net.host("far", clock_ahead_s=5000)
        with near.lab(folder, site, arguments=["--broker-listen", f"{near.address}:4222"]) as lab:
            far.start([CYCLORAMA, "serve", "render"], env=...)
            net.shape(far, delay_s=0.06, jitter_s=0.01, loss=0.05)
            with net.cut(far):
                lab.status()

The namespaces have no names, so parallel runs cannot collide, and no route to anything but each other.
They end with the test's process, however that ends, and so does all that runs in them.
"""

import ctypes
import fcntl
import json
import os
import socket
import struct
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path

import httpx
import pytest

from tests.support.host_keeper import residents
from tests.support.lab import Lab, Rest
from tests.support.nursery import start

_CLONE_NEWNET, _TUNSETIFF, _TUN_WITHOUT_HEADERS = 0x40000000, 0x400454CA, 0x1001
_UNSHARE = ["unshare", "--net", "--mount", "--uts", "--time"]
_libc = ctypes.CDLL(None, use_errno=True)


@cache
def why_no_hosts():
    try:
        trial = subprocess.run([*_UNSHARE, "ip", "tuntap", "add", "mode", "tun"], capture_output=True)
    except OSError as error:
        return str(error)
    return trial.stderr.decode().strip() or "it failed" if trial.returncode else None


def _program(name):
    return [sys.executable, "-IS", str(Path(__file__).with_name(name))]


def _enter(namespace):
    if _libc.setns(namespace.fileno(), _CLONE_NEWNET):
        raise OSError(ctypes.get_errno(), "cannot enter a network namespace")


class _Transport(httpx.HTTPTransport):
    def __init__(self, host):
        super().__init__(verify=False)  # as in `Rest`
        self._host = host

    def handle_request(self, request):
        with self._host.inside():
            return super().handle_request(request)


class Host:
    """It has its own loopback, host name, mounts and monotonic clock, and shares the files and the pids."""

    def __init__(self, name, address, clock_ahead_s):
        self.name, self.address = name, address
        self._keeper = subprocess.Popen(
            [*_UNSHARE, f"--monotonic={clock_ahead_s}", *_program("host_keeper.py"), name],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
        )
        assert self._keeper.stdout.readline(), "the host has not started"
        self._proc = Path(f"/proc/{self._keeper.pid}")
        self.namespaces = [self._proc / "ns" / kind for kind in ("net", "uts", "time_for_children", "mnt")]

    @contextmanager
    def inside(self):
        """Sockets and threads that this thread makes in the block are on the host's network, for good."""
        with Path("/proc/thread-self/ns/net").open() as home, (self._proc / "ns/net").open() as there:
            _enter(there)
            try:
                yield
            finally:
                _enter(home)

    def command(self, command, cwd=None):
        """A command line that runs another on this host. Both have the same pid."""
        spaces = ["--net", "--mount", "--uts", f"--time={self._proc}/ns/time_for_children"]
        folder = Path(cwd or ".").resolve()
        return ["nsenter", f"--target={self._keeper.pid}", *spaces, "env", "-C", folder, *command]

    def start(self, command, cwd=None, **options):
        """As `subprocess.Popen`."""
        return subprocess.Popen(self.command(command, cwd), **options)

    def run(self, *command, cwd=None, **options):
        """Returns what it printed."""
        done = subprocess.run(self.command(command, cwd), capture_output=True, text=True, **options)
        assert done.returncode == 0, f"{command}: {done.stdout}{done.stderr}"
        return done.stdout

    def reach(self, rest):
        """Make a `Rest` ask from this host, so that it reaches the host's loopback even during a cut."""
        old = rest.http
        kept = {"base_url": old.base_url, "headers": old.headers, "timeout": old.timeout}
        rest.http = httpx.Client(**kept, transport=_Transport(self), trust_env=False)
        old.close()
        return rest

    def rest(self, port, token=None):
        return self.reach(Rest(port, token))

    @contextmanager
    def lab(self, folder, site, world="empty", environment=None, arguments=(), command=None, wait=True):
        """As `running_lab`."""
        lab = self.reach(_HostedLab(self, Path(folder), site, world, environment or {}, arguments, command))
        try:
            if wait:
                lab.wait_until_healthy()
            yield lab
        finally:
            lab.stop()

    def mount_disk(self, folder, megabytes):
        """A small disk that only this host has. The test finds its files at `path(folder)`."""
        folder.mkdir(parents=True, exist_ok=True)
        self.run("mount", "-t", "tmpfs", "-o", f"size={megabytes}m,mode=700", "disk", folder)

    def path(self, path):
        """Where the test finds a file as this host sees it. Do not resolve it."""
        return self._proc / "root" / Path(path).relative_to("/")

    def pids(self):
        """Of all that has been started on it, and has not ended."""
        return list(residents((self._proc / "ns/net").readlink(), {self._keeper.pid, os.getpid()}))

    def plug_in(self):
        """Returns the other end of its network card."""
        with self.inside():
            card = os.open("/dev/net/tun", os.O_RDWR | os.O_NONBLOCK)
        fcntl.ioctl(card, _TUNSETIFF, struct.pack("16sH22x", b"eth0", _TUN_WITHOUT_HEADERS))
        steps = f"link set lo up\naddr add {self.address}/24 dev eth0\nlink set eth0 txqueuelen 10000 up\n"
        self.run("ip", "-batch", "-", input=steps)
        return card

    def close(self):
        """Ends all that runs on it, as a power cut would."""
        if self._keeper.poll() is None:
            self._keeper.communicate()


class _HostedLab(Lab):
    def __init__(self, host, folder, *arguments):
        self.host = host
        super().__init__(folder, *arguments)
        self.data = host.path(self.data)

    def _spawn(self, command, environment):
        return start(command, self.folder, environment, self.folder / "log", self.host)


class Network:
    def __init__(self, orders, stack):
        self.hosts, self._orders, self._stack = [], orders, stack

    def host(self, name, clock_ahead_s=0):
        """`clock_ahead_s`, a whole number, is how far its monotonic clock is ahead of the test's."""
        host = Host(name, f"10.77.0.{len(self.hosts) + 1}", clock_ahead_s)
        self._stack.callback(host.close)
        card = host.plug_in()
        self._order({"plug": host.address}, [card])
        os.close(card)
        self.hosts.append(host)
        return host

    def shape(self, *hosts, delay_s=0.0, jitter_s=0.0, loss=0.0):
        """Sets the links between these hosts and all the others. With no keyword they are perfect again.

        It holds for each direction: a packet is late by `delay_s` ± `jitter_s`, and overtakes no other.
        """
        self._set(hosts, delay_s=delay_s, jitter_s=jitter_s, loss=loss)

    @contextmanager
    def cut(self, *hosts):
        """In the block, packets between these hosts and the others vanish. Then they are shaped as before."""
        self._set(hosts, is_cut=True)
        try:
            yield
        finally:
            self._set(hosts, is_cut=False)

    def traffic(self, sender, receiver):
        """The `packets` and `bytes` that one has sent to the other so far, and the packets `lost`."""
        return self._order({"count": [sender.address, receiver.address]})

    def _set(self, hosts, **quality):
        pairs = [(a.address, b.address) for a in hosts for b in self.hosts if b not in hosts]
        self._order({"links": pairs + [pair[::-1] for pair in pairs], "quality": quality})

    def _order(self, order, descriptors=()):
        socket.send_fds(self._orders, [json.dumps(order).encode()], descriptors)
        return json.loads(self._orders.recv(1000))


@contextmanager
def network():
    """Skips the test where namespaces may not be made."""
    if reason := why_no_hosts():
        pytest.skip(f"test hosts need root, iproute2, util-linux and TUN: {reason}")
    ours, theirs = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    with theirs:
        switch = subprocess.Popen(_program("host_switch.py"), stdin=theirs, start_new_session=True)
    with switch, ours, ExitStack() as stack:
        yield Network(ours, stack)
