"""What is wrong with services, screens and devices, in words that say where to look."""

import logging
import re
from collections.abc import Iterator
from typing import Any

_Entry = dict[str, Any]
_WITHOUT = {
    "audio": "there is no sound",
    "effects": "no fixture is worked",
    "physics": "nothing falls or collides",
    "recorder": "nothing is recorded",
    "world": "the scene cannot be changed",
}


def spell_seconds(seconds: float) -> str:
    if seconds < 120:
        return f"{max(1, round(seconds))} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.0f} h"


def service_fault(name: str, service: _Entry) -> str:
    fault = f"service {name} is {service['state']}"
    if "silent_s" in service:
        fault += f": no word for {spell_seconds(service['silent_s'])} from node {service['node']}"
        fault += f", so {_WITHOUT[name]}" if name in _WITHOUT else ""
    return fault


def screen_fault(name: str, screen: _Entry, stalled_s: float | None, node: str | None) -> str | None:
    """`stalled_s` is the time since its last frame, if any. `node` is where it was, or is pinned."""
    where = f" on node {node}" if node else ""
    stalled = "no frames" if stalled_s is None else f"no frame for {spell_seconds(stalled_s)}"
    match screen["state"]:
        case "dropped":
            return f"screen {name}: {stalled}{where}; the others go on without it"
        case "unknown":
            return f"screen {name}: {stalled}{where}, because the participant is not running"
        case "vacant":
            hint = f"; it needs `cyclorama join`{where}" if node and stalled_s is None else ""
            since = "" if stalled_s is None else f"{stalled}{where}; "
            return f"screen {name}: {since}no render service draws it{hint}"
        case "joining":
            return f"screen {name}{where}: it is still joining"
    is_loading = screen["pid"] is None or screen.get("loading")
    return f"screen {name}{where}: it is still loading" if is_loading else None


def device_faults(device: _Entry) -> Iterator[str]:
    if device["state"] == "disconnected":
        yield device.get("trouble", "it is disconnected")
    elif device["state"] == "no data":
        yield f"no data from {device.get('source', 'it')}"
    yield from device.get("warnings", [])


class Chronicle:
    """Tells when a fault begins and ends, so that the log says what went wrong while nobody looked."""

    def __init__(self) -> None:
        self._has_been_ready = False
        self._seen: set[str] = set()
        self._told: dict[str, str] = {}

    def look(self, ready: bool, faults: list[str]) -> Iterator[tuple[int, str]]:
        """A fault counts once it is seen twice, and stays the same one while only its figures change."""
        self._has_been_ready |= ready
        now = {re.sub(r"(?<= )[\d.,]+( (s|min|h)\b)?", "#", fault): fault for fault in faults}
        for key in [key for key in self._told if key not in now]:
            yield logging.INFO, f"over: {self._told.pop(key)}"
        for key, fault in now.items() if self._has_been_ready else ():
            if key in self._seen and key not in self._told:
                self._told[key] = fault
                yield logging.WARNING, f"fault: {fault}"
        self._seen = set(now)
