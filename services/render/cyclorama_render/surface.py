"""What a renderer draws on: an OpenGL context, with or without a window."""

from abc import ABC, abstractmethod

GL_VERSION = (4, 3)


class Surface(ABC):
    @abstractmethod
    def make_current(self) -> None: ...

    @abstractmethod
    def close(self) -> None: ...
