"""The worlds that an operator may choose from. A choice is a name in this list, and never a path."""

import ast
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from cyclorama_core.plugins import registry
from cyclorama_core.stories.xml.recognising import is_whole_story
from cyclorama_proto.errors import Refusal, SetupError, suggest
from cyclorama_proto.link import Destination
from cyclorama_proto.values import as_token

_MOST_FILES, _LARGEST_SCRIPT, _MOST_ABOUT = 500, 1 << 20, 300


class Repertoire:
    def __init__(self, given: str, folder: Path | None) -> None:
        """`given` is the world that the lab was started with."""
        if folder and not folder.is_dir():
            raise SetupError(f"--worlds {folder}: is not a folder")
        self.first, self._folder = given, folder
        self._given: dict[str, Path] = {}
        if not Destination.of(given):  # another site's world has no script here
            script = registry.locate("world", given).resolve()
            self.first = given if given in registry.names("worlds") else _name_of(script)
            self._given[self.first] = script
        self.found = dict(self._given)
        """The scripts that have been asked for, by name."""

    def scripts(self) -> dict[str, Path]:
        """The folder is read afresh, so a world can be added while the lab runs."""
        scripts = dict(self._given)
        for name in registry.names("worlds"):
            with suppress(Refusal):
                scripts.setdefault(name, registry.locate("world", name).resolve())
        for script in self._in_folder():
            scripts.setdefault(_name_of(script), script)
        return scripts

    def find(self, name: str) -> Path:
        if name not in (scripts := self.scripts()):
            raise Refusal(f"{name[:100]!r} is not among this lab's worlds; {suggest(name, scripts)}")
        self.found[name] = scripts[name]
        return scripts[name]

    def resolve(self, to: str, beside: str = "") -> str:
        """The full name of the world that a portal names. A script `beside` its own comes first."""
        scripts = self.scripts()
        own = scripts.get(beside, Path("/"))
        meant = [name for name in scripts if could_mean(to, name) and name not in registry.names("worlds")]
        near = [
            name
            for name in meant
            if scripts[name] in (own.parent / f"{to}.py", own.parent.parent / to / "world.py")
        ]
        return near[0] if near else meant[0] if len(meant) == 1 and to not in scripts else to

    def describe(self) -> list[dict[str, str]]:
        return [
            {"name": name, "about": _read(script).about} for name, script in sorted(self.scripts().items())
        ]

    def _in_folder(self) -> Iterator[Path]:
        for pattern in ("*.py", "*/world.py"):
            for path in sorted(islice(self._folder.glob(pattern), _MOST_FILES)) if self._folder else ():
                if not path.name.startswith(("_", ".", "test_")) and _read(path).is_world:
                    yield path.resolve()
        for pattern in ("*.xml", "*/story.xml"):
            for path in sorted(islice(self._folder.glob(pattern), _MOST_FILES)) if self._folder else ():
                with suppress(OSError):
                    if not path.name.startswith(("_", ".")) and path.is_file() and is_whole_story(path):
                        yield path.resolve()


def could_mean(to: str, world: str) -> bool:
    """A script's world is named after its folder and its file, and a portal may give only one of them."""
    (wanted, _, site), (name, _, its_site) = to.partition("@"), world.partition("@")
    return site == its_site and (
        not wanted or name in (wanted, f"{wanted}-world") or name.endswith(f"-{wanted}")
    )


def _name_of(script: Path) -> str:
    """Many scripts are called `world.py`, and each must have a scene of its own."""
    return as_token(f"{script.parent.name}-{script.stem}")


class _Summary(NamedTuple):
    is_world: bool = False
    about: str = ""


def _read(script: Path) -> _Summary:
    """A script is read here, never run."""
    with suppress(OSError, SyntaxError, ValueError, RecursionError, MemoryError):
        if script.is_file() and script.stat().st_size <= _LARGEST_SCRIPT:
            return _summarise(script.read_bytes())
    return _Summary()


@lru_cache(maxsize=4 * _MOST_FILES)
def _summarise(source: bytes) -> _Summary:
    """The console asks for the worlds every second."""
    return _Summary(_is_world(script := ast.parse(source)), _about(script))


def _is_world(script: ast.Module) -> bool:
    """Unlike the modules beside it, a world's script makes a `World` and runs something."""
    called = {
        node.func.attr if isinstance(node.func, ast.Attribute) else getattr(node.func, "id", "")
        for node in ast.walk(script)
        if isinstance(node, ast.Call)
    }
    return called >= {"World", "run"}


def _about(script: ast.Module) -> str:
    first_paragraph = (ast.get_docstring(script) or "").partition("\n\n")[0]
    return " ".join(first_paragraph.split())[:_MOST_ABOUT].encode(errors="replace").decode()
