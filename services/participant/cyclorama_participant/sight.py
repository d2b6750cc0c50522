"""What the screens draw in a frame: the live world, or the replay."""

from collections.abc import Callable
from typing import NamedTuple

from cyclorama_core.display.driver import Stage, Views
from cyclorama_core.scene.hierarchy import Hierarchy
from cyclorama_proto.motion import Stream


class Sight(NamedTuple):
    stage: Stage
    hierarchy: Hierarchy
    views: Views
    """Of every screen, in the site's order."""
    all_streams: Callable[[], list[Stream]]
