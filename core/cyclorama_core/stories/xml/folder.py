"""The files beside a story. It can name no others."""

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import cached_property
from itertools import islice
from pathlib import Path, PurePosixPath

from cyclorama_core.sound.files import SUFFIXES as SOUNDS
from cyclorama_core.xml import LARGEST_FILE
from cyclorama_proto.errors import Refusal, suggest

AddAsset = Callable[[str, Path], str]
"""Takes the attribute that a file is for, and gives its asset's id."""
SUFFIXES = {
    "model": (".glb", ".gltf", ".vrm", ".obj", ".ply", ".stl"),
    "image": (".png", ".jpg", ".jpeg", ".webp", ".bmp", ".tif", ".tiff", ".tga"),
    "sound_file": SOUNDS,
}
_DEEPEST, _MOST_ENTRIES, _MOST_MATCHES = 4, 20_000, 200
_MOST_HINTS = 100
"""Finding the nearest name is slow."""


def _files_under(root: Path) -> Iterator[Path]:
    """Nearest first. Hidden folders, and links to folders, are passed over."""

    def entries() -> Iterator[os.DirEntry[str]]:
        folders = deque([(root, 1)])
        while folders:
            folder, depth = folders.popleft()
            with suppress(OSError), os.scandir(folder) as listing:
                for entry in sorted(islice(listing, _MOST_ENTRIES), key=lambda each: each.name):
                    yield entry
                    if depth < _DEEPEST and entry.name[0] != "." and entry.is_dir(follow_symlinks=False):
                        folders.append((Path(entry.path), depth + 1))

    return (Path(entry.path) for entry in islice(entries(), _MOST_ENTRIES) if entry.is_file())


class Folder:
    def __init__(
        self, root: Path, add_asset: AddAsset, on_read: Sequence[Callable[[Path], None]] = ()
    ) -> None:
        self.root, self._add_asset, self._bytes_left = root.resolve(), add_asset, LARGEST_FILE
        self.used: dict[Path, None] = {}
        """The components and assets that have been read."""
        self._on_read, self._hints_left = on_read, _MOST_HINTS

    def _use(self, path: Path) -> None:
        if path not in self.used:
            self.used[path] = None
            for tell in self._on_read:
                tell(path)

    def name_of(self, path: Path) -> str:
        return path.relative_to(self.root).as_posix()

    def component(self, name: str, beside: Path) -> Path:
        path = Path(os.path.normpath(beside.parent / name.replace("\\", "/")))
        if not (path.is_relative_to(self.root) and Path(os.path.realpath(path)).is_relative_to(self.root)):
            raise Refusal(f"{name[:100]} is outside the story's folder; copy it in")
        if os.path.isfile(path):  # noqa: PTH113, since a name that is too long must not raise
            return path
        known = {self.name_of(each).lower(): each for each in self._files if each.suffix.lower() == ".xml"}
        if (wanted := self.name_of(path).lower()) not in known:
            self._use(path)  # for when it is saved
            raise Refusal(f"there is no component {name[:100]}; {suggest(wanted, known)}")
        return known[wanted]

    def read(self, path: Path) -> bytes:
        self._use(path)
        try:
            with path.open("rb") as file:
                content = file.read(self._bytes_left + 1)
        except OSError as error:
            raise Refusal(f"{path.name}: {error.strerror}") from None
        if len(content) > self._bytes_left:
            raise Refusal(f"a story and its components have at most {LARGEST_FILE // 10**6} MB", "too_large")
        self._bytes_left -= len(content)
        return content

    @cached_property
    def _files(self) -> list[Path]:
        files = _files_under(self.root)
        return [path for path in files if not path.is_symlink() or path.resolve().is_relative_to(self.root)]

    @cached_property
    def _names(self) -> dict[str, dict[str, Path]]:
        """`MOUT3_props.M4` is `MOUT3_props/M4.glb`, `MOUT3/props/M4.glb` or `MOUT3_props.M4.glb`."""
        names: dict[str, dict[str, Path]] = {attribute: {} for attribute in SUFFIXES}
        for attribute, suffixes in SUFFIXES.items():
            paths = [path for path in self._files if path.suffix.lower() in suffixes]
            for path in sorted(paths, key=lambda each: suffixes.index(each.suffix.lower())):
                file = PurePosixPath(self.name_of(path).lower())
                folders = file.parent.parts
                packs = [".".join([*folders, file.stem]), f"{'_'.join(folders)}.{file.stem}".lstrip(".")]
                for name in (*packs, str(file)):
                    names[attribute].setdefault(name, path)
        return names

    def assets(self, attribute: str, pattern: str) -> dict[str, str]:
        """The id of each file that has a name like this, by that name in lower case."""
        names, pattern = self._names[attribute], pattern.lower().replace("\\", "/")
        is_plain = not set(pattern) & set("*[")
        found = (
            sorted(names.keys() & {pattern}) if is_plain else [n for n in names if fnmatchcase(n, pattern)]
        )
        if len(paths := {names[name] for name in found}) > _MOST_MATCHES:
            raise Refusal(f"over {_MOST_MATCHES} files could be meant; begin the name with their folder's")
        for path in sorted(paths):
            self._use(path)
        return {name: self._add_asset(attribute, names[name]) for name in found}

    def lack(self, attribute: str, pattern: str) -> str:
        pack, _, stem = pattern[:100].rpartition(".")
        is_a_path = f".{stem.lower()}" in SUFFIXES[attribute]
        file = pattern[:100] if is_a_path else f"{pack}/{stem}{SUFFIXES[attribute][0]}".lstrip("/")
        names, self._hints_left = self._names[attribute], self._hints_left - 1
        hint = f"; {suggest(pattern.lower(), names)}" if names and self._hints_left > 0 else ""
        return f"there is no file such as {file} beside the story{hint}"
