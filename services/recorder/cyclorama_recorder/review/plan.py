"""A floor plan of a recording's first frame: what stands between the ankle and the chest, from above."""

from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw
from scipy import ndimage

from cyclorama_core.recording.attributes import LANDMARK
from cyclorama_core.recording.reading import Recording
from cyclorama_recorder.review.extent import Extent
from cyclorama_recorder.review.furniture import Furniture
from cyclorama_recorder.review.outlines import loops_around, simplified
from cyclorama_recorder.review.spans import Floats

ANKLE, CHEST = 0.1, 1.2
_CELLS = 900
_SMALLEST, _LARGEST_HOLLOW = 0.3, 2.5
"""Metres across of what counts as furniture, and square metres inside what is drawn as solid."""
_THICKEST_WALL, _MOST_NAMED = 0.22, 15


class Piece(NamedTuple):
    loops: list[Floats]
    """Of X and Z."""
    is_tall: bool


class Label(NamedTuple):
    text: str
    extent: Extent


class Plan(NamedTuple):
    pieces: list[Piece]
    """In the order of drawing: a worktop lies under the units that have names."""
    labels: list[Label]
    omitted: int
    """How many things are not drawn, since there are too many or the recording lacks their models."""


def draw_plan(recording: Recording, extent: Extent, floor: float, scale: float) -> Plan:
    """Its labels are the scene's landmarks or, if it has none, the names of the largest things."""
    furniture, cell = Furniture(recording), max(extent.width, extent.depth) / _CELLS
    low, high = floor + ANKLE * scale, floor + CHEST * scale
    pieces: list[tuple[tuple[bool, bool, float], Piece]] = []
    extents: dict[str, Extent] = {}
    for entity, triangles in furniture.near(extent, low, high, _SMALLEST * scale):
        heights = triangles[:, :, 1]
        within = (
            (heights.max(axis=1) > low) & (heights.min(axis=1) < high) & extent.meets(triangles[..., ::2])
        )
        if within.any():
            extents[entity.name] = own = Extent.around(triangles[within][..., ::2]).within(extent)
            for is_tall in (False, True) if own.longest >= _SMALLEST * scale else ():
                chosen = triangles[within & (heights.max(axis=1) > high) if is_tall else within]
                if len(chosen):
                    loops = _shadow(chosen[..., ::2], own, cell, scale)
                    order = is_tall, bool(LANDMARK.of(entity.values)), float(chosen[..., 1].max())
                    pieces.append((order, Piece(loops, is_tall)))
    labels = [Label(text, extents.get(name, place)) for name, text, place in furniture.landmarks()]
    if not labels:
        things = [Label(*each) for each in extents.items() if each[1].longest >= 2 * _SMALLEST * scale]
        things = [each for each in things if each.extent.width * each.extent.depth < extent.longest**2 / 4]
        labels = sorted(things, key=lambda each: -each.extent.longest)[:_MOST_NAMED]
    return Plan([piece for _, piece in sorted(pieces, key=lambda each: each[0])], labels, furniture.omitted)


def _shadow(triangles: Floats, extent: Extent, cell: float, scale: float) -> list[Floats]:
    """An upright face is a line from above, so a box that is cut open has to be filled."""
    corner = np.array([extent.left, extent.back])
    image = Image.new("1", (int(extent.width / cell) + 1, int(extent.depth / cell) + 1))
    pen, cells = ImageDraw.Draw(image), np.clip((triangles - corner) / cell, -1e6, 1e6).astype(int)
    for corners in np.unique(cells.reshape(-1, 6), axis=0).tolist():
        pen.polygon(corners, fill=1)
        pen.line(corners + corners[:2], fill=1)
    gap = round(_THICKEST_WALL * scale / cell) | 1  # a wall that runs off the map encloses nothing
    mask = ndimage.grey_closing(np.pad(np.array(image), gap), gap)[gap:-gap, gap:-gap]
    hollows, _ = ndimage.label(ndimage.binary_fill_holes(mask) & ~mask)
    mask |= (hollows > 0) & (np.bincount(hollows.ravel()) * (cell / scale) ** 2 < _LARGEST_HOLLOW)[hollows]
    return [corner + cell * simplified(loop, 0.9) for loop in loops_around(mask)]
