"""The commands of a process that draws. It takes one picture at a time, in the order of asking."""

import asyncio
import io
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from heapq import nsmallest
from typing import Any, NamedTuple

from PIL import Image

from cyclorama_core.plugins.commands import command
from cyclorama_core.pose.algebra import read_placement
from cyclorama_proto.errors import Refusal
from cyclorama_proto.recording import Shown
from cyclorama_proto.scene import Entity
from cyclorama_proto.shots import ImageFormat, Shot
from cyclorama_recorder.viewing.camera import Camera
from cyclorama_recorder.viewing.cue import Cue
from cyclorama_recorder.viewing.extents import sphere_around
from cyclorama_recorder.viewing.sources import Source

MOST_WAITING, MOST_NAMES = 16, 200
_ASSET_PATIENCE_S = 30
_LONGEST_REST_S = 0.05
"""It rests for as long as a picture took, since walls may share its GPU, which has no priorities."""
_KEPT_S = 1.0
"""A paused replay is drawn again only so often, in case something was missing from its picture."""


class _Taken(NamedTuple):
    shown: Shown
    order: tuple[str, ImageFormat]
    at: float
    content: bytes


def _encoded(image: Image.Image, kind: ImageFormat) -> bytes:
    image.save(file := io.BytesIO(), kind, compress_level=1, quality=88)
    return file.getvalue()


def _rank(entity: Entity) -> tuple[bool, int]:
    """The oldest first, but a group's numbered members after all else, or one forest would fill the list."""
    return entity.name.rpartition(".")[2].isdigit(), entity.id


class Pictures:
    def __init__(self, source: Source) -> None:
        self._source, self._turn = source, asyncio.Lock()
        self._waiting, self._rested_at = 0, 0.0
        self._last: _Taken | None = None

    @command
    async def picture(self, shot: Shot, kind: ImageFormat, cue: Cue | None) -> tuple[int, bytes]:
        """The frame's number, and the file."""
        if cue and not shot.viewpoint:
            shot = shot.model_copy(update={"viewpoint": cue.viewpoint})
        order = shot.model_dump_json(exclude_unset=True), kind
        async with self._camera(cue) as camera:
            shown, last, now = camera.staging.tableau.shown, self._last, time.monotonic()
            if last and last.shown is shown and last.order == order and now < last.at + _KEPT_S:
                return shown.frame, last.content
            image = await camera.take(shot, _ASSET_PATIENCE_S)
            self._rested_at = time.monotonic() + min(camera.drawing_s, _LONGEST_REST_S)
        content = await asyncio.to_thread(_encoded, image, kind)
        self._last = _Taken(shown, order, time.monotonic(), content)
        return shown.frame, content

    @command
    async def entities(self, containing: str, cue: Cue | None) -> dict[str, Any]:
        async with self._camera(cue) as camera:
            scene, part = camera.staging.tableau.scene, containing.casefold()
            found = [each for each in scene.by_name.values() if part in each.name.casefold()]
            names = [each.name for each in nsmallest(MOST_NAMES, found, key=_rank)]
            return {"names": names, "count": len(found), "eyes": camera.eyes().follow}

    @command
    async def entity(self, name: str, cue: Cue | None) -> dict[str, Any]:
        async with self._camera(cue) as camera:
            stage = camera.staging.stage
            camera.staging.update()
            entity = stage.scene.find(name)
            placement = [float(each) for each in read_placement(stage.world_poses, entity.slot)]
            centre, radius = await sphere_around(stage, entity)
            placed = {"position": placement[:3], "rotation": placement[3:7], "scale": placement[7]}
            return placed | {"parent": stage.scene.parent_name(entity), "centre": centre, "radius": radius}

    @asynccontextmanager
    async def _camera(self, cue: Cue | None) -> AsyncIterator[Camera]:
        if self._waiting >= MOST_WAITING:
            raise Refusal(f"{MOST_WAITING} requests are waiting for the camera already", "unavailable")
        self._waiting += 1
        try:
            async with self._turn:
                await asyncio.sleep(self._rested_at - time.monotonic())
                async with self._source.held(cue) as camera:
                    yield camera
        finally:
            self._waiting -= 1
