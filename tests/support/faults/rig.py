"""One small lab with every service: a main machine, an annex with a wall and a tracker, and a guest site."""

import secrets
import struct
from collections import defaultdict
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from cyclorama_core.files import cache_folder
from tests.support.faults.users import Eye, Person, Writer
from tests.support.hosts import network
from tests.support.lab import CYCLORAMA, NULL_DRIVER, clean_environment, command_of, wait_for
from tests.support.shell import Shell
from tests.support.sites import cave

HOST, GUEST = "test", "far"
MOVING = ("main", "fan", "ball")
SERVICES = {"broker", "world", "participant", "physics", "recorder", "gateway", "audio", "effects"}
_HEAD_PORT, _WAND_PORT, _BROKER_PORT = 5000, 5001, 4222
STARTING_S = 300
"""Kernels may have to be compiled."""
_DISK_MB = 256
"""The recorder leaves 200 alone."""

_WORLD = """
from cyclorama import World

world = World()
world.add("floor", shape="box", size=(9, 0.1, 9), position=(0, -0.05, 0), rigid="fixed")
world.add("ball", shape="sphere", size=0.2, position=(-2, 2, -2), rigid={"bounce": 0.8})
world.add("fan", shape="box", size=0.3, position=(2, 2, -3)).attach("rotation", speed=90)
world.add("monitor", shape="panel", position=(3, 1, -3), video="card")
world.add("cup", shape="box", size=0.4, position=(0, 1, -1), grab=True)
world.add("jug", shape="box", size=0.4, position=(1, 1, -1), grab=True)
world.run()
"""
_EQUIPMENT = f"""
[devices.hand]
driver = "dtrack"
port = {_WAND_PORT}
interface = "127.0.0.1"
runs_in = "tracker"
node = "annex"

[videos.card]
generated = true
resolution = [64, 64]
rate = 5

[hosting]
"""


class Load(NamedTuple):
    """How hard the lab is used."""

    frame_rate: int
    audio_block: int
    guest_has_sound: bool
    edit_s: float
    sample_s: float
    look_s: float
    """The longest pause between two looks at a promise that does not hold yet."""


BUSY, LIGHT = Load(15, 256, True, 0.1, 0.02, 0.1), Load(6, 512, False, 0.4, 0.1, 0.4)


def _site(load, screens, **lines):
    top, probe = f"frame_rate = {load.frame_rate}", 'renderer = "probe"'
    site = cave(_HEAD_PORT, screens, (64, 64), top=top, every_screen=probe, **lines)
    return f"{site}[audio]\nblock = {load.audio_block}\n"


def _has_settled(lab):
    if not (lab.is_up("/links") and lab.is_up("/status")):
        return False
    up = {name for name, each in lab.status()["services"].items() if each["state"] in ("ready", "standby")}
    return up >= SERVICES and all(lab.get("/links")["brokers"].values())


def _job_of(words):
    """What a process is, from its command line."""
    if words[0].endswith("nats-server"):
        return "broker" if words[-1].endswith("broker.conf") else "border"
    if "cyclorama_world.script_runner" in words:
        return "script"
    if "serve" in words:
        return words[words.index("serve") + 1].replace("broker", "keeper")
    return "launcher" if {"up", "join"} & set(words) else " ".join(words)


