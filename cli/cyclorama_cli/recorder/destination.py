"""Where a result goes. It gets there only when it is whole, and replaces nothing unless told to."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from rich.filesize import decimal

from cyclorama_cli.terminal import plain
from cyclorama_proto.errors import SetupError


@dataclass
class Destination:
    path: Path
    force: bool
    is_folder: bool = False

    @classmethod
    def of_file(cls, output: Path | None, usual_name: str, force: bool) -> "Destination":
        return cls(output / usual_name if output and output.is_dir() else output or Path(usual_name), force)

    @contextmanager
    def drafted(self, suffix: str) -> Iterator[Path]:
        """Gives a path on the same disk. In a folder, only files of the same names are replaced."""
        self._check()
        home = self.path if self.path.is_dir() else self.path.parent
        with TemporaryDirectory(dir=home, prefix=".draft-") as drafts:
            draft = Path(drafts) / f"draft{suffix}"
            if self.is_folder:
                draft.mkdir()
            yield draft
            self._check(Path(drafts).name)
            moves = {draft: self.path}
            if self.is_folder:
                self.path.mkdir(exist_ok=True)
                moves = {file: self.path / file.name for file in draft.iterdir()}
            size = sum(file.replace(place).stat().st_size for file, place in moves.items())
        print(plain(f"Wrote {self.path} ({decimal(size)})"))

    def _check(self, own: str = "") -> None:
        path = self.path
        if not path.parent.is_dir():
            raise SetupError(f"{path}: there is no folder {path.parent}")
        if not path.exists():
            return
        if not (path.is_dir() if self.is_folder else path.is_file()):
            raise SetupError(
                f"{path} is not a {'folder' if self.is_folder else 'file'}; choose another --output"
            )
        if not self.force and (path.is_file() or any(each.name != own for each in path.iterdir())):
            raise SetupError(f"{path} is there already; choose another --output, or replace it with --force")
