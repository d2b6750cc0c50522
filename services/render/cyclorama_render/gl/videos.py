"""Keeps a texture for each video that is shown, and fills it with the frame's picture."""

from collections.abc import Callable
from ctypes import c_void_p
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np
from OpenGL import GL

from cyclorama_core.display.driver import Stage
from cyclorama_core.video.stills import Pixels, Still
from cyclorama_core.video.videos import is_live
from cyclorama_proto.video import LOST, Channel
from cyclorama_render.gl.framebuffer import Cover, bind_texture
from cyclorama_render.gl.loader import Job
from cyclorama_render.gl.programs import Programs
from cyclorama_render.gl.textures import CLAMPED, ONE_LEVEL, new_texture
from cyclorama_render.scene.framing import Framing

_BLANK = Still(-2, (np.zeros((1, 1, 4), np.uint8),))
_PLANAR = frozenset(["PLANAR"])


@lru_cache(maxsize=32)
def _placeholder(channel: Channel, is_recorded: bool) -> Still:
    from cyclorama_core.video.cards import placeholder  # a world without it can spare the font engine

    if not is_live(channel):
        return Still(LOST, (placeholder("This video\ncannot be played"),))
    words = f"{channel.source}\nwas not recorded" if is_recorded else f"No picture from\n{channel.source}"
    return Still(LOST, (placeholder(words),))


@dataclass
class _Target:
    texture: int
    size: tuple[int, int] = (1, 1)
    still: Still = _BLANK
    layouts: dict[object, tuple[tuple[int, int], np.ndarray, np.ndarray]] = field(default_factory=dict)


