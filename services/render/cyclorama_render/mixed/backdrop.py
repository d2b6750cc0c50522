"""Puts a camera's picture in the sky's place, and within reach of occluders and masks."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from OpenGL import GL

from cyclorama_render.gl.framebuffer import bind_texture
from cyclorama_render.gl.passes import Passes
from cyclorama_render.gl.programs import Programs
from cyclorama_render.mixed.camera import BLOCK_FLOATS, Camera
from cyclorama_render.mixed.mixing import CAMERA_UNIT

_BINDING = 2
_NO_CAMERA = np.zeros(BLOCK_FLOATS, np.float32)
_THROUGH = frozenset(["THROUGH"])


class Backdrop:
    def __init__(self, passes: Passes, programs: Programs) -> None:
        self._passes, self._programs, self._buffer = passes, programs, int(GL.glGenBuffers(1))
        GL.glBindBufferBase(GL.GL_UNIFORM_BUFFER, _BINDING, self._buffer)
        GL.glBufferData(GL.GL_UNIFORM_BUFFER, _NO_CAMERA, GL.GL_DYNAMIC_DRAW)

    def program(self) -> int:
        return self._programs.get("sky", _THROUGH) or 0

    @contextmanager
    def showing(self, camera: Camera, texture: int) -> Iterator[None]:
        sky, self._passes.sky_program = self._passes.sky_program, self.program()
        bind_texture(CAMERA_UNIT, GL.GL_TEXTURE_2D, texture)
        self._upload(camera.block)
        yield
        self._passes.sky_program = sky
        self._upload(_NO_CAMERA)

    def _upload(self, block: np.ndarray) -> None:
        GL.glBindBuffer(GL.GL_UNIFORM_BUFFER, self._buffer)
        GL.glBufferSubData(GL.GL_UNIFORM_BUFFER, 0, block.nbytes, block)
