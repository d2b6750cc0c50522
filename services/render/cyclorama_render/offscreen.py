"""An OpenGL context through EGL, which needs no display server."""

import ctypes
from typing import Any

from cyclorama_proto.errors import SetupError
from cyclorama_render.surface import GL_VERSION, Surface

_INSTALL = "on Debian or Ubuntu, install libegl1, libopengl0 and libgl1-mesa-dri"


class Offscreen(Surface):
    """Takes the first GPU that works, or else a software rasteriser."""

    def __init__(self) -> None:
        try:
            from OpenGL import EGL
            from OpenGL.EGL.devices import devices
            from OpenGL.EGL.EXT.platform_base import eglGetPlatformDisplayEXT
            from OpenGL.EGL.EXT.platform_device import EGL_PLATFORM_DEVICE_EXT
            from OpenGL.error import Error
        except (ImportError, AttributeError, OSError):
            raise SetupError(f"no OpenGL: EGL cannot be loaded; {_INSTALL}") from None
        self._egl = EGL
        try:
            candidates = sorted(devices(), key=lambda device: device.software)
        except Error:
            candidates = []
        for device in candidates:
            try:
                self._display = eglGetPlatformDisplayEXT(EGL_PLATFORM_DEVICE_EXT, device.handle, None)
                self._context = self._create_context()
            except Error:
                continue
            if self._context:
                self.make_current()
                return
        raise SetupError(
            f"no OpenGL: no EGL device offers version {GL_VERSION[0]}.{GL_VERSION[1]}; {_INSTALL}"
        )

    def _create_context(self) -> Any:
        egl = self._egl
        if not egl.eglInitialize(self._display, None, None) or not egl.eglBindAPI(egl.EGL_OPENGL_API):
            return None
        config, found = egl.EGLConfig(), egl.EGLint()
        wanted = (egl.EGL_SURFACE_TYPE, egl.EGL_PBUFFER_BIT, egl.EGL_RENDERABLE_TYPE, egl.EGL_OPENGL_BIT)
        egl.eglChooseConfig(
            self._display, self._list(*wanted), ctypes.pointer(config), 1, ctypes.pointer(found)
        )
        version = self._list(
            *(egl.EGL_CONTEXT_MAJOR_VERSION, GL_VERSION[0], egl.EGL_CONTEXT_MINOR_VERSION, GL_VERSION[1]),
            *(egl.EGL_CONTEXT_OPENGL_PROFILE_MASK, egl.EGL_CONTEXT_OPENGL_CORE_PROFILE_BIT),
        )
        return (
            egl.eglCreateContext(self._display, config, egl.EGL_NO_CONTEXT, version) if found.value else None
        )

    def _list(self, *attributes: int) -> Any:
        return (self._egl.EGLint * (len(attributes) + 1))(*attributes, self._egl.EGL_NONE)

    def make_current(self) -> None:
        nothing = self._egl.EGL_NO_SURFACE
        self._egl.eglMakeCurrent(self._display, nothing, nothing, self._context)

    def close(self) -> None:
        nothing = self._egl.EGL_NO_SURFACE
        self._egl.eglMakeCurrent(self._display, nothing, nothing, self._egl.EGL_NO_CONTEXT)
        self._egl.eglDestroyContext(self._display, self._context)
