"""Brokers and labs that are linked, on loopback or on the hosts of `tests.support.hosts`."""

import asyncio
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext, suppress

import psutil

from cyclorama_core.bus.broker import Broker
from cyclorama_core.bus.connection import Bus
from cyclorama_core.bus.sealing import Seal
from cyclorama_proto import subjects
from cyclorama_proto.control import Command, Nothing
from tests.support.lab import CYCLORAMA, clean_environment, free_port, running_lab, wait_for
from tests.support.nursery import start
from tests.support.shell import Shell


def hosting(on=None):
    """The table that lets a site take guests."""
    return "\n[hosting]\n" if on else f'\n[hosting]\ninterface = "127.0.0.1"\nport = {free_port()}\n'


class RunningBroker:
    """`cyclorama serve broker`, and nothing else of a lab."""

    def __init__(self, folder, site, on=None, port=None, environment=None):
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "site.toml").write_text(site)
        self.folder, self.data, self.on, self.port = folder, folder / "data", on, port or free_port()
        self.environment = clean_environment(**environment or {})
        self.broker = Broker(f"nats://127.0.0.1:{self.port}", self.data / "secret")
        self.start()

    def start(self):
        listen = f"{'0.0.0.0' if self.on else '127.0.0.1'}:{self.port}"
        words = ["serve", "broker", "--site", "site.toml", "--data", "data", "--broker-listen", listen]
        self.process = start([CYCLORAMA, *words], self.folder, self.environment, self.folder / "log", self.on)

    @property
    def log(self):
        return (self.folder / "log").read_text()

    @property
    def seal(self):
        return Seal(self.broker.secret.read_text())

    def server(self, file="broker.conf"):
        """Its nats-server that has this file."""

        def found():
            with suppress(psutil.Error, StopIteration):  # a border may be starting afresh
                children = psutil.Process(self.process.pid).children(recursive=True)
                return next(child for child in children if " ".join(child.cmdline()).endswith(file))

        return wait_for(found)

    def ask(self, question, message):
        return self._on_the_bus(lambda bus: bus.ask(question, message, timeout_s=30))

    def _on_the_bus(self, work):
        async def ask():
            async with asyncio.timeout(60), Bus.connect(self.broker, "test", subjects.Scope()) as bus:
                await bus.insist(subjects.LINKS, Nothing())
                return await work(bus)

        def run():
            with self.on.inside() if self.on else nullcontext():
                return asyncio.run(ask())

        with ThreadPoolExecutor(1) as thread:  # so that asynchronous tests can call this too
            try:
                return thread.submit(run).result()
            except TimeoutError:
                raise TimeoutError(self.log) from None

    def order(self, command, /, **arguments):
        return self._on_the_bus(lambda bus: self.seal.order(bus, Command(command, arguments)))

    def invite(self, name, kind="site", **arguments):
        return self.order("invite", kind=kind, name=name, **arguments)["invitation"]

    def links(self):
        return self.ask(subjects.LINKS, Nothing())

    def wait_for_link(self, host, state="up"):
        wait_for(lambda: self.links().hosts[host].state == state, 60, lambda: f"{self.links()}\n{self.log}")

    def stop(self):
        self.process.send_signal(signal.SIGTERM)
        try:
            self.process.wait(60)
        finally:
            self.process.kill()


@contextmanager
def running_broker(folder, site, **options):
    broker = RunningBroker(folder, site, **options)
    try:
        yield broker
    finally:
        broker.stop()


@contextmanager
def linked_brokers(folder, name="guest", on=(None, None)):
    """A host that is called `home`, and its guest."""
    with (
        running_broker(folder / "host", f'name = "home"{hosting(on[0])}', on=on[0]) as host,
        running_broker(folder / name, 'name = "away"', on=on[1]) as guest,
    ):
        guest.order("link", invitation=host.invite(name, address=on[0] and on[0].address))
        guest.wait_for_link("home")
        yield host, guest


@contextmanager
def linked_labs(
    folder, host_site, guest_site, world="empty", name="guest", visit=None, on=(None, None), **options
):
    """Two healthy labs. The sites are texts, and the host's gets `[hosting]` unless it has it.

    The guest is in `visit`, by default `@HOST`. `options` are those of `running_lab`, for both.
    """
    starts = [each.lab if each else running_lab for each in on]
    for part in ("host", name):
        (folder / part).mkdir(parents=True, exist_ok=True)
    host_site += "" if "[hosting]" in host_site else hosting(on[0])
    with starts[0](folder / "host", host_site, world, **options) as host:
        invitation = host.post("/invitations", kind="site", name=name, address=on[0] and on[0].address)
        Shell(folder / name)("link", invitation["invitation"], "--data", "data")
        host_name = host.status()["site"]
        with starts[1](folder / name, guest_site, visit or f"@{host_name}", **options) as guest:
            wait_for(lambda: guest.get("/links")["hosts"][host_name]["state"] == "up")
            yield host, guest
