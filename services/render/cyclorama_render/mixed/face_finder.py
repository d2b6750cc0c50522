"""Has the GPU find the head in each keyed picture of a face. It keeps no state, so all walls agree."""

from collections.abc import Callable, Mapping
from typing import Any

from OpenGL import GL

from cyclorama_render.gl.framebuffer import bind_texture
from cyclorama_render.gl.loader import Job
from cyclorama_render.gl.programs import Programs
from cyclorama_render.gl.textures import ONE_LEVEL, new_texture
from cyclorama_render.mixed.mixing import BACKGROUND_UNIT, MIXING_UNIFORM, Mixing, Search


def bind_picture(picture: Any, mixing: Mixing, textures: Mapping[Any, int]) -> None:
    """For the program in use, which has the mixing's `picture_defines`."""
    bind_texture(0, GL.GL_TEXTURE_2D, textures[picture])
    if mixing.background:
        bind_texture(BACKGROUND_UNIT, GL.GL_TEXTURE_2D, textures[mixing.background])
    if mixing.picture_defines:
        GL.glUniform4fv(MIXING_UNIFORM, len(rows := mixing.rows()), rows)


def texture_for_a_head() -> Job[int]:
    """Its one texel is the head's left, top, width and height."""
    yield from ()
    texture = new_texture(GL.GL_TEXTURE_2D, ONE_LEVEL)
    GL.glTexImage2D(GL.GL_TEXTURE_2D, 0, GL.GL_RGBA32F, 1, 1, 0, GL.GL_RGBA, GL.GL_FLOAT, bytes(16))
    return texture


class FaceFinder:
    def __init__(self) -> None:
        self.searches: set[Search] = set()

    def start(self, search: Search, deliver: Callable[[int], None], texture: int) -> None:
        """It goes on for as long as the texture is on the shelf."""
        self.searches.add(search)
        deliver(texture)

    def search(self, programs: Programs, textures: Mapping[Any, int]) -> None:
        """Nothing is read back, so no frame waits for the result."""
        self.searches &= textures.keys()
        for search in self.searches:
            picture, mixing = search
            program = programs.get("find_head", mixing.picture_defines)
            if program and all(each in textures for each in (picture, mixing.background) if each):
                GL.glUseProgram(program)
                bind_picture(picture, mixing, textures)
                GL.glBindImageTexture(0, textures[search], 0, False, 0, GL.GL_WRITE_ONLY, GL.GL_RGBA32F)
                GL.glDispatchCompute(1, 1, 1)
        GL.glMemoryBarrier(GL.GL_TEXTURE_FETCH_BARRIER_BIT)
