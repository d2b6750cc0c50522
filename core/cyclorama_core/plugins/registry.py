"""Entry points. The built-in drivers, processors, sites and worlds come in by the same door as a lab's."""

from functools import cache
from importlib import invalidate_caches
from importlib.metadata import EntryPoints, entry_points
from pathlib import Path
from typing import Any, Literal

from cyclorama_proto.errors import Refusal, SetupError, suggest

Group = Literal[
    "attributes",
    "behaviours",
    "simulated_services",
    "sensor_drivers",
    "emulators",
    "outputs",
    "processors",
    "renderers",
    "sites",
    "sound_models",
    "soundtracks",
    "worlds",
]


@cache
def _installed() -> EntryPoints:
    installed = entry_points()
    groups = [group for group in installed.groups if group.startswith("cyclorama.")]
    return EntryPoints(point for group in groups for point in installed.select(group=group))


def names(group: Group) -> list[str]:
    return sorted(_installed().select(group=f"cyclorama.{group}").names)


@cache
def load(group: Group, name: str) -> Any:
    if name not in names(group) and group == "behaviours":  # it may have been installed since we looked
        invalidate_caches()
        _installed.cache_clear()
    if name not in names(group):
        raise Refusal(f"{name!r} is not among the {group.replace('_', ' ')}; {suggest(name, names(group))}")
    try:
        return _installed().select(group=f"cyclorama.{group}")[name].load()
    except Exception as error:
        raise Refusal(f"the plug-in {name!r} cannot be loaded: {error!r}") from error


def locate(kind: Literal["site", "world"], name_or_path: str) -> Path:
    """The file of a built-in site or world, or else the file at that path."""
    group: Group = "sites" if kind == "site" else "worlds"
    if name_or_path in names(group):
        return Path(load(group, name_or_path))
    path = Path(name_or_path).expanduser()
    if not path.is_file():
        built_in = ", ".join(names(group))
        raise SetupError(f"{name_or_path}: is neither a file nor a built-in {kind} ({built_in})")
    return path
