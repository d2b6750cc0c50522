"""The fixed things in a recording's first frame, as triangles in the world."""

from collections.abc import Iterator
from functools import partial
from typing import get_args

import numpy as np

from cyclorama_core.behaviours.attributes import GRAB, SOLID
from cyclorama_core.bodies.attributes import BODY
from cyclorama_core.models.mesh import TRIANGLES
from cyclorama_core.models.model import LEVELS
from cyclorama_core.models.packed import unpack_model
from cyclorama_core.models.posing import Rig
from cyclorama_core.models.primitives import shape_model
from cyclorama_core.pose.algebra import rotate
from cyclorama_core.recording.attributes import LANDMARK, REGION
from cyclorama_core.recording.playback import Playback
from cyclorama_core.recording.reading import Recording
from cyclorama_core.scene.hierarchy import Hierarchy
from cyclorama_core.scene.solids import SHAPE, SIZE, Form, Shape, Solids, form_of, mark_subtrees
from cyclorama_core.scene.store import Scene
from cyclorama_core.scene.tables import pose_table
from cyclorama_proto.errors import Refusal
from cyclorama_proto.scene import Entity
from cyclorama_proto.values import triple
from cyclorama_recorder.review.extent import Extent
from cyclorama_recorder.review.spans import Floats

_MOST_PIECES, _MOST_TRIANGLES, _FINE_ENOUGH = 1500, 1_000_000, 50_000
_WIDEST_SIGN = 2.0


def _is_furniture(entity: Entity, rooms: set[str]) -> bool:
    values = entity.values
    is_loose = GRAB.of(values) is not None or BODY.of(values) is not None
    is_sign = SHAPE.of(values) == "panel" and max(triple(SIZE.of(values))) < _WIDEST_SIGN
    return SOLID.of(values) and not (is_loose or is_sign) and entity.name not in rooms


class Furniture:
    def __init__(self, recording: Recording) -> None:
        playback, self._recording, self.omitted = Playback(recording), recording, 0
        playback.seek(recording.start)
        playback.tableau.run_motors()
        self._scene: Scene = playback.tableau.scene
        self._poses, self._solids = pose_table(), Solids(self._scene)
        Hierarchy(self._scene, self._poses).resolve_all()
        self._solids.update(list(self._scene.by_slot.values()), [], True)
        self._triangles: dict[Form, Floats | None] = {}

    def landmarks(self) -> Iterator[tuple[str, str, Extent]]:
        for place, entity in self._shown():
            if text := LANDMARK.of(entity.values):
                yield entity.name, text, Extent.around(self._poses[place, [0, 2]].astype(np.float64))

    def near(self, extent: Extent, low: float, high: float, least: float) -> Iterator[tuple[Entity, Floats]]:
        """With their triangles in the world, the largest first."""
        scene, found = self._scene, []
        rooms = {f"{name}.room" for name in self._recording.about.site.get("participants", {})}
        is_furniture = partial(_is_furniture, rooms=rooms)
        loose = mark_subtrees(scene, [slot for slot, each in scene.by_slot.items() if not is_furniture(each)])
        reaches: dict[Form, float] = {}
        for place, entity in self._shown():
            form = form_of(entity.values)
            if form and not loose[entity.slot] and not REGION.of(entity.values):
                if (triangles := self._triangles_of(form)) is None:
                    self.omitted += 1
                    continue
                if form not in reaches:
                    reaches[form] = float(np.linalg.norm(triangles, axis=2).max(initial=0))
                x, y, z, *_, scale = self._poses[place].tolist()
                reach = reaches[form] * scale * float(abs(self._solids.size_of[entity.slot]).max())
                if 2 * reach >= least and low - reach < y < high + reach and extent.grown(reach).holds(x, z):
                    found.append((reach, place, entity, triangles))
        drawn = 0
        for number, (_, place, entity, triangles) in enumerate(sorted(found, key=lambda each: -each[0])):
            if number >= _MOST_PIECES or drawn + len(triangles) > _MOST_TRIANGLES:
                self.omitted += 1
            else:
                drawn += len(triangles)
                yield entity, self._placed(triangles * self._solids.size_of[entity.slot], place)

    def _shown(self) -> Iterator[tuple[int, Entity]]:
        by_slot = self._scene.by_slot
        return ((place, by_slot[slot]) for place, slot in self._solids.shown().tolist() if slot in by_slot)

    def _placed(self, points: Floats, place: int) -> Floats:
        x, y, z, i, j, k, w, scale = self._poses[place].tolist()
        axes = np.array([rotate((i, j, k, w), axis) for axis in ((1, 0, 0), (0, 1, 0), (0, 0, 1))])
        return np.asarray(scale * points @ axes + (x, y, z))

    def _triangles_of(self, form: Form) -> Floats | None:
        if form not in self._triangles:
            try:
                model = (
                    shape_model(form.source)
                    if form.source in get_args(Shape)
                    else unpack_model(self._recording.asset(form.source))
                )
                levels = (each for each in range(LEVELS) if model.primitives(TRIANGLES, each) <= _FINE_ENOUGH)
                corners = Rig(model).triangles(model.parts_under(form.parts), next(levels, LEVELS - 1))
                self._triangles[form] = corners.reshape(-1, 3, 3).astype(np.float64)
            except Refusal:
                self._triangles[form] = None
        return self._triangles[form]
