"""Puts models into GL. Small ones share large buffers, so that one call can draw many of them."""

from ctypes import c_void_p
from dataclasses import dataclass

import numpy as np
from msgspec.structs import asdict, replace
from OpenGL import GL

from cyclorama_core.assets.images import open_image
from cyclorama_core.models.materials import MapName, Sampler
from cyclorama_core.models.mesh import LAYOUTS
from cyclorama_core.models.model import G, Model, P
from cyclorama_core.models.posing import Rig
from cyclorama_render.gl.loader import Job
from cyclorama_render.gl.textures import buffer_texture, upload_image
from cyclorama_render.scene.styles import Body, Style
from cyclorama_render.scene.tables import ITEM

_SMALLEST_PAGE, _LARGEST_PAGE, _STRIP_BYTES = 2 << 20, 32 << 20, 1 << 20


@dataclass
class _Page:
    room: int
    used: int = 0
    bodies: int = 0


class Bodies:
    """Only the loader's thread touches it."""

    def __init__(self, anisotropy: int) -> None:
        self._anisotropy = anisotropy
        self._pages: dict[int, _Page] = {}

    def upload(self, model: Model, alone: bool = False) -> Job[Body]:
        """One that is `alone` has a buffer of its own."""
        arrays = [*map(model.vertices, range(len(LAYOUTS))), model.indices]
        buffer, at = self._reserve(sum(array.nbytes + array.itemsize for array in arrays), alone)
        starts = []
        for array in arrays:
            starts.append(-(-at // array.itemsize))
            at = starts[-1] * array.itemsize
            for strip in np.split(array.view("u1"), range(_STRIP_BYTES, array.nbytes, _STRIP_BYTES)):
                GL.glBindBuffer(GL.GL_COPY_WRITE_BUFFER, buffer)
                GL.glBufferSubData(GL.GL_COPY_WRITE_BUFFER, at, len(strip), c_void_p(strip.ctypes.data))
                at += len(strip)
                yield
        textures = yield from self._upload_maps(model)
        morphs = 0
        if len(model.morphs):
            morphs, morph_buffer = buffer_texture(GL.GL_RGB32F, model.morphs)
            GL.glDeleteBuffers(1, [morph_buffer])  # it lasts as long as the texture
        first_vertex = np.array(starts)[model.geometries[:, G.LAYOUT]] + model.geometries[:, G.FIRST_VERTEX]
        styles, style_of = _styles(model, textures, morphs, first_vertex)
        items = _items(model, first_vertex, starts[-1])
        rig, boxes = Rig(without_bulk(model)), _boxes(model)[model.parts[:, P.GEOMETRY]]
        return Body(rig, buffer, items, boxes, styles, style_of, [*textures.values(), morphs])

    def _reserve(self, size: int, alone: bool) -> tuple[int, int]:
        fitting = (name for name, page in self._pages.items() if page.used + size <= page.room)
        if alone or (buffer := next(fitting, None)) is None:
            buffer = int(GL.glGenBuffers(1))
            grown = min(_LARGEST_PAGE, _SMALLEST_PAGE + 2 * sum(page.room for page in self._pages.values()))
            self._pages[buffer] = _Page(size if alone else max(size, grown))
            GL.glBindBuffer(GL.GL_COPY_WRITE_BUFFER, buffer)
            GL.glBufferData(GL.GL_COPY_WRITE_BUFFER, self._pages[buffer].room, None, GL.GL_STATIC_DRAW)
        page = self._pages[buffer]
        page.used, page.bodies = page.used + size, page.bodies + 1
        return buffer, page.used - size

    def _upload_maps(self, model: Model) -> Job[dict[tuple[int, bool, Sampler], int]]:
        wanted = {
            _texture_key(role, used.image, used.sampler)
            for m in model.materials
            for role, used in m.maps.items()
        }
        textures = {}
        for image, is_srgb, sampler in wanted:
            picture = open_image(model.images[image].tobytes())
            textures[image, is_srgb, sampler] = yield from upload_image(
                picture, sampler, is_srgb, self._anisotropy
            )
        return textures

    def free(self, body: Body) -> Job[None]:
        yield from ()
        GL.glDeleteTextures(body.textures)
        self._pages[body.buffer].bodies -= 1
        if not self._pages[body.buffer].bodies:
            del self._pages[body.buffer]
            GL.glDeleteBuffers(1, [body.buffer])


def _texture_key(role: MapName, image: int, sampler: Sampler) -> tuple[int, bool, Sampler]:
    return image, role in ("color", "glow"), sampler


def without_bulk(model: Model) -> Model:
    """Its tables are copied, since each is a view that would keep the whole file in memory."""
    light = replace(model, pools=[], images=[], indices=np.zeros(0), morphs=np.zeros(0))
    tables = {key: value.copy() for key, value in asdict(light).items() if isinstance(value, np.ndarray)}
    return replace(light, **tables)


def _boxes(model: Model) -> np.ndarray:
    """Of each geometry."""
    boxes = np.zeros((len(model.geometries), 2, 3), np.float32)
    for layout in np.unique(model.geometries[:, G.LAYOUT]).tolist():
        own = model.geometries[:, G.LAYOUT] == layout
        starts, which = np.unique(model.geometries[own, G.FIRST_VERTEX], return_inverse=True)
        for axis, places in enumerate(model.vertices(layout)["position"].T):
            for end, extreme in enumerate((np.minimum, np.maximum)):
                boxes[own, end, axis] = extreme.reduceat(places, starts)[which]
    return boxes


def _styles(
    model: Model, textures: dict[tuple[int, bool, Sampler], int], morphs: int, first_vertex: np.ndarray
) -> tuple[list[Style], np.ndarray]:
    painted = [bool((model.vertices(layout)["color"] != 255).any()) for layout in range(len(LAYOUTS))]
    shown = model.geometries[model.parts[:, P.GEOMETRY]]
    first_morph = shown[:, G.FIRST_MORPH] - first_vertex[model.parts[:, P.GEOMETRY]] * shown[:, G.TARGETS]
    traits = [
        model.parts[:, P.MATERIAL],
        shown[:, G.CORNERS],
        shown[:, G.LAYOUT],
        model.parts[:, P.JOINTS] > 0,
    ]
    traits += [shown[:, G.TARGETS], first_morph * (shown[:, G.TARGETS] > 0)]
    kinds, style_of = np.unique(np.column_stack(traits), axis=0, return_inverse=True)
    styles = []
    for number, corners, layout, skinned, targets, first in kinds.tolist():
        maps = model.materials[number].maps
        names = {role: textures[_texture_key(role, used.image, used.sampler)] for role, used in maps.items()}
        morphing = (first, targets, morphs) if targets else None
        styles.append(
            Style(model.materials[number], names, corners, layout, painted[layout], skinned, morphing)
        )
    return styles, style_of.ravel()


def _items(model: Model, first_vertex: np.ndarray, first_index: int) -> np.ndarray:
    geometry, material = model.parts[:, P.GEOMETRY], model.parts[:, P.MATERIAL]
    items, levels = np.zeros(len(geometry), ITEM), model.geometries[geometry, G.LEVELS :]
    items["place"], items["first_vertex"] = np.arange(len(items)), first_vertex[geometry]
    items["first_index"], items["indices"] = levels[:, ::2] + first_index, levels[:, 1::2]
    items["errors"] = model.errors[geometry]
    for name in ("color", "metallic", "roughness", "cutoff", "glow") if len(items) else ():
        items[name] = np.array([getattr(each, name) for each in model.materials])[material]
    items["color"][np.array([each.alpha == "opaque" for each in model.materials], bool)[material], 3] = 1
    return items
