"""Assets on disk, each in a file named by its hash."""

import hashlib
import os
import re
import threading
import time
from collections.abc import Container
from contextlib import suppress
from pathlib import Path

import msgspec

from cyclorama_core.files import write_atomically
from cyclorama_proto.errors import Refusal

MOST_BYTES_A_WORLD = 20_000_000_000
DIGEST = re.compile(r"[0-9a-f]{64}")


def digest_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def digests_in(data: object) -> set[str]:
    """Every asset that some plain data could refer to, whatever its attributes and settings mean."""
    return {match.decode() for match in re.findall(b'"([0-9a-f]{64})"', msgspec.json.encode(data))}


class AssetStore:
    """Only a well-formed digest ever becomes a path, so no request can leave the folder."""

    def __init__(self, folder: Path, most_bytes: int | None = None) -> None:
        self._folder, self._most_bytes = folder, most_bytes
        self._bytes: int | None = None
        self._counting = threading.Lock()

    def __contains__(self, digest: object) -> bool:
        return (
            isinstance(digest, str) and bool(DIGEST.fullmatch(digest)) and (self._folder / digest).is_file()
        )

    def get(self, digest: str) -> bytes | None:
        """None if the asset is absent or damaged."""
        content = (self._folder / digest).read_bytes() if digest in self else None
        return content if content is not None and digest_of(content) == digest else None

    def size(self, digest: str) -> int:
        return (self._folder / digest).stat().st_size if digest in self else 0

    def part(self, digest: str, offset: int, size: int) -> bytes | None:
        """Unchecked: whoever joins the parts must check the whole."""
        if digest not in self:
            return None
        with (self._folder / digest).open("rb") as file:
            file.seek(offset)
            return file.read(size)

    def put(self, content: bytes) -> str:
        digest = digest_of(content)
        if self.get(digest) is None:
            self._add(digest, content)
        else:
            (self._folder / digest).touch()
        return digest

    def _add(self, digest: str, content: bytes) -> None:
        self._reserve(len(content))
        try:
            write_atomically(self._folder / digest, content)
        except OSError:
            self._bytes = None
            raise

    def _reserve(self, size: int) -> None:
        if self._most_bytes is None:
            return
        with self._counting:
            if (used := self._bytes) is None:
                used = sum(file.stat().st_size for file in self._folder.glob("[0-9a-f]*"))
            if used + size > self._most_bytes:
                self._bytes = used
                raise Refusal(
                    f"the world's assets would pass the limit of {self._most_bytes / 1e9:g} GB; "
                    "those that nothing uses are deleted once they are a day old",
                    "too_large",
                )
            self._bytes = used + size

    def remove_unused(self, used: Container[str], older_than_s: float) -> None:
        for file in self._folder.glob("*"):
            if file.name not in used and time.time() - file.stat().st_mtime > older_than_s:
                file.unlink()
        self._bytes = None

    def trim(self, most_bytes: int) -> None:
        """Delete the oldest files beyond a size. For caches only."""
        with suppress(FileNotFoundError):  # another process on this machine is trimming too
            for file in sorted(os.scandir(self._folder), key=lambda file: -file.stat().st_mtime):
                most_bytes -= file.stat().st_size
                if most_bytes < 0:
                    Path(file).unlink()
