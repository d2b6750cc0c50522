"""The services that a machine runs as its children: which the site asks of it, and keeping them alive."""

import signal
import sys
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from cyclorama_core.service.children import EXIT_RESTART, Child, describe_exit, stop_children
from cyclorama_core.service.copies import PYTHON
from cyclorama_proto.site import Site

COMMAND = [*PYTHON, "cyclorama_cli"]


class Post(NamedTuple):
    """A service that the site has work for."""

    arguments: list[str]
    is_pinned: bool
    """The site names this very machine. What it leaves open falls to the main one."""


def posts_at(site: Site, node: str, headless: bool) -> dict[str, Post]:
    """By the names that the status gives them. What is pinned to another node is left out."""
    posts = {}
    for name in site.windows(site.walls):
        if (pin := site.screens[name].node) in (None, node):
            posts[f"render-{name}"] = Post(["render", "--screen", name, *drawing(headless)], pin == node)
    pins = {
        "tracker": [site.devices[name].node for name in site.tracker_devices(node)],
        "audio": [site.audio.node],
        "video": [site.videos[name].node for name in site.videos_on(node)],
        "effects": [site.effects.node],
    }
    return posts | {kind: Post([kind], node in at) for kind, at in pins.items() if node in at or None in at}


def drawing(headless: bool) -> list[str]:
    return ["--headless"] if headless else []


class Crew:
    """Call `tend` often, from the main thread."""

    def __init__(self, environment: Mapping[str, str], headless: bool) -> None:
        self.children: dict[str, Child] = {}
        self._environment = dict(environment)
        if headless:
            self._environment["CYCLORAMA_QUIET"] = "1"

    def match(self, wanted: Mapping[str, list[str]]) -> None:
        """Have just these, each with its arguments to `cyclorama serve`."""
        stop_children([self.children.pop(name) for name in self.children.keys() - wanted.keys()], 1)
        for name, arguments in wanted.items():
            if name not in self.children:
                self.children[name] = Child(name, [*COMMAND, "serve", *arguments], self._environment)

    def tend(self) -> Iterator[tuple[Child, int]]:
        """Each that has just ended, with its status. It is started again in due course."""
        for child in list(self.children.values()):
            if child.name in self.children and (status := child.tend()) is not None:
                yield child, status

    def stop(self) -> None:
        stop_children(self.children.values(), patience_s=5)
        self.children.clear()


def tell_of_exit(child: Child, status: int) -> None:
    how = "has stopped, as the operator asked" if status == EXIT_RESTART else describe_exit(status)
    print(f"cyclorama: {child.name} {how}; restarting it", file=sys.stderr)


def note_stop_signals() -> list[int]:
    """The list gets each signal to stop that arrives from now on."""
    stopping: list[int] = []
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        if hasattr(signal, name) and (name != "SIGHUP" or signal.getsignal(signal.SIGHUP) != signal.SIG_IGN):
            signal.signal(getattr(signal, name), lambda number, _: stopping.append(number))
    return stopping
