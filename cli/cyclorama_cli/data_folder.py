"""Chooses the data folder, and makes sure that only one lab uses it at a time."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from filelock import Timeout

from cyclorama_core.data_folders import data_home, data_lock
from cyclorama_proto.errors import SetupError


@contextmanager
def claim_data_folder(chosen: Path | None, site_name: str) -> Iterator[Path]:
    """By default each site has a folder, and a second lab that runs beside the first gets another."""
    home = data_home()
    defaults = (home / (site_name if number == 1 else f"{site_name}.{number}") for number in count(1))
    for folder in [chosen.resolve()] if chosen else defaults:
        lock = data_lock(folder)
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            lock.acquire()
        except Timeout:
            continue
        except OSError as error:
            raise SetupError(f"cannot use {folder} for data: {error.strerror}") from None
        try:
            yield folder
        finally:
            lock.release()
        return
    raise SetupError(f"another Cyclorama is using {chosen}; stop it, or choose another folder with --data")
