"""Syzygy's avatars: an OBJ with a group for each bone, modelled in the base pose of an HTR file."""

from collections.abc import Collection
from pathlib import PurePosixPath

import numpy as np

from cyclorama_core.bodies.files.htr import read_htr
from cyclorama_core.models.builder import AT_REST, ModelBuilder
from cyclorama_core.models.folder import Folder
from cyclorama_core.models.once import once
from cyclorama_proto.errors import Refusal


class Segments:
    """The nodes of an OBJ's objects and groups, on the skeleton that goes with it, if there is one."""

    def __init__(
        self, folder: Folder, builder: ModelBuilder, groups: Collection[str], points: np.ndarray
    ) -> None:
        self._builder = builder
        self._order: dict[str, int] = {}
        self._nodes: list[int] = []
        name = f"{PurePosixPath(builder.name).stem}.htr"
        if (content := folder.read(name) or folder.read_sole(".htr")) is None:
            return
        try:
            take = read_htr(content)
        except Refusal as refusal:
            builder.notes.append(f"its HTR file is left out, so it has no skeleton: {refusal}")
            return
        self._order = {name.lower(): number for number, name in enumerate(take.names)}
        if all(self._bone_of(group) is None for group in groups):
            builder.notes.append("its HTR file is left out: no group is named after one of its segments")
            return
        places = take.base[:, :3]
        if (ratio := np.ptp(points, axis=0).max() / max(np.ptp(places, axis=0).max(), 1e-12)) > 0:
            places = places * 10 ** np.rint(np.log10(ratio))  # the two may have been exported in other units
        self._places, nodes = places, self._nodes
        for bone, parent, place in zip(take.names, take.parents, places, strict=True):
            step, above = (place, parent) if parent < 0 else (place - places[parent], nodes[parent])
            nodes.append(builder.add_node(bone, above, (*step, *AT_REST[3:])))

    @once
    def node(self, object_name: str, group: str) -> int:
        """It is on the bone that it is named after. Otherwise, a group is under its object."""
        name, add_node = group or object_name, self._builder.add_node
        if (bone := self._bone_of(name)) is None:
            return add_node(name, self.node(object_name, "")) if group else add_node(name)
        name = "" if name.lower() in self._order else name
        return add_node(name, self._nodes[bone], (*-self._places[bone], *AT_REST[3:]))

    def _bone_of(self, group: str) -> int | None:
        """A piece may be in several groups, as in `g Hips LeftHand`. The outermost bone carries it."""
        names = [group.lower(), *group.lower().split()]
        return max((self._order[name] for name in names if name in self._order), default=None)
