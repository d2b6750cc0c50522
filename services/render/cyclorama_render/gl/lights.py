"""Sets up the sky, the lamps and their shadows for each frame."""

from ctypes import c_void_p
from typing import Any

import numpy as np
from OpenGL import GL

from cyclorama_proto.motion import Poses
from cyclorama_render.attributes import IMAGE, SKY
from cyclorama_render.gl.framebuffer import Framebuffer, bind_texture
from cyclorama_render.gl.passes import Passes
from cyclorama_render.gl.programs import Programs
from cyclorama_render.gl.supplies import SkyImage, Supplies
from cyclorama_render.scene.draw_list import DrawList
from cyclorama_render.scene.lighting import CASCADES, LIGHTING, MOST_SPOT_SHADOWS, light_sky
from cyclorama_render.scene.views import View, room_scale, spot_view, sun_views

_BINDING = 1
_PANORAMA_UNIT, _BLURRED_UNIT, _SHADOWS_UNIT = 7, 8, 9
_JUMP = 1.5
"""The sun's shadows are drawn again if the latch finds the viewer this many of the room's metres away."""


class Lights:
    def __init__(self, passes: Passes, programs: Programs, supplies: Supplies, shadow_pixels: int) -> None:
        """With no `shadow_pixels`, there are no shadows."""
        self._passes, self._programs, self._sky_images = passes, programs, supplies.sky_images
        self._pixels = shadow_pixels
        self._maps: Framebuffer | None = None
        self._blocks = np.zeros(1, LIGHTING)
        self._block: Any = self._blocks[0]
        self._lit_by: tuple[dict[str, Any] | None, SkyImage | None] | None = None
        self._image: str | None = None
        self._exposure, self._sun_casts, self._has_lamps = 1.0, False, False
        self._viewer: tuple[np.ndarray, float] | None = None
        self._buffer = int(GL.glGenBuffers(1))
        GL.glBindBufferBase(GL.GL_UNIFORM_BUFFER, _BINDING, self._buffer)
        GL.glBufferData(GL.GL_UNIFORM_BUFFER, self._blocks.nbytes, None, GL.GL_DYNAMIC_DRAW)
        GL.glPolygonOffset(1.5, 2)

    def prepare(self, draw_list: DrawList, world: Poses) -> None:
        """The sun's shadows are drawn now, about where the viewer last was, so the latch need not wait."""
        values = draw_list.sky or {}
        sky, sky_image = SKY.of(values), self._sky_image(None if "shape" in values else IMAGE.of(values))
        if self._lit_by is None or self._lit_by[0] is not sky or self._lit_by[1] is not sky_image:
            self._set_sky(sky, sky_image)
        has_lamps = bool(draw_list.lamps.slots)
        casts = self._sun_casts or (has_lamps and bool(self._pixels))
        switches = {"HAZE": sky, "PANORAMA": sky_image, "LAMPS": has_lamps, "SHADOWS": casts}
        switches["HALOS"] = sky and sky.get("halos")
        defines = frozenset(name for name, is_on in switches.items() if is_on)
        self._passes.calls.set_lighting(defines)
        program = self._programs.get("sky", defines & {"PANORAMA"}) if sky else 0
        self._passes.sky_program = self._passes.sky_program if program is None else program
        if casts:
            self._make_maps(len(CASCADES) + MOST_SPOT_SHADOWS * has_lamps)
        if self._sun_casts and self._viewer:
            self._cast_sun(draw_list, world, *self._viewer)

    def _sky_image(self, image: str | None) -> SkyImage | None:
        """The old one stays until the new is there."""
        if image != self._image:
            if image:
                self._sky_images.hold(image)
            if self._image:
                self._sky_images.let_go(self._image)
            self._image = image
        before = self._lit_by[1] if self._lit_by else None
        still_there = any(before is each for each in self._sky_images.ready.values())
        return self._sky_images.ready.get(image, before if still_there else None) if image else None

    def _set_sky(self, sky: dict[str, Any] | None, sky_image: SkyImage | None) -> None:
        self._lit_by = sky, sky_image
        self._exposure = light_sky(self._block, sky, sky_image.horizon if sky_image else None)
        self._sun_casts = bool(
            self._pixels and sky and sky.get("shadows", True) and self._block["sunlight"].any()
        )
        self._block["cascades"] = 0
        if sky_image:
            bind_texture(_PANORAMA_UNIT, GL.GL_TEXTURE_2D, sky_image.picture)
            bind_texture(_BLURRED_UNIT, GL.GL_TEXTURE_2D_ARRAY, sky_image.blurred)
        self._upload()

    def latch(self, draw_list: DrawList, world: Poses, viewer: np.ndarray, view: View) -> None:
        """Lamps are placed now, since a hand may hold one."""
        if not (self._sun_casts or draw_list.lamps.slots or self._has_lamps):
            self._viewer = None
            return
        viewer, scale = viewer.copy(), room_scale(view)
        before, self._viewer = self._viewer, (viewer, scale)
        if self._sun_casts and (not before or np.abs(viewer - before[0]).max() > _JUMP * scale):
            self._cast_sun(draw_list, world, viewer, scale)
        if not (draw_list.lamps.slots or self._has_lamps):
            return
        lamps = draw_list.lamps.shining(draw_list.solids.shown(), world, draw_list.solids.size_of, viewer)
        lamps["light"] *= self._exposure
        self._has_lamps = bool(len(lamps))
        spots = np.flatnonzero(lamps["outer"])[: MOST_SPOT_SHADOWS if self._maps else 0].tolist()
        for layer, spot in enumerate(spots, len(CASCADES)):
            lamp, lamps["shadow_layer"][spot] = lamps[spot], layer
            self._cast(
                draw_list,
                world,
                layer,
                spot_view(lamp["position"], lamp["direction"], lamp["outer"], lamp["reach"]),
            )
        self._block["lamps"][: len(lamps)], self._block["lamp_count"] = lamps, len(lamps)
        self._upload()

    def _make_maps(self, layers: int) -> None:
        if self._maps is None or self._maps.layers < layers:
            if self._maps:
                self._maps.delete()
            size = (self._pixels, self._pixels)
            self._maps = Framebuffer(
                size, color=False, depth=True, target=GL.GL_TEXTURE_2D_ARRAY, layers=layers
            )
            bind_texture(_SHADOWS_UNIT, GL.GL_TEXTURE_2D_ARRAY, self._maps.texture)

    def _cast_sun(self, draw_list: DrawList, world: Poses, viewer: np.ndarray, scale: float) -> None:
        radii = [radius * scale for radius in CASCADES]
        for layer, view in enumerate(sun_views(self._block["to_sun"][:3], viewer, radii, self._pixels)):
            self._cast(draw_list, world, layer, view)
        self._block["cascades"] = len(CASCADES)
        self._upload()

    def _cast(self, draw_list: DrawList, world: Poses, layer: int, view: View) -> None:
        assert self._maps is not None
        self._maps.bind(layer)
        GL.glClear(GL.GL_DEPTH_BUFFER_BIT)
        GL.glEnable(GL.GL_POLYGON_OFFSET_FILL)
        self._passes.gather(draw_list.solids, world, view[None], self._pixels, shadows=True)
        self._passes.draw(view, self._maps.area)
        GL.glDisable(GL.GL_POLYGON_OFFSET_FILL)
        self._block["shadow_matrices"][layer] = view[:16]
        self._block["shadow_texels"][layer, :2] = 1 / self._passes.gatherer.focal, 1 / self._pixels

    def _upload(self) -> None:
        GL.glBindBuffer(GL.GL_UNIFORM_BUFFER, self._buffer)
        GL.glBufferSubData(GL.GL_UNIFORM_BUFFER, 0, self._blocks.nbytes, c_void_p(self._blocks.ctypes.data))
