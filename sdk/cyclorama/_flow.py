"""Handles on the parts of the dataflow graph."""

from dataclasses import dataclass

from cyclorama._session import Session
from cyclorama_proto.edits import SetDataset, SetProcessor
from cyclorama_proto.errors import checked
from cyclorama_proto.values import to_datum


@dataclass(frozen=True)
class Processor:
    """A node that runs in the participant's loop. Bind an attribute to it, or feed it to another."""

    _session: Session
    name: str

    def delete(self) -> None:
        self._session.change(SetProcessor(self.name, None))


@dataclass(frozen=True)
class Dataset:
    """Values that the script sets now and then, and that the flow reads every frame."""

    _session: Session
    name: str

    def __getitem__(self, key: str) -> str:
        """One of its values, as a source."""
        return f"{self.name}.{key}"

    def set(self, **values: object) -> None:
        self._session.change(
            SetDataset(self.name, {key: checked(to_datum, v, key) for key, v in values.items()})
        )

    def delete(self) -> None:
        self._session.change(SetDataset(self.name, None))
