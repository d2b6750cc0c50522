"""Boxes around triangles, as a heap: node n holds nodes 4n+1 to 4n+4, and the leaves are the triangles."""

import numpy as np

from cyclorama_core.pose.kernels import inside_kernels, kernel
from cyclorama_physics.soft.quads import Quad, greater, largest, lesser
from cyclorama_physics.soft.records import BOX, box_in, found_in, table

MOST_FOUND = 1 << 16


def empty_tree(count: int) -> tuple[np.ndarray, int]:
    """The nodes, and the number of the first leaf."""
    leaves = 1
    while 3 * leaves + 1 < count:
        leaves = 4 * leaves + 1
    nodes = table(BOX, leaves + -(-count // 4) * 4)
    nodes["low"], nodes["high"] = np.inf, -np.inf
    return nodes, leaves


def near_together(places: np.ndarray) -> np.ndarray:
    """An order in which neighbours are near each other: Morton's."""
    cells = ((places - places.min(0)) * (1023 / (np.ptp(places, axis=0).max() or 1))).astype(np.int64)
    for shift, mask in ((16, 0x30000FF), (8, 0x300F00F), (4, 0x30C30C3), (2, 0x9249249)):
        cells = (cells | cells << shift) & mask
    return np.argsort(cells @ (1, 2, 4), kind="stable")


@inside_kernels
def overlap(low: Quad, high: Quad, other_low: Quad, other_high: Quad) -> bool:
    return largest(greater(low - other_high, other_low - high)) <= 0  # type: ignore[no-any-return]


@kernel("void(int64, int64, int64)", allocates=False)
def refit(tree: int, leaves: int, count: int) -> None:
    """Once the leaves are set."""
    first = leaves
    while first:
        first, count = first >> 2, (count + 3) >> 2
        for number in range(first, first + count):
            a, b = box_in(tree, 4 * number + 1), box_in(tree, 4 * number + 2)
            c, d = box_in(tree, 4 * number + 3), box_in(tree, 4 * number + 4)
            node = box_in(tree, number)
            node.low = lesser(lesser(a.low, b.low), lesser(c.low, d.low))
            node.high = greater(greater(a.high, b.high), greater(c.high, d.high))


@inside_kernels
def search(tree: int, leaves: int, low: Quad, high: Quad, found: int) -> int:
    """Lists the triangles whose boxes meet this one, and counts them."""
    head, tail, found_in(found, 0).number = 0, 1, 0
    while head < tail < MOST_FOUND - 4 and found_in(found, head).number < leaves:
        first, head = 4 * found_in(found, head).number + 1, head + 1
        for child in range(first, first + 4):  # a level at a time, with no branch to guess
            node, found_in(found, tail).number = box_in(tree, child), child
            tail += overlap(low, high, node.low, node.high)
    count = 0
    for at in range(head, tail):
        found_in(found, count).number = number = found_in(found, at).number - leaves
        count += number >= 0
    return count
