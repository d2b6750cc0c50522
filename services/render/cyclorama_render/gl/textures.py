"""Images as OpenGL textures. These are jobs for the loader."""

import numpy as np
from OpenGL import GL
from PIL import Image

from cyclorama_core.models.materials import Sampler
from cyclorama_render.gl.loader import Job

CLAMPED = Sampler(("clamp", "clamp"))
ONE_LEVEL = Sampler(("clamp", "clamp"), mipmaps="none")
_STRIP_BYTES = 1 << 20
"""A driver may hold a lock on all textures while it takes one in, so large ones go in strips."""
_WRAPS = {"repeat": GL.GL_REPEAT, "clamp": GL.GL_CLAMP_TO_EDGE, "mirror": GL.GL_MIRRORED_REPEAT}
_FILTERS = {
    "none": (GL.GL_NEAREST, GL.GL_LINEAR),
    "nearest": (GL.GL_NEAREST_MIPMAP_NEAREST, GL.GL_LINEAR_MIPMAP_NEAREST),
    "linear": (GL.GL_NEAREST_MIPMAP_LINEAR, GL.GL_LINEAR_MIPMAP_LINEAR),
}
_MAX_ANISOTROPY = 0x84FE


def new_texture(target: int, sampler: Sampler, anisotropy: int = 1) -> int:
    """It is left bound."""
    name = int(GL.glGenTextures(1))
    GL.glBindTexture(target, name)
    GL.glTexParameteri(target, GL.GL_TEXTURE_MIN_FILTER, _FILTERS[sampler.mipmaps][sampler.smooth_far])
    GL.glTexParameteri(target, GL.GL_TEXTURE_MAG_FILTER, _FILTERS["none"][sampler.smooth_near])
    for direction, wrap in zip((GL.GL_TEXTURE_WRAP_S, GL.GL_TEXTURE_WRAP_T), sampler.wrap, strict=True):
        GL.glTexParameteri(target, direction, _WRAPS[wrap])
    if anisotropy > 1 and sampler.smooth_far and sampler.smooth_near:
        GL.glTexParameteri(target, _MAX_ANISOTROPY, anisotropy)
    return name


def upload_image(
    image: Image.Image | np.ndarray, sampler: Sampler = CLAMPED, is_srgb: bool = True, anisotropy: int = 1
) -> Job[int]:
    """RGBA bytes, or an array of linear RGB half floats. The top row is at v = 0."""
    name = new_texture(GL.GL_TEXTURE_2D, sampler, anisotropy)
    width, height = image.size if isinstance(image, Image.Image) else image.shape[1::-1]
    levels = 1 if sampler.mipmaps == "none" else max(width, height).bit_length()
    kept = GL.GL_RGBA16F if isinstance(image, np.ndarray) else GL.GL_SRGB8_ALPHA8 if is_srgb else GL.GL_RGBA8
    GL.glTexStorage2D(GL.GL_TEXTURE_2D, levels, kept, width, height)
    for top in range(0, height, step := max(1, _STRIP_BYTES // (4 * width))):
        bottom = min(height, top + step)
        if isinstance(image, np.ndarray):
            pixels = (GL.GL_RGB, GL.GL_HALF_FLOAT, image[top:bottom].tobytes())
        else:
            pixels = (GL.GL_RGBA, GL.GL_UNSIGNED_BYTE, image.crop((0, top, width, bottom)).tobytes())
        GL.glTexSubImage2D(GL.GL_TEXTURE_2D, 0, 0, top, width, bottom - top, *pixels)
        yield
        GL.glBindTexture(GL.GL_TEXTURE_2D, name)
    if levels > 1:
        GL.glGenerateMipmap(GL.GL_TEXTURE_2D)
    return name


def upload_layers(layers: np.ndarray) -> int:
    """Linear RGB floats, which wrap round from side to side."""
    name = new_texture(GL.GL_TEXTURE_2D_ARRAY, Sampler(("repeat", "clamp"), mipmaps="none"))
    count, height, width, _ = layers.shape
    GL.glTexImage3D(
        GL.GL_TEXTURE_2D_ARRAY, 0, GL.GL_RGBA16F, width, height, count, 0, GL.GL_RGB, GL.GL_FLOAT, layers
    )
    return name


def buffer_texture(layout: int, rows: np.ndarray) -> tuple[int, int]:
    """A texture that shaders read row by row, and its buffer."""
    texture, buffer = int(GL.glGenTextures(1)), int(GL.glGenBuffers(1))
    GL.glBindBuffer(GL.GL_TEXTURE_BUFFER, buffer)
    GL.glBufferData(GL.GL_TEXTURE_BUFFER, rows, GL.GL_DYNAMIC_DRAW)
    GL.glBindTexture(GL.GL_TEXTURE_BUFFER, texture)
    GL.glTexBuffer(GL.GL_TEXTURE_BUFFER, layout, buffer)
    return texture, buffer
