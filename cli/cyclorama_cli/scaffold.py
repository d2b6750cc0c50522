"""`cyclorama new`: a folder with a first world and its test."""

from importlib.resources import files
from pathlib import Path

from cyclorama_proto.errors import SetupError

_FILES = ("world.py", "test_world.py")


def scaffold(folder: Path) -> None:
    if taken := [name for name in _FILES if (folder / name).exists()]:
        raise SetupError(f"{folder / taken[0]} exists already; choose another folder")
    folder.mkdir(parents=True, exist_ok=True)
    for name in _FILES:
        text = (files("cyclorama_cli") / "template" / name).read_text("utf-8")
        (folder / name).write_text(text.replace('"my world"', repr(folder.resolve().name)), "utf-8")
