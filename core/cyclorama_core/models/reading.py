"""Reads a model of any supported kind."""

import io
import re
import zipfile
from collections.abc import Callable
from pathlib import Path, PurePosixPath

import numpy as np
from msgspec.structs import replace

from cyclorama_core.models.builder import ModelBuilder
from cyclorama_core.models.folder import MAX_FILE_BYTES, DiskFolder, Folder, ZipFolder, member_path
from cyclorama_core.models.gltf.reader import read_gltf
from cyclorama_core.models.limits import check_count
from cyclorama_core.models.model import Model
from cyclorama_core.models.obj import read_obj
from cyclorama_core.models.ply import read_ply
from cyclorama_core.models.stl import is_binary_stl, read_stl
from cyclorama_core.models.words import BOM
from cyclorama_proto.errors import Refusal

_Reader = Callable[[bytes, Folder, ModelBuilder], dict[str, int] | None]
"""It returns the model's `humanoid`, if the file has one."""
READERS: dict[str, _Reader] = {
    ".glb": read_gltf,
    ".gltf": read_gltf,
    ".obj": read_obj,
    ".ply": read_ply,
    ".stl": read_stl,
    ".vrm": read_gltf,
}
_SIGNATURES = {".glb": rb"glTF|\s*\{", ".ply": rb"(?i)\s*ply\s", ".stl": rb"(?i)\s*solid\s"}
_ZIP_STARTS, _ZIP_ENTRY = (b"PK\3\4", b"PK\5\6"), b"PK\1\2"
_OBJ_VERTEX = re.compile(rb"(?<![^\s\xbf])[vV][ \t]+[-+.\d]")
_LONGEST_PREAMBLE = 1_000_000
_MOST_ZIPPED = 50_000
_KINDS = "use glTF, OBJ, PLY or STL"


def load_model(path: Path) -> Model:
    """A refusal begins with the path."""
    try:
        if path.suffix.lower() not in (*READERS, ".zip"):
            raise Refusal(f"{path.suffix or 'such'} files cannot be read; {_KINDS}")
        _check_length(path.stat().st_size)
        if not path.is_file():
            raise Refusal("it is not a file")
        return read_model(path.read_bytes(), path.name, DiskFolder(path.parent))
    except OSError as error:
        raise Refusal(f"{error.filename or path}: {error.strerror}") from None
    except Refusal as refusal:
        raise Refusal(f"{path}: {refusal}", refusal.reason) from None


def _check_length(length: int) -> None:
    if length > MAX_FILE_BYTES:
        raise Refusal(f"it is over the limit of {MAX_FILE_BYTES // 10**6} MB", "too_large")


@np.errstate(all="ignore")  # what is not finite is refused once it has been worked out
def read_model(content: bytes, name: str = "", folder: Folder | None = None) -> Model:
    """A zip file holds one model."""
    _check_length(len(content))
    if (kind := model_kind(content, name)) is None:
        raise Refusal(f"it is cut off, or not a kind of model that can be read; {_KINDS}")
    if kind == ".zip":
        return _read_zipped(content)
    builder = ModelBuilder(name)
    humanoid = READERS[kind](content, folder or ZipFolder(), builder)
    return replace(builder.finish(), humanoid=humanoid or {})


def model_kind(content: bytes, name: str = "") -> str | None:
    """The suffix of its kind, which is told by the name, or else by the content."""
    if (suffix := PurePosixPath(name).suffix.lower()) in (*READERS, ".zip"):
        return suffix
    if content.startswith(_ZIP_STARTS):
        return ".zip"
    if is_binary_stl(content):
        return ".stl"
    start = content[:200].removeprefix(BOM)
    for suffix, signature in _SIGNATURES.items():
        if re.match(signature, start):
            return suffix
    return ".obj" if b"\0" not in start and _OBJ_VERTEX.search(content[:_LONGEST_PREAMBLE]) else None


def _read_zipped(content: bytes) -> Model:
    check_count(content.count(_ZIP_ENTRY), "files", _MOST_ZIPPED)  # opening it would list them all
    try:
        archive = zipfile.ZipFile(io.BytesIO(content))
    except (zipfile.BadZipFile, ValueError, NotImplementedError, OverflowError):
        raise Refusal("the zip file is cut off or damaged") from None
    paths = [PurePosixPath(member_path(member)) for member in archive.infolist()]
    models = [path for path in paths if path.suffix.lower() in READERS and not path.name.startswith(".")]
    if len(models) != 1:
        found = ", ".join(path.name for path in models[:5]) or f"none; {_KINDS}"
        raise Refusal(f"a zip file must hold one model, but this has {found}")
    folder = ZipFolder(archive, str(models[0].parent))
    try:
        return read_model(folder.read(models[0].name) or b"", models[0].name, folder)
    except Refusal as refusal:
        raise Refusal(f"{models[0].name}: {refusal}", refusal.reason) from None
