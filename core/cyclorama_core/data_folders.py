"""Labs' data folders, and the lock that shows one to be in use."""

from pathlib import Path

import platformdirs
from filelock import FileLock, Timeout


def data_home() -> Path:
    """Where labs keep their data unless they are told otherwise."""
    return Path(platformdirs.user_data_dir("cyclorama", appauthor=False))


def data_lock(folder: Path) -> FileLock:
    """A running lab holds this."""
    return FileLock(folder / "lock", timeout=0)


def is_in_use(folder: Path) -> bool:
    try:
        with data_lock(folder):
            return False
    except Timeout:
        return True
