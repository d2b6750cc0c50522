"""Takes pictures of a tableau from any viewpoint."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from msgspec.structs import replace
from PIL import Image

from cyclorama_core.assets.library import AssetLibrary
from cyclorama_core.display.attributes import VIEWPOINT
from cyclorama_core.pose.algebra import nest, read_placement
from cyclorama_core.recording.staging import Staging
from cyclorama_core.recording.tableau import Tableau
from cyclorama_core.scene.store import SceneChange
from cyclorama_proto.scene import ROOT, Entity
from cyclorama_proto.screens import CAMERA_DEGREES, Quality
from cyclorama_proto.shots import Shot
from cyclorama_proto.site import Site
from cyclorama_proto.values import ORIGIN, Placement
from cyclorama_proto.viewpoint import Viewpoint
from cyclorama_recorder.viewing.darkroom import Darkroom
from cyclorama_recorder.viewing.stand_ins import StandIns

_Disguises = list[tuple[Entity, dict[str, Any]]]
_ENCLOSING = ("box", "sphere", "cylinder", "cone")


class Camera:
    """Tell it of each change to the tableau's scene. It needs an event loop, and stays in that thread."""

    def __init__(
        self, tableau: Tableau, assets: AssetLibrary, site: Site, quality: Quality | None = None
    ) -> None:
        self.staging, self._scene, self._site = Staging(tableau, assets), tableau.scene, site
        self._darkroom = Darkroom(self.staging.stage, quality)
        self._stand_ins = StandIns(self.staging.stage, site)
        self.drawing_s = 0.0
        """How long the last picture took, once all was loaded."""

    def close(self) -> None:
        self._darkroom.close()

    def changed(self, change: SceneChange) -> None:
        self.staging.changed(change)
        self._darkroom.changed(change)
        self._stand_ins.changed(change)

    async def take(self, shot: Shot, patience_s: float | None = None) -> Image.Image:
        """It waits so long for models and images. The tableau must not change meanwhile."""
        self.staging.update()
        viewpoint = shot.viewpoint or self.eyes()
        eye = self.place_of(viewpoint)
        disguises = self._looked_out_of(viewpoint)
        if shot.stand_ins:
            disguises += self._stand_ins.seen_from(eye[:3])
        angle, size = shot.field_of_view or self._field_of_view(viewpoint), (shot.width, shot.height)
        with self._disguised(disguises):
            await self._darkroom.load(patience_s)
            began = time.monotonic()
            image = self._darkroom.draw(eye, angle, size, shot.smooth)
            self.drawing_s = time.monotonic() - began
        return image

    def eyes(self) -> Viewpoint:
        """What the first participant sees from, which a world may have put elsewhere than in their head."""
        person = next(iter(self._site.participants))
        elsewhere = VIEWPOINT.of(self._scene.find(f"{person}.room").values)
        return Viewpoint(follow=elsewhere if elsewhere in self._scene.by_name else f"{person}.head")

    def place_of(self, viewpoint: Viewpoint) -> Placement:
        """In the world, as of the last picture."""
        slot = self._scene.find(viewpoint.follow).slot if viewpoint.follow else ROOT
        own = (*viewpoint.position, *viewpoint.rotation, 1.0)
        return nest(read_placement(self.staging.stage.world_poses, slot), own)

    def _field_of_view(self, viewpoint: Viewpoint) -> float:
        """A spectator screen's camera has its own, unless another is asked for."""
        if "field_of_view" not in viewpoint.model_fields_set:
            for name, screen in self._site.screens.items():
                if screen.projection == "camera" and viewpoint.follow == f"{name}.camera":
                    return screen.field_of_view or CAMERA_DEGREES
        return viewpoint.field_of_view

    def _looked_out_of(self, viewpoint: Viewpoint) -> _Disguises:
        """From the middle of a ball, one would see only the ball."""
        entity = self._scene.by_name.get(viewpoint.follow or "")
        if entity and viewpoint.position == ORIGIN and entity.values.get("shape") in _ENCLOSING:
            return [(entity, {key: value for key, value in entity.values.items() if key != "shape"})]
        return []

    @contextmanager
    def _disguised(self, disguises: _Disguises) -> Iterator[None]:
        """For one picture only, so that the scene stays as the commits made it."""
        self._show([replace(entity, values=values) for entity, values in disguises])
        try:
            yield
        finally:
            self._show([entity for entity, _ in disguises])

    def _show(self, entities: list[Entity]) -> None:
        for entity in entities:
            self._scene.by_slot[entity.slot] = self._scene.by_name[entity.name] = entity
        self._darkroom.changed(SceneChange(entities, [], [], False, False))
