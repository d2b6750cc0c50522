"""The framebuffer that holds a screen's picture, for both eyes, whether or not a window shows it."""

from OpenGL import GL

from cyclorama_proto.control import Eye
from cyclorama_proto.errors import SetupError
from cyclorama_proto.site import Screen

Area = tuple[int, int, int, int]
"""Left, bottom, width and height."""


class Canvas:
    """Between calls it is the bound framebuffer, with sRGB encoding on."""

    def __init__(self, screen: Screen, samples: int) -> None:
        width, height = screen.resolution
        halves = [0] if screen.stereo == "mono" else [1, 0] if screen.swap_eyes else [0, 1]
        self.viewports: list[Area] = [(half * width, 0, width, height) for half in halves]
        """The left eye's, then the right's."""
        self._whole: Area = (0, 0, *screen.output_size)
        if max(screen.output_size) > (limit := GL.glGetIntegerv(GL.GL_MAX_RENDERBUFFER_SIZE)):
            raise SetupError(f"this GPU draws at most {limit} pixels each way; lower `resolution`")
        self._drawn = _Framebuffer(
            screen.output_size, min(samples, GL.glGetIntegerv(GL.GL_MAX_SAMPLES)), depth=True
        )
        self._picture = _Framebuffer(screen.output_size) if samples else self._drawn
        self._resume()

    def resolve(self) -> None:
        if self._picture is not self._drawn:
            _copy(self._drawn.name, self._whole, self._picture.name, self._whole)
            self._resume()

    def show(self, area: Area) -> None:
        """Copy the picture to the window's back buffer."""
        GL.glDisable(GL.GL_FRAMEBUFFER_SRGB)  # it is encoded already
        GL.glBindFramebuffer(GL.GL_DRAW_FRAMEBUFFER, 0)
        if area[:2] != (0, 0):
            GL.glClear(GL.GL_COLOR_BUFFER_BIT)
        _copy(self._picture.name, self._whole, 0, area)
        self._resume()

    def read(self, eye: Eye, most_width: int | None) -> tuple[int, int, bytes]:
        area = {"left": self.viewports[0], "right": self.viewports[-1], "both": self._whole}[eye]
        smaller = None
        if most_width and most_width < area[2]:
            smaller = _Framebuffer((most_width, max(1, round(area[3] * most_width / area[2]))))
            _copy(self._picture.name, area, smaller.name, area := (0, 0, *smaller.size))
        GL.glBindFramebuffer(GL.GL_READ_FRAMEBUFFER, (smaller or self._picture).name)
        pixels = GL.glReadPixels(*area, GL.GL_RGBA, GL.GL_UNSIGNED_BYTE)
        if smaller:
            smaller.delete()
        self._resume()
        return area[2], area[3], bytes(pixels)

    def _resume(self) -> None:
        GL.glBindFramebuffer(GL.GL_FRAMEBUFFER, self._drawn.name)
        GL.glEnable(GL.GL_FRAMEBUFFER_SRGB)


class _Framebuffer:
    def __init__(self, size: tuple[int, int], samples: int = 0, depth: bool = False) -> None:
        self.name, self.size, self._storage = int(GL.glGenFramebuffers(1)), size, []
        GL.glBindFramebuffer(GL.GL_FRAMEBUFFER, self.name)
        layers = [
            (GL.GL_COLOR_ATTACHMENT0, GL.GL_SRGB8_ALPHA8),
            (GL.GL_DEPTH_ATTACHMENT, GL.GL_DEPTH_COMPONENT24),
        ]
        for attachment, layout in layers[: 1 + depth]:
            self._storage.append(storage := int(GL.glGenRenderbuffers(1)))
            GL.glBindRenderbuffer(GL.GL_RENDERBUFFER, storage)
            GL.glRenderbufferStorageMultisample(GL.GL_RENDERBUFFER, samples, layout, *size)
            GL.glFramebufferRenderbuffer(GL.GL_FRAMEBUFFER, attachment, GL.GL_RENDERBUFFER, storage)
        if GL.glCheckFramebufferStatus(GL.GL_FRAMEBUFFER) != GL.GL_FRAMEBUFFER_COMPLETE:
            raise SetupError(f"this GPU cannot draw {size[0]}x{size[1]} pixels with {samples} samples each")

    def delete(self) -> None:
        GL.glDeleteFramebuffers(1, [self.name])
        GL.glDeleteRenderbuffers(len(self._storage), self._storage)


def _copy(source: int, area: Area, target: int, to: Area) -> None:
    GL.glBindFramebuffer(GL.GL_READ_FRAMEBUFFER, source)
    GL.glBindFramebuffer(GL.GL_DRAW_FRAMEBUFFER, target)
    corners = [(left, bottom, left + width, bottom + height) for left, bottom, width, height in (area, to)]
    smoothing = GL.GL_NEAREST if area[2:] == to[2:] else GL.GL_LINEAR
    GL.glBlitFramebuffer(*corners[0], *corners[1], GL.GL_COLOR_BUFFER_BIT, smoothing)
