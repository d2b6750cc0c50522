"""Where one can walk: a grid with a layer for each storey, sampled from the scene's triangles."""

import math
from itertools import pairwise

import numpy as np

from cyclorama_core.rays.every_hit import bounds_of
from cyclorama_core.rays.still import Still
from cyclorama_physics.queries.linking import link, room_at
from cyclorama_physics.queries.sampling import NOWHERE, SPOT, Doubles, sample
from cyclorama_physics.queries.search import nearest, pull, search
from cyclorama_proto.errors import Refusal
from cyclorama_proto.queries import WIDEST_RADIUS, Way
from cyclorama_proto.values import Vec3

FINEST, COARSEST = 0.05, 0.5
"""A cell's width, in metres."""
MOST_CELLS, MOST_SPOTS, MOST_TRIANGLES = 1_000_000, 3_000_000, 20_000_000
_MARGIN = (1.4142, 1.618)
"""Cells around the floors. They are odd, so that no wall or seam falls on a cell's side or middle."""
_PULLS = 4
_TREAD, _OFF_THE_FLOOR = 0.3, 0.04
"""Heights are averaged over the first length, and a leg may stray from them by the second."""


def what_matters(still: Still, least_up: Doubles, height: float) -> tuple[Still, Doubles]:
    """The floors, and the things that come near them."""
    bounds = bounds_of(still)
    floors = bounds[least_up <= 1]
    low, high = floors[:, :3].min(axis=0), floors[:, 3:].max(axis=0) + (0, height, 0)
    near = ((bounds[:, :3] <= high) & (bounds[:, 3:] >= low)).all(axis=1)
    return still.only(near), least_up[near]


class WalkMap:
    def __init__(self, still: Still, least_up: Doubles, height: float, step: float) -> None:
        """`least_up` is the cosine of each thing's steepest slope, or above 1 if it is only an obstacle."""
        if (triangles := still.trees["count"].sum()) > MOST_TRIANGLES:
            raise Refusal(
                f"{triangles:,} triangles are on and around what is walkable, and paths allow "
                f"{MOST_TRIANGLES:,}; ignore some, or make them not solid",
                "too_large",
            )
        floors = bounds_of(still)[least_up <= 1].astype(float)
        low = floors[:, 0:3:2].min(axis=0)
        extent = floors[:, 3::2].max(axis=0) - low
        self.width = max(FINEST, math.sqrt(extent.prod() / MOST_CELLS), float(extent.max()) / 20_000)
        if self.width > COARSEST * 1.001:
            raise Refusal(
                f"what is walkable spans {extent[0]:.0f} by {extent[1]:.0f} m, and paths allow as much as "
                f"{COARSEST * MOST_CELLS**0.5:.0f} m square; make only the part that is used walkable",
                "too_large",
            )
        self._corner = low - self.width * np.array(_MARGIN)
        self._height, self._step, self._made_from = height, step, still
        cells = np.zeros((extent[::-1] / self.width + 5).astype(int), np.int32)
        grid = (self._corner[0], self._corner[1], self.width)
        scene = (still.trees, still.poses, still.sizes, least_up, grid, height, step, cells)
        spots = np.zeros(MOST_SPOTS, SPOT)  # pages that are never touched take no memory
        if (count := sample(*scene, spots, True)) > MOST_SPOTS:
            area = MOST_SPOTS * self.width**2
            raise Refusal(f"the walkable storeys cover over {area:,.0f} square metres together", "too_large")
        self._spots, self._longest_leg = spots[:count], sum(cells.shape)
        sample(*scene, self._spots, False)
        link(cells, self._spots, step, WIDEST_RADIUS / self.width + 2)

    def find(self, start: Vec3, goal: Vec3, radius: float) -> Way:
        spots, clearance = self._spots, radius / self.width
        first, last = self._snap(start, clearance), self._snap(goal, clearance)
        if first[2] == NOWHERE:
            return Way([], why=self._why_nowhere(radius))
        way = search(spots, int(first[2]), int(last[2]), self.width, clearance)
        trail = np.column_stack([spots["x"][way] + 0.5, spots["z"][way] + 0.5, way])
        if way[-1] != last[2]:
            return Way([], why=self._why_not(np.array([first, last, trail[-1]]), radius))
        trail, scratch = np.vstack([first, trail, last]), np.empty((self._longest_leg, 3))
        for _ in range(_PULLS):  # from each end in turn
            trail, corners = pull(spots, trail[::-1].copy(), clearance, scratch)
        places = self._places(trail)
        rows = [
            0,
            *(
                start + row
                for start, end in pairwise(corners)
                for row in self._bends(places[start : end + 1])
            ),
        ]
        points = places[rows].round(4) + 0.0
        length = float(np.linalg.norm(np.diff(points, axis=0), axis=1).sum())
        return Way([(x, y, z) for x, y, z in points.tolist()], round(length, 4))

    def _snap(self, place: Vec3, clearance: float) -> Doubles:
        x, z = (np.array(place[::2]) - self._corner) / self.width
        index = nearest(self._spots, (x, place[1], z), self.width, clearance)
        spot = self._spots.view(np.recarray)[index]
        if (x // 1, z // 1) != (spot.x, spot.z) or room_at(spot, x, z) < clearance:
            x, z = spot.x + 0.5, spot.z + 0.5
        return np.array([x, z, index])

    def _places(self, trail: Doubles) -> Doubles:
        spots, (x, z) = self._spots[trail[:, 2].astype(np.intp)], (trail[:, :2] * self.width + self._corner).T
        return np.column_stack([x, (spots["low"] + spots["high"]) / 2, z])

    def _bends(self, leg: Doubles) -> list[int]:
        """The rows of a straight leg at which the floor's slope changes, and its last."""
        along = np.linalg.norm(leg[:, ::2] - leg[0, ::2], axis=1)
        around = along[:, None] + np.linspace(-_TREAD / 2, _TREAD / 2, 7)
        heights = np.interp(around, along, leg[:, 1]).mean(axis=1)
        rows = [0, len(leg) - 1]
        while (
            strays := np.abs(heights - np.interp(along, along[rows], heights[rows]))
        ).max() > _OFF_THE_FLOOR:
            if (worst := int(strays.argmax())) in rows:
                break
            rows = sorted([*rows, worst])
        return rows[1:]

    def _why_nowhere(self, radius: float) -> str:
        if len(self._spots) == 1:
            return "no face of anything walkable looks up, within its slope"
        return f"no walkable place has {radius:g} m clear around it and {self._height:g} m above it"

    def _why_not(self, trail: Doubles, radius: float) -> str:
        """`trail` has the start, the goal, and the nearest that one gets."""
        start, goal, near = (str(tuple(place)) for place in (self._places(trail).round(2) + 0.0).tolist())
        first, last = int(trail[0, 2]), int(trail[1, 2])
        if search(self._spots, first, last, self.width, 0.0)[-1] == last:
            cause = f"every way is too narrow for a radius of {radius:g} m"
        else:
            cause = (
                f"they are parted by an obstacle, a gap, a step of over {self._step:g} m "
                f"or less than {self._height:g} m of headroom"
            )
        return f"there is no way from {start} to {goal}: {cause}; one gets as near as {near}"
