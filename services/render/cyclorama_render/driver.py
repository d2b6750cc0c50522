"""The OpenGL renderer driver."""

import os
from collections.abc import Callable
from functools import partial
from typing import Annotated, Any, ClassVar, TypeVar

import numpy as np
from PIL.Image import Image
from pydantic import Field

from cyclorama_core.assets.images import open_image
from cyclorama_core.assets.mesh import Mesh
from cyclorama_core.assets.primitives import primitive
from cyclorama_core.assets.store import DIGEST
from cyclorama_core.display.driver import RendererDriver, Stage, Views
from cyclorama_core.plugins.commands import command
from cyclorama_core.scene.store import Scene, SceneChange
from cyclorama_proto.control import Eye
from cyclorama_proto.motion import Slots
from cyclorama_proto.values import Number
from cyclorama_render.draw_list import DrawList, Lettering, Picture
from cyclorama_render.offscreen import Offscreen
from cyclorama_render.surface import Surface
from cyclorama_render.window import Window, has_display

T = TypeVar("T")
_SOFTWARE = ("llvmpipe", "softpipe", "noop")


class OpenGLRenderer(RendererDriver):
    """Lit shapes, meshes, images and text, in mono or side-by-side stereo. Needs OpenGL 4.3."""

    _current: ClassVar[Surface | None] = None

    def init(self) -> None:
        os.environ.setdefault("PYOPENGL_ERROR_CHECKING", "0")  # it asks for an error after every call
        self._window: Window | None = None
        if not self.headless and has_display(self.screen):
            self._window = Window(f"Cyclorama: {self.name}", self.screen, self.on_input)
            self.waits_for_refresh = self._window.waits_for_refresh
        self._surface = OpenGLRenderer._current = self._window or Offscreen()

        # Not before now, so that a machine without OpenGL gets the surface's clear message.
        from OpenGL import GL

        from cyclorama_render.canvas import Canvas
        from cyclorama_render.painter import Painter

        self._gl_finish = GL.glFinish
        self._gpu: str = GL.glGetString(GL.GL_RENDERER).decode()
        samples = self.screen.antialiasing
        if samples is None:
            samples = 0 if self._gpu.lower().startswith(_SOFTWARE) else 4
        self._canvas, self._painter = Canvas(self.screen, samples), Painter()
        self._brightness = 1.0
        self._requested: set[str] = set()
        self._arrived: dict[str, Any] = {}
        self.disable()

    def enable(self, stage: Stage) -> None:
        self._stage: Stage | None = stage
        self._draw_list = DrawList(stage.scene)

    def disable(self) -> None:
        self._stage, self._draw_list = None, DrawList(Scene())

    def changed(self, change: SceneChange) -> None:
        if change.entities or change.removed:
            self._draw_list.update(change.entities, change.removed)

    @command
    def calibrate(self, brightness: Annotated[Number, Field(ge=0, le=1)] = 1.0) -> None:
        """Dim this screen, in linear light, to match its neighbours."""
        self._brightness, self._draw_list.stale = brightness, True

    def prepare(self) -> None:
        self._take_context()
        self._draw_list.animate(self._stage.highlighted if self._stage else [])
        if self._draw_list.stale:
            self._rebuild()
        if self._stage:
            self._painter.set_poses(self._stage.world_poses, self._draw_list.slots, 0)

    def _rebuild(self) -> None:
        draw_list, buffers, textures = self._draw_list, self._painter.meshes, self._painter.textures
        draw_list.sort()
        meshes = draw_list.solids.used()
        for key in meshes - buffers.places.keys():
            if mesh := self._asset(key, Mesh.unpack) if DIGEST.fullmatch(key) else primitive(key):
                buffers.add(key, mesh, meshes)
        textures.keep_only(pictures := draw_list.pictures())
        for picture in pictures - textures.names.keys():
            if image := self._image(picture):
                textures.add(picture, image)
        self._arrived.clear()
        self._painter.set_instances(draw_list)
        self._painter.set_light(draw_list.sky, self._brightness)
        self._latched: tuple[bytes, list[tuple[Slots, int]]] = (b"", [])

    def _image(self, picture: Picture) -> Image | None:
        if not isinstance(picture, Lettering):
            return self._asset(picture, open_image)
        from cyclorama_render.lettering import (
            letter,  # many worlds have no text, and can spare the font engine
        )

        return letter(picture)

    def _asset(self, digest: str, decode: Callable[[bytes], T]) -> T | None:
        """None until it has arrived, when the list is made again."""
        if digest not in self._arrived and digest not in self._requested and self._stage:
            self._requested.add(digest)
            self._stage.assets.request(digest, decode, partial(self._asset_arrived, digest))
        arrived: T | None = self._arrived.get(digest)
        return arrived

    def _asset_arrived(self, digest: str, asset: object) -> None:
        self._requested.discard(digest)
        self._arrived[digest], self._draw_list.stale = asset, True

    def render(self, views: Views, latched: Slots) -> None:
        self._take_context()
        if self._stage:
            for slots, first in self._spans_of(latched):
                self._painter.set_poses(self._stage.world_poses, slots, first)
        self._painter.paint(views, self._canvas.viewports)

    def _spans_of(self, latched: Slots) -> list[tuple[Slots, int]]:
        """The stretches of the instance buffer that hold these slots, which are the same most frames."""
        if (key := latched.tobytes()) != self._latched[0]:
            instances = np.sort(self._draw_list.instance_of[latched].astype(np.int64)) - 1
            instances = instances[instances >= 0]
            # A gap is uploaded along with its neighbours, unless that costs more than another call.
            groups = np.split(instances, np.flatnonzero(np.diff(instances) > 500) + 1)
            spans = [(self._draw_list.slots[g[0] : g[-1] + 1], int(g[0])) for g in groups if len(g)]
            self._latched = (key, spans)
        return self._latched[1]

    def finish(self) -> None:
        self._take_context()
        self._canvas.resolve()
        if self._window:
            self._canvas.show(self._window.picture_area())
        self._gl_finish()

    def present(self) -> None:
        if self._window:
            self._take_context()
            self._window.swap()
            self._gl_finish()  # or the driver would queue frames, and each one queued is latency

    def capture(self, eye: Eye, width: int | None) -> tuple[int, int, bytes]:
        self._take_context()
        return self._canvas.read(eye, width)

    def poll(self) -> None:
        if self._window:
            self._window.poll()

    def shutdown(self) -> None:
        self._surface.close()
        OpenGLRenderer._current = None

    def status(self) -> dict[str, Any]:
        return {"gpu": self._gpu, "window": self._window is not None, "instances": len(self._draw_list.slots)}

    def _take_context(self) -> None:
        if OpenGLRenderer._current is not self._surface:
            OpenGLRenderer._current = self._surface
            self._surface.make_current()
