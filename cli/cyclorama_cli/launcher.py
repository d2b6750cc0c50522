"""`cyclorama up`: every service as a child process, restarted when it dies and stopped together."""

import http.client
import json
import os
import signal
import sys
import time
from contextlib import closing
from pathlib import Path

from cyclorama_cli.broker import configure_broker
from cyclorama_cli.data_folder import claim_data_folder
from cyclorama_core.bus.broker import Broker
from cyclorama_core.plugins import registry
from cyclorama_core.service.children import Child, describe_exit, stop_children
from cyclorama_core.service.lifecycle import this_node
from cyclorama_core.service.ports import listen, require_token_if_open
from cyclorama_core.service.process import EXIT_SETUP_ERROR, EXIT_WINDOW_CLOSED
from cyclorama_core.site_file import load_site
from cyclorama_proto.site import Site

_PATIENCE_S = 10
"""After this long the address is printed anyway, since the page there says what is missing."""


def launch(
    world: str, site_name: str, host: str, port: int, data: Path | None, headless: bool, broker_listen: str
) -> int:
    site, token = load_site(site_name), os.environ.get("CYCLORAMA_TOKEN") or None
    registry.locate("world", world)
    require_token_if_open(host, token)
    listen(host, port, "REST").close()
    with claim_data_folder(data, site.token) as folder:
        command, address = configure_broker(site.token, folder, folder / "secret", broker_listen)
        (folder / "address").write_text(address)
        drawing = ["--headless"] if headless else []
        arguments = {
            "world": ["world", "--world", world, "--site", site_name, "--data", str(folder)],
            "participant": ["participant", *drawing],
            "gateway": ["gateway", "--host", host, "--port", str(port)],
            **{f"render-{name}": ["render", "--screen", name, *drawing] for name in _walls_here(site)},
            **({"tracker": ["tracker"]} if site.tracker_devices(this_node()) else {}),
        }
        environment = Broker(address, folder / "secret").environment() | {
            "CYCLORAMA_PUBLISHED_AT": "",
            "OPENBLAS_NUM_THREADS": "1",  # its idle threads would spin in every service
        }
        serve = [sys.executable, "-P", "-m", "cyclorama_cli", "serve"]
        broker = Child("broker", command, {}, log_file=folder / "broker" / "broker.log")
        services = [Child(name, serve + given, environment) for name, given in arguments.items()]
        print(f"Starting world {world} at site {site.name}, with its data in {folder}", flush=True)
        try:
            return _supervise([broker, *services], _Gateway(host, port, token))
        finally:
            stop_children(services, patience_s=5)
            stop_children([broker], patience_s=2)


def _walls_here(site: Site) -> list[str]:
    return [name for name in site.walls if site.screens[name].node in (None, this_node())]


class _Gateway:
    def __init__(self, host: str, port: int, token: str | None) -> None:
        self._host, self._port = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host), port
        self._headers = {"Authorization": f"Bearer {token}"} if token else {}
        self.url = f"http://{f'[{self._host}]' if ':' in self._host else self._host}:{port}"

    def health(self) -> tuple[bool, list[str]]:
        """Whether the lab is ready, and if not, what it waits for."""
        try:
            with closing(http.client.HTTPConnection(self._host, self._port, timeout=0.5)) as connection:
                connection.request("GET", "/api/health", headers=self._headers)
                health = json.load(connection.getresponse())
        except (OSError, http.client.HTTPException):
            return False, []
        return health.get("ready", False), health.get("waiting_for", [])


def _supervise(children: list[Child], gateway: _Gateway) -> int:
    stopping: list[int] = []
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        if hasattr(signal, name) and (name != "SIGHUP" or signal.getsignal(signal.SIGHUP) != signal.SIG_IGN):
            signal.signal(getattr(signal, name), lambda number, _: stopping.append(number))
    announced, ever_ready, patience = False, False, time.monotonic() + _PATIENCE_S
    while not stopping:
        for child in children:
            status = child.tend()
            if status == EXIT_WINDOW_CLOSED and child.name == "participant":
                return 0
            # It has said why. A wall that cannot start is no reason to stop the others.
            if status == EXIT_SETUP_ERROR and not ever_ready and not child.name.startswith("render"):
                if child.log_file:
                    print(f"cyclorama: the {child.name} cannot start; see {child.log_file}", file=sys.stderr)
                return status
            if status is not None:
                print(f"cyclorama: {child.name} {describe_exit(status)}; restarting it", file=sys.stderr)
        if not ever_ready:
            ever_ready, waiting_for = gateway.health()
            if not announced and (ever_ready or (waiting_for and time.monotonic() > patience)):
                announced = True
                lacking = f"Still waiting: {'; '.join(waiting_for)}.\n" if waiting_for else ""
                print(f"{lacking}Cyclorama is at {gateway.url} (Ctrl-C stops it)", flush=True)
        time.sleep(0.25 if announced else 0.1)
    return 0
