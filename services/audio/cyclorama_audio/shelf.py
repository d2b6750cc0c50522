"""The sound files that are in use, each loaded once."""

from collections import deque
from collections.abc import Callable

from cyclorama_audio.sources import SoundFile

Deliver = Callable[[SoundFile | str], None]
"""Gets the file, or why it cannot be had."""
_KEPT_BLOCKS = 2000


class Files:
    def __init__(self, load: Callable[[str, Deliver], None]) -> None:
        self._load = load
        self._holders: dict[str, dict[Deliver, None]] = {}
        self._ready: dict[str, SoundFile | str | None] = {}
        self._unheld: deque[tuple[int, str]] = deque()
        self._last_let_go: dict[str, int] = {}
        self._blocks = 0

    @property
    def loading(self) -> int:
        return sum(each is None for each in list(self._ready.values()))

    def hold(self, digest: str, deliver: Deliver) -> None:
        """One that could not be had is tried again once all have let go: a replay may have it now."""
        holders = self._holders.setdefault(digest, {})
        is_worth_retrying = not holders and isinstance(self._ready.get(digest), str)
        holders[deliver] = None
        if digest not in self._ready or is_worth_retrying:
            self._ready[digest] = None
            self._load(digest, lambda file: self._arrived(digest, file))
        elif file := self._ready[digest]:
            deliver(file)

    def let_go(self, digest: str, deliver: Deliver) -> None:
        """Voices read a file by its address, so it is kept well beyond the block in which they end."""
        del self._holders[digest][deliver]
        if not self._holders[digest]:
            self._unheld.append((self._blocks, digest))
            self._last_let_go[digest] = self._blocks

    def _arrived(self, digest: str, file: SoundFile | str) -> None:
        if digest in self._ready and self._ready[digest] is None:
            self._ready[digest] = file
            for deliver in list(self._holders[digest]):
                deliver(file)

    def sweep(self) -> None:
        """Call once a block."""
        self._blocks += 1
        while self._unheld and self._unheld[0][0] + _KEPT_BLOCKS < self._blocks:
            then, digest = self._unheld.popleft()
            if self._last_let_go.get(digest) == then and not self._holders[digest]:
                del self._holders[digest], self._last_let_go[digest]
                if isinstance(file := self._ready.pop(digest), SoundFile):
                    file.path.unlink(missing_ok=True)
