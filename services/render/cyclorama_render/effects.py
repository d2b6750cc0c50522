"""What an entity's relief, ripples, drift and added light ask of the shaders."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from cyclorama_render.attributes import ADDITIVE, DRIFT, RELIEF, RIPPLES

EFFECTS_UNIFORM, EFFECTS_ROWS = 17, 4
"""Where `effects.glsl` has its rows of four floats, and their number."""
PERIOD_S = 3600
"""Shaders get world time within this, and all that they move repeats after it. So floats last for ever."""
_NAMES = frozenset(each.name for each in (RELIEF, RIPPLES, DRIFT, ADDITIVE))
_NOISE_CELLS = 256
"""After so many, the shaders' noise repeats."""


class Effects(NamedTuple):
    defines: frozenset[str] = frozenset()
    rows: bytes = b""


def _repeating(rate: float, length: float = 1) -> float:
    """The nearest rate at which a whole number of lengths pass in a period. Only 0 gives 0."""
    return float((round(rate * PERIOD_S / length) or np.sign(rate)) * length / PERIOD_S)


def effects_of(values: Mapping[str, Any]) -> Effects:
    if _NAMES.isdisjoint(values):
        return Effects()
    relief, ripples, drift = RELIEF.of(values), RIPPLES.of(values), DRIFT.of(values)
    switches = {"RELIEF": relief, "RIPPLES": ripples, "DRIFT": drift, "ADDITIVE": ADDITIVE.of(values)}
    switches["SWIRL"] = drift and drift["swirl"]
    switches["RELIEF_BY_VERTEX"] = relief and relief["by_vertex"]
    rows = np.zeros((EFFECTS_ROWS, 4), np.float32)
    if relief:
        rows[0] = 1 / relief["size"], relief["slope"], relief["mottle"], relief["layers"]
    if ripples:
        rows[1, :3] = 1 / ripples["size"], ripples["slope"], _repeating(ripples["rate"], _NOISE_CELLS)
    if drift:
        rows[2, :2] = [_repeating(each) for each in drift["velocity"]]
        rows[3, :3] = (
            1 / drift["eddy"],
            drift["swirl"],
            _repeating(drift["rise"] / drift["eddy"], _NOISE_CELLS),
        )
    defines = frozenset(name for name, is_on in switches.items() if is_on)
    return Effects(defines, rows.tobytes() if defines - {"ADDITIVE"} else b"")
