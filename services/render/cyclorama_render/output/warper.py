"""The pass that takes a picture, or a cube of them, through a screen's warp and masks."""

from ctypes import c_void_p
from typing import NamedTuple

import numpy as np
from OpenGL import GL

from cyclorama_core.assets.images import open_image
from cyclorama_core.display.calibration import MOST_OVERLAPS, Calibration
from cyclorama_proto.screens import Screen
from cyclorama_render.gl.framebuffer import Area, bind_texture
from cyclorama_render.gl.loader import Job
from cyclorama_render.gl.programs import Programs
from cyclorama_render.gl.textures import ONE_LEVEL, upload_image
from cyclorama_render.output.cube import field_of_view
from cyclorama_render.output.patterns import Pattern

LABEL_UNIT = 3
_FLIP, _EYE, _GAMMAS, _FIELD_OF_VIEW, _OVERLAP_COUNT, _OVERLAPS, _TO_ROOM = 0, 1, 2, 3, 4, 5, 30


class Loaded(NamedTuple):
    calibration: Calibration
    buffer: int
    masks: list[int]
    """The blend's texture and the black level's, or 0."""


def upload_calibration(calibration: Calibration) -> Job[Loaded]:
    masks = []
    for veil in (calibration.blend, calibration.black_level):
        masks.append(
            (yield from upload_image(open_image(veil.file.tobytes()), ONE_LEVEL, False)) if veil else 0
        )
    GL.glBindBuffer(GL.GL_COPY_WRITE_BUFFER, buffer := int(GL.glGenBuffers(1)))
    content = (
        calibration.mesh.vertices.astype("f4").tobytes() + calibration.mesh.triangles.astype("u4").tobytes()
    )
    GL.glBufferData(GL.GL_COPY_WRITE_BUFFER, len(content), content, GL.GL_STATIC_DRAW)
    return Loaded(calibration, buffer, masks)


class Warper:
    def __init__(self, screen: Screen, loaded: Loaded, programs: Programs) -> None:
        self._screen, self._programs = screen, programs
        self._calibration, buffer, self._masks = loaded
        found = self._calibration
        switches = {screen.projection.upper(): True, "OVERLAPS": found.overlaps is not None}
        switches |= {"BLEND_MASK": bool(found.blend), "BLACK_LEVEL": bool(found.black_level)}
        self._defines = frozenset(name for name, is_on in switches.items() if is_on)
        GL.glBindVertexArray(array := int(GL.glGenVertexArrays(1)))
        self._array = array
        GL.glBindBuffer(GL.GL_ARRAY_BUFFER, buffer)
        GL.glBindBuffer(GL.GL_ELEMENT_ARRAY_BUFFER, buffer)
        for location, (size, offset) in enumerate(((2, 0), (4, 8))):
            GL.glEnableVertexAttribArray(location)
            GL.glVertexAttribPointer(location, size, GL.GL_FLOAT, False, 24, c_void_p(offset))
        self._uniforms = self._find_uniforms()

    def _find_uniforms(self) -> tuple[tuple[int, int], tuple[float, ...], np.ndarray]:
        screen, found = self._screen, self._calibration
        flip = (
            -1 if screen.flip in ("horizontal", "both") else 1,
            -1 if screen.flip in ("vertical", "both") else 1,
        )
        gammas = screen.gamma, *(veil.gamma if veil else 1.0 for veil in (found.blend, found.black_level))
        lower_left, *others = screen.corners
        return flip, gammas, np.array([*np.subtract(others, lower_left), lower_left], np.float32)

    def program(self, pattern: Pattern) -> int | None:
        return self._programs.get("warp", self._defines | ({pattern.upper()} - {"OFF"}))

    def draw(self, program: int, area: Area, eye: np.ndarray, brightness: float) -> None:
        """From the picture on unit 0. Screens share programs, so every uniform is set again."""
        (flip, gammas, to_room), mesh, overlaps = (
            self._uniforms,
            self._calibration.mesh,
            self._calibration.overlaps,
        )
        GL.glUseProgram(program)
        GL.glUniform2f(_FLIP, *flip)
        GL.glUniform4f(_EYE, *eye, self._screen.radius or 0)
        GL.glUniform4f(_GAMMAS, *gammas, brightness)
        GL.glUniform1f(_FIELD_OF_VIEW, field_of_view(self._screen))
        GL.glUniformMatrix3fv(_TO_ROOM, 1, False, to_room)
        if overlaps is not None:
            GL.glUniform1i(_OVERLAP_COUNT, min(len(overlaps), MOST_OVERLAPS))
            GL.glUniformMatrix2x3fv(_OVERLAPS, len(overlaps), False, np.ascontiguousarray(overlaps))
        for unit, mask in enumerate(self._masks, 1):
            bind_texture(unit, GL.GL_TEXTURE_2D, mask)
        GL.glViewport(*area)
        GL.glDisable(GL.GL_CULL_FACE)
        GL.glDisable(GL.GL_FRAMEBUFFER_SRGB)
        GL.glBindVertexArray(self._array)
        GL.glDrawElements(
            GL.GL_TRIANGLES, mesh.triangles.size, GL.GL_UNSIGNED_INT, c_void_p(4 * mesh.vertices.size)
        )
        GL.glEnable(GL.GL_FRAMEBUFFER_SRGB)
