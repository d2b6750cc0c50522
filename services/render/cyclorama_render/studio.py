"""A window, or its off-screen stand-in, with all that the screens in it share."""

import os
from collections.abc import Callable
from typing import TYPE_CHECKING, ClassVar

from cyclorama_core.display.driver import Stage
from cyclorama_core.sensors.driver import Controls
from cyclorama_proto.errors import SetupError
from cyclorama_proto.screens import Quality, Screen
from cyclorama_render.surfaces.offscreen import Offscreen
from cyclorama_render.surfaces.window import Window, has_display, window_size

if TYPE_CHECKING:
    from cyclorama_render.gl.painter import Painter
    from cyclorama_render.output.easel import Easel

_SOFTWARE = ("llvmpipe", "softpipe", "noop")


class Studio:
    """Its first screen gives the window's settings, and does for all of them what is done once a frame."""

    opened: ClassVar[dict[str, "Studio"]] = {}
    _current: ClassVar["Studio | None"] = None

    def __init__(
        self, name: str, screen: Screen, headless: bool, on_input: Callable[[Controls], None]
    ) -> None:
        os.environ.setdefault("PYOPENGL_ERROR_CHECKING", "0")  # it asks for an error after every call
        self.name, self.faults, self._size = name, list[str](), window_size(screen)
        self.window = (
            Window(f"Cyclorama: {name}", screen, on_input) if not headless and has_display(screen) else None
        )
        if screen.stereo == "quad-buffer" and not self.window:
            if not headless:
                raise SetupError("quad-buffer stereo needs a stereo display, and there is no display at all")
            self.faults.append(
                "there is no quad-buffer stereo off-screen, so its eyes are only drawn as pictures"
            )
        self._surface = self.window or Offscreen()
        self.faults += self.window.faults if self.window else []
        Studio._current = Studio.opened[name] = self

        # Not before now, so that a machine without OpenGL gets the surface's clear message.
        from OpenGL import GL

        from cyclorama_render.gl.loader import Loader
        from cyclorama_render.gl.programs import Programs

        self._gl, self.gpu = GL, str(GL.glGetString(GL.GL_RENDERER).decode())
        self._is_software = self.gpu.lower().startswith(_SOFTWARE)
        self.quality: Quality = screen.quality or ("medium" if self._is_software else "high")
        self.loader = Loader(self._surface.second_context())
        self.programs = Programs(self.loader)
        self.painter: Painter | None = None
        self.easels: dict[str, tuple[Screen, Easel]] = {}
        self._enabled: set[str] = set()
        GL.glEnable(GL.GL_FRAMEBUFFER_SRGB)
        GL.glClearColor(0, 0, 0, 1)

    def take_context(self) -> None:
        if Studio._current is not self:
            Studio._current = self
            self._surface.make_current()

    def join(self, name: str, screen: Screen) -> "Easel":
        from cyclorama_render.output.easel import Easel

        self.take_context()
        samples = 4 * (self.quality == "high") if screen.antialiasing is None else screen.antialiasing
        samples = min(samples, self._gl.glGetIntegerv(self._gl.GL_MAX_SAMPLES))
        self.easels[name] = screen, Easel(name, screen, samples, self.loader, self.programs)
        return self.easels[name][1]

    def leave(self, name: str) -> None:
        _, easel = self.easels.pop(name, (None, None))
        if easel and self.easels:  # the context stays, so it does not take the pictures with it
            self.take_context()
            easel.free()
            if self.painter:
                self.painter.free_reflections()
        if not self.easels:
            self.loader.close()
            self._surface.close()
            Studio._current = None
            del Studio.opened[self.name]

    def enable(self, name: str, stage: Stage) -> "Painter":
        from cyclorama_render.gl.painter import Painter

        self.take_context()
        self.painter = self.painter or Painter(
            stage, self.loader, self.programs, self.quality, self._is_software
        )
        self._enabled.add(name)
        self.painter.follow(stage)
        self._gather_cameras(self.painter)
        return self.painter

    def disable(self, name: str) -> None:
        self._enabled.discard(name)
        if self.painter and not self._enabled:
            self.painter.follow(None)
        if self.painter:
            self._gather_cameras(self.painter)

    def _gather_cameras(self, painter: "Painter") -> None:
        cameras = {name: easel.cameras for name, (_, easel) in self.easels.items() if name in self._enabled}
        leading = next(iter(cameras.get(self.name, ())), None)
        painter.look_through([camera for each in cameras.values() for camera in each], leading)

    def prepare(self) -> None:
        self.take_context()
        self.loader.collect()
        if self.painter:
            self.painter.prepare()

    def finish(self) -> None:
        self.take_context()
        for _, easel in self.easels.values():
            easel.finish()
        if self.window:
            self._compose(0, self.window.picture_area(), self.window.origin())
        self._gl.glFinish()

    def _compose(self, target: int, whole: tuple[int, int, int, int], origin: tuple[int, int]) -> None:
        if whole[:2] != (0, 0) or self.easels[self.name][0].gives("area"):
            self._gl.glBindFramebuffer(self._gl.GL_FRAMEBUFFER, target)
            self._gl.glClear(self._gl.GL_COLOR_BUFFER_BIT)
        for screen, easel in self.easels.values():
            for left, top, width, height in screen.areas_over(self.easels[self.name][0]):
                x0, x1 = (whole[0] + round(share * whole[2]) for share in (left, left + width))
                y0, y1 = (whole[1] + round((1 - share) * whole[3]) for share in (top + height, top))
                easel.canvas.show(target, (x0, y0, x1 - x0, y1 - y0), origin)

    def present(self) -> None:
        if self.window:
            self.take_context()
            self.window.swap()
            self._gl.glFinish()  # or the driver would queue frames, and each one queued is latency

    def capture(self, most_width: int | None) -> tuple[int, int, bytes]:
        from cyclorama_render.gl.framebuffer import Framebuffer, read_back

        whole = Framebuffer(self._size)
        self._compose(whole.name, whole.area, (0, self._size[1] - 1))
        picture = read_back(whole.name, whole.area, most_width)
        whole.delete()
        return picture
