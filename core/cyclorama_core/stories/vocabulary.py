"""Every function that a story can call, by name. Nothing else is within its reach."""

from cyclorama_core.stories.frame import FUNCTIONS
from cyclorama_core.stories.functions import (
    arithmetic,
    chance,
    containers,
    names,
    paper,
    peers,
    scenery,
    sensing,
    signals,
    texts,
)

__all__ = [
    "FUNCTIONS",
    "arithmetic",
    "chance",
    "containers",
    "names",
    "paper",
    "peers",
    "scenery",
    "sensing",
    "signals",
    "texts",
]
