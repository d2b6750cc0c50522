"""`cyclorama up`: every service as a child process, restarted when it dies and stopped together."""

import os
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from itertools import chain
from pathlib import Path

from cyclorama_cli import rest_client
from cyclorama_cli.broker import Node
from cyclorama_cli.brokers.keeper import Keeper
from cyclorama_cli.crew import Crew, drawing, note_stop_signals, posts_at, tell_of_exit
from cyclorama_cli.data_folder import claim_data_folder
from cyclorama_core.bus.broker import Broker
from cyclorama_core.scene.attributes import attributes
from cyclorama_core.service.children import Child, stop_children
from cyclorama_core.service.copies import fork_ahead
from cyclorama_core.service.lifecycle import this_node
from cyclorama_core.service.ports import listen, local_url, require_token_if_open
from cyclorama_core.service.process import EXIT_SETUP_ERROR, EXIT_WINDOW_CLOSED
from cyclorama_core.service.rest_tls import rest_certificate
from cyclorama_core.site_file import load_site
from cyclorama_proto.errors import Refusal, SetupError
from cyclorama_world.choices import SETTINGS_FILE, WORLD_FILE, read_choices
from cyclorama_world.repertoire import Repertoire

_PATIENCE_S = 10
"""After this long the address is printed anyway, since the page there says what is missing."""
_ALWAYS = 5
"""The services that a lab has whatever its site."""


def launch(
    world: str,
    site_name: str,
    host: str,
    port: int,
    data: Path | None,
    headless: bool,
    broker_listen: str,
    worlds: Path | None,
) -> int:
    site, token = load_site(site_name), os.environ.get("CYCLORAMA_TOKEN") or None
    node = this_node()
    Repertoire(world, worlds)
    require_token_if_open(host, token)
    scheme = "https" if rest_certificate() else "http"
    listen(host, port, "REST").close()
    _fork_services(_ALWAYS + len(posts_at(site, node, headless)))
    with claim_data_folder(data, site.token) as folder:
        broker = Node(site.token, folder, folder / "secret", broker_listen, logs=True)
        (folder / "address").write_text(address := broker.address)
        (folder / WORLD_FILE).unlink(missing_ok=True)  # the world that is named here is the one that runs
        environment = Broker(address, folder / "secret").environment() | {
            "CYCLORAMA_PUBLISHED_AT": "",
            "CYCLORAMA_EXPECTED": "recorder effects" if site.effects.node in (None, node) else "recorder",
            "CYCLORAMA_WORLDS": str(worlds or ""),
        }
        always = {
            "world": ["world", "--world", world, "--site", site_name, "--data", str(folder)],
            "participant": ["participant", *drawing(headless)],
            "physics": ["physics"],
            "recorder": ["recorder", "--data", str(folder)],
            "gateway": ["gateway", "--host", host, "--port", str(port), "--data", str(folder)],
        }
        crew = Crew(environment, headless)

        def match_site() -> None:
            posts = posts_at(load_site(site_name), node, headless)
            crew.match(always | {name: post.arguments for name, post in posts.items()})

        match_site()
        print(f"Starting world {world} at site {site.name}, with its data in {folder}", flush=True)
        if changed := read_choices(folder / SETTINGS_FILE):
            print(f"Changed since the site file: {', '.join(changed)}; see `cyclorama settings`", flush=True)
        try:
            with Keeper(broker, lambda: load_site(site_name).hosting).keeping():
                return _supervise(broker.child, crew, local_url(scheme, host, port), match_site)
        finally:
            crew.stop()
            stop_children([broker.child], patience_s=2)


def _fork_services(count: int) -> None:
    """With what all of them need."""
    import_module("cyclorama_cli.services")
    with suppress(Refusal, SetupError):  # each service says what is wrong with a plug-in
        attributes()
    fork_ahead(count)


def _in_brief(faults: list[str], most: int = 5) -> str:
    more = len(faults) - most
    return "; ".join(faults[:most]) + (f"; and {more} more, which `cyclorama status` lists" * (more > 0))


def _health(url: str) -> tuple[bool, list[str]]:
    """Whether the lab is ready, and if not, what it waits for."""
    try:
        status, content = rest_client.call(url, "GET", "/health", timeout_s=0.5)
    except SetupError:
        return False, []
    return status == 200, rest_client.details(content).get("waiting_for", [])


def _mention_show(url: str) -> None:
    """They outlast the lab, and a dark or silent room would otherwise look broken."""
    with suppress(SetupError):
        for switch, is_on in rest_client.details(
            rest_client.call(url, "GET", "/show", timeout_s=5)[1]
        ).items():
            if is_on is True:
                print(f"The {switch} is still on; `cyclorama show --no-{switch}` ends it", flush=True)


def _supervise(broker: Child, crew: Crew, url: str, match_site: Callable[[], None]) -> int:
    stopping = note_stop_signals()
    announced, ever_ready, patience = False, False, time.monotonic() + _PATIENCE_S
    while not stopping:
        ended = [] if (status := broker.tend()) is None else [(broker, status)]
        for child, status in chain(ended, crew.tend()):
            if status == EXIT_WINDOW_CLOSED and child.name == "participant":
                return 0
            # It has said why. A wall that cannot start is no reason to stop the others.
            if (
                status == EXIT_SETUP_ERROR
                and not ever_ready
                and not child.name.startswith(("render", "video", "audio"))
            ):
                if child.log_file:
                    print(f"cyclorama: the {child.name} cannot start; see {child.log_file}", file=sys.stderr)
                return status
            tell_of_exit(child, status)
            if child.name == "world":  # it will read the site file again, and reports any mistake in it
                with suppress(SetupError):
                    match_site()
        if not ever_ready:
            ever_ready, waiting_for = _health(url)
            if not announced and (ever_ready or (waiting_for and time.monotonic() > patience)):
                announced = True
                lacking = f"Still waiting: {_in_brief(waiting_for)}.\n" if waiting_for else ""
                print(f"{lacking}Cyclorama is at {url} (Ctrl-C stops it)", flush=True)
                _mention_show(url)
        time.sleep(0.1)
    return 0
