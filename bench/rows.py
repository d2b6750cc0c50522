"""One line of a benchmark's results. In every row, less is better."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Row:
    name: str
    unit: str
    ours: float
    peer: float | None = None
    note: str = ""

    @property
    def ratio(self):
        return round(self.peer / self.ours, 2) if self.peer else None

    def __str__(self):
        beside = f"  peer {self.peer:.4g}, {self.ratio} times ours" if self.peer else ""
        return f"{self.name:<32}{self.ours:>9.4g} {self.unit:<7}{beside}  {self.note}".rstrip()
