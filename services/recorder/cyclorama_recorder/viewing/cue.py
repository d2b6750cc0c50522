"""Where the replay stands, and the recording that goes with it."""

import gc
from collections.abc import Callable
from typing import Generic, Protocol, TypeVar

from pydantic import BaseModel

from cyclorama_core.recording.reading import Recording
from cyclorama_proto.viewpoint import Viewpoint
from cyclorama_recorder.library import Library


class Cue(BaseModel):
    """Of the player's status, what a picture or a sound depends on."""

    recording: str
    seconds: float
    playing: bool
    speed: float
    viewpoint: Viewpoint | None


class _Closable(Protocol):
    def close(self) -> None: ...


T = TypeVar("T", bound=_Closable)


class LastOpened(Generic[T]):
    """Keeps what was made of one recording, until another file is asked for."""

    def __init__(self, library: Library, make: Callable[[Recording], T]) -> None:
        self._library, self._make = library, make
        self._file: object = None
        self._opened: tuple[Recording, T] | None = None

    def open(self, name: str) -> tuple[Recording, T]:
        path = self._library.path(name)
        file = path, path.stat().st_mtime_ns  # a name can be given again
        if self._opened and file != self._file:
            self._opened[1].close()
            self._opened = None
            gc.collect()  # what it leaves is few objects but many megabytes, so it would linger
        if self._opened is None:
            recording = Recording(path)
            self._opened, self._file = (recording, self._make(recording)), file
        return self._opened
