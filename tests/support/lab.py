"""Starts a real lab with `cyclorama up`, and talks to it as a user does."""

import io
import os
import signal
import socket
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import numpy as np
import psutil
from PIL import Image

from tests.support.nursery import CYCLORAMA, start
from tests.support.ports import free_ports

NULL_DRIVER = {"GALLIUM_NOOP": "1", "LIBGL_ALWAYS_SOFTWARE": "1", "GALLIUM_THREAD": "0"}
"""Mesa then does all that a driver does on the CPU, and draws nothing.

With a thread of its own, 22.3's crashes now and then.
"""


def free_port(kind=socket.SOCK_STREAM):
    """With room after it, since a broker also listens on the next ones."""
    return free_ports(12, kind)


def wait_for(condition, timeout=120.0, what=None):
    """Returns the condition's first true value. It asks ever less often, to leave the lab its CPU."""
    began = time.monotonic()
    while not (value := condition()):
        if (waited := time.monotonic() - began) > timeout:
            raise TimeoutError(f"waited {timeout} s for {what() if what else condition.__qualname__}")
        time.sleep(min(0.02 + waited / 10, 0.2))
    return value


@contextmanager
def frozen(pid):
    os.kill(pid, signal.SIGSTOP)
    try:
        yield
    finally:
        os.kill(pid, signal.SIGCONT)


def is_alive(pid):
    """A process is called a zombie once its main thread has ended, but any other still holds its ports."""
    try:
        process = psutil.Process(pid) if pid else None
        return bool(process) and (process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1)
    except psutil.NoSuchProcess:
        return False


def command_of(process):
    """Nothing, if it has ended since it was listed."""
    try:
        return " ".join(process.cmdline()).rstrip()
    except psutil.NoSuchProcess:
        return ""


def clean_environment(**extra):
    """With no window, and no sound but on a card that the site names."""
    kept = {key: value for key, value in os.environ.items() if not key.startswith("CYCLORAMA_")}
    kept["CYCLORAMA_QUIET"] = "1"
    return {key: value for key, value in kept.items() if "DISPLAY" not in key} | extra


class Rest:
    def __init__(self, port, token=None):
        self.url = f"http://127.0.0.1:{port}"
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        plain = {"trust_env": False, "verify": False}  # there is no TLS, and certificates are slow to load
        self.http = httpx.Client(base_url=f"{self.url}/api", timeout=60, headers=headers, **plain)

    def call(self, method, path, body=None):
        response = self.http.request(method, path, json=body)
        assert response.is_success, f"{method} {path}: {response.status_code} {response.text}"
        return response.json() if response.content else None

    def get(self, path):
        return self.call("GET", path)

    def put(self, path, **body):
        return self.call("PUT", path, body)

    def patch(self, path, **body):
        return self.call("PATCH", path, body)

    def post(self, path, **body):
        return self.call("POST", path, body)

    def status(self):
        return self.get("/status")

    def is_healthy(self):
        return self.is_up("/health")

    def is_up(self, path="/status"):
        try:
            return self.http.get(path).status_code == 200
        except httpx.TransportError:
            return False

    def image(self, screen, eye="left"):
        response = self.http.get(f"/screens/{screen}/image.png", params={"eye": eye})
        assert response.status_code == 200, response.text
        return np.asarray(Image.open(io.BytesIO(response.content)))

    def wait_until_faultless(self):
        """A busy machine raises alarms of its own, which pass."""
        wait_for(lambda: not self.status()["faults"], what=lambda: f"the end of {self.status()['faults']}")

    def wait_frames(self, count):
        target = self.frame() + count
        wait_for(lambda: self.frame() >= target)

    def frame(self):
        return self.get("/packet?source=main.head")["frame"]


class Lab(Rest):
    def __init__(self, folder, site, world, environment, arguments, command):
        port = free_port()
        super().__init__(port, environment.get("CYCLORAMA_TOKEN"))
        self.folder, self.data = folder, folder / "data"
        self._environment = clean_environment(**environment)
        if "\n" in site:
            (folder / "site.toml").write_text(site)
            site = "site.toml"
        if "\n" in world:
            (folder / "world.py").write_text(world)
            world = "world.py"
        command = command or [CYCLORAMA, "up", world]
        options = ["--site", site, "--port", str(port), "--data", str(self.data), *arguments]
        self._others = []
        self.started = time.monotonic()
        self.process = self._spawn([*command, *options], self._environment)

    def _spawn(self, command, environment):
        return start(command, self.folder, environment, self.folder / "log")

    @property
    def log(self):
        return (self.folder / "log").read_text()

    @property
    def broker(self):
        """The arguments of `World.connect`."""
        return (self.data / "address").read_text(), self.data / "secret"

    def serve(self, *arguments, through=(), **environment):
        """Start one more service by hand, as another machine would."""
        address, secret = self.broker
        joining = {"CYCLORAMA_BROKER": address, "CYCLORAMA_SECRET": secret.read_text()}
        self._others.append(
            self._spawn([*through, CYCLORAMA, "serve", *arguments], self._environment | joining | environment)
        )
        return self._others[-1]

    def wait_until_healthy(self, timeout=240):
        def healthy():
            assert self.process.poll() is None, self.log
            return self.is_healthy()

        wait_for(healthy, timeout, lambda: f"health: {self.http.get('/health').text}\n{self.log}")

    def child(self, *words):
        """The launcher's descendant whose command line has these words."""
        children = sorted(
            psutil.Process(self.process.pid).children(recursive=True), key=psutil.Process.create_time
        )
        return next(child for child in children if all(word in command_of(child) for word in words))

    def kill(self):
        """As a power cut would. Returns once every process has gone, and its ports are free."""
        launcher = psutil.Process(self.process.pid)
        launcher.suspend()  # or it might start another meanwhile
        processes = [launcher, *launcher.children(recursive=True)]
        for process in processes:
            with suppress(psutil.NoSuchProcess):  # children also end with their parents
                process.kill()
        wait_for(lambda: not any(is_alive(process.pid) for process in processes))

    def stop(self):
        for process in self._others:
            process.kill()
            process.wait()
        self.http.close()
        self.process.send_signal(signal.SIGINT)
        try:
            self.process.wait(60)
        finally:
            self.process.kill()


@contextmanager
def running_lab(folder, site, world="empty", environment=None, arguments=(), command=None, wait=True):
    """A site or world with a line break in it is the text of a file."""
    lab = Lab(Path(folder), site, world, environment or {}, arguments, command)
    try:
        if wait:
            lab.wait_until_healthy()
        yield lab
    finally:
        lab.stop()
