"""An entity that `shows` another shows its whole subtree again, without a copy in the scene."""

from collections import deque
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from cyclorama_proto.scene import MAX_ECHOES, MAX_ENTITIES

FIRST_ECHO = MAX_ENTITIES + 1


def find_echoes(shows: Mapping[int, int], children: Mapping[int, set[int]]) -> NDArray[np.uint32]:
    """Rows of: the echo's own slot, its parent's, and the entity's that it repeats. Parents come first.

    Every replica numbers them alike, so frames can name them. A subtree is not shown within itself.
    """
    rows: list[tuple[int, int, int]] = []
    waiting = deque((slot, shows[slot], frozenset([slot])) for slot in sorted(shows))
    while waiting and len(rows) < MAX_ECHOES:
        parent, source, through = waiting.popleft()
        rows.append((echo := FIRST_ECHO + len(rows), parent, source))
        if len(rows) + len(waiting) < MAX_ECHOES:
            waiting += [(echo, child, through) for child in sorted(children.get(source, ()))]
            if source in shows and source not in through:
                waiting.append((echo, shows[source], through | {source}))
    return np.array(rows, np.uint32).reshape(-1, 3)
