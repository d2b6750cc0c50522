"""Reads the data folder's files, each of which states its format."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from cyclorama_proto.errors import SetupError

T = TypeVar("T")


class _Version(msgspec.Struct):
    format: int


def read_stored(
    path: Path,
    kind: type[T],
    format: int,
    remedy: str = "restore it, or delete it",
    decode: Callable[..., Any] = msgspec.json.decode,
) -> T | None:
    """None if there is no such file."""
    if not path.exists():
        return None
    try:
        if (found := decode(content := path.read_bytes(), type=_Version).format) != format:
            raise SetupError(f"{path}: has format {found}; upgrade Cyclorama, which reads {format}")
        stored: T = decode(content, type=kind)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise SetupError(f"{path}: is damaged ({error}); {remedy}") from None
    return stored