class Rig:
    def __init__(self, folder, stack, has_guest, brokers, driver, load):
        self._driver, self.load = driver, load
        gear = 'head = "art.body0"\nwand = "hand.flystick0"'
        self._site = _site(load, ("front", "right"), right='node = "annex"', main=gear) + _EQUIPMENT
        self.folder, self._stack, self.net = folder, stack, stack.enter_context(network())
        self.mended_at = None
        """When a fault ended, if it has more to do after that."""
        self.ended = set()
        """Processes that have been told to end."""
        self.entities, self.process_names = set(), set()
        """What there is in a healthy lab, but for the writer's notes."""
        self._steps, self._read = defaultdict(lambda: [0, 0]), defaultdict(int)
        screens = ["front", "right", *["window"] * has_guest]
        self.eyes = {screen: Eye(folder, screen) for screen in screens}
        self.main, self.annex = self._host("main", 0), self._host("annex", 5000)
        self.far = self._host(GUEST, 90_000) if has_guest else None
        self.other_brokers = [self._host(f"broker-{n}", 100 * n) for n in range(2, brokers + 1)]
        controllers = [(self.main, _HEAD_PORT), (self.annex, _WAND_PORT)]
        self.people = [Person("main", "cup", 0, controllers, self.eyes.values(), load.sample_s)]
        if has_guest:
            self.people.append(Person(f"{GUEST}.main", "jug", 1, [(self.far, _HEAD_PORT)], (), load.sample_s))
        for person in self.people:
            stack.enter_context(person)
        self.lab = self._start_lab()
        self.guest = self._start_guest() if has_guest else None
        self.services = {self.lab: SERVICES | {"video", "render-right", "tracker-annex"}}
        if has_guest:
            self.services[self.guest] = SERVICES if load.guest_has_sound else SERVICES - {"audio"}
        wait_for(lambda: self.lab.is_up("/entities/ball"), STARTING_S, lambda: self.lab.log)
        self.writer = stack.enter_context(Writer(self.lab, load.edit_s))

    def _host(self, name, clock_ahead_s):
        host = self.net.host(name, clock_ahead_s)
        host.mount_disk(cache_folder("assets"), 64)  # so that each machine fetches its own
        (self.folder / name / "tmp").mkdir(parents=True)
        (self.folder / name / "steps").write_bytes(bytes(16))
        return host

    def _environment(self, host):
        home = self.folder / host.name
        probes = {"PYTHONPATH": str(Path(__file__).with_name("planted")), "EYE_NOTES": str(self.folder)}
        return self._driver | probes | {"CLOCK_STEPS": str(home / "steps"), "TMPDIR": str(home / "tmp")}

    def _start(self, host, *words, **environment):
        home, environment = (
            self.folder / host.name,
            clean_environment(**self._environment(host), **environment),
        )
        with (home / "log").open("ab") as log:
            process = host.start([CYCLORAMA, *words], home, env=environment, stdout=log, stderr=log)
        self._stack.callback(process.wait)
        self._stack.callback(process.kill)

    def _start_lab(self):
        home, listen = self.folder / "main", ["--broker-listen", f"0.0.0.0:{_BROKER_PORT}"]
        self.main.mount_disk(home / "data", _DISK_MB)
        environment = self._environment(self.main) | self._start_other_brokers(listen)
        lab = self._stack.enter_context(
            self.main.lab(home, self._site, _WORLD, environment, listen, wait=False)
        )
        if self.other_brokers:  # inviting reloads them, and 2.9 can lose a subscription that is then made
            wait_for(lambda: _has_settled(lab), STARTING_S, lambda: f"{lab.status()}\n{lab.log}")
        invitation = self._invite(lab, "machine", "annex")
        self._start(self.annex, "join", "--data", "data", "--headless", CYCLORAMA_INVITATION=invitation)
        return lab

    def _start_other_brokers(self, listen):
        """Returns what makes the main machine's broker the first of them."""
        if not self.other_brokers:
            return {}
        hosts, secret = [self.main, *self.other_brokers], secrets.token_hex(24)
        nodes = {"CYCLORAMA_BROKER_NODES": ",".join(f"{host.address}:{_BROKER_PORT}" for host in hosts)}
        for number, host in enumerate(hosts, 1):
            (home := host.path(self.folder / host.name)).joinpath("data").mkdir(exist_ok=True)
            (home / "data" / "secret").write_text(secret)
            (home / "site.toml").write_text(self._site)
            if number > 1:
                words = ["serve", "broker", "--site", "site.toml", "--data", "data", *listen]
                self._start(host, *words, **nodes, CYCLORAMA_BROKER_NUMBER=str(number))
        return nodes | {"CYCLORAMA_BROKER_NUMBER": "1"}

    def _start_guest(self):
        home, invitation = self.folder / GUEST, self._invite(self.lab, "site", GUEST)
        Shell(home)("link", invitation, "--data", "data")
        site = _site(self.load, ("front",)).replace('"test"', '"away"').replace(".front", ".window")
        site += "" if self.load.guest_has_sound else 'node = "none"\n'
        guest = self.far.lab(home, site, f"@{HOST}", self._environment(self.far), wait=False)
        return self._stack.enter_context(guest)

    def _invite(self, lab, kind, name):
        wait_for(lambda: lab.process.poll() is not None or lab.is_up("/links"), STARTING_S, lambda: lab.log)
        assert lab.process.poll() is None, lab.log
        return lab.post("/invitations", kind=kind, name=name, address=self.main.address)["invitation"]

    def take_stock(self):
        """Call once it is healthy."""
        self.entities = {name for name in self.lab.get("/entities") if not name.startswith("note-")}
        self.process_names = {name for name, _ in self.processes()}

    def processes(self):
        """All that runs on the hosts, orphans too, each with a name such as `main.world`."""
        for host in self.net.hosts:
            for pid in host.pids():
                with suppress(psutil.NoSuchProcess):
                    if words := command_of(process := psutil.Process(pid)).split():
                        yield f"{host.name}.{_job_of(words)}", process

    def process(self, job):
        """Of the host's site, unless `job` starts with a host's name."""
        if job == "script":
            return psutil.Process(self.lab.status()["services"]["world"]["script"]["pid"])
        running = dict(self.processes())
        return next(running[name] for name in (job, f"main.{job}", f"annex.{job}") if name in running)

    def step_clocks(self, host, day_s=0, monotonic_s=0):
        steps = self._steps[host]
        steps[:] = steps[0] + day_s * 10**9, steps[1] + monotonic_s * 10**9
        with (self.folder / host.name / "steps").open("r+b") as file:
            file.write(struct.pack("2q", *steps))

    def news(self):
        """What the hosts have printed since the last call."""
        said = ""
        for log in self.folder.glob("*/log"):
            content = log.read_bytes()
            said += f"--- {log.parent.name}\n{content[self._read[log] :].decode(errors='replace')}"
            self._read[log] = len(content)
        return said


@contextmanager
def running_rig(folder, has_guest=True, brokers=1, driver=NULL_DRIVER, load=BUSY):
    """It is not healthy yet."""
    with ExitStack() as stack:
        yield Rig(Path(folder), stack, has_guest, brokers, driver, load)
