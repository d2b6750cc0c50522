"""Pictures as OpenGL textures."""

from collections.abc import Container

from OpenGL import GL
from PIL import Image

from cyclorama_render.draw_list import Picture


class Textures:
    def __init__(self) -> None:
        self.names: dict[Picture | None, int] = {}

    def add(self, picture: Picture, image: Image.Image) -> None:
        self.names[picture] = int(GL.glGenTextures(1))
        GL.glBindTexture(GL.GL_TEXTURE_2D, self.names[picture])
        layout = (GL.GL_RGBA, GL.GL_UNSIGNED_BYTE)
        GL.glTexImage2D(GL.GL_TEXTURE_2D, 0, GL.GL_SRGB8_ALPHA8, *image.size, 0, *layout, image.tobytes())
        GL.glGenerateMipmap(GL.GL_TEXTURE_2D)
        GL.glTexParameteri(GL.GL_TEXTURE_2D, GL.GL_TEXTURE_MIN_FILTER, GL.GL_LINEAR_MIPMAP_LINEAR)
        for direction in (GL.GL_TEXTURE_WRAP_S, GL.GL_TEXTURE_WRAP_T):
            GL.glTexParameteri(GL.GL_TEXTURE_2D, direction, GL.GL_CLAMP_TO_EDGE)

    def keep_only(self, wanted: Container[Picture | None]) -> None:
        for picture in [picture for picture in self.names if picture not in wanted]:
            GL.glDeleteTextures([self.names.pop(picture)])
