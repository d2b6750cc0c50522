"""Stretches of time, in seconds."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]


class Span(NamedTuple):
    start: float
    end: float


def merged(spans: Iterable[Span], nearer_than: float = 0.0) -> list[Span]:
    """In order, with those that touch made one."""
    joined: list[Span] = []
    for span in sorted(spans):
        extend(joined, span, nearer_than)
    return joined


def extend(spans: list[Span], span: Span, nearer_than: float = 0.0) -> None:
    """Add one that starts no earlier than the last."""
    if spans and span.start <= spans[-1].end + nearer_than:
        spans[-1] = Span(spans[-1].start, max(spans[-1].end, span.end))
    else:
        spans.append(span)


def covered_until(spans: Iterable[Span], times: ArrayLike) -> Floats:
    """For each time, how many seconds before it lie in any of the spans."""
    edges = np.array(merged(spans) or [Span(0, 0)], np.float64)
    lengths = edges[:, 1] - edges[:, 0]
    totals = np.concatenate([[0], np.cumsum(lengths)]).repeat(2)[1:-1]
    return np.asarray(np.interp(np.asarray(times, np.float64), edges.ravel(), totals))


def runs(flags: Flags) -> list[tuple[int, int]]:
    """Where each run of true values starts, and the index after its end."""
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def spans_of(times: Floats, steps: Flags) -> list[Span]:
    """`steps[n]` stands for the time from `times[n]` to `times[n + 1]`."""
    return [Span(float(times[first]), float(times[end])) for first, end in runs(steps)]
