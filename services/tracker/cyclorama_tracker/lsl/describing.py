"""What the streams say of themselves, by XDF's conventions for the content types MoCap and Markers."""

from importlib.metadata import version
from typing import Any

import msgspec

from cyclorama_core.outputs.driver import Event, Origin
from cyclorama_proto.coordinates import Coordinates, Units

Tree = dict[str, Any]
"""Elements by name. Each is a text, a tree, or a list of trees that share the name."""
_UNITS: dict[Units, str] = {"m": "meters", "cm": "centimeters", "mm": "millimeters", "in": "inches"}
_AXES: dict[Coordinates, str] = {
    "y-up": "X right, Y up, Z back",
    "z-up": "X right, Y forward, Z up",
    "unity": "X right, Y up, Z forward",
    "unreal": "X forward, Y right, Z up",
}


def _stream(origin: Origin, channels: list[Tree], setup: Tree, settings: Tree) -> Tree:
    return {
        "channels": {"channel": channels},
        "acquisition": {"manufacturer": "Cyclorama", "model": version("cyclorama"), "settings": settings},
        "setup": {"name": origin.site} | setup,
    }


def _channel(name: str, part: str, kind: str, unit: str) -> Tree:
    return {"label": f"{name}_{part}", "object": name, "type": kind, "unit": unit}


def of_pose(origin: Origin, name: str) -> Tree:
    """XDF's quaternion is A + Bi + Cj + Dk, so its real part comes first."""
    publication, output = origin.publish[name], origin.output
    channels = [_channel(name, axis, f"Position{axis.upper()}", _UNITS[output.units]) for axis in "xyz"]
    for ours, theirs in zip("wxyz", "ABCD", strict=True):
        channels.append(_channel(name, f"q{ours}", f"Orientation{theirs}", "normalized"))
    channels.append(_channel(name, "tracked", "Confidence", "normalized"))
    settings = {"source": publication.pose, "axes": _AXES[output.coordinates]}
    objects = {"objects": {"object": {"label": name, "class": "Rigid"}}}
    return _stream(origin, channels, objects, settings | {"prediction": publication.prediction})


def of_controls(origin: Origin, name: str, buttons: int, axes: int) -> Tree:
    channels = [_channel(name, f"button_{each}", "Button", "normalized") for each in range(buttons)]
    channels += [_channel(name, f"axis_{each}", "Axis", "normalized") for each in range(axes)]
    return _stream(origin, channels, {}, {})


def of_markers(origin: Origin, style: str) -> Tree:
    return _stream(origin, [{"label": "event", "type": "Marker"}], {}, {"markers": style})


def as_tags(event: Event) -> str:
    """The same for every event of a kind, since analysis groups events by their text."""
    return "/".join([event.kind, *event.tags]).replace("\0", " ")  # liblsl's texts end at a zero


def as_json(event: Event) -> str:
    return msgspec.json.encode({"kind": event.kind} | event.facts).decode()
