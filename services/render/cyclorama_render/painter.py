"""Draws a scene with OpenGL: every mesh and instance in one call for each eye and texture."""

from ctypes import c_void_p
from functools import cached_property
from importlib.resources import files
from itertools import groupby
from operator import itemgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray
from OpenGL import GL

from cyclorama_core.assets.mesh import VERTEX
from cyclorama_core.display.driver import Views
from cyclorama_proto.errors import SetupError
from cyclorama_proto.frames import VIEW_FLOATS
from cyclorama_proto.motion import Poses, Slots
from cyclorama_render.attributes import Sky
from cyclorama_render.draw_list import LOOK_FLOATS, DrawList, linear
from cyclorama_render.mesh_buffers import MeshBuffers
from cyclorama_render.textures import Textures

_VIEW_BINDING, _LIGHT_BINDING = 0, 1
_VIEW_STRIDE = 256
"""The largest alignment that OpenGL may ask of a uniform block."""
_POSE_BYTES = 8 * 4
_COMMAND_BYTES = 5 * 4
_SUNLIGHT = (0.80, 0.74, 0.62)


class Painter:
    """Owns the context's state. For speed it leaves the scene program and the pose and view buffers bound."""

    def __init__(self) -> None:
        self._scene_program, self._sky_program = _program("scene"), _program("sky")
        self.textures = Textures()
        GL.glBindVertexArray(GL.glGenVertexArrays(1))
        self.meshes = MeshBuffers()
        self._pose_buffer, self._look_buffer, self._view_buffer, self._light_buffer, commands = (
            GL.glGenBuffers(5)
        )
        floats, bytes_ = GL.GL_FLOAT, GL.GL_UNSIGNED_BYTE
        _feed(self.meshes.vertex_buffer, VERTEX.itemsize, 0, {0: (3, floats), 1: (3, floats), 2: (3, bytes_)})
        _feed(self._pose_buffer, _POSE_BYTES, 1, {3: (3, floats), 4: (4, floats), 5: (1, floats)})
        _feed(self._look_buffer, LOOK_FLOATS * 4, 1, {6: (3, floats), 7: (4, floats)})
        GL.glBindBuffer(GL.GL_DRAW_INDIRECT_BUFFER, commands)
        GL.glEnable(GL.GL_DEPTH_TEST)
        GL.glDepthFunc(GL.GL_LEQUAL)
        GL.glClearColor(0, 0, 0, 1)
        self._views = np.zeros((2, _VIEW_STRIDE // 4), np.float32)
        self._view_rows, self._views_at = self._views[:, :VIEW_FLOATS], _address(self._views)
        self._poses: Poses = np.zeros((0, 8), np.float32)
        self._has_sky = False
        self._calls: list[tuple[int, c_void_p, int]] = []
        """For each texture, where 0 is none: where its commands start, and their number."""
        GL.glBindBuffer(GL.GL_UNIFORM_BUFFER, self._view_buffer)
        GL.glBufferData(GL.GL_UNIFORM_BUFFER, self._views, GL.GL_DYNAMIC_DRAW)

    @cached_property
    def _textured_program(self) -> int:
        return _program("scene", "#define TEXTURED\n")

    def set_light(self, sky: dict[str, Any] | None, brightness: float) -> None:
        settings, self._has_sky = sky or dict(Sky()), sky is not None
        zenith, horizon = np.array(linear(settings["zenith"])), np.array(linear(settings["horizon"]))
        above = 0.3 * (zenith + horizon) + 0.06 if sky else np.full(3, 0.35)
        sun = np.array(settings["sun"]) / max(float(np.linalg.norm(settings["sun"])), 1e-9)
        display = (1 / settings["visibility"] if sky else 0.0, brightness, 0.0)
        block = np.zeros((7, 4), np.float32)
        block[:, :3] = zenith, horizon, sun, _SUNLIGHT, above, np.full(3, 0.5 * above.mean()), display
        GL.glBindBufferBase(GL.GL_UNIFORM_BUFFER, _LIGHT_BINDING, self._light_buffer)
        GL.glBufferData(GL.GL_UNIFORM_BUFFER, block, GL.GL_STATIC_DRAW)
        GL.glBindBuffer(GL.GL_UNIFORM_BUFFER, self._view_buffer)

    def set_instances(self, draw_list: DrawList) -> None:
        """An instance is passed over until its mesh has arrived, and is plain until its texture has."""
        places, names = self.meshes.places, self.textures.names
        runs = [
            (names.get(picture, 0), places[key], first, count)
            for picture, key, first, count in draw_list.runs
            if key in places
        ]
        runs.sort(key=itemgetter(0))
        commands = [(place[0], count, *place[1:], first) for _, place, first, count in runs]
        self._calls = []
        for texture, group in groupby(enumerate(runs), lambda numbered: numbered[1][0]):
            numbers = [number for number, _ in group]
            self._calls.append((texture, c_void_p(numbers[0] * _COMMAND_BYTES), len(numbers)))
        self._poses = np.zeros((len(draw_list.slots), 8), np.float32)
        self._poses_at = _address(self._poses)
        GL.glUseProgram(self._scene_program)
        if commands:
            GL.glBufferData(GL.GL_DRAW_INDIRECT_BUFFER, np.array(commands, np.uint32), GL.GL_STATIC_DRAW)
            GL.glBindBuffer(GL.GL_ARRAY_BUFFER, self._look_buffer)
            GL.glBufferData(GL.GL_ARRAY_BUFFER, draw_list.looks, GL.GL_STATIC_DRAW)
            GL.glBindBuffer(GL.GL_ARRAY_BUFFER, self._pose_buffer)
            GL.glBufferData(GL.GL_ARRAY_BUFFER, self._poses.nbytes, None, GL.GL_DYNAMIC_DRAW)

    def set_poses(self, world: Poses, slots: Slots, first: int) -> None:
        """Upload the poses of the instances from `first` on, which have these slots."""
        if self._calls:
            offset = first * _POSE_BYTES
            poses = world.take(slots, axis=0, out=self._poses[first : first + len(slots)], mode="clip")
            GL.glBufferSubData(GL.GL_ARRAY_BUFFER, offset, poses.nbytes, c_void_p(self._poses_at + offset))

    def paint(self, views: Views, viewports: list[tuple[int, int, int, int]]) -> None:
        self._view_rows[:] = views
        GL.glBufferSubData(GL.GL_UNIFORM_BUFFER, 0, self._views.nbytes, c_void_p(self._views_at))
        GL.glClear(GL.GL_COLOR_BUFFER_BIT | GL.GL_DEPTH_BUFFER_BIT)
        for eye, viewport in enumerate(viewports):
            GL.glViewport(*viewport)
            GL.glBindBufferRange(
                GL.GL_UNIFORM_BUFFER, _VIEW_BINDING, self._view_buffer, eye * _VIEW_STRIDE, VIEW_FLOATS * 4
            )
            for texture, start, count in self._calls:
                if texture:
                    GL.glUseProgram(self._textured_program)
                    GL.glBindTexture(GL.GL_TEXTURE_2D, texture)
                GL.glMultiDrawElementsIndirect(GL.GL_TRIANGLES, GL.GL_UNSIGNED_INT, start, count, 0)
            if self._has_sky:
                GL.glUseProgram(self._sky_program)
                GL.glDrawArrays(GL.GL_TRIANGLES, 0, 3)
            if self._has_sky or (self._calls and self._calls[-1][0]):
                GL.glUseProgram(self._scene_program)


def _address(array: NDArray[Any]) -> int:
    """PyOpenGL takes several microseconds to inspect an array, and none for a pointer."""
    return array.ctypes.data


def _feed(buffer: int, stride: int, divisor: int, inputs: dict[int, tuple[int, int]]) -> None:
    GL.glBindBuffer(GL.GL_ARRAY_BUFFER, buffer)
    offset = 0
    for location, (count, kind) in inputs.items():
        GL.glEnableVertexAttribArray(location)
        GL.glVertexAttribPointer(location, count, kind, kind != GL.GL_FLOAT, stride, c_void_p(offset))
        GL.glVertexAttribDivisor(location, divisor)
        offset += 4 * count


def _program(name: str, switches: str = "") -> int:
    folder, program = files("cyclorama_render") / "shaders", GL.glCreateProgram()
    for suffix, stage in (("vert", GL.GL_VERTEX_SHADER), ("frag", GL.GL_FRAGMENT_SHADER)):
        shader = GL.glCreateShader(stage)
        GL.glShaderSource(
            shader, switches.join((folder / part).read_text() for part in ("common.glsl", f"{name}.{suffix}"))
        )
        GL.glCompileShader(shader)
        if not GL.glGetShaderiv(shader, GL.GL_COMPILE_STATUS):
            raise SetupError(
                f"this OpenGL driver cannot compile {name}.{suffix}: {GL.glGetShaderInfoLog(shader)!r}"
            )
        GL.glAttachShader(program, shader)
    GL.glLinkProgram(program)
    if not GL.glGetProgramiv(program, GL.GL_LINK_STATUS):
        raise SetupError(
            f"this OpenGL driver cannot link the {name} shaders: {GL.glGetProgramInfoLog(program)!r}"
        )
    return int(program)
