"""Makes lines of pictures, and lines simpler."""

import numpy as np

from cyclorama_recorder.review.spans import Flags, Floats

_AT_ONCE = 1000
"""Points. A long walk in circles would otherwise take time that grows with its square."""
_SIDES = (
    ((-1, 0), (0, 0), (1, 0)),
    ((0, 1), (1, 0), (1, 1)),
    ((1, 0), (1, 1), (0, 1)),
    ((0, -1), (0, 1), (0, 0)),
)
"""For each side of a cell: the row and column of its neighbour there, and the X and Y of the side's ends."""


def simplified(points: Floats, tolerance: float) -> Floats:
    """Leaves out the points within `tolerance` of the line through the rest (Douglas and Peucker)."""
    last = len(points) - 1
    waiting = [(first, min(first + _AT_ONCE, last)) for first in range(0, last, _AT_ONCE)]
    kept = {0, *(end for _, end in waiting)}
    while waiting:
        first, end = waiting.pop()
        if end - first > 1:
            offsets, chord = points[first + 1 : end] - points[first], points[end] - points[first]
            along = np.clip(offsets @ chord / (chord @ chord or 1), 0, 1)
            strays = np.hypot(*(offsets - along[:, None] * chord).T)
            if strays.max() > tolerance:
                kept.add(farthest := first + 1 + int(strays.argmax()))
                waiting += [(first, farthest), (farthest, end)]
    return points[sorted(kept)]


def loops_around(mask: Flags) -> list[Floats]:
    """The borders of what is set, as closed lines of X and Y. Those of holes run the other way."""
    padded, (rows, columns) = np.pad(mask, 1), mask.shape
    onward: dict[tuple[int, int], list[tuple[int, int]]] = {}
    for (down, right), start, end in _SIDES:
        beside = padded[1 + down :, 1 + right :][:rows, :columns]
        for y, x in np.argwhere(mask & ~beside).tolist():
            onward.setdefault((x + start[0], y + start[1]), []).append((x + end[0], y + end[1]))
    loops = []
    for corner in sorted(onward):
        loop = [corner]
        while onward[loop[-1]]:
            loop.append(onward[loop[-1]].pop())
        if len(loop) > 1:
            loops.append(np.array(loop, np.float64))
    return loops
