"""Uses the package in tests/plugin, which Cyclorama finds only through its entry points."""

from pathlib import Path

import numpy as np

SWAP_RECORD = np.dtype([(name, "i8") for name in ("frame", "revision", "poses", "finished", "swapped")])


def with_plugin(folder):
    return {"PYTHONPATH": str(Path(__file__).parents[1] / "plugin"), "SWAP_LOGS": str(folder)}


def swaps(folder, screen):
    content = (folder / f"{screen}.swaps").read_bytes()
    return np.frombuffer(content, SWAP_RECORD, len(content) // SWAP_RECORD.itemsize)
