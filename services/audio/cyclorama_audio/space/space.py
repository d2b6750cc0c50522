"""Voices are panned over nodes that lie around the listener. A space says what becomes of each node."""

from abc import ABC, abstractmethod

import numpy as np
from numpy.typing import NDArray

from cyclorama_audio.mix.panning import aim
from cyclorama_proto.values import Vec3

Signals = NDArray[np.float32]
"""A row for each bus or channel."""


class Space(ABC):
    names: list[str]
    """Of its feeds, by which sounds can be sent straight to them."""
    channels: list[int]
    """Each feed's on the sound card, from 0."""
    stereo: NDArray[np.float32]
    """How much of each feed is left, and how much right, for somebody who listens in."""
    lead: float
    """Seconds from mixing a sample until it is at the ear, beside the sound card's own latency."""
    turns_with_head = False
    may_shake = True

    def __init__(
        self,
        points: NDArray[np.float64],
        triangles: np.ndarray,
        overlaps: NDArray[np.float64],
        diffuse: np.ndarray,
    ) -> None:
        """
        Args:
            points: The nodes, about the listener's usual place.
            triangles: They enclose that place.
            overlaps: For any two nodes, and a last that is all around, how far their sounds add as one.
            diffuse: The nodes that reverberation comes from.
        """
        self.overlaps, self.diffuse = overlaps, np.array(diffuse, np.int32)
        self.faces = np.hstack([triangles, _neighbours(triangles)]).astype(np.int32)
        """Three nodes, and the face that lies opposite each."""
        self.inverses, self._points = np.zeros((len(triangles), 3, 3)), np.ascontiguousarray(points)
        self._triangles = np.ascontiguousarray(triangles, np.int32)
        self.aim_from(np.zeros(3))

    def aim_from(self, offset: NDArray[np.float64]) -> None:
        aim(self._points, self._triangles, offset, self.inverses)

    def follow(self, head: Vec3) -> None:  # noqa: B027  # headphones go with the head by themselves
        """The listener is here in the room."""

    @abstractmethod
    def play(self, nodes: Signals, used: NDArray[np.bool_], direct: Signals, channels: Signals) -> None:
        """Add the nodes' sound, and what goes straight to each feed, to the channels."""


def _neighbours(triangles: np.ndarray) -> list[list[int]]:
    sides = [[frozenset(face) - {corner} for corner in face] for face in triangles.tolist()]
    sums: dict[frozenset[int], int] = {}
    for number, own in enumerate(sides):
        for side in own:
            sums[side] = sums.get(side, 0) + number
    return [[sums[side] - number for side in own] for number, own in enumerate(sides)]
