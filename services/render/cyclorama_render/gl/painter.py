"""Draws a stage. All the screens in one window share a painter, and so its models, textures and shadows."""

from collections.abc import Sequence
from contextlib import nullcontext
from ctypes import c_void_p
from itertools import islice

import numpy as np
from OpenGL import GL

from cyclorama_core.display.driver import Stage, Views
from cyclorama_core.models.mesh import Geometry
from cyclorama_core.scene.store import SceneChange
from cyclorama_proto.frames import VIEW_FLOATS
from cyclorama_proto.motion import Poses
from cyclorama_proto.screens import Quality
from cyclorama_render.gl.calls import PALETTE_UNIT
from cyclorama_render.gl.framebuffer import Area, Framebuffer, bind_texture
from cyclorama_render.gl.lights import Lights
from cyclorama_render.gl.loader import Loader
from cyclorama_render.gl.passes import Passes
from cyclorama_render.gl.programs import Programs
from cyclorama_render.gl.supplies import Supplies
from cyclorama_render.gl.textures import buffer_texture
from cyclorama_render.gl.videos import VideoTextures
from cyclorama_render.mixed.backdrop import Backdrop
from cyclorama_render.mixed.camera import Camera
from cyclorama_render.mixed.hindsight import Hindsight
from cyclorama_render.mixed.history import Moment
from cyclorama_render.mixed.overlays import Overlays
from cyclorama_render.scene.draw_list import DrawList
from cyclorama_render.scene.gather import MOST_INSTANCES
from cyclorama_render.scene.guises import Streamed
from cyclorama_render.scene.tables import Tables
from cyclorama_render.scene.views import View, mirrored
from cyclorama_render.scene.wardrobe import PROGRAMS, Wardrobe

_MOST_MIRRORS = {"low": 0, "medium": 2, "high": 4}
_MIRRORS_UNIT = 10


