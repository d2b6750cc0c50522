"""What is wrong with services, screens and devices, in words that say where to look."""

from collections.abc import Iterator
from typing import Any

_Entry = dict[str, Any]
_WITHOUT = {
    "audio": "there is no sound",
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
            hint = f"; it needs `cyclorama serve render`{where}" if node and stalled_s is None else ""
            since = "" if stalled_s is None else f"{stalled}{where}; "
            return f"screen {name}: {since}no render service draws it{hint}"
        case "joining":
            return f"screen {name}{where}: it is still joining"
    is_loading = screen["pid"] is None or screen.get("loading")
    return f"screen {name}{where}: it is still loading" if is_loading else None


def device_faults(device: _Entry) -> Iterator[str]:
    if device["state"] == "disconnected":
        yield device["trouble"]
    elif device["state"] == "no data":
        yield f"no data from {device['source']}"
    yield from device.get("warnings", [])
