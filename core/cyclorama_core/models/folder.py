"""The files that a model may read: those in and below its own folder, or in the zip file that it came in."""

import os
import posixpath
import unicodedata
import zipfile
import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterable
from functools import cache
from itertools import product
from pathlib import Path, PurePosixPath, PureWindowsPath

from cyclorama_proto.errors import Refusal

MAX_FILE_BYTES = 500_000_000
"""For a model with all the files that it names."""
_LONGEST_PATH = 4096


def _fold(name: str) -> str:
    """macOS stores an accent apart from its letter."""
    return unicodedata.normalize("NFC", name).lower()


class _Names:
    """Finds a name as it is written, or else in any case."""

    def __init__(self, names: Iterable[str]) -> None:
        self._exact = set(names)
        self._folded = {_fold(name): name for name in sorted(self._exact)}

    def find(self, name: str) -> str | None:
        return name if name in self._exact else self._folded.get(_fold(name))


class Folder(ABC):
    def __init__(self, home: str = "") -> None:
        """`home` is where in it the model's own file is."""
        self._starts = list(dict.fromkeys(map(PurePosixPath, (home, posixpath.dirname(home), ""))))
        self._allowance = MAX_FILE_BYTES
        self._taken: dict[str, bytes] = {}

    def read(self, written: str) -> bytes | None:
        """Exporters write backslashes, the wrong case and paths of their own machine. Those all find it."""
        path = PureWindowsPath(written[-_LONGEST_PATH:])
        guesses = [path.as_posix()] * (not path.anchor) + [path.name, f"textures/{path.name}"]
        for start, guess in product(self._starts, guesses):
            if found := self._find(posixpath.normpath(start / guess).split("/")):
                return self._take(*found)
        return None

    def read_sole(self, suffix: str) -> bytes | None:
        """The one file of a kind that came with the model, whatever its name. Only a zip file can tell."""
        return None

    def _take(self, path: str, size: int) -> bytes:
        if path not in self._taken:
            self._allowance -= size
            if self._allowance < 0:
                raise Refusal(f"its files are over the limit of {MAX_FILE_BYTES // 10**6} MB", "too_large")
            self._taken[path] = self._content(path)
        return self._taken[path]

    @abstractmethod
    def _find(self, steps: list[str]) -> tuple[str, int] | None:
        """The path and the size of a file that may be read."""

    @abstractmethod
    def _content(self, path: str) -> bytes: ...


class DiskFolder(Folder):
    def __init__(self, root: Path) -> None:
        super().__init__()
        self._root = Path(os.path.realpath(root))
        self._names_in = cache(lambda folder: _Names(each.name for each in folder.iterdir()))

    def _find(self, steps: list[str]) -> tuple[str, int] | None:
        path = self._root  # no folder lists "..", so no step leads up
        try:
            for step in steps:
                if (name := self._names_in(path).find(step)) is None:
                    return None
                path = Path(os.path.realpath(path / name))  # `resolve` would raise on a loop of links
                if not path.is_relative_to(self._root):
                    return None
            return (str(path), path.stat().st_size) if path.is_file() else None
        except OSError:
            return None

    def _content(self, path: str) -> bytes:
        try:
            return Path(path).read_bytes()
        except OSError as error:
            raise Refusal(f"{Path(path).name} cannot be read: {error.strerror}") from None


def member_path(member: zipfile.ZipInfo) -> str:
    """Some Windows programs zip with backslashes."""
    return posixpath.normpath(member.filename.replace("\\", "/"))


class ZipFolder(Folder):
    """With no archive, it is empty."""

    def __init__(self, archive: zipfile.ZipFile | None = None, home: str = "") -> None:
        super().__init__(home)
        self._archive = archive
        files = [each for each in archive.infolist() if not each.filename.endswith("/")] if archive else []
        self._members = {member_path(each): each for each in files}
        self._names = _Names(self._members)

    def read_sole(self, suffix: str) -> bytes | None:
        paths = [path for path in self._members if path.lower().endswith(suffix) and "/." not in f"/{path}"]
        return self._take(paths[0], self._members[paths[0]].file_size) if len(paths) == 1 else None

    def _find(self, steps: list[str]) -> tuple[str, int] | None:
        path = self._names.find("/".join(steps))
        return None if path is None else (path, self._members[path].file_size)

    def _content(self, path: str) -> bytes:
        assert self._archive is not None
        member = self._members[path]
        # Only these stop at the size that was promised, and was held against the limit.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise Refusal(f"{path} is compressed in an unusual way; zip it again with Deflate")
        try:
            with self._archive.open(member) as file:
                return file.read(member.file_size + 1)
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OverflowError) as error:
            raise Refusal(f"{path} cannot be unzipped: {error}") from None