class Painter:
    def __init__(
        self, stage: Stage, loader: Loader, programs: Programs, quality: Quality, is_software: bool
    ) -> None:
        self._stage, self._quality, self._tables = stage, quality, Tables()
        self._passes = Passes(programs, self._tables, quality)
        anisotropy = 1 if is_software or quality == "low" else 8
        self.videos = videos = VideoTextures(programs, anisotropy, has_mipmaps=not is_software)
        self.supplies = Supplies(loader, stage.assets, self._tables, self._passes.calls, videos, anisotropy)
        shelves = self.supplies.bodies, self.supplies.pictures, self.supplies.costumes
        self._wardrobe = Wardrobe(self._tables, *shelves, self._passes.calls, quality)
        shadow_pixels = 0 if quality != "high" else 1024 if is_software else 2048
        self._lights = Lights(self._passes, programs, self.supplies, shadow_pixels)
        self._programs, self._backdrop = programs, Backdrop(self._passes, programs)
        self._overlays = Overlays(programs, self._tables, self._wardrobe)
        self._hindsight: Hindsight | None = None
        self._leading: Camera | None = None
        self._draw_list: DrawList | None = None
        self._last_change: SceneChange | None = None
        self._streamed: dict[str, tuple[int, Geometry]] = {}
        self._reflections: dict[tuple[int, int], Framebuffer] = {}
        self._is_latched = False
        GL.glActiveTexture(GL.GL_TEXTURE0 + PALETTE_UNIT)
        _, self._palette = buffer_texture(GL.GL_RGBA32F, self._tables.palette.table)
        programs.on_arrival = self._compiled

    def _compiled(self) -> None:
        self._passes.calls.refresh()
        self._wardrobe.unblock(PROGRAMS)

    def follow(self, stage: Stage | None) -> None:
        """Keep up with a stage, or with none. Another must have the first one's assets."""
        if stage and not self._draw_list:
            self._stage = stage
            self._draw_list = DrawList(self._stage.scene, self._stage.streams, self._tables, self._wardrobe)
        elif not stage and self._draw_list:
            self._draw_list.close()
            self.videos.leave()
            self._draw_list = None

    def look_through(self, cameras: Sequence[Camera], leading: Camera | None) -> None:
        """Call after `follow`. Lamps, shadows and bodies are delayed to match the `leading` camera."""
        if self._hindsight:
            self._hindsight.close()
        self._hindsight, self._leading = None, leading
        if cameras:
            self._hindsight = Hindsight(self._stage, cameras, self.supplies.pictures, self.videos)
            self._backdrop.program()

    def _moment(self, camera: Camera | None) -> Moment:
        if camera and self._hindsight:
            return self._hindsight.moment(camera)
        return Moment(self._stage.world_poses, self._stage.postures)

    def changed(self, change: SceneChange) -> None:
        """Each screen passes on the same change."""
        if self._draw_list and change is not self._last_change and (change.entities or change.removed):
            self._last_change = change
            self._draw_list.update(change.entities, change.removed, change.reshaped)
            if self._hindsight:
                self._hindsight.history.changed(change)

    def prepare(self) -> None:
        self.supplies.sweep()
        self._is_latched, self._last_change = False, None
        if self._draw_list:
            self.videos.prepare(self._stage)
            self._passes.set_time(self._stage.scene.seconds)
            world, postures = self._moment(self._leading)
            self._draw_list.advance(self._stage.highlighted, postures)
            if self._stage.streams or self._streamed:
                self._upload_streams()
            if self._tables.palette_changed:
                self._tables.palette_changed, palette = False, self._tables.palette
                GL.glBindBuffer(GL.GL_TEXTURE_BUFFER, self._palette)
                GL.glBufferData(GL.GL_TEXTURE_BUFFER, palette.table[: palette.end], GL.GL_DYNAMIC_DRAW)
            if self.supplies.face_finder.searches:
                self.supplies.face_finder.search(self._programs, self.supplies.pictures.ready)
            if self._draw_list.overlays:
                self._overlays.prepare(self._draw_list)
            self._lights.prepare(self._draw_list, world)

    def _upload_streams(self) -> None:
        tables, before, self._streamed = self._tables, self._streamed, {}
        for name, geometry in self._stage.streams.items():
            entity = self._stage.scene.by_name.get(name)
            number = int(tables.looks["guise"][entity.slot]) if entity else 0
            body = self._wardrobe.body_of(number)
            if not body or self._wardrobe.guises.keys[number].source != Streamed(
                name, geometry.corners, geometry.layout
            ):
                continue
            self._streamed[name], vertices, indices = (
                (body.buffer, geometry),
                geometry.vertices,
                geometry.indices,
            )
            item = tables.items.table[tables.outfits[number]["first"]]
            item["first_index"], item["indices"] = vertices.nbytes // 4, len(indices)
            if before.get(name) != self._streamed[name]:
                tables.placed.table["radius"][body.pose_at[0]] = 1e9  # finding its bounds would cost more
                GL.glBindBuffer(GL.GL_COPY_WRITE_BUFFER, body.buffer)
                GL.glBufferData(
                    GL.GL_COPY_WRITE_BUFFER, vertices.nbytes + indices.nbytes, None, GL.GL_STREAM_DRAW
                )
                for at, array in ((0, vertices), (vertices.nbytes, indices)):
                    GL.glBufferSubData(GL.GL_COPY_WRITE_BUFFER, at, array.nbytes, c_void_p(array.ctypes.data))

    def latch(self, views: Views) -> None:
        """Billboards face the point between these eyes. The window's first screen places the lights."""
        viewer = self._passes.gatherer.viewer
        for axis in range(3):
            viewer[axis] = (views.item(16 + axis) + views.item(VIEW_FLOATS + 16 + axis)) / 2
        if self._draw_list and not self._is_latched:
            self._is_latched = True
            world = self._stage.world_poses
            if self._hindsight:
                self._hindsight.history.record()
                world = self._moment(self._leading).world
            self._lights.latch(self._draw_list, world, viewer, views[0])

    def paint(
        self,
        target: Framebuffer,
        views: np.ndarray,
        areas: Sequence[Area],
        brightness: float,
        screen: str | None = None,
        cameras: Sequence[Camera] = (),
    ) -> None:
        """Clear the target, and draw each view in its area: through its camera, if the screen has those."""
        draw_list, world = self._draw_list, self._stage.world_poses
        target.bind()
        GL.glClear(GL.GL_COLOR_BUFFER_BIT | GL.GL_DEPTH_BUFFER_BIT)
        if draw_list is None:
            return
        has_mirrors = draw_list.mirrors.slabs and _MOST_MIRRORS[self._quality]
        if not (has_mirrors or cameras or draw_list.overlays):
            self._passes.gather(draw_list.solids, world, views, areas[0][2])
            for index, area in enumerate(areas):  # iterating over an array ends with a slow IndexError
                self._passes.draw(views[index], area, brightness)
            return
        layer_of = self._tables.looks["mirror_layer"]
        for index, area in enumerate(areas):
            camera, view, backdrop = cameras[index] if cameras else None, views[index], None
            if camera and self._hindsight:
                world, carrier = self._moment(camera).world, self._stage.scene.by_name.get(camera.carrier)
                view = camera.view(world, carrier.slot) if carrier else view
                backdrop = self._backdrop.showing(camera, self._hindsight.texture(camera))
            slots = self._reflect(draw_list, world, view, target.size) if has_mirrors else []
            layer_of[slots] = range(1, len(slots) + 1)
            target.bind()
            with backdrop or nullcontext():
                self._passes.gather(draw_list.solids, world, view[None], area[2])
                self._passes.draw(view, area, brightness)
            layer_of[slots] = 0
            if draw_list.overlays:
                self._overlays.draw(draw_list, world, screen)

    def _reflect(self, draw_list: DrawList, world: Poses, view: View, room: tuple[int, int]) -> list[int]:
        """Draw what the mirrors show, each into a layer. Returns their slots."""
        most = _MOST_MIRRORS[self._quality]
        mirrors = list(islice(draw_list.mirrors.in_view(view, world, self._passes.gatherer.viewer), most))
        if not mirrors:
            return []
        if room not in self._reflections:
            size = room if self._quality == "high" else (-(-room[0] // 2), -(-room[1] // 2))
            self._reflections[room] = Framebuffer(
                size, depth=True, target=GL.GL_TEXTURE_2D_ARRAY, layers=most
            )
        layers = self._reflections[room]
        bind_texture(_MIRRORS_UNIT, GL.GL_TEXTURE_2D_ARRAY, 0)
        for layer, (_, plane) in enumerate(mirrors):
            layers.bind(layer)
            GL.glClear(GL.GL_COLOR_BUFFER_BIT | GL.GL_DEPTH_BUFFER_BIT)
            seen = mirrored(view, plane)
            self._passes.gather(draw_list.solids, world, seen[None], layers.size[0], mirrored=True)
            self._passes.draw(seen, layers.area)
        bind_texture(_MIRRORS_UNIT, GL.GL_TEXTURE_2D_ARRAY, layers.texture)
        return [slot for slot, _ in mirrors]

    def free_reflections(self) -> None:
        """There are some for each size of picture. Those that are still needed are made again."""
        while self._reflections:
            self._reflections.popitem()[1].delete()

    def loading(self) -> int:
        return self.videos.loading + self._wardrobe.loading

    def lacks(self, slots: list[int]) -> bool:
        return self._draw_list is None or self._draw_list.lacks(slots, self.videos.loading > 0)

    def faults(self) -> list[str]:
        too_many = (
            [f"over {MOST_INSTANCES:,} meshes are in sight"] if self._passes.gatherer.overflowed else []
        )
        damaged = self._draw_list.wearers.faults if self._draw_list else []
        return self.supplies.faults() + self.videos.faults() + too_many + damaged

    def status(self) -> dict[str, object]:
        shown = self._draw_list.solids.shown()[:, 1] if self._draw_list else slice(0)
        return {
            "instances": int(np.count_nonzero(self._tables.looks["guise"][shown])),
            "in_sight": self._passes.drawn,
            "videos": self.videos.status(),
        }
