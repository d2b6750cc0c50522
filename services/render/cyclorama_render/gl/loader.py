"""A thread with a second context, which decodes, uploads and compiles, so that no frame waits for those."""

import logging
import threading
from collections import deque
from collections.abc import Callable, Generator
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

from OpenGL import GL

from cyclorama_core.service.process import return_free_memory
from cyclorama_proto.errors import Refusal
from cyclorama_render.surfaces.surface import Context

log = logging.getLogger(__name__)
T = TypeVar("T")
Job = Generator[None, None, T]
"""Where it yields, the other jobs get a turn, so a label does not wait for a large model."""
_Entry = tuple[Job[Any], Callable[[Any], None], Callable[[str], None]]
_IDLE_S = 2.0
MOST_BEGUN = 4
"""Each may hold a decoded picture of 268 MB."""


class Loader:
    def __init__(self, context: Context) -> None:
        self.pending, self._is_closed = 0, False
        self._jobs: SimpleQueue[_Entry | None] = SimpleQueue()
        self._done: deque[Callable[[], None]] = deque()
        self._thread = threading.Thread(target=self._work, args=(context,), name="loader", daemon=True)
        self._thread.start()

    def submit(self, job: Job[T], deliver: Callable[[T], None], if_failed: Callable[[str], None]) -> None:
        """One or the other is called from `collect`."""
        self.pending += 1
        self._jobs.put((job, deliver, if_failed))

    def collect(self) -> None:
        while self._done:
            self.pending -= 1
            self._done.popleft()()

    def close(self) -> None:
        self._is_closed = True
        self._jobs.put(None)
        self._thread.join()

    def _next_job(self) -> _Entry | None:
        try:
            return self._jobs.get(timeout=_IDLE_S)
        except Empty:
            return_free_memory()
            return self._jobs.get()

    def _work(self, context: Context) -> None:
        context.make_current()
        GL.glPixelStorei(GL.GL_UNPACK_ALIGNMENT, 1)
        begun = deque[_Entry]()
        while not self._is_closed:
            may_begin = not begun or (len(begun) < MOST_BEGUN and not self._jobs.empty())
            if may_begin and (entry := self._next_job()):
                begun.append(entry)
            if begun and self._step(*begun[0]):
                begun.popleft()
            else:
                begun.rotate(-1)
        context.let_go()

    def _step(self, job: Job[T], deliver: Callable[[T], None], if_failed: Callable[[str], None]) -> bool:
        """Returns whether the job is over."""
        try:
            try:
                next(job)
            finally:
                if GL.glGetError() == GL.GL_OUT_OF_MEMORY:
                    raise Refusal("the GPU has no room for it")
        except StopIteration as finished:
            GL.glFinish()  # only then is the other context sure to see it
            self._done.append(partial(deliver, finished.value))
        except Exception as error:
            if not isinstance(error, Refusal):
                log.exception("loading failed")
            self._done.append(partial(if_failed, str(error)))
        else:
            return False
        return True