class _Planes:
    """A channel's picture as it was decoded, on units 0 to 2, which every draw binds afresh."""

    def __init__(self) -> None:
        GL.glActiveTexture(GL.GL_TEXTURE0)
        self.textures = [new_texture(GL.GL_TEXTURE_2D, ONE_LEVEL) for _ in range(3)]
        self._shapes: list[tuple[int, ...]] = [()] * 3
        self._still: Still | None = None

    def bind(self, still: Still) -> None:
        for unit, pixels in enumerate(still.planes):
            bind_texture(unit, GL.GL_TEXTURE_2D, self.textures[unit])
            if still is not self._still:
                self._upload(unit, pixels)
        self._still = still

    def _upload(self, unit: int, pixels: Pixels) -> None:
        height, width = pixels.shape[:2]
        kept, layout = (GL.GL_R8, GL.GL_RED) if pixels.ndim == 2 else (GL.GL_RGBA8, GL.GL_RGBA)
        data = layout, GL.GL_UNSIGNED_BYTE, c_void_p(pixels.ctypes.data)
        GL.glPixelStorei(GL.GL_UNPACK_ALIGNMENT, 1)
        GL.glPixelStorei(GL.GL_UNPACK_ROW_LENGTH, pixels.strides[0] // pixels.strides[1])
        if pixels.shape == self._shapes[unit]:
            GL.glTexSubImage2D(GL.GL_TEXTURE_2D, 0, 0, 0, width, height, *data)
        else:
            GL.glTexImage2D(GL.GL_TEXTURE_2D, 0, kept, width, height, 0, *data)
            self._shapes[unit] = pixels.shape
        GL.glPixelStorei(GL.GL_UNPACK_ROW_LENGTH, 0)


class VideoTextures:
    """Each is like an `image`'s: sRGB with straight alpha, and its top row at v = 0. It keeps its name."""

    def __init__(self, programs: Programs, anisotropy: int, has_mipmaps: bool) -> None:
        self.loading = 0
        self._programs, self._anisotropy, self._has_mipmaps = programs, anisotropy, has_mipmaps
        self._targets: dict[Framing, _Target] = {}
        self._planes: dict[Channel, _Planes] = {}
        self._shown: dict[Channel, Still] = {}
        self._stage: Stage | None = None
        self._framebuffer, self._cover = int(GL.glGenFramebuffers(1)), Cover()

    def blank(self) -> Job[int]:
        yield from ()
        sampler = CLAMPED if self._has_mipmaps else ONE_LEVEL
        texture = new_texture(GL.GL_TEXTURE_2D, sampler, self._anisotropy)
        self._make_room((1, 1), _BLANK.planes[0])
        return texture

    def start(self, framing: Framing, deliver: Callable[[int], None], texture: int) -> None:
        self._targets[framing] = _Target(texture)
        deliver(texture)

    def forget(self, texture: int) -> None:
        """Call when any picture's texture is deleted."""
        self._targets = {key: each for key, each in self._targets.items() if each.texture != texture}

    def taken_at(self, channel: Channel) -> int | None:
        """When a live source's picture was captured. None while it is blank or shows the placeholder."""
        still = self._shown.get(channel)
        return still.number if still and still.number >= 0 and is_live(channel) else None

    def leave(self) -> None:
        """Let the stage's sources rest. It makes no GL calls."""
        if self._stage:
            self._stage.videos.want(self, (), self._stage.assets)
        self._stage, self.loading, self._shown = None, 0, {}

    def prepare(self, stage: Stage) -> None:
        if not (self._targets or self._planes):
            return
        channels = {framing.channel for framing in self._targets}
        if stage is not self._stage or channels != self._planes.keys():
            self._take_channels(stage, channels)
        self.loading, self._shown = 0, {}
        programs = [self._programs.get("video", defines) for defines in (frozenset[str](), _PLANAR)]
        if None in programs:  # its reels are not wound yet, so no frame names a picture that it cannot draw
            self.loading = len(channels)
            return
        for channel in channels:
            shown, is_awaited = stage.videos.show(channel, stage.scene, stage.display_time)
            lost = _placeholder(channel, stage.videos.is_recorded) if shown == LOST else _BLANK
            self._shown[channel] = shown if isinstance(shown, Still) else lost
            self.loading += is_awaited
        for framing, target in self._targets.items():
            still = self._shown[framing.channel]
            if still.number == LOST and not framing.has_placeholder:
                still = _BLANK
            if still is not target.still:
                self._fill(framing, target, still, programs[len(still.planes) > 1] or 0)

    def _take_channels(self, stage: Stage, channels: set[Channel]) -> None:
        if stage is not self._stage:
            self.leave()
        self._stage = stage
        stage.videos.want(self, channels, stage.assets)
        for channel in self._planes.keys() - channels:
            GL.glDeleteTextures(self._planes.pop(channel).textures)
        self._planes |= {channel: _Planes() for channel in channels - self._planes.keys()}

    def _fill(self, framing: Framing, target: _Target, still: Still, program: int) -> None:
        if (kind := (still.size, *still[2:])) not in target.layouts:
            size, to_picture = framing.layout(still)
            target.layouts = {kind: (size, to_picture.astype(np.float32, order="C"), still.to_rgb())}
        size, to_picture, to_rgb = target.layouts[kind]
        if size != target.size:
            bind_texture(0, GL.GL_TEXTURE_2D, target.texture)
            self._make_room(size, None)
        target.size, target.still = size, still
        self._planes[framing.channel].bind(still)
        GL.glBindFramebuffer(GL.GL_FRAMEBUFFER, self._framebuffer)
        GL.glFramebufferTexture(GL.GL_FRAMEBUFFER, GL.GL_COLOR_ATTACHMENT0, target.texture, 0)
        GL.glViewport(0, 0, *size)
        GL.glProgramUniformMatrix2fv(program, 0, 1, True, to_picture)
        if len(still.planes) > 1:
            GL.glProgramUniformMatrix4x3fv(program, 1, 1, True, to_rgb)
        GL.glDisable(GL.GL_FRAMEBUFFER_SRGB)
        self._cover(program)
        GL.glEnable(GL.GL_FRAMEBUFFER_SRGB)
        GL.glFramebufferTexture(GL.GL_FRAMEBUFFER, GL.GL_COLOR_ATTACHMENT0, 0, 0)
        if self._has_mipmaps:
            bind_texture(0, GL.GL_TEXTURE_2D, target.texture)
            GL.glGenerateMipmap(GL.GL_TEXTURE_2D)

    def _make_room(self, size: tuple[int, int], pixels: Pixels | None) -> None:
        layout = GL.GL_RGBA, GL.GL_UNSIGNED_BYTE
        GL.glTexImage2D(GL.GL_TEXTURE_2D, 0, GL.GL_SRGB8_ALPHA8, *size, 0, *layout, pixels)

    def faults(self) -> list[str]:
        return self._stage.videos.faults() if self._stage else []

    def status(self) -> dict[str, int | None]:
        """The number of the picture that each shows."""
        return {
            f"file:{each.entity}" if each.entity else each.source: still.number if still.number >= 0 else None
            for each, still in self._shown.items()
        }
