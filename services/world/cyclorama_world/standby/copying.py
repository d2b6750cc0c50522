"""A data folder as a copy of the vault."""

import logging
import tempfile
from pathlib import Path

import msgspec

from cyclorama_core.files import write_atomically
from cyclorama_world.choices import PASSAGES_FILE, SETTINGS_FILE, WORLD_FILE
from cyclorama_world.standby.vault import Vault
from cyclorama_world.stored import read_stored

log = logging.getLogger(__name__)
FORMAT, BOOKMARK_FILE = 1, "standby.json"


class Bookmark(msgspec.Struct):
    """How far a data folder has followed a vault."""

    format: int = FORMAT
    vault: str = ""
    sequence: int = 0
    is_copy: bool = False
    """Another folder has been in use since this one was, so it cannot be trusted without the vault."""


def read_bookmark(data: Path) -> Bookmark:
    return read_stored(data / BOOKMARK_FILE, Bookmark, FORMAT, "delete it") or Bookmark()


def write_bookmark(data: Path, bookmark: Bookmark) -> None:
    if bookmark != read_bookmark(data):
        write_atomically(data / BOOKMARK_FILE, msgspec.json.encode(bookmark))


async def catch_up(data: Path, vault: Vault, name: str) -> None:
    """Files are written on the loop, so that none can land after this has been cancelled."""
    bookmark = read_bookmark(data)
    if bookmark.vault != name:
        _set_aside(data)
        write_bookmark(data, bookmark := Bookmark(vault=name, is_copy=True))
    try:
        async for sequence, deposit in vault.read(bookmark.sequence):
            if deposit.content is None:
                (data / deposit.path).unlink(missing_ok=True)
            else:
                write_atomically(data / deposit.path, deposit.content)
            bookmark.sequence = sequence
    finally:
        write_bookmark(data, bookmark)


def _set_aside(data: Path) -> None:
    """The folder may hold scenes that are nowhere else."""
    if own := [
        name for name in ("worlds", SETTINGS_FILE, WORLD_FILE, PASSAGES_FILE) if (data / name).exists()
    ]:
        aside = Path(tempfile.mkdtemp(dir=data, prefix="set-aside-"))
        for name in own:
            (data / name).rename(aside / name)
        log.warning("this data folder now follows another; the scenes that it held are in %s", aside)
