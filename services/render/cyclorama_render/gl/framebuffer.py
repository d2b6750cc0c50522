"""Things to draw into."""

from OpenGL import GL

from cyclorama_proto.errors import SetupError
from cyclorama_render.gl.textures import ONE_LEVEL, new_texture

Area = tuple[int, int, int, int]
"""Left, bottom, width and height."""
_SCRATCH_UNIT = 15
"""No shader reads this one, so a texture can be bound to it to be set up."""


class Framebuffer:
    """sRGB colour, depth, or both. Without samples, its colour (or else its depth) is a texture."""

    def __init__(
        self,
        size: tuple[int, int],
        samples: int = 0,
        *,
        color: bool = True,
        depth: bool = False,
        target: int = GL.GL_TEXTURE_2D,
        layers: int = 1,
    ) -> None:
        if max(size) > (limit := GL.glGetIntegerv(GL.GL_MAX_RENDERBUFFER_SIZE)):
            raise SetupError(f"this GPU draws at most {limit} pixels each way; lower `resolution`")
        self.name, self.size, self.area, self.layers = (
            int(GL.glGenFramebuffers(1)),
            size,
            (0, 0, *size),
            layers,
        )
        self.target, self.texture, self._buffers = target, 0, list[int]()
        GL.glBindFramebuffer(GL.GL_FRAMEBUFFER, self.name)
        wanted = [(GL.GL_COLOR_ATTACHMENT0, GL.GL_SRGB8_ALPHA8)] * color
        wanted += [(GL.GL_DEPTH_ATTACHMENT, GL.GL_DEPTH_COMPONENT24)] * depth
        if not samples:
            self._attachment, layout = wanted.pop(0)
            self._make_texture(layout)
        for attachment, layout in wanted:
            self._buffers.append(storage := int(GL.glGenRenderbuffers(1)))
            GL.glBindRenderbuffer(GL.GL_RENDERBUFFER, storage)
            GL.glRenderbufferStorageMultisample(GL.GL_RENDERBUFFER, samples, layout, *size)
            GL.glFramebufferRenderbuffer(GL.GL_FRAMEBUFFER, attachment, GL.GL_RENDERBUFFER, storage)
        if not color:
            GL.glDrawBuffer(GL.GL_NONE)
            GL.glReadBuffer(GL.GL_NONE)
        if GL.glCheckFramebufferStatus(GL.GL_FRAMEBUFFER) != GL.GL_FRAMEBUFFER_COMPLETE:
            raise SetupError(f"this GPU cannot draw {size[0]}x{size[1]} pixels with {samples} samples each")

    def _make_texture(self, layout: int) -> None:
        GL.glActiveTexture(GL.GL_TEXTURE0 + _SCRATCH_UNIT)
        self.texture = new_texture(self.target, ONE_LEVEL)
        if self.target == GL.GL_TEXTURE_2D_ARRAY:
            GL.glTexStorage3D(self.target, 1, layout, *self.size, self.layers)
        else:
            GL.glTexStorage2D(self.target, 1, layout, *self.size)
        if layout == GL.GL_DEPTH_COMPONENT24:
            GL.glTexParameteri(self.target, GL.GL_TEXTURE_COMPARE_MODE, GL.GL_COMPARE_REF_TO_TEXTURE)
        self.bind(0)

    def bind(self, layer: int | None = None) -> None:
        """Draw into it, or into one layer or face of it."""
        GL.glBindFramebuffer(GL.GL_FRAMEBUFFER, self.name)
        if layer is not None and self.target == GL.GL_TEXTURE_2D_ARRAY:
            GL.glFramebufferTextureLayer(GL.GL_FRAMEBUFFER, self._attachment, self.texture, 0, layer)
        elif layer is not None:
            face = (
                GL.GL_TEXTURE_CUBE_MAP_POSITIVE_X + layer
                if self.target == GL.GL_TEXTURE_CUBE_MAP
                else self.target
            )
            GL.glFramebufferTexture2D(GL.GL_FRAMEBUFFER, self._attachment, face, self.texture, 0)

    def delete(self) -> None:
        GL.glDeleteFramebuffers(1, [self.name])
        GL.glDeleteTextures([self.texture])
        for storage in self._buffers:
            GL.glDeleteRenderbuffers(1, [storage])


def bind_texture(unit: int, target: int, texture: int) -> None:
    GL.glActiveTexture(GL.GL_TEXTURE0 + unit)
    GL.glBindTexture(target, texture)


def copy(source: int, area: Area, target: int, to: Area) -> None:
    GL.glBindFramebuffer(GL.GL_READ_FRAMEBUFFER, source)
    GL.glBindFramebuffer(GL.GL_DRAW_FRAMEBUFFER, target)
    corners = [(left, bottom, left + width, bottom + height) for left, bottom, width, height in (area, to)]
    smoothing = GL.GL_NEAREST if area[2:] == to[2:] else GL.GL_LINEAR
    GL.glBlitFramebuffer(*corners[0], *corners[1], GL.GL_COLOR_BUFFER_BIT, smoothing)


def read_back(source: int, area: Area, most_width: int | None) -> tuple[int, int, bytes]:
    """The width, the height and the RGBA rows from the bottom up."""
    smaller = None
    if most_width and most_width < area[2]:
        smaller = Framebuffer((most_width, max(1, round(area[3] * most_width / area[2]))))
        copy(source, area, smaller.name, smaller.area)
        source, area = smaller.name, smaller.area
    GL.glBindFramebuffer(GL.GL_READ_FRAMEBUFFER, source)
    pixels = GL.glReadPixels(*area, GL.GL_RGBA, GL.GL_UNSIGNED_BYTE)
    if smaller:
        smaller.delete()
    if GL.glGetString(GL.GL_RENDERER) == b"NOOP":  # Mesa's null driver gives whatever was in its memory
        pixels = b"\0\0\0\xff" * (area[2] * area[3])
    return area[2], area[3], bytes(pixels)


class Cover:
    """Draws one triangle over the whole viewport. The program makes its corners."""

    def __init__(self) -> None:
        self._no_inputs = int(GL.glGenVertexArrays(1))

    def __call__(self, program: int) -> None:
        GL.glUseProgram(program)
        GL.glDisable(GL.GL_CULL_FACE)
        GL.glBindVertexArray(self._no_inputs)
        GL.glDrawArrays(GL.GL_TRIANGLES, 0, 3)
