"""The behaviours that make an entity an agent, and that watch a region."""

from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import AfterValidator, Field

from cyclorama_core.behaviours.behaviour import Behaviour
from cyclorama_core.pose.algebra import carry, unnest
from cyclorama_core.recording.attributes import HEADROOM
from cyclorama_core.scene.solids import SHAPE, SIZE
from cyclorama_core.stories.attributes import OCCUPANTS, STATE
from cyclorama_proto.scene import ROOT, Signal
from cyclorama_proto.values import Name, Settings, triple

LOOKOUT, CROSSINGS = "lookout", ("enter", "exit")
_MARGIN = 0.05
"""Metres outside before a visit ends, so that jitter at the edge sends nothing."""


class AgentBehaviour(Behaviour):
    """Makes its entity an agent of a story, which the world's stage runs together with all the others."""

    class Options(Settings):
        story: Name
        kind: Annotated[str, Field(max_length=200)]
        state: Annotated[dict[str, Any], AfterValidator(STATE.check)] = Field(default_factory=dict)
        """In place of its kind's first values."""

    settings_type = Options

    def hear(self, signal: Signal) -> None:
        """The stage has heard it already."""


class Lookout(Behaviour):
    """Sends `enter` and `exit`, with the name of the head, agent or subject that crosses its entity's box.

    As in reports, it reaches at least to above head height, and a cylinder or a sphere is round from above.
    """

    class Options(Settings):
        watch: Annotated[list[Name], Field(max_length=1000)] = Field(default_factory=list)
        """Other entities to notice."""

    settings_type = Options

    def tick(self) -> None:
        scene, entity = self.world.scene, self.entity
        named = {scene.by_name[name].slot for name in self.settings.watch if name in scene.by_name}
        slots = np.fromiter((self.world.visitors | named) - {self.slot}, np.uint32)
        depths, before = self._depths(slots), OCCUPANTS.of(entity.values) or []
        near = np.flatnonzero(depths >= -_MARGIN)
        depth_of = {scene.by_slot[slots.item(row)].name: depths.item(row) for row in near}
        entered = sorted(name for name in depth_of.keys() - before if depth_of[name] >= 0)
        left = [name for name in before if name not in depth_of]
        if entered or left:
            self.set(occupants=[name for name in before if name in depth_of] + entered)
        for signal, names in (("exit", left), ("enter", entered)):
            for name in names:
                self.send(signal, name)

    def _depths(self, slots: NDArray[np.uint32]) -> NDArray[np.float64]:
        """How far inside each is. Outside is negative."""
        scene = self.world.scene
        scene.motors.place(scene.local, scene.seconds)
        places: Any = tuple(scene.local[slots, :3].T.astype(float))
        above = scene.parents[slots]
        while (above != ROOT).any():
            placements: Any = tuple(scene.local[above].T)
            places, above = carry(placements, places), scene.parents[above]
        x, y, z = carry(unnest(scene.world_placement(self.slot)), places)
        values = scene.values(self.entity)
        width, height, depth = triple(SIZE.of(values))
        bottom, top = -height / 2, max(height, HEADROOM) - height / 2
        if SHAPE.of(values) in ("cylinder", "sphere", "cone"):
            across = (0.5 - np.hypot(x / width, z / depth)) * min(width, depth)
        else:
            across = np.minimum(width / 2 - abs(x), depth / 2 - abs(z))
        return np.asarray(np.minimum(across, np.minimum(top - y, y - bottom)))
