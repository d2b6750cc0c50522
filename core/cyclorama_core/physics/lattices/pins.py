"""Which masses an author's pins catch."""

from collections.abc import Sequence

import numpy as np

from cyclorama_proto.errors import Refusal
from cyclorama_proto.values import Vec3

_SIDES = {"left": (0, 0), "right": (0, 1), "bottom": (1, 0), "top": (1, 1), "back": (2, 0), "front": (2, 1)}


def pinned_by(pins: str | Sequence[str | Vec3], places: np.ndarray, reach: float) -> np.ndarray:
    """A point catches the nearest mass, if that is within `reach`."""
    caught = np.zeros(len(places), bool)
    for pin in pins.split(",") if isinstance(pins, str) else pins:
        if isinstance(pin, str):
            caught |= _named(pin.strip(), places)
            continue
        distances = np.linalg.norm(places - pin, axis=1)
        if distances.min() > reach:
            raise Refusal(
                f"the pin at {pin} catches nothing: the nearest mass is {distances.min():.3g} m away"
            )
        caught[distances.argmin()] = True
    return np.flatnonzero(caught)


def _named(name: str, places: np.ndarray) -> np.ndarray:
    words = name.lower().replace("-", " ").replace("_", " ").split()
    if not words or not set(words) <= {*_SIDES, "corners"}:
        raise Refusal(f"the pin {name!r} is not made of the words {', '.join(_SIDES)} and corners")
    spans = np.ptp(places, axis=0)
    ends = np.abs(places - np.stack([places.min(0), places.max(0)])[:, None]) < 1e-4 * spans
    caught = (ends.any(0) | (spans == 0)).all(1) if "corners" in words else np.ones(len(places), bool)
    for axis, end in (_SIDES[word] for word in words if word in _SIDES):
        caught &= ends[end, :, axis]
    if not caught.any():
        sides = ", ".join(word for word, (axis, _) in _SIDES.items() if spans[axis])
        raise Refusal(f"the pin {name!r} catches nothing; its sides are {sides}")
    return np.asarray(caught)
