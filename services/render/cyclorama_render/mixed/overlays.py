"""Draws pictures over a finished view: fixed to the screen, or where their entities are."""

import numpy as np
from OpenGL import GL

from cyclorama_core.pose.algebra import rotate
from cyclorama_proto.mixed_reality import WHOLE
from cyclorama_proto.motion import Poses
from cyclorama_render.gl.programs import Programs
from cyclorama_render.mixed.face_finder import bind_picture
from cyclorama_render.scene.draw_list import DrawList
from cyclorama_render.scene.guises import Guise
from cyclorama_render.scene.tables import Tables
from cyclorama_render.scene.wardrobe import Wardrobe

_PLACING_UNIFORM, _TINT_UNIFORM = 0, 3


def _is_on_screen(guise: Guise) -> bool:
    overlay = guise.mixing.overlay
    return bool(overlay and (overlay.screen or overlay.area))


class Overlays:
    def __init__(self, programs: Programs, tables: Tables, wardrobe: Wardrobe) -> None:
        self._programs, self._looks, self._wardrobe = programs, tables.looks, wardrobe
        self._no_inputs = int(GL.glGenVertexArrays(1))
        self._shown: np.ndarray | None = None
        self._slots: list[int] = []
        self._visible: set[int] = set()
        self._due: list[tuple[int, Guise, int]] = []

    def prepare(self, draw_list: DrawList) -> None:
        """Newer entities are drawn over older ones."""
        shown, slots = (
            draw_list.solids.shown(),
            sorted(draw_list.overlays, key=draw_list.overlays.__getitem__),
        )
        if shown is not self._shown or slots != self._slots:
            self._shown, self._slots = shown, slots
            self._visible = set(shown[np.isin(shown[:, 0], slots), 0].tolist())
        self._due = []
        for slot in filter(self._visible.__contains__, slots):
            guise = self._wardrobe.guises.keys[int(self._looks["guise"][slot])]
            switches = {"ON_SCREEN": _is_on_screen(guise), "PICTURE": guise.picture, "CUTOUT": guise.cutout}
            defines = guise.mixing.picture_defines.union(name for name, is_on in switches.items() if is_on)
            if program := self._programs.get("overlay", defines):
                self._due.append((slot, guise, program))

    def draw(self, draw_list: DrawList, world: Poses, screen: str | None) -> None:
        """Over the view that was drawn last. With no `screen`, that is only a face of a dome's cube."""
        GL.glDisable(GL.GL_DEPTH_TEST)
        GL.glDisable(GL.GL_CULL_FACE)
        GL.glEnable(GL.GL_BLEND)
        GL.glBindVertexArray(self._no_inputs)
        for slot, guise, program in self._due:
            overlay, placing = guise.mixing.overlay, np.zeros((3, 4), np.float32)
            assert overlay is not None
            if not _is_on_screen(guise):
                x, y, z, i, j, k, w, scale = world[slot].tolist()
                width, height, _ = (draw_list.solids.size_of[slot] * scale).tolist()
                edges = (rotate((i, j, k, w), edge) for edge in ((width, 0.0, 0.0), (0.0, -height, 0.0)))
                placing[:, :3] = (x, y, z), *edges
            elif screen and overlay.screen in (None, screen):
                placing[0] = overlay.area or WHOLE
            else:
                continue
            GL.glUseProgram(program)
            GL.glUniform4fv(_PLACING_UNIFORM, len(placing), placing)
            GL.glUniform4f(_TINT_UNIFORM, *self._looks["color"][slot].tolist())
            if guise.picture:
                bind_picture(guise.picture, guise.mixing, self._wardrobe.pictures.ready)
            GL.glDrawArrays(GL.GL_TRIANGLE_STRIP, 0, 4)
        GL.glDisable(GL.GL_BLEND)
        GL.glEnable(GL.GL_DEPTH_TEST)
